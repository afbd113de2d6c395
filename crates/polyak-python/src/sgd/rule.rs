//! Step rules from keywords, and a user's own.

use std::sync::{Arc, Mutex, PoisonError};

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2};
use polyak_engine::{Optimizer, StepRule};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays;
use crate::error::{Exception, Result};
use crate::keywords::{Keywords, argument};
use crate::oracle::copy_rows;

/// Where a rule leaves its exception, since the engine's rules cannot fail.
#[derive(Clone, Default)]
pub(super) struct Failure(Arc<Mutex<Option<PyErr>>>);

impl Failure {
    pub(super) fn replace(&self, error: Option<PyErr>) -> Option<PyErr> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut slot, error)
    }
}

/// An object of the protocol `polyak.StepRule`.
pub(super) struct OwnRule {
    object: Py<PyAny>,
    name: String,
    initial_state: Vec<f64>,
    failure: Failure,
}

impl OwnRule {
    pub(super) fn new(object: &Bound<PyAny>, dim: usize, failure: &Failure) -> PyResult<Self> {
        let numpy = object.py().import("numpy")?;
        let state =
            numpy.call_method1("ravel", (object.call_method1("initial_state", (dim,))?,))?;
        Ok(Self {
            object: object.clone().unbind(),
            name: argument("the optimizer's name", &object.getattr("name")?)?,
            initial_state: state.extract()?,
            failure: failure.clone(),
        })
    }

    fn call(
        &self,
        step: u64,
        dim: usize,
        gradients: &mut [f64],
        states: &mut [f64],
    ) -> PyResult<()> {
        Python::attach(|py| {
            let shape = [gradients.len() / dim, self.initial_state.len()];
            let own_states = PyArray1::from_slice(py, states).reshape(shape)?;
            let arguments = (step, arrays::rows(py, gradients, dim)?, &own_states);
            let directions = self.object.bind(py).call_method1("direct", arguments)?;
            copy_rows("the optimizer", &directions, [shape[0], dim], gradients)?;
            copy_rows("the optimizer", &own_states, shape, states)
        })
    }
}

impl StepRule for OwnRule {
    fn name(&self) -> &str {
        &self.name
    }

    fn initial_state(&self, _: usize) -> Vec<f64> {
        self.initial_state.clone()
    }

    fn direct(&self, step: u64, gradient: &mut [f64], state: &mut [f64]) {
        self.direct_all(step, gradient.len(), gradient, state);
    }

    fn direct_all(&self, step: u64, dim: usize, gradients: &mut [f64], states: &mut [f64]) {
        if let Err(error) = self.call(step, dim, gradients, states) {
            // The engine then abandons the step, and the run raises this in place of divergence.
            gradients.fill(f64::NAN);
            self.failure.replace(Some(error));
        }
    }
}

/// The optimizer that `settings` name. A keyword that belongs to another is an error.
pub(super) fn optimizer(
    settings: &Bound<PyDict>,
    dim: usize,
    failure: &Failure,
) -> Result<Optimizer> {
    let given = |name: &str| PyResult::Ok(settings.get_item(name)?.filter(|it| !it.is_none()));
    let name: String = match given("optimizer")? {
        None => "sgd".to_owned(),
        Some(rule) if rule.hasattr("direct")? => "your own".to_owned(),
        Some(name) => argument("optimizer", &name)?,
    };
    for (keyword, owner) in [
        ("momentum", "momentum"),
        ("betas", "adam"),
        ("preconditioner", "sgd"),
    ] {
        if given(keyword)?.is_some() && name != owner {
            return Err(Exception::value(format!(
                "{keyword} goes with optimizer={owner:?}, but optimizer is {name:?}"
            )));
        }
    }
    Ok(match (&name[..], given("optimizer")?) {
        (_, Some(rule)) if rule.hasattr("direct")? => {
            Optimizer::custom(OwnRule::new(&rule, dim, failure)?)
        }
        ("sgd", _) => match given("preconditioner")? {
            None => Optimizer::plain(),
            Some(matrix) => {
                let matrix: PyReadonlyArray2<f64> = matrix.extract()?;
                Optimizer::preconditioned(arrays::to_mat(&matrix).as_ref())?
            }
        },
        ("momentum", _) => Optimizer::momentum(Keywords(settings).get("momentum")?.unwrap_or(0.9))?,
        ("adagrad", _) => Optimizer::adagrad(),
        ("adam", _) => {
            let [first, second] = Keywords(settings).get("betas")?.unwrap_or([0.9, 0.999]);
            Optimizer::adam(first, second)?
        }
        _ => {
            return Err(Exception::value(format!(
                "optimizer is {name:?}, but must be one of sgd, momentum, adagrad, adam, or a StepRule"
            )));
        }
    })
}

impl crate::keywords::Argument for [f64; 2] {
    const ALLOWED: &str = "two numbers";
}
