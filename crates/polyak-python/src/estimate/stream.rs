//! A run with no schedule. It has the methods of the engine's `Sgd` that make sense for it.

use std::path::PathBuf;

use numpy::PyArray1;
use polyak_engine::oracle::Oracle;
use polyak_estimate::{Stream, StreamSettings};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_bytes::ByteBuf;

use super::solution::Solution;
use crate::arrays::Vector;
use crate::error::Result;
use crate::keywords::{Keywords, argument};
use crate::oracle::Gradient;

struct Sample(Py<PyAny>);

/// A function of the module that knows how to keep and save the pilot's samples.
fn helper<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("polyak._held")?.getattr(name)
}

impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let packed: PyResult<Vec<u8>> =
            Python::attach(|py| helper(py, "pack")?.call1((&self.0,))?.extract());
        serializer.serialize_bytes(&packed.map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Sample {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let packed = ByteBuf::deserialize(deserializer)?.into_vec();
        Python::attach(|py| PyResult::Ok(Self(helper(py, "unpack")?.call1((packed,))?.unbind())))
            .map_err(de::Error::custom)
    }
}

struct OfSamples(Gradient);

impl Oracle for OfSamples {
    type Sample = Sample;
    type Error = PyErr;

    fn dim(&self) -> usize {
        self.0.dim
    }

    fn gradient(&self, theta: &[f64], sample: &Sample, out: &mut [f64]) -> PyResult<()> {
        self.gradients(theta, sample, out)
    }

    fn gradients(&self, thetas: &[f64], sample: &Sample, out: &mut [f64]) -> PyResult<()> {
        self.0.gradients(thetas, &sample.0, out)
    }
}

#[pyclass(module = "polyak._polyak")]
pub(super) struct TunedSgd(Stream<OfSamples>);

impl TunedSgd {
    fn sample(&self, given: Bound<PyAny>) -> PyResult<Sample> {
        Ok(Sample(match self.0.is_holding() {
            true => helper(given.py(), "kept")?.call1((given,))?.unbind(),
            false => given.unbind(),
        }))
    }
}

#[pymethods]
impl TunedSgd {
    #[new]
    fn new(function: Py<PyAny>, start: Vec<f64>, settings: &Bound<PyDict>) -> Result<Self> {
        let (given, dim) = (Keywords(settings), start.len());
        let mut it = given.apply(StreamSettings::new(), "replicas", StreamSettings::replicas)?;
        it = given.apply(it, "seed", StreamSettings::seed)?;
        if given.get("dependent")? == Some(true) {
            it = it.dependent();
        }
        let oracle = OfSamples(Gradient { function, dim });
        Ok(Self(Stream::new(oracle, &start, it)?))
    }

    #[staticmethod]
    fn load(path: PathBuf, function: Py<PyAny>) -> Result<Self> {
        let oracle = |dim| OfSamples(Gradient { function, dim });
        Ok(Self(Stream::load_with(path, oracle)?))
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.save(path)?)
    }

    fn push(&mut self, sample: Bound<PyAny>) -> Result<()> {
        let sample = self.sample(sample)?;
        Ok(self.0.push(sample)?)
    }

    fn push_keyed(&mut self, sample: Bound<PyAny>, cluster: &Bound<PyAny>) -> Result<()> {
        let sample = self.sample(sample)?;
        Ok(self.0.push_keyed(sample, argument("a cluster", cluster)?)?)
    }

    #[getter]
    fn steps(&self) -> u64 {
        self.0.samples()
    }

    #[getter]
    fn iterate<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_vec(py, self.0.iterate())
    }

    fn solution(&self) -> Result<Solution> {
        Ok(Solution(self.0.solution()?))
    }

    fn __traverse__(&self, visit: PyVisit) -> std::result::Result<(), PyTraverseError> {
        visit.call(&self.0.oracle().0.function)
    }
}
