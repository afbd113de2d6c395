//! The unweighted path, one row at a time, with its coordinates across the lanes.

use polyak_oracle::LinearLoss;

use super::rows::Batch;
use crate::paths::Paths;

/// Takes `path` through `batch`, and appends each row's predictor to `predictors`.
#[inline(always)]
pub(super) fn advance(
    path: &mut Paths,
    loss: &(impl LinearLoss + ?Sized),
    damped: bool,
    batch: Batch<'_>,
    predictors: &mut Vec<f64>,
) {
    let rows = batch
        .x
        .chunks_exact(batch.dim)
        .zip(batch.u.chunks_exact(batch.dim));
    for (step, (x, u)) in batch.steps.iter().zip(rows) {
        let z = dot(x, &path.iterates) + step.offset;
        predictors.push(z);
        let mut length = step.size * (step.prior_weight * loss.slope(z, step.y) - step.centre);
        if length != 0.0 && damped {
            length /=
                (step.size * step.prior_weight * dot(x, u) * loss.stiffness(z, step.y)).max(1.0);
        }
        for ((iterate, sum), along) in path.iterates.iter_mut().zip(&mut path.sums).zip(u) {
            *sum = step.averaging_weight.mul_add(*iterate, *sum);
            *iterate = (-length).mul_add(*along, *iterate);
        }
    }
}

/// Sums in a fixed order that every instruction set can vectorise.
#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_whole, a_rest), (b_whole, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut lanes = [0.0; 4];
    for (a, b) in a_whole.iter().zip(b_whole) {
        for lane in 0..4 {
            lanes[lane] = a[lane].mul_add(b[lane], lanes[lane]);
        }
    }
    let mut rest = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        rest = a.mul_add(*b, rest);
    }
    (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]) + rest
}
