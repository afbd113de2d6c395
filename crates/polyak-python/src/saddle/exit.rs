use numpy::PyArray1;
use polyak_saddle::ExitTimes;
use pyo3::prelude::*;
use pyo3::types::PyType;

use super::limits;
use crate::arrays::Vector;
use crate::error::Result;

/// The way out of a saddle, what it gains, and the steps that SGD needs to take it.
#[pyclass(frozen, module = "polyak")]
pub(crate) struct Exit {
    state: State,
    times: ExitTimes,
}

/// What a pickle holds, as a dictionary.
#[derive(Clone, FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct State {
    direction: Vec<f64>,
    radius: f64,
    is_stuck: bool,
    noise_to_inject: f64,
    fall: [f64; 3],
    noise_cost: f64,
    is_worth_taking: bool,
    steps: Vec<f64>,
}

impl From<&polyak_saddle::Exit> for Exit {
    fn from(exit: &polyak_saddle::Exit) -> Self {
        let state = State {
            direction: exit.direction().to_vec(),
            radius: exit.radius(),
            is_stuck: exit.is_stuck(),
            noise_to_inject: exit.noise_to_inject(),
            fall: limits(exit.fall()),
            noise_cost: exit.noise_cost(),
            is_worth_taking: exit.is_worth_taking(),
            steps: exit.times().steps().to_vec(),
        };
        let times = exit.times().clone();
        Self { state, times }
    }
}

#[pymethods]
impl Exit {
    #[new]
    fn new(state: State) -> Result<Self> {
        let times = ExitTimes::new(&state.steps)?;
        Ok(Self { state, times })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (State,)) {
        (py.get_type::<Self>(), (self.state.clone(),))
    }

    /// The unit vector along which SGD leaves soonest. It points downhill, if that is known.
    #[getter]
    fn direction<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, &self.state.direction)
    }

    /// The distance from the point, in any direction, that counts as having left.
    #[getter]
    fn radius(&self) -> f64 {
        self.state.radius
    }

    /// Whether SGD never leaves: no noise or gradient was found along `direction`, and a trial
    /// run did not move along it.
    #[getter]
    fn is_stuck(&self) -> bool {
        self.state.is_stuck
    }

    /// A standard deviation for noise, added to the gradient along `direction`, that frees a
    /// stuck run.
    #[getter]
    fn noise_to_inject(&self) -> f64 {
        self.state.noise_to_inject
    }

    /// How far the loss falls on a straight line along `direction`, with limits.
    #[getter]
    fn fall<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let [estimate, lower, upper] = self.state.fall;
        let class = py.import("polyak")?.getattr("Estimate")?;
        class.call1((estimate, lower, upper))
    }

    /// How far above a minimum the noise holds the loss, at this step size.
    #[getter]
    fn noise_cost(&self) -> f64 {
        self.state.noise_cost
    }

    /// Whether `fall` exceeds `noise_cost`. If not, a smaller step size gains more.
    #[getter]
    fn is_worth_taking(&self) -> bool {
        self.state.is_worth_taking
    }

    /// The steps within which half of all runs leave: infinite if SGD is stuck.
    #[getter]
    fn median(&self) -> f64 {
        self.times.median()
    }

    /// The steps within which a run is `radius` away with this probability.
    fn quantile(&self, probability: f64) -> Result<f64> {
        Ok(self.times.quantile(probability)?)
    }

    /// The probability that a run has left within this many steps.
    fn probability_by(&self, steps: u64) -> f64 {
        self.times.probability_by(steps)
    }

    fn __repr__(&self) -> String {
        format!(
            "<polyak.Exit: radius {:.3}, median {:.0} steps>",
            self.radius(),
            self.median()
        )
    }
}
