//! An estimate with its errors. What is withheld is NaN.

use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn};
use pyo3::prelude::*;

use crate::arrays::{self, Matrix, Vector};
use crate::bootstrap::Bootstrap;
use crate::error::Result;

#[pyclass(frozen, module = "polyak._polyak")]
pub(super) struct Solution(pub(super) polyak_estimate::Solution);

#[pymethods]
impl Solution {
    #[new]
    fn new(saved: &[u8]) -> Result<Self> {
        Ok(Self(polyak_estimate::Solution::from_bytes(saved)?))
    }

    fn __getnewargs__(&self) -> Result<(Vec<u8>,)> {
        Ok((self.0.to_bytes()?,))
    }

    fn bootstrap(&self) -> Bootstrap {
        Bootstrap(self.0.unchecked_bootstrap().clone())
    }

    fn require_determined(&self) -> Result<()> {
        Ok(self.0.bootstrap().map(drop)?)
    }

    fn withheld(&self) -> Vec<bool> {
        self.0.withheld()
    }

    fn theta<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, self.0.theta())
    }

    fn gap(&self) -> f64 {
        self.0.gap()
    }

    /// Each one's message, code and coordinates.
    fn warnings(&self) -> Vec<(String, &str, &[usize])> {
        let warnings = self.0.warnings().iter();
        warnings
            .map(|it| (it.to_string(), it.code(), it.coordinates()))
            .collect()
    }

    /// With `tightest_at`, they hold at every look.
    fn intervals<'py>(
        &self,
        py: Python<'py>,
        level: f64,
        tightest_at: Option<f64>,
    ) -> Result<Matrix<'py>> {
        let intervals = match tightest_at {
            Some(samples) => self.0.anytime_intervals(level, samples),
            None => self.0.intervals(level),
        };
        let intervals = intervals?.into_iter();
        let ends = intervals.flat_map(|it| it.map_or([f64::NAN; 2], |it| [it.lower, it.upper]));
        Ok(arrays::rows(py, &Vec::from_iter(ends), 2)?)
    }

    fn linearisation<'py>(&self, py: Python<'py>) -> Option<[Matrix<'py>; 2]> {
        let (jacobian, noise) = self.0.linearisation()?;
        Some([jacobian, noise].map(|matrix| arrays::from_mat(py, matrix)))
    }

    fn map(&self, function: &Bound<PyAny>) -> Result<Self> {
        let call = |theta: &[f64]| -> PyResult<Vec<f64>> {
            function.py().check_signals()?;
            let returned = function.call1((PyArray1::from_slice(function.py(), theta),))?;
            let values: PyArrayLikeDyn<f64, AllowTypeChange> = returned.extract()?;
            Ok(values.as_array().iter().copied().collect())
        };
        let mut failure = Ok(());
        // No values at all end the mapping at once.
        let mapped = self.0.map(|theta| {
            call(theta).unwrap_or_else(|error| {
                failure = Err(error);
                Vec::new()
            })
        });
        failure?;
        Ok(Self(mapped?))
    }

    fn table(&self) -> String {
        self.0.to_string()
    }
}
