//! Coordinates in which the gradients have all but vanished.

use crate::common::{dot, moved};
use crate::error::Result;
use crate::linalg::{normals, zip_with};
use crate::subset::Subset;
use crate::whitening::{Moments, Precision};

/// The share of their greatest size at which gradients are suspected of fading for ever.
pub(super) const FADED: f64 = 1e-8;

/// The points ahead at which that is tested, each four times as far as the last.
const LOOKS_AHEAD: i32 = 20;

/// The units in the last place by which θ is shaken.
const SHAKE: f64 = 32.0;

/// For each coordinate, Σ|g| over the rows at θ, and Σ|g − g(θ)| at each of the other points.
pub(super) fn changes(rows: &Subset, theta: &[f64], others: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
    let (dim, mut base) = (rows.dim, Vec::new());
    let mut sums = vec![vec![0.0; dim]; 1 + others.len()];
    rows.pass(&[theta, &others.concat()].concat(), |point, gradients| {
        if point == 0 {
            gradients.clone_into(&mut base);
        }
        let share = f64::from(point > 0);
        for (row, base) in gradients.chunks_exact(dim).zip(base.chunks_exact(dim)) {
            for ((sum, g), base) in sums[point].iter_mut().zip(row).zip(base) {
                *sum += (g - share * base).abs();
            }
        }
    })?;
    Ok(sums)
}

/// For each coordinate, whether θ's last few bits change its gradients by their whole size.
pub(super) fn within_rounding(
    rows: &Subset,
    theta: &[f64],
    precision: Precision,
) -> Result<Vec<bool>> {
    let shake = SHAKE * precision.pick(f64::EPSILON, f32::EPSILON.into());
    let shaken = |seed| {
        zip_with(theta, &normals(seed, rows.dim), |x, z| {
            x + x * shake * z.signum() * (1.0 + z.abs())
        })
    };
    let sums = changes(rows, theta, &[shaken(1), shaken(2)])?;
    Ok(Vec::from_iter(
        (0..rows.dim).map(|j| sums[1][j].max(sums[2][j]) > sums[0][j]),
    ))
}

/// Whether the gradients in the `chosen` coordinates shrink and shrink, and the loss never rises, as
/// those coordinates go on in the direction that they have come from `start`.
pub(crate) fn keeps_fading(
    rows: &Subset,
    theta: &[f64],
    start: &[f64],
    chosen: &[bool],
) -> Result<bool> {
    let onward =
        Vec::from_iter((0..rows.dim).map(|j| f64::from(chosen[j]) * (theta[j] - start[j])));
    let size = |point: &[f64]| -> Result<f64> {
        let sizes = changes(rows, point, &[])?.concat();
        Ok((0..rows.dim).filter(|&j| chosen[j]).map(|j| sizes[j]).sum())
    };
    let (first, mut last) = (size(&moved(theta, -1.0, &onward))?, size(theta)?);
    if last.is_nan() || last >= 0.5 * first {
        return Ok(false);
    }
    for multiple in (0..LOOKS_AHEAD).map(|look| 4_f64.powi(look)) {
        let point = moved(theta, multiple, &onward);
        let next = size(&point)?;
        // A plainly written exponential overflows long after most rows' gradients have gone.
        if next.is_nan() || next == 0.0 {
            return Ok(next == 0.0 || last < 0.02 * first);
        }
        if next > 0.6 * last || dot(&rows.mean(&point)?, &onward) > 0.0 {
            return Ok(false);
        }
        last = next;
    }
    Ok(true)
}

/// θ with zero wherever weight decay alone acts, as on a dead feature's weights. Newton's steps only
/// bring such a coordinate ever nearer, and whitening would magnify what is left until they stall.
pub(super) fn without_decaying(rows: &Subset, theta: &[f64]) -> Result<Vec<f64>> {
    if theta.iter().all(|&x| x == 0.0) {
        return Ok(theta.to_vec());
    }
    let Some(Moments { mean, second, .. }) = Moments::new(rows, theta)? else {
        return Ok(theta.to_vec());
    };
    let is_close = |a: f64, b: f64| (a - b).abs() < 1e-6 * b.abs();
    let noiseless = |j: usize| theta[j] != 0.0 && is_close(second[(j, j)], mean[j] * mean[j]);
    let shrunk = |chosen: &[bool], share: f64| {
        let entries = theta.iter().zip(chosen);
        Vec::from_iter(entries.map(|(&x, &chosen)| if chosen { share * x } else { x }))
    };
    let mut chosen = Vec::from_iter((0..rows.dim).map(noiseless));
    if chosen.contains(&true) {
        let halved = rows.mean(&shrunk(&chosen, 0.5))?;
        let at_zero = changes(rows, &shrunk(&chosen, 0.0), &[])?.concat();
        for (j, chosen) in chosen.iter_mut().enumerate() {
            *chosen &=
                theta[j] * mean[j] > 0.0 && is_close(2.0 * halved[j], mean[j]) && at_zero[j] == 0.0;
        }
    }
    Ok(shrunk(&chosen, 0.0))
}
