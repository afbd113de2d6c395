//! A run's state in memory. The saved formats have types of their own, in `v1` and `v2`.

#[cfg(feature = "serde")]
mod embedded;
#[cfg(feature = "save")]
mod file;
#[cfg(feature = "serde")]
mod migrate;
#[cfg(feature = "serde")]
mod read;
#[cfg(feature = "serde")]
pub mod v1;
#[cfg(feature = "serde")]
mod v2;
#[cfg(feature = "serde")]
mod write;

use polyak_schedule::{Averaging, Schedule};

use crate::clock::{Clock, Time};
use crate::kernel::WaitingRows;
use crate::paths::Paths;
use crate::{Error, Multipliers};

/// The state of a run, from which it can go on with the same bits.
///
/// It holds every path's iterate and sum, and from a [`LinearSgd`](crate::LinearSgd) the rows that
/// the replicas have yet to take: up to three, or a few thousand in single precision. The `serde`
/// feature serialises it, unless its weight law is your own, and the `save` feature writes it to a
/// file. Either way, what one release wrote opens in every later one.
#[derive(Debug, Clone)]
pub struct Checkpoint {
    time: Time,
    averaging: Averaging,
    multipliers: Multipliers,
    paths: Paths,
    driver: Driver,
}

/// What only one kind of run needs.
#[derive(Debug, Clone)]
pub(crate) enum Driver {
    Oracle { state: u128, stream: u128 },
    Kernel(KernelState),
}

#[derive(Debug, Clone)]
pub(crate) struct KernelState {
    pub(crate) damped: bool,
    pub(crate) single_precision: bool,
    pub(crate) waiting: WaitingRows,
}

impl Checkpoint {
    pub(crate) fn new<S>(
        clock: &Clock<S>,
        multipliers: &Multipliers,
        paths: Paths,
        driver: Driver,
    ) -> Self {
        Self {
            time: clock.now,
            averaging: clock.averaging,
            multipliers: multipliers.clone(),
            paths,
            driver,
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
    pub(crate) fn open<S: Schedule>(
        self,
        schedule: S,
    ) -> Result<(Clock<S>, Multipliers, Paths, Driver), Error> {
        let clock = Clock::resume(schedule, self.averaging, self.time)?;
        Ok((clock, self.multipliers, self.paths, self.driver))
    }
}
