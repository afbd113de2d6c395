use polyak_schedule::{Averaging, Schedule, from_fn};

use crate::Error;
use crate::error::require;

/// How far a run has come in its schedule and its average.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Time {
    pub(crate) steps: u64,
    /// The size of the latest step.
    pub(crate) step: f64,
    /// The summed averaging weights of the iterates before the latest.
    pub(crate) total_weight: f64,
}

/// Deals out step sizes and averaging weights.
#[derive(Debug, Clone)]
pub(crate) struct Clock<S> {
    pub(crate) schedule: S,
    pub(crate) averaging: Averaging,
    pub(crate) now: Time,
}

impl<S: Schedule> Clock<S> {
    pub(crate) fn new(schedule: S, averaging: Averaging) -> Self {
        Self {
            schedule,
            averaging,
            now: Time::default(),
        }
    }

    /// A clock that stands at `now`, if `schedule` could have brought it there.
    pub(crate) fn resume(schedule: S, averaging: Averaging, now: Time) -> Result<Self, Error> {
        // Machines differ in the last bit of a power.
        if now.steps > 0 && (schedule.step(now.steps) - now.step).abs() > 1e-12 * now.step {
            return Err(Error::Checkpoint("it was made with another schedule"));
        }
        Ok(Self {
            schedule,
            averaging,
            now,
        })
    }

    /// The time one step after `time`, and the averaging weight of the iterate that the step leaves.
    #[inline]
    pub(crate) fn after(&self, time: Time) -> Result<(Time, f64), Error> {
        let steps = time.steps.saturating_add(1);
        let step = self.schedule.step(steps);
        require(
            "the schedule's step size",
            step,
            step > 0.0 && step.is_finite(),
            "positive and finite",
        )?;
        // The weight needs only these two steps, and a power is dearer than a small gradient.
        let known = from_fn(|k| if k == steps { step } else { time.step });
        let weight = self.averaging.weight(time.steps, &known);
        Ok((
            Time {
                steps,
                step,
                total_weight: time.total_weight + weight,
            },
            weight,
        ))
    }

    /// The number of steps since the burn-in ended.
    #[inline]
    pub(crate) fn kept(&self) -> u64 {
        self.now.steps.saturating_sub(self.averaging.left_out())
    }

    /// The averaging weight of the latest iterate.
    pub(crate) fn last_weight(&self) -> f64 {
        self.averaging
            .last_weight(self.now.steps, &from_fn(|_| self.now.step))
    }

    /// The averages of paths that stand at `iterates`, with weighted `sums` of their earlier ones.
    pub(crate) fn averages(&self, iterates: &[f64], sums: &[f64]) -> Vec<f64> {
        let last = self.last_weight();
        let total = self.now.total_weight + last;
        iterates
            .iter()
            .zip(sums)
            .map(|(iterate, sum)| (sum + last * iterate) / total)
            .collect()
    }
}
