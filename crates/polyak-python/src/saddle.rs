//! The diagnosis of a point, and SGD that watches itself.

use numpy::PyArray1;
use polyak_saddle::{Diagnoser, DiagnoserBuilder as Builder, Driver, Estimate, Verdict};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Vector;
use crate::error::Result;
use crate::keywords::{Keywords, argument};
use crate::oracle::{Gradient, Problem};

#[pyfunction]
pub(crate) fn diagnose<'py>(
    function: Py<PyAny>,
    draw: Py<PyAny>,
    point: Vec<f64>,
    step: &Bound<'py, PyAny>,
    settings: &Bound<PyDict>,
) -> Result<Diagnosis<'py>> {
    let problem = Problem {
        gradient: Gradient {
            function,
            dim: point.len(),
        },
        draw,
    };
    let diagnosis = diagnoser(step, settings)?.diagnose(&problem, &point)?;
    Ok(Diagnosis::new(step.py(), &diagnosis))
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
    let problem = Problem {
        gradient: Gradient {
            function,
            dim: start.len(),
        },
        draw,
    };
    let mut driver = Driver::new(diagnoser(step, settings)?);
    driver = given.apply(driver, "max_steps", Driver::max_steps)?;
    if let Some(steps) = given.get("check_every")? {
        driver = driver.check_every(steps)?;
    }
    let escape = driver.escape(&problem, &start)?;
    Ok((
        PyArray1::from_slice(py, escape.point()),
        escape.steps(),
        escape.is_certified(),
        escape.to_string(),
        Diagnosis::new(py, escape.diagnosis()),
    ))
}

fn diagnoser(step: &Bound<PyAny>, settings: &Bound<PyDict>) -> Result<Diagnoser> {
    let given = Keywords(settings);
    let mut it = Diagnoser::builder(argument("step", step)?);
    it = given.apply(it, "tau", Builder::tau)?;
    it = given.apply(it, "failure_prob", Builder::failure_prob)?;
    it = given.apply(it, "level", Builder::level)?;
    it = given.apply(it, "seed", Builder::seed)?;
    it = given.apply(it, "batch", Builder::batch)?;
    it = given.apply(it, "samples", Builder::samples)?;
    it = given.apply(it, "lanczos_steps", Builder::lanczos_steps)?;
    it = given.apply(it, "gradient_threshold", Builder::gradient_threshold)?;
    it = given.apply(it, "radius", Builder::radius)?;
    it = given.apply(it, "difference_step", Builder::difference_step)?;
    Ok(it.build()?)
}

/// The fields of `polyak.Diagnosis`, as a dictionary.
#[derive(IntoPyObject)]
pub(crate) struct Diagnosis<'py> {
    verdict: String,
    doubt: Option<String>,
    gradient_squared: [f64; 3],
    gradient_threshold: [f64; 3],
    lowest_curvature: [f64; 3],
    tau: f64,
    direction: Vector<'py>,
    gradient_lipschitz: f64,
    noise_variance: f64,
    noise_along_direction: f64,
    exit: Option<Exit>,
    next_step: String,
    text: String,
}

impl<'py> Diagnosis<'py> {
    fn new(py: Python<'py>, found: &polyak_saddle::Diagnosis) -> Self {
        let limits = |it: Estimate| [it.estimate, it.lower, it.upper];
        Self {
            verdict: found.verdict().to_string(),
            doubt: match found.verdict() {
                Verdict::Undecided(doubt) => Some(doubt.to_string()),
                Verdict::Decided(_) => None,
            },
            gradient_squared: limits(found.gradient_squared()),
            gradient_threshold: limits(found.gradient_threshold()),
            lowest_curvature: limits(found.lowest_curvature()),
            tau: found.tau(),
            direction: PyArray1::from_slice(py, found.direction()),
            gradient_lipschitz: found.gradient_lipschitz(),
            noise_variance: found.noise_variance(),
            noise_along_direction: found.noise_along_direction(),
            exit: found.exit().cloned().map(Exit),
            next_step: found.next_step(),
            text: found.to_string(),
        }
    }
}

/// The way out of a saddle, and the law of the number of steps that SGD needs to take it.
#[pyclass(frozen, module = "polyak")]
pub(crate) struct Exit(polyak_saddle::Exit);

#[pymethods]
impl Exit {
    /// The unit vector along which SGD leaves soonest. Its sign means nothing.
    #[getter]
    fn direction<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, self.0.direction())
    }

    /// The distance along `direction` that counts as having left.
    #[getter]
    fn radius(&self) -> f64 {
        self.0.radius()
    }

    /// Whether neither noise nor gradient acts along `direction`, so that SGD never leaves.
    #[getter]
    fn is_stuck(&self) -> bool {
        self.0.is_stuck()
    }

    /// A standard deviation for noise, added to the gradient along `direction`, that frees a
    /// stuck run.
    #[getter]
    fn noise_to_inject(&self) -> f64 {
        self.0.noise_to_inject()
    }

    /// The steps within which half of all runs leave: infinite if SGD is stuck.
    #[getter]
    fn median(&self) -> f64 {
        self.0.law().map_or(f64::INFINITY, |law| law.median())
    }

    /// The steps within which a run leaves with this probability.
    fn quantile(&self, probability: f64) -> Result<f64> {
        let steps = self.0.law().map(|law| law.quantile(probability));
        Ok(steps.transpose()?.unwrap_or(f64::INFINITY))
    }

    /// The probability that a run has left within this many steps.
    fn probability_by(&self, steps: u64) -> f64 {
        self.0.law().map_or(0.0, |law| law.probability_by(steps))
    }

    fn __repr__(&self) -> String {
        format!(
            "<polyak.Exit: radius {:.3}, median {:.0} steps>",
            self.radius(),
            self.median()
        )
    }
}

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Exit>()?;
    module.add_function(wrap_pyfunction!(diagnose, module)?)?;
    module.add_function(wrap_pyfunction!(escape, module)?)
}
