//! The checks that every run makes of itself.
//!
//! A run only gathers sums, in [`Checks`]. They are judged when the warnings are asked for.

mod clusters;
mod drift;
mod gradients;
mod history;
mod keys;
mod mixing;
mod warning;

pub(crate) use gradients::GradientSums;
#[cfg(feature = "serde")]
pub(crate) use gradients::{LEVELS, Window};
pub(crate) use history::History;
#[cfg(feature = "serde")]
pub(crate) use history::{Milestone, Snapshot};
pub(crate) use keys::Keys;
pub use warning::{Cause, Warning};

use std::sync::Arc;

use polyak_schedule::{Averaging, Schedule};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::clock::Clock;
use crate::dependent::Dependence;
use crate::paths::Paths;
use crate::sgd::OracleState;

/// With fewer steps after the burn-in, nothing can be told of a run.
const FEWEST_STEPS: u64 = 32;

/// What a run gathers for its checks.
#[derive(Debug, Clone)]
pub(crate) struct Checks {
    /// θ₀, unless the run was resumed from a file that lacks it.
    pub(crate) start: Option<Vec<f64>>,
    pub(crate) keys: Keys,
    pub(crate) gradients: GradientSums,
    pub(crate) history: Arc<History>,
}

impl Checks {
    pub(crate) fn new(dim: usize, start: Option<&[f64]>) -> Self {
        Self {
            start: start.map(Vec::from),
            keys: Keys::default(),
            gradients: GradientSums::new(dim),
            history: Arc::default(),
        }
    }

    /// Whether the paths are to be [recorded](Self::record) after so many `kept` steps.
    #[inline]
    pub(crate) fn is_milestone(kept: u64) -> bool {
        kept.is_power_of_two() && kept >= FEWEST_STEPS / 4
    }

    pub(crate) fn record<S: Schedule>(&mut self, clock: &Clock<S>, paths: &Paths) {
        Arc::make_mut(&mut self.history).push(history::Snapshot::of(clock, paths), paths.dim);
        self.gradients.begin_window();
    }

    /// All that the warnings need, as the run stands.
    pub(crate) fn evidence<S: Schedule>(
        &self,
        clock: &Clock<S>,
        paths: &Paths,
        state: Option<&OracleState>,
    ) -> Evidence {
        Evidence {
            checks: self.clone(),
            dim: paths.dim,
            now: history::Snapshot::of(clock, paths),
            iterates: paths.iterates.clone(),
            step_sizes: drift::StepSizes::of(clock, &self.history.milestones),
            averaging: clock.averaging,
            dependence: state.and_then(|it| it.dependence.clone()),
            adam_decay: state.and_then(|it| it.optimizer.adam_decay()),
        }
    }
}

/// A run's checks at one moment.
#[derive(Debug)]
pub(crate) struct Evidence {
    checks: Checks,
    dim: usize,
    now: history::Snapshot,
    /// Every path's latest iterate.
    iterates: Vec<f64>,
    step_sizes: drift::StepSizes,
    averaging: Averaging,
    dependence: Option<Dependence>,
    /// Adam's β₂.
    adam_decay: Option<f64>,
}

impl Evidence {
    /// At most one warning of each code.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        if self.now.kept < FEWEST_STEPS {
            return vec![Warning::new(Cause::TooFewSteps, 0, self.now.kept as f64, 0)];
        }
        let Checks {
            keys, gradients, ..
        } = &self.checks;
        let in_time = match &self.dependence {
            Some(dependence) => dependence.short_blocks(),
            None => gradients
                .correlation(keys.adjacent)
                .or_else(|| self.long_clusters()),
        };
        // Replicas that spread too little would make the estimate's wandering look like a drift.
        let start = match in_time.map(|it| (it.cause, it.measured)) {
            Some((Cause::LongClusters, _)) => None,
            Some((Cause::Correlation, inflation)) => self.remembered_start(inflation),
            _ => self.remembered_start(1.0),
        };
        let drift = start.or_else(|| gradients.mean());
        // Where keys recur, the steps do not tell the number of samples.
        let adam = self.adam_decay.filter(|_| !keys.recurring);
        let bias = adam.and_then(|decay| gradients.adam_bias(decay, self.now.kept));
        let few = keys.few().filter(|_| self.dependence.is_none());
        let few = few.map(|count| Warning::new(Cause::FewClusters, 0, count as f64, 0));
        [drift, self.slow_direction(), in_time, bias, few]
            .into_iter()
            .flatten()
            .collect()
    }

    fn replica_count(&self) -> usize {
        self.now.averages.len() / self.dim - 1
    }

    /// The snapshot from between a third and two thirds of the way, if there are replicas to compare.
    fn halfway(&self) -> Option<&history::Snapshot> {
        let mut snapshots = self.checks.history.snapshots.iter().rev();
        snapshots
            .find(|snapshot| snapshot.kept <= self.now.kept / 3 * 2)
            .filter(|_| self.replica_count() >= 2)
    }
}

/// The standard normal deviate that one of `tests` exceeds with probability `chance`.
fn normal_limit(chance: f64, tests: usize) -> f64 {
    -Normal::standard().inverse_cdf(chance / tests as f64)
}

/// Wilson and Hilferty's normal deviate for a `ratio` that should be χ²/ν, with ν = `freedom`.
fn chi_square_deviate(ratio: f64, freedom: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom);
    (ratio.cbrt() - 1.0 + variance) / variance.sqrt()
}

/// Whether a ratio of variances with `freedom` degrees lies too far above 1 to be chance, when one
/// is taken for each of `dim` coordinates.
pub(crate) fn exceeds_chance(ratio: f64, freedom: f64, dim: usize) -> bool {
    chi_square_deviate(ratio, freedom) > normal_limit(5e-4, dim)
}

/// The warning with the greatest measurement.
pub(crate) fn worst(warnings: impl Iterator<Item = Warning>) -> Option<Warning> {
    warnings.max_by(|a, b| a.measured.total_cmp(&b.measured))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_are_those_of_the_tables_with_the_chance_shared_among_the_tests() {
        assert!((normal_limit(0.05, 1) - 1.6449).abs() < 1e-4);
        assert!((normal_limit(0.05, 50) - 3.0902).abs() < 1e-4);
        // χ² with 100 degrees of freedom exceeds 153.17 with chance 0.0005, and 161.32 with 0.0001.
        for (limit, dim) in [(1.5317, 1), (1.6132, 5)] {
            assert!(exceeds_chance(1.002 * limit, 100.0, dim));
            assert!(!exceeds_chance(0.998 * limit, 100.0, dim));
        }
    }
}
