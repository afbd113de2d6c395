//! Whether the replicas may step in `f32`, at nearly twice the speed.
//!
//! It may where rounding would move no replica by 0.001 standard errors.

use std::ops::RangeInclusive;

use crate::error::Result;
use crate::family::Objective;
use crate::linalg::{Square, moved};
use crate::solve::{Descent, NewtonStep};

/// Slopes, curvatures and their products with the step sizes then stay far inside the type's range.
const SCALES: RangeInclusive<f64> = 1e-8..=1e8;

/// Each step rounds a path, so the error grows as the root of the rows times the inflation.
const MOST_INFLATED_ROWS: f64 = 1e8;

/// A link rounds the whole predictor, which must not dwarf a row's noise, as for huge counts.
const MOST_PREDICTOR_TO_NOISE: f64 = 1e3;

/// A stream's length is not known. Past this one, its rounding grows as the root of the rows or less.
const STREAM_ROWS: f64 = 1e6;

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

/// Judges by the fit that a stream goes on from, whose replicas show its noise even with clusters.
pub(crate) fn single_suits_stream(objective: &Objective, start: &Descent) -> Result<bool> {
    let (estimate, bootstrap) = (start.average()?, start.bootstrap()?);
    let (dim, rows) = (estimate.len(), start.rows() as f64);
    let replicas = bootstrap.replicas().chunks_exact(dim);
    let shares = vec![(replicas.len() as f64).recip(); replicas.len()];
    let distances: Vec<f64> = replicas
        .flat_map(|replica| moved(replica, -1.0, &estimate))
        .collect();
    let mut covariance = Square::zeros(dim);
    covariance.add_outer(&distances, &shares);
    let is_well_conditioned = |matrix: &Square| {
        let inflated_rows = |inverse| rows.max(STREAM_ROWS) * inflation(matrix, &inverse);
        (matrix.approximate_inverse()).is_ok_and(|it| inflated_rows(it) < MOST_INFLATED_ROWS)
    };
    let noise = (covariance.trace() / dim as f64 * rows).sqrt();
    // The columns are standardised, so a typical predictor is about this large or less.
    let predictor: f64 = estimate.iter().map(|it| it.abs()).sum();
    Ok(objective.tau().is_none()
        && SCALES.contains(&(start.hessian().trace() / dim as f64 / rows))
        && SCALES.contains(&noise)
        && (!objective.has_link() || 1.0 + predictor < MOST_PREDICTOR_TO_NOISE * noise)
        && is_well_conditioned(start.hessian())
        && is_well_conditioned(&covariance))
}

/// The largest variance inflation factor: how nearly the other coordinates determine one.
fn inflation(matrix: &Square, inverse: &Square) -> f64 {
    let factors = matrix.diagonal().zip(inverse.diagonal());
    factors.map(|(a, b)| a * b).fold(1.0, f64::max)
}
