//! Steps that lower a loss which is never seen: its change is the integral of ḡ(θ + ts)·s.

use crate::common::{all_finite, dot, moved};
use crate::curvature::{Curvature, Shape};
use crate::differences::first_step;
use crate::error::{Obstacle, Result};
use crate::linalg::{
    Eigen, largest, norm, ratio, rescaled, scaled, symmetrised, times, transposed_times, zip_with,
};
use crate::subset::Subset;
use crate::whitening::Whitening;

/// The trials of one step, each damped four times as much or half as long as the last.
const MOST_TRIALS: usize = 50;
/// A loss that still falls after this many doublings of a step has no bound.
const MOST_DOUBLINGS: usize = 100;

/// What is added to each curvature, as a share of the largest.
#[derive(Clone, Copy)]
pub(super) struct Damping(f64);

impl Damping {
    pub(super) const COLD: Self = Self(0.01);
    pub(super) const NONE: Self = Self(1e-15);
}

pub(super) struct Taken {
    pub(super) step: Vec<f64>,
    pub(super) undamped: bool,
    /// Whether the loss still falls at the step's end, at a quarter of its first slope or more.
    pub(super) ends_steeply: bool,
}

/// The loss's slope at each quarter of a step.
fn slopes(rows: &Subset, theta: &[f64], step: &[f64]) -> Result<[f64; 4]> {
    let means = rows.means(&[0.25, 0.5, 0.75, 1.0].map(|share| moved(theta, share, step)))?;
    Ok([0, 1, 2, 3].map(|k| {
        if all_finite(&means[k]) {
            dot(&means[k], step)
        } else {
            f64::NAN
        }
    }))
}

/// How the loss fell along a step.
struct Fall {
    /// Of the fall that was predicted.
    share: f64,
    ends_steeply: bool,
}

/// `None` unless the loss surely changes by a quarter of the `predicted` fall or more.
fn fall(
    rows: &Subset,
    theta: &[f64],
    mean: &[f64],
    step: &[f64],
    predicted: f64,
) -> Result<Option<Fall>> {
    // Simpson's rule on five points, and on three to tell whether it can be trusted.
    let (first, [a, b, c, last]) = (dot(mean, step), slopes(rows, theta, step)?);
    let fine = (first + 4.0 * a + 2.0 * b + 4.0 * c + last) / 12.0;
    let coarse = (first + 4.0 * b + last) / 6.0;
    let (share, ends_steeply) = (fine / predicted, last < 0.25 * first);
    let falls = fine < 0.0 && share >= 0.25 && (fine - coarse).abs() <= -0.1 * fine;
    Ok(falls.then_some(Fall {
        share,
        ends_steeply,
    }))
}

/// Newton's whole step, if the loss falls along it.
pub(super) fn whole(
    rows: &Subset,
    theta: &[f64],
    mean: &[f64],
    curvature: &Curvature,
) -> Result<Option<Vec<f64>>> {
    let (step, predicted) = (
        curvature.newton_step(mean),
        -0.5 * curvature.decrement(mean),
    );
    Ok(fall(rows, theta, mean, &step, predicted)?.map(|_| step))
}

