//! Detects outcomes that are tied at the fitted quantile.
//!
//! A smooth density looks the same through a narrower kernel. An atom at the fit makes it rise,
//! and a fit that lies between two atoms makes it vanish.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::family::{Objective, kernel};
use crate::solve::{LossSums, NARROWINGS};

/// The factor by which the density must change, and by how many standard deviations of chance.
const CHANGE: f64 = 2.0;
const DEVIATIONS: f64 = 5.0;

/// The narrowing at which the density changes too much, and the factor by which it does.
pub(crate) fn find_ties(objective: Objective, sums: &LossSums) -> Option<(f64, f64)> {
    let tau = objective.tau()?;
    // Σa²/Σa: the weight that a row has, in effect.
    let row_weight = sums.squares / (tau * (1.0 - tau)) / sums.mass;
    let mut narrowed = NARROWINGS.into_iter().zip(sums.narrow_curvatures);
    narrowed.find_map(|(narrowing, curvature)| {
        // Both as numbers of rows at the narrow kernel's peak.
        let peak = row_weight * kernel(0.0, objective.bandwidth / narrowing);
        let (found, expected) = (curvature / peak, sums.curvature / peak);
        let chance = DEVIATIONS * (FRAC_1_SQRT_2 * expected).sqrt();
        // Any quantile fit passes through as many rows as it has terms.
        let allowed = (sums.gradient.len() + 2) as f64 + chance;
        let rises = found > CHANGE * expected && found > expected + allowed;
        let falls = found < expected / CHANGE && found < expected - chance;
        (rises || falls).then_some((narrowing, found / expected))
    })
}
