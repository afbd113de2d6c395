//! Sums that say how well a model fits its rows.

use polyak_table::Outcome;
use serde::{Deserialize, Serialize};

use crate::data::Batch;
use crate::family::Objective;
use crate::linalg::add_scaled;

/// Rows of trials may vary this many times as much as binomial counts, and by chance this many
/// standard deviations more than they.
const LARGEST_SPREAD: f64 = 1.25;
const DEVIATIONS: f64 = 5.0;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Goodness {
    pub(crate) deviance: f64,
    /// The log-likelihood of a model that fits every row exactly.
    pub(crate) saturated: f64,
    /// Over rows of several trials, with binomial variance v: the squared residual counts, Σv, and Σ(2v² + v),
    /// which bounds the first's variance.
    trials: [f64; 3],
    has_shares: bool,
}

impl Goodness {
    /// `losses` holds the loss of one observation of each row.
    pub(super) fn add(
        &mut self,
        batch: &Batch,
        objective: &Objective,
        predictors: &[f64],
        losses: &[f64],
    ) {
        for (i, (&y, loss)) in batch.y.iter().zip(losses).enumerate() {
            let best = objective.saturated(y, batch.frequency(i));
            self.deviance += 2.0 * batch.weight(i) * (loss - best.loss);
            self.saturated += best.log_likelihood;
        }
        if objective.outcome() != Outcome::Binary {
            return;
        }
        for ((&trials, &share), &z) in batch
            .frequencies
            .iter()
            .zip(&batch.y)
            .zip(predictors)
            .filter(|it| *it.0.0 > 1.0)
        {
            let [mean, ..] = objective.loss.family.rules().mean(z);
            let variance = trials * mean * (1.0 - mean);
            add_scaled(
                &mut self.trials,
                1.0,
                &[
                    (trials * (share - mean)).powi(2),
                    variance,
                    variance * (2.0 * variance + 1.0),
                ],
            );
            self.has_shares |= share > 0.0 && share < 1.0;
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.deviance += other.deviance;
        self.saturated += other.saturated;
        add_scaled(&mut self.trials, 1.0, &other.trials);
        self.has_shares |= other.has_shares;
    }

    /// How many times as much as binomial counts the rows vary, if that is too much. Rows that
    /// were counted by their outcome, and so hold no shares, tell nothing of it.
    pub(crate) fn overdispersion(&self) -> Option<f64> {
        let [found, expected, variance] = self.trials;
        let limit = (LARGEST_SPREAD * expected).max(expected + DEVIATIONS * variance.sqrt());
        (self.has_shares && found > limit).then_some(found / expected)
    }
}
