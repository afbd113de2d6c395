//! The covariance of averaged SGD, after n steps and in the limit.

use numpy::PyReadonlyArray2;
use polyak_engine::schedule::{Averaging, Constant, Schedule, from_fn};
use polyak_theory::Linearisation;
use pyo3::prelude::*;

use crate::arrays::{self, Matrix};
use crate::error::Result;
use crate::job;
use crate::keywords::{self, argument};

/// The matrix entries to update between two looks at Ctrl-C.
const ENTRIES_AT_ONCE: u64 = 1 << 20;

#[pyfunction]
pub(crate) fn sigma_n<'py>(
    hessian: PyReadonlyArray2<'py, f64>,
    noise_covariance: PyReadonlyArray2<f64>,
    n: &Bound<PyAny>,
    schedule: &Bound<PyAny>,
    burn_in: &Bound<PyAny>,
) -> Result<Matrix<'py>> {
    let (py, n) = (hessian.py(), argument::<u64>("n", n)?);
    let (hessian, noise) = (arrays::to_mat(&hessian), arrays::to_mat(&noise_covariance));
    let schedule = keywords::schedule(schedule)?;
    let averaging = Averaging::burn_in(argument("burn_in", burn_in)?);
    let sigma = job::run(py, |stop| {
        let recursion = Linearisation::new(hessian.as_ref(), noise.as_ref(), schedule)?;
        let recursion = recursion.averaging(averaging);
        let stride = ENTRIES_AT_ONCE.div_ceil(recursion.dim().pow(2) as u64);
        let mut path = recursion.sigma_path();
        while path.advance_to(n.min(path.n() + stride))?.n() < n && stop.flow().is_continue() {}
        path.covariance()
    })??;
    Ok(arrays::from_mat(py, &sigma))
}

#[pyfunction]
pub(crate) fn sigma_infinity<'py>(
    hessian: PyReadonlyArray2<'py, f64>,
    noise_covariance: PyReadonlyArray2<f64>,
) -> Result<Matrix<'py>> {
    let py = hessian.py();
    let (hessian, noise) = (arrays::to_mat(&hessian), arrays::to_mat(&noise_covariance));
    // The limit is the same for every schedule.
    let schedule = Constant::new(1.0)?;
    let recursion = py.detach(|| Linearisation::new(hessian.as_ref(), noise.as_ref(), schedule))?;
    Ok(arrays::from_mat(py, &recursion.sigma_infinity()))
}

/// A hand-tuned run's schedule, burn-in and start, and the most samples to consider.
type Run<'py> = (
    Bound<'py, PyAny>,
    Bound<'py, PyAny>,
    Vec<f64>,
    Bound<'py, PyAny>,
);

#[pyfunction]
pub(crate) fn samples_needed(
    hessian: PyReadonlyArray2<f64>,
    noise_covariance: PyReadonlyArray2<f64>,
    direction: Vec<f64>,
    width: &Bound<PyAny>,
    level: &Bound<PyAny>,
    run: Option<Run>,
) -> Result<Option<u64>> {
    let py = hessian.py();
    let (hessian, noise) = (arrays::to_mat(&hessian), arrays::to_mat(&noise_covariance));
    let (width, level) = (argument("width", width)?, argument("level", level)?);
    let Some((schedule, burn_in, start, most)) = run else {
        let limit = Linearisation::new(hessian.as_ref(), noise.as_ref(), Constant::new(1.0)?)?;
        return Ok(Some(limit.limit_n_for_width(&direction, width, level)?));
    };
    let (schedule, most) = (keywords::schedule(&schedule)?, argument("most", &most)?);
    let averaging = Averaging::burn_in(argument("burn_in", &burn_in)?);
    Ok(job::run(py, |stop| {
        // The schedule is all that the search calls back, and a step of NaN ends it.
        let steps = from_fn(|k| {
            if stop.flow().is_break() {
                f64::NAN
            } else {
                schedule.step(k)
            }
        });
        let recursion = Linearisation::new(hessian.as_ref(), noise.as_ref(), steps)?;
        let recursion = recursion.averaging(averaging).start(&start)?;
        recursion.n_for_width(&direction, width, level, most)
    })??)
}

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(samples_needed, module)?)?;
    module.add_function(wrap_pyfunction!(sigma_infinity, module)?)?;
    module.add_function(wrap_pyfunction!(sigma_n, module)?)
}
