//! The diagnosis of a point, and SGD that watches itself.

mod exit;
mod problem;
mod settings;

use numpy::PyArray1;
use polyak_saddle::{Driver, Estimate, Progress, Verdict};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Vector;
use crate::error::Result;
use crate::keywords::Keywords;
use exit::Exit;
use problem::{Problem, copy_vector};
use settings::diagnoser;

#[pyfunction]
pub(crate) fn diagnose<'py>(
    function: Py<PyAny>,
    draw: Py<PyAny>,
    point: Vec<f64>,
    step: &Bound<'py, PyAny>,
    settings: &Bound<'py, PyDict>,
) -> Result<Diagnosis<'py>> {
    let (py, diagnoser) = (step.py(), diagnoser(step, settings)?);
    let problem = Problem::new(function, draw, point.len(), settings)?;
    let [pool, training_step, progress] =
        ["pool", "training_step", "progress"].map(|name| settings::given(settings, name));

    let pool = pool?.map(|pool| move |samples: &[Py<PyAny>]| Ok(pool.call1((samples,))?.unbind()));
    let training_step = training_step?.map(|step| {
        move |k: u64, theta: &mut [f64]| copy_vector("training_step", &step.call1((k,))?, theta)
    });
    let progress =
        progress?.map(|show| move |it: Progress| show.call1((it.to_string(),)).map(drop));

    let mut examination = diagnoser.examine(&problem);
    if problem.has_products() {
        examination = examination.exact_products();
    }
    if let Some(pool) = &pool {
        examination = examination.pool(pool);
    }
    if let Some(step) = &training_step {
        examination = examination.training_step(step);
    }
    if let Some(progress) = &progress {
        examination = examination.progress(progress);
    }
    Ok(Diagnosis::new(py, &examination.at(&point)?))
}

/// The last point, the steps taken, whether it is certified, the account in words, its diagnosis.
#[pyfunction]
pub(crate) fn escape<'py>(
    function: Py<PyAny>,
    draw: Py<PyAny>,
    start: Vec<f64>,
    step: &Bound<'py, PyAny>,
    settings: &Bound<PyDict>,
) -> Result<(Vector<'py>, u64, bool, String, Diagnosis<'py>)> {
    let (py, given) = (step.py(), Keywords(settings));
    let problem = Problem::new(function, draw, start.len(), settings)?;
    let mut driver = Driver::new(diagnoser(step, settings)?);
    driver = given.apply(driver, "max_steps", Driver::max_steps)?;
    if let Some(steps) = given.get("check_every")? {
        driver = driver.check_every(steps)?;
    }
    let escape = match problem.has_products() {
        true => driver.escape_with_hessian(&problem, &start)?,
        false => driver.escape(&problem, &start)?,
    };
    Ok((
        PyArray1::from_slice(py, escape.point()),
        escape.steps(),
        escape.is_certified(),
        escape.to_string(),
        Diagnosis::new(py, escape.diagnosis()),
    ))
}

/// The fields of `polyak.Diagnosis`, as a dictionary.
#[derive(IntoPyObject)]
pub(crate) struct Diagnosis<'py> {
    verdict: String,
    doubt: Option<String>,
    gradient_squared: [f64; 3],
    gradient_threshold: [f64; 3],
    lowest_curvature: [f64; 3],
    highest_curvature: [f64; 3],
    batch_curvature: f64,
    tau: f64,
    direction: Vector<'py>,
    gradient_lipschitz: f64,
    noise_variance: f64,
    noise_along_direction: f64,
    has_kinks: bool,
    gradients: u64,
    undecided: Vec<&'static str>,
    exit: Option<Exit>,
    next_step: String,
    text: String,
}

impl<'py> Diagnosis<'py> {
    fn new(py: Python<'py>, found: &polyak_saddle::Diagnosis) -> Self {
        Self {
            verdict: found.verdict().to_string(),
            doubt: match found.verdict() {
                Verdict::Undecided(doubt) => Some(doubt.to_string()),
                Verdict::Decided(_) => None,
            },
            gradient_squared: limits(found.gradient_squared()),
            gradient_threshold: limits(found.gradient_threshold()),
            lowest_curvature: limits(found.lowest_curvature()),
            highest_curvature: limits(found.highest_curvature()),
            batch_curvature: found.batch_curvature(),
            tau: found.tau(),
            direction: PyArray1::from_slice(py, found.direction()),
            gradient_lipschitz: found.gradient_lipschitz(),
            noise_variance: found.noise_variance(),
            noise_along_direction: found.noise_along_direction(),
            has_kinks: found.has_kinks(),
            gradients: found.gradients(),
            undecided: found.undecided(),
            exit: found.exit().map(Exit::from),
            next_step: found.next_step(),
            text: found.to_string(),
        }
    }
}

fn limits(number: Estimate) -> [f64; 3] {
    [number.estimate, number.lower, number.upper]
}

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Exit>()?;
    module.add_function(wrap_pyfunction!(diagnose, module)?)?;
    module.add_function(wrap_pyfunction!(escape, module)?)
}
