//! Iterative refinement of an inverse Jacobian that magnifies single precision's rounding.
//!
//! Under weight decay a small feature's curvature, in whitened units, dwarfs the others', and its
//! rounding hides them. Along the columns V of the inverse, HV is of one size in every direction, so
//! differences taken there lose far less.

use faer::Mat;

use crate::common::{all_finite, moved};
use crate::curvature::Curvature;
use crate::differences::{self, Difference, RUNGS, SMOOTH};
use crate::error::{Obstacle, Result};
use crate::linalg::{columns, from_columns, inverse, zip_with};
use crate::search::Minimum;
use crate::subset::Subset;
use crate::whitening::Precision;

/// Under this condition number, rounding leaves the standard errors good to a percent or two.
const WELL_CONDITIONED: f64 = 100.0;
/// A standard error is settled once two measurements of it agree within this share.
pub(crate) const SETTLED: f64 = 0.02;
const MOST_ROUNDS: usize = 4;
/// A stream's errors have a few percent of Monte Carlo error too, so they are allowed this share.
const NEAR: f64 = 0.05;

/// Whether the rounding of a gradient in single precision could spoil the errors at this minimum.
pub(crate) fn is_needed(minimum: &Minimum) -> bool {
    let jacobian = &minimum.curvature.jacobian;
    let penalised = jacobian.nrows() > minimum.whitening.rank();
    let is_magnifying = |it: Mat<f64>| it.norm_max() * jacobian.norm_max() > WELL_CONDITIONED;
    minimum.whitening.precision == Precision::Single
        && minimum.crossings.is_none()
        && minimum.whitening.rank() > 0
        && (penalised || inverse(jacobian).is_some_and(is_magnifying))
}

/// For a stream, which cannot read its samples again: the coordinates whose standard errors in the
/// pilot are not near the refined ones.
pub(crate) fn doubtful(rows: &Subset, pilot: &Minimum) -> Result<Vec<bool>> {
    if !is_needed(pilot) {
        return Ok(Vec::new());
    }
    let mut refined = pilot.clone();
    let unsettled = refine(rows, &mut refined)?;
    let (plain, better, withheld) = (pilot.errors()?, refined.errors()?, pilot.withheld());
    let is_far = |j: usize| !withheld[j] && (plain[j] - better[j]).abs() > NEAR * better[j];
    Ok((0..rows.dim).map(|j| unsettled[j] || is_far(j)).collect())
}

/// Improves the curvature's response, and marks the coordinates whose standard errors did not settle.
pub(crate) fn refine(rows: &Subset, minimum: &mut Minimum) -> Result<Vec<bool>> {
    let withheld = minimum.withheld();
    let mut unsettled = Vec::from_iter(withheld.iter().map(|it| !it));
    let mut earlier = Vec::new();
    for round in 0..MOST_ROUNDS {
        earlier.push(minimum.errors()?);
        let Curvature {
            basis, response, ..
        } = &mut minimum.curvature;
        let response = response.as_mut().ok_or(Obstacle::Saddle)?;
        let (directions, products) = products(rows, &minimum.theta, response, round)?;
        let Some(correction) = inverse(&(basis.transpose() * products)) else {
            break;
        };
        *response = directions * correction;
        let now = minimum.errors()?;
        let is_new = |j: usize| {
            earlier
                .iter()
                .all(|then| (now[j] - then[j]).abs() > SETTLED * now[j])
        };
        unsettled = Vec::from_iter((0..rows.dim).map(|j| !withheld[j] && is_new(j)));
        if !unsettled.contains(&true) {
            break;
        }
    }
    Ok(unsettled)
}

/// Directions close to `wanted`, and H times each.
fn products(
    rows: &Subset,
    theta: &[f64],
    wanted: &Mat<f64>,
    round: usize,
) -> Result<(Mat<f64>, Mat<f64>)> {
    if let Some(products) = rows.products(theta, wanted)? {
        return Ok((wanted.clone(), products));
    }
    // About a standard error, and another length in each round so that no rounding is repeated.
    let first = vec![0.8_f64.powi(round as i32) / rows.count().sqrt(); wanted.ncols()];
    let found = differences::search(rows, theta, wanted, &first, 20.0 * SMOOTH, RUNGS)?;
    // A central difference errs by the square of its roughness, so it bears a longer step.
    let longer = |it: &Difference| it.step * (0.03 / it.roughness).clamp(1.0, 15.0);
    let mut steps = Vec::from_iter(found.iter().map(longer));
    let (directions, products) = central(rows, theta, wanted, &steps)?;
    if products.is_all_finite() {
        return Ok((directions, products));
    }
    for (k, product) in columns(&products).enumerate() {
        if !all_finite(product) {
            steps[k] = found[k].step;
        }
    }
    central(rows, theta, wanted, &steps)
}

/// Both ends of a difference are rounded here, so that the direction which the gradient sees is known.
fn central(
    rows: &Subset,
    theta: &[f64],
    wanted: &Mat<f64>,
    steps: &[f64],
) -> Result<(Mat<f64>, Mat<f64>)> {
    let end = |step: f64, direction: &[f64]| {
        Vec::from_iter(
            moved(theta, step, direction)
                .iter()
                .map(|&x| f64::from(x as f32)),
        )
    };
    let ends = columns(wanted).zip(steps);
    let ends = Vec::from_iter(ends.flat_map(|(v, &step)| [end(step, v), end(-step, v)]));
    let slopes = |values: &[Vec<f64>]| {
        let pairs = values.chunks_exact(2).zip(steps);
        let slopes =
            pairs.map(|(pair, step)| zip_with(&pair[0], &pair[1], |a, b| 0.5 * (a - b) / step));
        from_columns(rows.dim, &Vec::from_iter(slopes))
    };
    Ok((slopes(&ends), slopes(&rows.means(&ends)?)))
}
