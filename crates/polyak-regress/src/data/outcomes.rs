//! Sums of the outcome and the weights, which need no fit.

use serde::{Deserialize, Serialize};

use crate::data::batch::Batch;

/// With prior weight a.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Outcomes {
    /// The sum of the frequencies.
    pub(crate) observations: f64,
    /// Σa, the weighted mean, and Σa·(y − mean)².
    pub(crate) weight: f64,
    pub(crate) mean: f64,
    pub(crate) squares: f64,
    /// Σa·offset.
    pub(super) offset: f64,
    /// Σa², and whether any weight is not a whole number.
    weight_squares: f64,
    has_fractions: bool,
}

impl Outcomes {
    pub(super) fn of(batch: &Batch) -> Self {
        let weight = weighted_sum(batch, |_| 1.0);
        let mean = weighted_sum(batch, |i| batch.y[i]) / weight;
        Self {
            observations: (0..batch.rows()).map(|i| batch.frequency(i)).sum(),
            weight,
            mean,
            squares: weighted_sum(batch, |i| (batch.y[i] - mean).powi(2)),
            offset: weighted_sum(batch, |i| batch.offset(i)),
            weight_squares: weighted_sum(batch, |i| batch.weight(i)),
            has_fractions: batch.weights.iter().any(|it| it.fract() != 0.0),
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        let (shift, share) = (
            other.mean - self.mean,
            other.weight / (self.weight + other.weight),
        );
        self.squares += other.squares + shift * shift * share * self.weight;
        self.mean += shift * share;
        self.observations += other.observations;
        self.weight += other.weight;
        self.offset += other.offset;
        self.weight_squares += other.weight_squares;
        self.has_fractions |= other.has_fractions;
    }

    /// The mean weight, if the weights are whole numbers and not all equal, as counts are.
    pub(crate) fn mean_count(&self) -> Option<f64> {
        let mean = self.weight / self.observations;
        (!self.has_fractions && self.weight_squares > (1.0 + 1e-9) * mean * self.weight)
            .then_some(mean)
    }
}

fn weighted_sum(batch: &Batch, value: impl Fn(usize) -> f64) -> f64 {
    (0..batch.rows()).map(|i| batch.weight(i) * value(i)).sum()
}
