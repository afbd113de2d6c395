//! A user's Python functions, as the libraries call them. Their exceptions pass through unchanged.

use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn, PyUntypedArrayMethods};
use polyak_engine::oracle::{Draw, Oracle};
use polyak_engine::rand::Rng;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays;
use crate::keywords::brief;

/// `gradient(thetas, sample)`, which takes and returns one row for each point.
pub(crate) struct Gradient {
    pub(crate) function: Py<PyAny>,
    pub(crate) dim: usize,
}

impl Oracle for Gradient {
    type Sample = Py<PyAny>;
    type Error = PyErr;

    fn dim(&self) -> usize {
        self.dim
    }

    fn gradient(&self, theta: &[f64], sample: &Py<PyAny>, out: &mut [f64]) -> PyResult<()> {
        self.gradients(theta, sample, out)
    }

    fn gradients(&self, thetas: &[f64], sample: &Py<PyAny>, out: &mut [f64]) -> PyResult<()> {
        Python::attach(|py| {
            // A compiled callback never looks for Ctrl-C by itself.
            py.check_signals()?;
            let points = arrays::rows(py, thetas, self.dim)?;
            let returned = self.function.bind(py).call1((points, sample))?;
            copy_rows(
                "gradient",
                &returned,
                [thetas.len() / self.dim, self.dim],
                out,
            )
        })
    }
}

/// Copies the array that the user's function `name` returned, if it has this shape.
pub(crate) fn copy_rows(
    name: &str,
    returned: &Bound<PyAny>,
    shape: [usize; 2],
    out: &mut [f64],
) -> PyResult<()> {
    let rows: PyArrayLikeDyn<f64, AllowTypeChange> = returned.extract()?;
    if rows.shape() != shape {
        return Err(wrong_shape(name, returned, rows.shape(), shape));
    }
    let rows = rows.as_array();
    match rows.as_slice() {
        Some(entries) => out.copy_from_slice(entries),
        None => out
            .iter_mut()
            .zip(&rows)
            .for_each(|(out, entry)| *out = *entry),
    }
    Ok(())
}

fn wrong_shape(
    name: &str,
    returned: &Bound<PyAny>,
    found: &[usize],
    [points, dim]: [usize; 2],
) -> PyErr {
    let found = match found {
        [] => brief(returned),
        [length] => format!("an array of shape ({length},)"),
        [rows, columns] => format!("an array of shape ({rows}, {columns})"),
        _ => format!("an array with {} axes", found.len()),
    };
    PyValueError::new_err(format!(
        "{name} returned {found}, but must return one of shape ({points}, {dim}): \
         a row for each row that it was given"
    ))
}

/// A gradient with `draw()`, which brings its own randomness.
pub(crate) struct Problem {
    pub(crate) gradient: Gradient,
    pub(crate) draw: Py<PyAny>,
}

impl Oracle for Problem {
    type Sample = Py<PyAny>;
    type Error = PyErr;

    fn dim(&self) -> usize {
        self.gradient.dim
    }

    fn gradient(&self, theta: &[f64], sample: &Py<PyAny>, out: &mut [f64]) -> PyResult<()> {
        self.gradient.gradient(theta, sample, out)
    }

    fn gradients(&self, thetas: &[f64], sample: &Py<PyAny>, out: &mut [f64]) -> PyResult<()> {
        self.gradient.gradients(thetas, sample, out)
    }
}

impl Draw for Problem {
    fn draw<R: Rng + ?Sized>(&self, _: &mut R) -> PyResult<Py<PyAny>> {
        Python::attach(|py| self.draw.call0(py))
    }
}

/// A function from a vector to a number, for callers that cannot take an error.
pub(crate) struct Scalar<'a, 'py> {
    function: &'a Bound<'py, PyAny>,
    failure: Option<PyErr>,
}

impl<'a, 'py> Scalar<'a, 'py> {
    pub(crate) fn new(function: &'a Bound<'py, PyAny>) -> Self {
        Self {
            function,
            failure: None,
        }
    }

    /// The function's value, or NaN from its first exception on.
    pub(crate) fn at(&mut self, theta: &[f64]) -> f64 {
        if self.failure.is_some() {
            return f64::NAN;
        }
        let theta = PyArray1::from_slice(self.function.py(), theta);
        let value = self
            .function
            .call1((theta,))
            .and_then(|value| value.extract());
        value.unwrap_or_else(|error| {
            self.failure = Some(error);
            f64::NAN
        })
    }

    /// Raises that exception, if there was one.
    pub(crate) fn finish(self) -> PyResult<()> {
        self.failure.map_or(Ok(()), Err)
    }
}
