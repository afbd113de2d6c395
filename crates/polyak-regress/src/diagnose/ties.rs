//! Detects outcomes that are tied at the fitted quantile.
//!
//! A smooth density looks the same through a narrower kernel. An atom at the fit makes it rise,
//! and a fit that lies between two atoms makes it vanish.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::diagnose::finding::Cause;
use crate::solve::{NARROWINGS, NewtonStep};

/// The factor by which the density must change, and by how many standard deviations of chance.
const CHANGE: f64 = 2.0;
const DEVIATIONS: f64 = 5.0;

/// Rows on the fit may take either slope, and so hold it still. They matter once they can absorb
/// this share of the gradient's noise.
const ABSORBED: f64 = 0.5;

/// With more distinct outcomes to a term within three standard errors, they lie under one apart.
const FINE_OUTCOMES: usize = 6;

pub(super) fn find_ties(tau: f64, NewtonStep { sums, nearest, .. }: &NewtonStep) -> Option<Cause> {
    // Σa²/Σa: the weight that a row has, in effect.
    let row_weight = sums.squares / (tau * (1.0 - tau)) / sums.mass;
    // Any quantile fit passes through as many rows as it has terms.
    let dim = sums.gradient.len();
    let mut narrowed = NARROWINGS.into_iter().zip(sums.nearby);
    let changed = narrowed.find_map(|(narrowing, nearby)| {
        let (found, expected) = (nearby / row_weight, sums.nearby[0] / narrowing / row_weight);
        let chance = DEVIATIONS * (FRAC_1_SQRT_2 * expected).sqrt();
        let rises = found > CHANGE * expected && found > expected + (dim + 2) as f64 + chance;
        let falls = found < expected / CHANGE && found < expected - chance;
        (rises || falls).then_some(Cause::Ties {
            narrowing,
            ratio: found / expected,
        })
    });
    let noise = (sums.mass / row_weight * tau * (1.0 - tau) * dim as f64).sqrt();
    let is_held = sums.on_kink as f64 > dim as f64 + (ABSORBED * noise).max(2.0);
    changed
        .or(is_held.then_some(Cause::TiedOnFit {
            rows: sums.on_kink,
            expected: dim,
        }))
        .or_else(|| find_steps(nearest, dim))
}

/// A fit can also tilt between two tied outcomes. Then the rows near it have few outcomes, and those
/// tell their residuals, as they do not where the columns spread the fitted values smoothly.
fn find_steps(nearest: &[[f64; 3]], dim: usize) -> Option<Cause> {
    let mut sorted = nearest.to_vec();
    sorted.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let count = |rows: &[[f64; 3]]| rows.iter().map(|[_, _, count]| count).sum::<f64>();
    let squares = |rows: &[[f64; 3]]| {
        let mean = rows
            .iter()
            .map(|[_, residual, count]| count * residual)
            .sum::<f64>()
            / count(rows);
        rows.iter()
            .map(|[_, residual, count]| count * (residual - mean).powi(2))
            .sum::<f64>()
    };
    let within: Vec<f64> = sorted.chunk_by(|a, b| a[0] == b[0]).map(squares).collect();
    let (rows, outcomes) = (count(&sorted), within.len());
    let repeats = rows - outcomes as f64;
    let is_coarse = outcomes <= FINE_OUTCOMES * dim && repeats >= (0.5 * rows).max(10.0);
    let tell_residuals = within.iter().sum::<f64>() / repeats < 0.5 * squares(&sorted) / rows;
    (is_coarse && tell_residuals).then_some(Cause::FewOutcomes {
        rows: rows as u64,
        outcomes,
    })
}
