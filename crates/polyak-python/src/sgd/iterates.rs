//! Intervals from the iterates of an optimiser outside polyak.

use numpy::{PyArray1, PyReadonlyArray1};
use polyak_engine::{BatchMeans, Batches, RandomScaling};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Vector};
use crate::bootstrap::ends;
use crate::error::{Exception, Result};
use crate::keywords::argument;

enum Method {
    RandomScaling(RandomScaling),
    BatchMeans(BatchMeans),
}

#[pyclass(module = "polyak._polyak")]
pub(super) struct Iterates(Method);

fn dimension(dim: &Bound<PyAny>) -> Result<usize> {
    match argument("dim", dim)? {
        dim @ 1..=0x4000_0000 => Ok(dim),
        dim => Err(Exception::value(format!(
            "dim is {dim}, but must be from 1 to 2**30"
        ))),
    }
}

#[pymethods]
impl Iterates {
    #[staticmethod]
    fn random_scaling(dim: &Bound<PyAny>) -> Result<Self> {
        Ok(Self(Method::RandomScaling(RandomScaling::new(dimension(
            dim,
        )?))))
    }

    #[staticmethod]
    fn batch_means(
        dim: &Bound<PyAny>,
        gamma: Option<&Bound<PyAny>>,
        length: Option<&Bound<PyAny>>,
    ) -> Result<Self> {
        let batches = match (gamma, length) {
            (Some(gamma), None) => Batches::growing(argument("gamma", gamma)?)?,
            (None, Some(length)) => Batches::equal(argument("length", length)?)?,
            _ => return Err(Exception::value("give either gamma or length")),
        };
        Ok(Self(Method::BatchMeans(BatchMeans::new(
            dimension(dim)?,
            batches,
        ))))
    }

    fn push(&mut self, iterate: PyReadonlyArray1<f64>) -> Result<()> {
        let iterate = iterate.as_array().to_vec();
        Ok(match &mut self.0 {
            Method::RandomScaling(method) => method.push(&iterate),
            Method::BatchMeans(method) => method.push(&iterate),
        }?)
    }

    fn mean<'py>(&self, py: Python<'py>) -> Vector<'py> {
        match &self.0 {
            Method::RandomScaling(method) => PyArray1::from_slice(py, method.mean()),
            Method::BatchMeans(method) => PyArray1::from_slice(py, method.mean()),
        }
    }

    fn intervals<'py>(&self, py: Python<'py>, level: f64) -> Result<Matrix<'py>> {
        let intervals = match &self.0 {
            Method::RandomScaling(method) => method.intervals(level),
            Method::BatchMeans(method) => method.intervals(level),
        };
        ends(py, &intervals?)
    }
}
