//! Whether the early iterates pull the average away from where the later ones lie.
//!
//! A start that is soon forgotten still biases the average, and the halfway point sees that bias
//! through noise as large as the standard error. An earlier one sees it through much less. So every
//! doubling is tried as the end of a longer burn-in.

use super::history::variance;
use super::{Cause, Evidence, Warning, normal_limit, worst};
use crate::confidence::{combined_freedom, student_multiplier};
use crate::dependent::block_freedom;

/// The chance that noise alone passes the limit, on one side, for one length of burn-in.
const CHANCE: f64 = 0.005;
/// A shift of this many standard errors lowers a coverage of 0.95 by about one point.
const HARMLESS: f64 = 0.35;

impl Evidence {
    /// The replicas are taken to understate every variance by the factor `inflation`.
    pub(super) fn remembered_start(&self, inflation: f64) -> Option<Warning> {
        let (half, now, dim) = (self.halfway()?, &self.now, self.dim);
        let (variances, changes): (Vec<f64>, Vec<f64>) = (0..dim)
            .map(|j| {
                let (then, now) = (half.centred_replicas(j, dim), now.centred_replicas(j, dim));
                let change: Vec<f64> = then.iter().zip(&now).map(|(a, b)| a - b).collect();
                (inflation * variance(&now), inflation * variance(&change))
            })
            .unzip();
        let milestones = self.checks.history.milestones.iter();
        let warnings = milestones.filter(|it| it.kept <= half.kept).map(|early| {
            let limit = student_multiplier(normal_limit(CHANCE, dim), self.freedom(early.kept));
            // Leaving the early iterates out moves the average by this share of its change since.
            let share = early.weight / (now.weight - early.weight);
            worst((0..dim).filter_map(|j| {
                // The sum leaves out a covariance, which could only make the noise smaller.
                let noise = match early.kept == half.kept {
                    true => changes[j],
                    false => inflation * early.variances[j] + variances[j],
                };
                let change = (early.estimate[j] - now.averages[j]).abs();
                let std_error = variances[j].sqrt();
                let beyond_noise = share * (change - limit * noise.sqrt());
                let beyond_rounding = change > 1e-10 * now.averages[j].abs();
                (beyond_rounding && beyond_noise > HARMLESS * std_error)
                    .then(|| Warning::new(Cause::Start, j, share * change / std_error, early.kept))
            }))
        });
        worst(warnings.flatten())
    }

    /// The degrees of freedom of the replicas' spread after so many `kept` steps.
    fn freedom(&self, kept: u64) -> f64 {
        let blocks = match self.dependence {
            Some(_) => block_freedom(self.averaging, kept),
            None => f64::INFINITY,
        };
        combined_freedom(self.replica_count(), blocks)
    }
}
