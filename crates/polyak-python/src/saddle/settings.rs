//! The keywords of `diagnose`, as the library's settings.

use std::time::Duration;

use polyak_saddle::{Adam, Diagnoser, DiagnoserBuilder as Builder};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{Exception, Result};
use crate::keywords::{Keywords, argument};

pub(super) fn diagnoser(step: &Bound<PyAny>, settings: &Bound<PyDict>) -> Result<Diagnoser> {
    let keywords = Keywords(settings);
    let mut it = Diagnoser::builder(argument("step", step)?);
    it = keywords.apply(it, "tau", Builder::tau)?;
    it = keywords.apply(it, "failure_prob", Builder::failure_prob)?;
    it = keywords.apply(it, "level", Builder::level)?;
    it = keywords.apply(it, "seed", Builder::seed)?;
    it = keywords.apply(it, "batch", Builder::batch)?;
    it = keywords.apply(it, "samples", Builder::samples)?;
    it = keywords.apply(it, "lanczos_steps", Builder::lanczos_steps)?;
    it = keywords.apply(it, "gradient_threshold", Builder::gradient_threshold)?;
    it = keywords.apply(it, "radius", Builder::radius)?;
    it = keywords.apply(it, "difference_step", Builder::difference_step)?;
    it = keywords.apply(it, "runs", Builder::runs)?;
    it = keywords.apply(it, "momentum", Builder::momentum)?;
    it = keywords.apply(it, "max_gradients", Builder::max_gradients)?;
    if let Some(seconds) = keywords.get::<f64>("max_seconds")? {
        let time = Duration::try_from_secs_f64(seconds).ok();
        let message = format!("max_seconds is {seconds}, but must be positive and finite");
        it = it.max_time(
            time.filter(|it| !it.is_zero())
                .ok_or_else(|| Exception::value(message))?,
        );
    }
    it = keywords.apply(it, "nesterov", Builder::nesterov)?;
    if let Some(scales) = given(settings, "step_scales")? {
        it = it.step_scales(&scales.extract::<Vec<f64>>()?);
    }
    if let Some(state) = given(settings, "adam")? {
        it = it.adam(adam(state.cast().map_err(PyErr::from)?)?);
    }
    Ok(it.build()?)
}

/// A keyword's value, unless it is missing or `None`.
pub(super) fn given<'py>(
    settings: &Bound<'py, PyDict>,
    name: &str,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    Ok(settings.get_item(name)?.filter(|value| !value.is_none()))
}

/// Adam's constants and state, under PyTorch's names.
fn adam(state: &Bound<PyDict>) -> PyResult<Adam> {
    let keywords = Keywords(state);
    let mut adam = keywords.apply(Adam::default(), "eps", Adam::epsilon)?;
    if let Some(betas) = given(state, "betas")? {
        let [beta1, beta2] = betas.extract()?;
        adam = adam.betas(beta1, beta2);
    }
    if let Some(steps) = keywords.get("step")? {
        let moment = |name| state.as_any().get_item(name)?.extract::<Vec<f64>>();
        adam = adam.state(steps, &moment("exp_avg")?, &moment("exp_avg_sq")?);
    }
    Ok(adam)
}
