//! The engine on a user's gradient.

use std::path::PathBuf;

use numpy::PyArray1;
use polyak_engine::schedule::{Averaging, Polynomial};
use polyak_engine::{Checkpoint, Settings};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};

use crate::arrays::Vector;
use crate::bootstrap::Bootstrap;
use crate::error::Result;
use crate::keywords::{self, Keywords, argument};
use crate::oracle::Gradient;

#[pyclass(module = "polyak._polyak")]
pub(crate) struct Sgd(polyak_engine::Sgd<Gradient, Polynomial>);

#[pymethods]
impl Sgd {
    #[new]
    fn new(
        function: Py<PyAny>,
        start: Vec<f64>,
        schedule: &Bound<PyAny>,
        settings: &Bound<PyDict>,
    ) -> Result<Self> {
        let given = Keywords(settings);
        let mut it = Settings::new(keywords::schedule(schedule)?).start(&start);
        it = given.apply(it, "replicas", Settings::replicas)?;
        it = given.apply(it, "seed", Settings::seed)?;
        it = given.apply(it, "burn_in", |it, first| {
            it.averaging(Averaging::burn_in(first))
        })?;
        let dim = start.len();
        Ok(Self(polyak_engine::Sgd::new(
            Gradient { function, dim },
            it,
        )?))
    }

    #[staticmethod]
    fn load(path: PathBuf, function: Py<PyAny>, schedule: &Bound<PyAny>) -> Result<Self> {
        let (checkpoint, schedule) = (Checkpoint::load(path)?, keywords::schedule(schedule)?);
        let gradient = Gradient {
            function,
            dim: checkpoint.dim(),
        };
        Ok(Self(polyak_engine::Sgd::resume(
            gradient, schedule, checkpoint,
        )?))
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.checkpoint().save(path)?)
    }

    fn push(&mut self, sample: Py<PyAny>) -> Result<()> {
        Ok(self.0.push(&sample)?)
    }

    fn push_keyed(&mut self, sample: Py<PyAny>, cluster: &Bound<PyAny>) -> Result<()> {
        Ok(self
            .0
            .push_keyed(&sample, argument("a cluster", cluster)?)?)
    }

    #[getter]
    fn steps(&self) -> u64 {
        self.0.steps()
    }

    #[getter]
    fn iterate<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, self.0.iterate())
    }

    fn bootstrap(&self) -> Bootstrap {
        Bootstrap(self.0.bootstrap())
    }

    /// A model that owns its run, and lends it a method as the gradient, makes a cycle.
    fn __traverse__(&self, visit: PyVisit) -> std::result::Result<(), PyTraverseError> {
        visit.call(&self.0.oracle().function)
    }
}

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Sgd>()
}