/// Levenberg and Marquardt's step, in coordinates scaled by the gradients' sizes. A negative
/// curvature counts by its absolute value, so that the step leads away from a saddle.
pub(super) fn find(
    rows: &Subset,
    theta: &[f64],
    mean: &[f64],
    whitening: &Whitening,
    curvature: &Curvature,
    Damping(damping): &mut Damping,
) -> Result<Option<Taken>> {
    if curvature.shape == Shape::Asymmetric {
        return toward_a_root(rows, theta, mean, curvature);
    }
    let Whitening { basis, spreads, .. } = whitening;
    let Eigen { values, vectors } =
        Eigen::new(&rescaled(&symmetrised(&curvature.jacobian), spreads))?;
    let pulls = transposed_times(
        &vectors,
        &zip_with(&transposed_times(basis, mean), spreads, |c, s| c * s),
    );
    let top = largest(values.iter().copied());
    let bottom = values
        .iter()
        .fold(top, |least, value| least.min(value.abs()));

    for _ in 0..MOST_TRIALS {
        let undamped = curvature.is_regular()
            && (*damping * top < 0.01 * bottom || *damping <= Damping::NONE.0);
        let (step, predicted) = if undamped {
            (
                curvature.newton_step(mean),
                -0.5 * curvature.decrement(mean),
            )
        } else {
            let moves = zip_with(&pulls, &values, |pull, value| {
                -pull / (value.abs() + *damping * top)
            });
            let bend: f64 = moves
                .iter()
                .zip(&values)
                .map(|(x, value)| 0.5 * value * x * x)
                .sum();
            let whitened = zip_with(&times(&vectors, &moves), spreads, |x, spread| x * spread);
            (times(basis, &whitened), dot(&pulls, &moves) + bend)
        };
        if !all_finite(&step) || moved(theta, 1.0, &step) == theta {
            break;
        }

        if let Some(Fall {
            share,
            ends_steeply,
        }) = fall(rows, theta, mean, &step, predicted)?
        {
            let relief = match share {
                0.99..1.01 => 100.0,
                0.75.. => 10.0,
                _ => 1.0,
            };
            *damping = Damping::NONE.0.max(*damping / relief);
            return Ok(Some(Taken {
                step,
                undamped,
                ends_steeply,
            }));
        }
        *damping = (4.0 * *damping).max(0.25 * bottom / top);
    }
    *damping = Damping::COLD.0;
    Ok(None)
}

/// With no loss to lower, a share of Newton's step is taken if it shortens the next such step.
fn toward_a_root(
    rows: &Subset,
    theta: &[f64],
    mean: &[f64],
    curvature: &Curvature,
) -> Result<Option<Taken>> {
    let full = curvature.newton_step(mean);
    // Each coordinate counts in its own standard errors.
    let scales = Vec::from_iter(
        curvature
            .response
            .iter()
            .flat_map(|it| it.row_iter())
            .map(|row| row.norm_l2()),
    );
    let length = |step: &[f64]| norm(&zip_with(step, &scales, ratio));
    for share in (0..MOST_TRIALS as i32).map(|halvings| 0.5_f64.powi(halvings)) {
        let next = rows.mean(&moved(theta, share, &full))?;
        if length(&curvature.newton_step(&next)) < (1.0 - 0.25 * share) * length(&full) {
            let (step, undamped) = (scaled(share, &full), share == 1.0);
            return Ok(Some(Taken {
                step,
                undamped,
                ends_steeply: false,
            }));
        }
    }
    Ok(None)
}

/// Goes on along `step`, doubling the distance for as long as the loss falls all the way.
pub(crate) fn coast(rows: &Subset, theta: &[f64], step: &[f64]) -> Result<Vec<f64>> {
    let (mut theta, mut step) = (theta.to_vec(), step.to_vec());
    for _ in 0..MOST_DOUBLINGS {
        if !slopes(rows, &theta, &step)?
            .iter()
            .all(|&slope| slope < 0.0)
        {
            return Ok(theta);
        }
        theta = moved(&theta, 1.0, &step);
        step = scaled(2.0, &step);
    }
    Err(Obstacle::Unbounded.into())
}

/// Leaves a saddle along a direction of negative curvature.
pub(crate) fn escape(rows: &Subset, theta: &[f64], down: &[f64]) -> Result<Vec<f64>> {
    for length in [1.0, -1.0, 1e2, -1e2, 1e-4, -1e-4, 1e4, -1e4] {
        let step = scaled(length * first_step(theta, down), down);
        let end = coast(rows, theta, &step)?;
        // One doubling or two can be the last of the way to the saddle itself.
        if norm(&moved(&end, -1.0, theta)) > 4.0 * norm(&step) {
            return Ok(end);
        }
    }
    Err(Obstacle::Saddle.into())
}
