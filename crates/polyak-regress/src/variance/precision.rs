//! Whether the replica pass may step in `f32`, at nearly twice the speed.
//!
//! It may where rounding would move no replica by 0.001 standard errors.

use std::ops::RangeInclusive;

use crate::linalg::Square;
use crate::solve::NewtonStep;

/// Slopes, curvatures and their products with the step sizes then stay far inside the type's range.
const SCALES: RangeInclusive<f64> = 1e-8..=1e8;

/// Each step rounds a path, so the error grows as the root of the rows times the inflation.
const MOST_INFLATED_ROWS: f64 = 1e8;

/// A link rounds the whole predictor, which must not dwarf a row's noise, as for huge counts.
const MOST_PREDICTOR_TO_NOISE: f64 = 1e3;

/// Judges by the last closing pass, which was over `rows` rows.
pub(crate) fn single_is_enough(last: &NewtonStep, rows: u64) -> bool {
    let (objective, sums, rows) = (&last.evaluation.objective, &last.sums, rows as f64);
    let curvature = sums.curvature / rows;
    let noise = (sums.squares / rows).sqrt() / curvature;
    // At a kink, rounding can turn a whole step around.
    objective.tau().is_none()
        && SCALES.contains(&curvature)
        && SCALES.contains(&noise)
        && (!objective.has_link() || 1.0 + sums.largest_predictor < MOST_PREDICTOR_TO_NOISE * noise)
        && rows * inflation(&sums.hessian, &last.inverse) < MOST_INFLATED_ROWS
        && last
            .sandwich
            .approximate_inverse()
            .is_ok_and(|inverse| rows * inflation(&last.sandwich, &inverse) < MOST_INFLATED_ROWS)
}

/// The largest variance inflation factor: how nearly the other coordinates determine one.
fn inflation(matrix: &Square, inverse: &Square) -> f64 {
    let factors = matrix.diagonal().zip(inverse.diagonal());
    factors.map(|(a, b)| a * b).fold(1.0, f64::max)
}
