//! A run's state in memory. The saved formats have types of their own, in `v1` and `v2`.

#[cfg(feature = "serde")]
mod embedded;
#[cfg(feature = "save")]
mod file;
#[cfg(feature = "serde")]
mod migrate;
#[cfg(feature = "serde")]
mod read;
#[cfg(feature = "save")]
mod result;
#[cfg(feature = "serde")]
pub mod v1;
#[cfg(feature = "serde")]
mod v2;
#[cfg(feature = "serde")]
mod write;

use polyak_schedule::{Averaging, Schedule};

use crate::checks::Checks;
use crate::clock::{Clock, Time};
use crate::kernel::{OpenLap, WaitingRows};
use crate::optimizer::Rule;
use crate::paths::Paths;
use crate::run::Run;
use crate::sgd::OracleState;
use crate::{Error, Multipliers, Optimizer, StepRule};

/// The state of a run, from which it can go on with the same bits.
///
/// It holds every path's iterate, sum and optimiser state, what the checks and the other intervals
/// have gathered, and from a [`LinearSgd`](crate::LinearSgd) the rows that
/// the replicas have yet to take: three at most. The `serde`
/// feature serialises it, unless its weight law is your own, and the `save` feature writes it to a
/// file. Either way, what one release wrote opens in every later one.
#[derive(Debug, Clone)]
pub struct Checkpoint {
    time: Time,
    averaging: Averaging,
    multipliers: Multipliers,
    paths: Paths,
    checks: Option<Checks>,
    driver: Driver,
}

/// What only one kind of run needs.
#[derive(Debug, Clone)]
pub(crate) enum Driver {
    Oracle(Box<OracleState>),
    Kernel(KernelState),
}

#[derive(Debug, Clone)]
pub(crate) struct KernelState {
    pub(crate) damped: bool,
    pub(crate) thinned: bool,
    pub(crate) single_precision: bool,
    /// Release 0.1 had single precision without laps.
    pub(crate) lap: Option<OpenLap>,
    pub(crate) waiting: WaitingRows,
}

impl Checkpoint {
    /// Of a `run` whose main path and replicas are `paths`.
    pub(crate) fn new<S>(run: &Run<S>, paths: Paths, driver: Driver) -> Self {
        Self {
            time: run.clock.now,
            averaging: run.clock.averaging,
            multipliers: run.multipliers.clone(),
            paths,
            checks: run.checks.clone(),
            driver,
        }
    }

    /// Gives back the [step rule](Optimizer::custom) of your own, of which a file holds only the
    /// name and the states.
    ///
    /// # Errors
    /// If the run had no rule of this name.
    pub fn with_step_rule(mut self, rule: impl StepRule + 'static) -> Result<Self, Error> {
        match &mut self.driver {
            Driver::Oracle(state) if matches!(&state.optimizer.0, Rule::Custom(own) if own.name == rule.name()) =>
            {
                state.optimizer = Optimizer::custom(rule);
                Ok(self)
            }
            _ => Err(Error::Checkpoint("it was made with another step rule")),
        }
    }

    /// The number of steps that the run had taken.
    pub fn steps(&self) -> u64 {
        self.time.steps
    }

    /// The number of coordinates of θ.
    pub fn dim(&self) -> usize {
        self.paths.dim
    }

    /// The parts of a run, if `schedule` is the one that it had.
    pub(crate) fn open<S: Schedule>(self, schedule: S) -> Result<(Run<S>, Driver), Error> {
        let run = Run {
            clock: Clock::resume(schedule, self.averaging, self.time)?,
            multipliers: self.multipliers,
            paths: self.paths,
            checks: self.checks,
        };
        Ok((run, self.driver))
    }
}
