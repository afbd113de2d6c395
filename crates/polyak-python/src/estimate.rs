//! Fits of any gradient, with nothing to tune.

mod rows;
mod solution;
mod stream;

use numpy::{PyArray1, PyReadonlyArray1};
use polyak_estimate::{Error, Estimator, RunError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use self::rows::{Callbacks, Rows};
use self::solution::Solution;
use crate::arrays::Vector;
use crate::error::{Exception, Result};
use crate::keywords::Keywords;
use crate::oracle::Scalar;

/// With `functions`, which gives the value and gradient of each at θ, no matrix is formed.
#[pyfunction]
fn estimate(
    rows: Callbacks,
    start: Vec<f64>,
    clusters: Option<PyReadonlyArray1<u64>>,
    functions: Option<&Bound<PyAny>>,
    settings: &Bound<PyDict>,
) -> Result<Solution> {
    let given = Keywords(settings);
    let mut estimator = given.apply(Estimator::new(), "seed", Estimator::seed)?;
    estimator = given.apply(estimator, "replicas", Estimator::replicas)?;
    if let Some(labels) = &clusters {
        estimator = estimator.clusters(labels.as_slice().map_err(Exception::value)?);
    }
    let rows = Rows::new(rows, start.len());
    let Some(functions) = functions else {
        return Ok(Solution(estimator.fit(&rows, &start)?));
    };
    let mut failure = Ok(());
    let solution = estimator.fit_functions(&rows, &start, |theta| {
        let values = functions.call1((PyArray1::from_slice(functions.py(), theta),));
        values
            .and_then(|values| values.extract())
            .unwrap_or_else(|error| {
                failure = Err(error);
                Vec::new()
            })
    });
    failure?;
    Ok(Solution(solution?))
}

#[pyfunction]
fn gap(rows: Callbacks, theta: Vec<f64>) -> Result<f64> {
    Ok(polyak_estimate::gap(&Rows::new(rows, theta.len()), &theta)?)
}

#[pyfunction]
fn differentiate<'py>(function: &Bound<'py, PyAny>, theta: Vec<f64>) -> Result<(f64, Vector<'py>)> {
    let mut callback = Scalar::new(function);
    let (value, gradient) = polyak_estimate::differentiate(|theta| callback.at(theta), &theta);
    callback.finish()?;
    Ok((value, PyArray1::from_vec(function.py(), gradient)))
}

#[pyfunction]
fn max_dense() -> usize {
    polyak_estimate::MAX_DENSE
}

#[pyfunction]
fn anytime_samples() -> f64 {
    polyak_engine::ANYTIME_SAMPLES
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        match error {
            Error::Engine(error) => error.into(),
            Error::NoMinimum(_) => Self::arithmetic(error),
            _ => Self::value(error),
        }
    }
}

impl From<RunError<PyErr>> for Exception {
    fn from(error: RunError<PyErr>) -> Self {
        match error {
            RunError::Oracle(error) => error.into(),
            RunError::Estimate(error) => error.into(),
        }
    }
}

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(anytime_samples, module)?)?;
    module.add_function(wrap_pyfunction!(differentiate, module)?)?;
    module.add_function(wrap_pyfunction!(estimate, module)?)?;
    module.add_function(wrap_pyfunction!(gap, module)?)?;
    module.add_function(wrap_pyfunction!(max_dense, module)?)?;
    module.add_class::<stream::TunedSgd>()?;
    module.add_class::<Solution>()
}
