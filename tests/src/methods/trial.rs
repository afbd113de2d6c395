//! Repeated runs, and how often their 95% intervals cover and warn.

use polyak_engine::{Bootstrap, Interval, IntervalKind, Settings, Sgd};
use polyak_oracle::Markov;
use polyak_rates::{Band, Estimate, Replications};
use polyak_schedule::{Averaging, Polynomial, Schedule, Tabulated};
use rand::Rng;

use crate::Result;

pub(crate) const LEVEL: f64 = 0.95;
/// The normal quantile of that level.
pub(crate) const Z: f64 = 1.959_963_984_540_054;

/// The coverage that counts as right.
pub(crate) fn nominal() -> Band {
    Band::between(0.93, 0.97)
}

pub(crate) fn share<T>(runs: &[T], happened: impl Fn(&T) -> bool) -> Estimate {
    let count = runs.iter().filter(|run| happened(run)).count();
    Estimate::proportion(count as u64, runs.len() as u64)
}

/// The steps c₀/(k₀ + k)^γ of a run of this `length`, whose first tenth is burn-in.
pub(crate) struct Plan {
    schedule: Tabulated<Polynomial>,
    pub(crate) length: u64,
}

impl Plan {
    pub(crate) fn new(steps: [f64; 3], length: u64) -> Result<Self> {
        let schedule = Tabulated::new(Polynomial::try_from(steps)?, length);
        Ok(Self { schedule, length })
    }

    pub(crate) fn burn_in(&self) -> u64 {
        self.length / 10
    }

    pub(crate) fn step(&self, k: u64) -> f64 {
        self.schedule.step(k)
    }

    pub(crate) fn settings(&self, replicas: usize) -> Settings<&Tabulated<Polynomial>> {
        let averaging = Averaging::burn_in(self.burn_in());
        Settings::new(&self.schedule)
            .replicas(replicas)
            .averaging(averaging)
    }
}

/// What one run said.
pub(crate) struct Trial {
    pub(crate) intervals: Vec<Interval>,
    pub(crate) warned: bool,
}

impl Trial {
    pub(crate) fn of(result: &Bootstrap) -> Result<Self> {
        Ok(Self {
            intervals: result.intervals(LEVEL, IntervalKind::Normal)?,
            warned: !result.warnings().is_empty(),
        })
    }
}

pub(crate) struct Trials {
    pub(crate) runs: Vec<Trial>,
    pub(crate) truth: Vec<f64>,
}

impl Trials {
    /// Runs of so many `steps` along the chain of `problem`, whose solution is `truth`.
    pub(crate) fn run<O: Markov<Error = std::convert::Infallible> + Clone + Sync>(
        replications: Replications,
        (problem, truth): (O, &[f64]),
        settings: Settings<impl Schedule + Clone + Sync>,
        steps: u64,
    ) -> Result<Self> {
        let runs = replications.try_run(|rng| {
            let mut sgd = Sgd::new(problem.clone(), settings.clone().seed(rng.next_u64()))?;
            sgd.run_chain(steps)?;
            Trial::of(&sgd.bootstrap())
        })?;
        let truth = truth.to_vec();
        Ok(Self { runs, truth })
    }

    pub(crate) fn coverage(&self, j: usize) -> Estimate {
        share(&self.runs, |run| run.intervals[j].contains(self.truth[j]))
    }

    pub(crate) fn misses(&self, j: usize) -> Estimate {
        share(&self.runs, |run| !run.intervals[j].contains(self.truth[j]))
    }

    pub(crate) fn silent_misses(&self, j: usize) -> Estimate {
        share(&self.runs, |run| {
            !run.warned && !run.intervals[j].contains(self.truth[j])
        })
    }

    pub(crate) fn warned(&self) -> Estimate {
        share(&self.runs, |run| run.warned)
    }

    pub(crate) fn length(&self, j: usize) -> Estimate {
        let widths: Vec<f64> = self
            .runs
            .iter()
            .map(|run| run.intervals[j].width())
            .collect();
        Estimate::mean(&widths)
    }
}
