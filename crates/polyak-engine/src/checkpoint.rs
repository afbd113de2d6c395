use polyak_schedule::{Averaging, Schedule};

use crate::clock::{Clock, Time};
use crate::error::all_bounded;
use crate::kernel::Waiting;
use crate::paths::Paths;
use crate::{Error, Multipliers, WeightLaw};

/// The state of a run, from which it can go on with the same bits.
///
/// It holds every path's iterate and sum, and from a [`LinearSgd`](crate::LinearSgd) the rows that
/// the replicas have yet to take: up to three, or a few thousand in single precision. The `serde`
/// feature serialises it, unless its weight law is your own, and the `save` feature writes it to a
/// file.
// This layout and those of its parts are format 1 of saved runs: a change needs a migration.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Checkpoint {
    time: Time,
    averaging: Averaging,
    law: WeightLaw,
    seed: u64,
    paths: Paths,
    remainder: Remainder,
}

/// What only one kind of run needs.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Remainder {
    Sampler { state: u128, stream: u128 },
    Kernel { damped: bool, waiting: Waiting },
    SingleKernel { damped: bool, waiting: Waiting },
}

impl Checkpoint {
    pub(crate) fn new<S>(
        clock: &Clock<S>,
        multipliers: &Multipliers,
        paths: Paths,
        remainder: Remainder,
    ) -> Self {
        let (law, seed) = (multipliers.law().clone(), multipliers.seed());
        Self {
            time: clock.now,
            averaging: clock.averaging,
            law,
            seed,
            paths,
            remainder,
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

    /// Checks what may have come from a file, and gives the parts of a run.
    pub(crate) fn open<S: Schedule>(
        self,
        schedule: S,
    ) -> Result<(Clock<S>, Multipliers, Paths, Remainder), Error> {
        let Paths {
            dim,
            iterates,
            sums,
        } = &self.paths;
        let shaped = !iterates.is_empty()
            && iterates.len().is_multiple_of(*dim)
            && sums.len() == iterates.len();
        if !shaped || !all_bounded(iterates) || !sums.iter().all(|sum| sum.is_finite()) {
            return Err(Error::Checkpoint("its paths are damaged"));
        }
        let clock = Clock::resume(schedule, self.averaging, self.time)?;
        Ok((
            clock,
            Multipliers::new(self.law, self.seed),
            self.paths,
            self.remainder,
        ))
    }
}

#[cfg(feature = "save")]
mod file {
    use std::path::Path;

    use super::Checkpoint;
    use crate::save::{Format, SaveError, write_atomically};

    const FORMAT: Format = Format::new(*b"PLYKSGD\n", "polyak engine checkpoint", 1);

    impl Checkpoint {
        /// Writes the checkpoint to `path`. Whatever happens, an earlier file there stays whole.
        ///
        /// # Errors
        /// If the file cannot be written, or the weight law is your own.
        pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
            write_atomically(path, &FORMAT.encode(self)?)
        }

        /// Reads a checkpoint that [`save`](Self::save) wrote.
        ///
        /// # Errors
        /// If the file cannot be read, is damaged, is no checkpoint, or has a newer format.
        pub fn load(path: impl AsRef<Path>) -> Result<Self, SaveError> {
            FORMAT.open(&FORMAT.read(path)?)?.decode()
        }
    }
}
