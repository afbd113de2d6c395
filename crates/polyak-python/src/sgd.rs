//! The engine on a user's gradient.

mod iterates;
mod rule;

use std::path::PathBuf;

use numpy::PyArray1;
use polyak_engine::schedule::{Averaging, Polynomial};
use polyak_engine::{Batches, Checkpoint, RunError, Settings};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};

use crate::arrays::Vector;
use crate::bootstrap::Bootstrap;
use crate::error::Result;
use crate::keywords::{self, Keywords, argument};
use crate::oracle::Gradient;
use rule::{Failure, OwnRule};

#[pyclass(module = "polyak._polyak")]
pub(crate) struct Sgd {
    run: polyak_engine::Sgd<Gradient, Polynomial>,
    failure: Failure,
}

impl Sgd {
    fn finish(&self, step: std::result::Result<(), RunError<PyErr>>) -> Result<()> {
        step.map_err(|error| {
            self.failure
                .replace(None)
                .map_or(error, RunError::Oracle)
                .into()
        })
    }
}

#[pymethods]
impl Sgd {
    #[new]
    fn new(
        function: Py<PyAny>,
        start: Vec<f64>,
        schedule: &Bound<PyAny>,
        settings: &Bound<PyDict>,
    ) -> Result<Self> {
        let (given, schedule) = (Keywords(settings), keywords::schedule(schedule)?);
        let (dim, failure) = (start.len(), Failure::default());
        let mut it = Settings::new(schedule).start(&start).random_scaling();
        it = it.optimizer(rule::optimizer(settings, dim, &failure)?);
        it = given.apply(it, "replicas", Settings::replicas)?;
        it = given.apply(it, "seed", Settings::seed)?;
        it = given.apply(it, "burn_in", |it, first| {
            it.averaging(Averaging::burn_in(first))
        })?;
        if let Some(true) = given.get("dependent")? {
            it = it.dependent();
        }
        if let Some(true) = given.get("plug_in")? {
            it = it.plug_in();
        }
        // At γ = 1 the batches cannot grow, and such a run simply has no batch means.
        if let Some(length) = given.get("batch_length")? {
            it = it.batch_means(Batches::equal(length)?);
        } else if let Ok(batches) = Batches::growing(schedule.gamma()) {
            it = it.batch_means(batches);
        }
        let run = polyak_engine::Sgd::new(Gradient { function, dim }, it)?;
        Ok(Self { run, failure })
    }

    #[staticmethod]
    fn load(
        path: PathBuf,
        function: Py<PyAny>,
        schedule: &Bound<PyAny>,
        rule: Option<&Bound<PyAny>>,
    ) -> Result<Self> {
        let (mut checkpoint, schedule) = (Checkpoint::load(path)?, keywords::schedule(schedule)?);
        let (dim, failure) = (checkpoint.dim(), Failure::default());
        if let Some(rule) = rule {
            checkpoint = checkpoint.with_step_rule(OwnRule::new(rule, dim, &failure)?)?;
        }
        let run = polyak_engine::Sgd::resume(Gradient { function, dim }, schedule, checkpoint)?;
        Ok(Self { run, failure })
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.run.checkpoint().save(path)?)
    }

    fn push(&mut self, sample: Py<PyAny>) -> Result<()> {
        let step = self.run.push(&sample);
        self.finish(step)
    }

    fn push_keyed(&mut self, sample: Py<PyAny>, cluster: &Bound<PyAny>) -> Result<()> {
        let step = self
            .run
            .push_keyed(&sample, argument("a cluster", cluster)?);
        self.finish(step)
    }

    fn shuffled<'py>(&mut self, py: Python<'py>, count: usize) -> Bound<'py, PyArray1<usize>> {
        PyArray1::from_vec(py, self.run.shuffled(count))
    }

    #[getter]
    fn steps(&self) -> u64 {
        self.run.steps()
    }

    #[getter]
    fn iterate<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, self.run.iterate())
    }

    fn bootstrap(&self) -> Bootstrap {
        Bootstrap(self.run.bootstrap())
    }

    /// A model that owns its run, and lends it a method as the gradient, makes a cycle.
    fn __traverse__(&self, visit: PyVisit) -> std::result::Result<(), PyTraverseError> {
        visit.call(&self.run.oracle().function)
    }
}

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<iterates::Iterates>()?;
    module.add_class::<Sgd>()
}
