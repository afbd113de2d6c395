//! A user's data and gradient function, as rows to fit. Their exceptions pass through unchanged.

use std::cell::RefCell;

use numpy::ndarray::Axis;
use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn, PyUntypedArrayMethods};
use polyak_estimate::Gradients;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PySlice;

use crate::keywords::brief;

/// The attributes of Python's `_rows.Rows`.
#[derive(FromPyObject)]
pub(super) struct Callbacks<'py> {
    count: usize,
    /// From a slice or an array of indices to that part of the data.
    take: Bound<'py, PyAny>,
    gradient: Bound<'py, PyAny>,
    hessian_product: Option<Bound<'py, PyAny>>,
}

pub(super) struct Rows<'py> {
    callbacks: Callbacks<'py>,
    dim: usize,
    /// The last part that was taken, since a pilot is asked for again and again.
    last: RefCell<Option<(Vec<usize>, Bound<'py, PyAny>)>>,
}

impl<'py> Rows<'py> {
    pub(super) fn new(callbacks: Callbacks<'py>, dim: usize) -> Self {
        Self {
            callbacks,
            dim,
            last: RefCell::default(),
        }
    }

    fn part(&self, rows: &[usize]) -> PyResult<Bound<'py, PyAny>> {
        let (take, mut last) = (&self.callbacks.take, self.last.borrow_mut());
        // A compiled callback never looks for Ctrl-C by itself.
        take.py().check_signals()?;
        if let Some((_, part)) = last.as_ref().filter(|(taken, _)| taken == rows) {
            return Ok(part.clone());
        }
        let part = match rows {
            [first, .., end] if end - first >= rows.len() => take.call1((PyArray1::from_iter(
                take.py(),
                rows.iter().map(|&row| row as i64),
            ),))?,
            _ => {
                let first = rows.first().map_or(0, |&row| row as isize);
                take.call1((PySlice::new(
                    take.py(),
                    first,
                    first + rows.len() as isize,
                    1,
                ),))?
            }
        };
        Ok(last.insert((rows.to_vec(), part)).1.clone())
    }

    fn vector(&self, values: &[f64]) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(self.callbacks.take.py(), values)
    }

    /// Whether `shape` holds one vector for each of so many rows.
    fn fits(&self, shape: &[usize], rows: usize) -> bool {
        shape == [rows, self.dim] || (self.dim == 1 && shape == [rows])
    }

    fn wrong_shape(
        &self,
        name: &str,
        returned: &Bound<PyAny>,
        shape: &[usize],
        rows: usize,
    ) -> PyErr {
        let found = match shape {
            [] => brief(returned),
            [length] => format!("an array of shape ({length},)"),
            _ => format!("an array of shape {shape:?}")
                .replace('[', "(")
                .replace(']', ")"),
        };
        PyValueError::new_err(format!(
            "{name} returned {found}, but must return one of shape ({rows}, {}): a vector as long as \
             theta for each of the rows that it is given",
            self.dim
        ))
    }
}

impl Gradients for Rows<'_> {
    type Error = PyErr;

    fn dim(&self) -> usize {
        self.dim
    }

    fn rows(&self) -> usize {
        self.callbacks.count
    }

    fn gradients(&self, theta: &[f64], rows: &[usize], out: &mut [f64]) -> PyResult<()> {
        self.gradients_at(theta, rows, &mut |gradients| out.copy_from_slice(gradients))
    }

    fn gradients_at(
        &self,
        thetas: &[f64],
        rows: &[usize],
        visit: &mut dyn FnMut(&[f64]),
    ) -> PyResult<()> {
        for theta in thetas.chunks_exact(self.dim) {
            let returned =
                (self.callbacks.gradient).call1((self.vector(theta), self.part(rows)?))?;
            let gradients: PyArrayLikeDyn<f64, AllowTypeChange> = returned.extract()?;
            if !self.fits(gradients.shape(), rows.len()) {
                return Err(self.wrong_shape("gradient", &returned, gradients.shape(), rows.len()));
            }
            match gradients.as_slice() {
                Ok(values) if gradients.is_c_contiguous() => visit(values),
                // A frame's columns lie one after another, and so do their products.
                _ => {
                    let copy = gradients.call_method1("copy", ("C",))?;
                    visit(
                        copy.extract::<PyArrayLikeDyn<f64, AllowTypeChange>>()?
                            .as_slice()?,
                    );
                }
            }
        }
        Ok(())
    }

    fn hessian_product(
        &self,
        theta: &[f64],
        rows: &[usize],
        direction: &[f64],
        out: &mut [f64],
    ) -> Option<PyResult<()>> {
        let mut multiply = |function: &Bound<PyAny>| {
            let returned =
                function.call1((self.vector(theta), self.part(rows)?, self.vector(direction)))?;
            let products: PyArrayLikeDyn<f64, AllowTypeChange> = returned.extract()?;
            let sum = match products.shape() {
                shape if self.fits(shape, rows.len()) => products.as_array().sum_axis(Axis(0)),
                shape if shape == [self.dim] => products.as_array().to_owned(),
                shape => {
                    return Err(self.wrong_shape("hessian_product", &returned, shape, rows.len()));
                }
            };
            out.iter_mut()
                .zip(sum)
                .for_each(|(out, entry)| *out = entry);
            Ok(())
        };
        self.callbacks.hessian_product.as_ref().map(&mut multiply)
    }
}
