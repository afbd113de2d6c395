//! The steps that one more run will need, from those that some runs needed.

use crate::diagnosis::estimate::{Tally, critical_value};
use crate::error::{self, Error};
use crate::linalg::bisect;

/// Anderson and Darling's statistic exceeds this once in a hundred times, under the right law.
const MISFIT: f64 = 3.88;

/// The law of the steps that a run will need to leave, as far as other runs tell.
///
/// One more run is as likely to fall in any of the n + 1 gaps that n runs leave. So the k-th
/// shortest is the quantile k/(n + 1), and a range holds its share of runs however few were
/// timed. Beyond the shortest and the longest, the logarithm is taken to be normal.
#[derive(Debug, Clone, PartialEq)]
pub struct ExitTimes {
    sorted: Vec<f64>,
}

impl ExitTimes {
    /// From the steps of independent runs. A run that never left has infinitely many.
    ///
    /// # Errors
    /// If there are none, or one is below 1.
    pub fn new(steps: &[f64]) -> Result<Self, Error> {
        error::at_least_one("the number of runs", steps.len())?;
        for &steps in steps.iter().filter(|&&it| it != f64::INFINITY) {
            error::require("steps", steps, steps >= 1.0, "at least 1")?;
        }
        Ok(Self::sorting(steps.to_vec()))
    }

    pub(super) fn sorting(mut sorted: Vec<f64>) -> Self {
        sorted.sort_by(f64::total_cmp);
        Self { sorted }
    }

    pub(super) fn never() -> Self {
        Self::sorting(vec![f64::INFINITY])
    }

    /// The steps of those runs, ascending. They may be real, or drawn from a model.
    pub fn steps(&self) -> &[f64] {
        &self.sorted
    }

    /// The steps within which half of all runs leave. They are infinite if SGD is stuck.
    pub fn median(&self) -> f64 {
        self.steps_for(0.5)
    }

    /// The steps within which a run leaves with this probability.
    ///
    /// # Errors
    /// Unless 0 < `probability` < 1.
    pub fn quantile(&self, probability: f64) -> Result<f64, Error> {
        Ok(self.steps_for(error::probability("probability", probability)?))
    }

    /// The probability that a run has left within `steps` steps.
    pub fn probability_by(&self, steps: u64) -> f64 {
        let (bound, edge) = (steps as f64 + 0.5, 1e-9);
        let is_within = |probability| self.steps_for(probability) < bound;
        match (is_within(edge), is_within(1.0 - edge)) {
            (false, _) => 0.0,
            (_, true) => 1.0,
            _ => bisect(edge, 1.0 - edge, is_within),
        }
    }

    pub(crate) fn steps_for(&self, probability: f64) -> f64 {
        let count = self.sorted.len() as f64;
        let rank = probability * (count + 1.0);
        let inside = rank.clamp(1.0, count);
        let [below, above] = [inside.floor(), inside.ceil()].map(|it| self.ranked(it as usize - 1));
        if above.is_infinite() {
            return above;
        }
        let steps = below + inside.fract() * (above - below);
        let finite = self.sorted.iter().filter(|it| it.is_finite());
        if rank == inside || finite.clone().count() < 2 {
            return steps;
        }
        let logarithms: Tally = finite.map(|it| it.ln()).collect();
        let spread = (logarithms.variance() * (1.0 + count.recip())).sqrt();
        let [wanted, reached] = [rank, inside].map(|it| critical_value(count, it / (count + 1.0)));
        (steps * (spread * (wanted - reached)).exp()).max(0.5)
    }

    /// The value of this rank. Equal ones are spread over the width of a step, or a narrow range
    /// would hold too many runs or too few.
    fn ranked(&self, index: usize) -> f64 {
        let steps = self.sorted[index];
        let first = self.sorted.partition_point(|&it| it < steps);
        let equal = self.sorted.partition_point(|&it| it <= steps) - first;
        steps + ((index - first) as f64 + 0.5) / equal as f64 - 0.5
    }

    /// Whether `runs` could have come from this law.
    pub(super) fn explains(&self, runs: &[f64]) -> bool {
        let share_below = |steps: &f64| {
            let below = self.sorted.partition_point(|it| it < steps);
            (below as f64 + 0.5) / (self.sorted.len() as f64 + 1.0)
        };
        let mut shares: Vec<f64> = runs.iter().map(share_below).collect();
        shares.sort_by(f64::total_cmp);
        let pairs = shares.iter().zip(shares.iter().rev()).enumerate();
        let terms = pairs.map(|(i, (low, high))| (2 * i + 1) as f64 * (low * (1.0 - high)).ln());
        let count = runs.len() as f64;
        -count - terms.sum::<f64>() / count < MISFIT
    }
}
