//! L-BFGS, scaled by the gradients' sizes, with a line search that needs only slopes.

use std::collections::VecDeque;

use super::Minimum;
use crate::common::{add_scaled, all_finite, dot, moved};
use crate::differences::first_step;
use crate::error::{Obstacle, Result};
use crate::linalg::{largest, norm, ratio, scaled, zip_with};
use crate::search::{coast, has_jumps, keeps_fading};
use crate::subset::{Subset, add_rows};
use crate::whitening::Precision;

const MEMORY: usize = 20;
const MOST_ITERATIONS: usize = 3000;
/// The iterations to wait for a smaller gradient.
const PATIENCE: usize = 200;
const MOST_TRIALS: usize = 60;
/// A coordinate's gradients have vanished when they have shrunk this much more than the median's.
const VANISHED: f64 = 1e-3;

struct Point {
    theta: Vec<f64>,
    mean: Vec<f64>,
    /// The root mean square of each coordinate's gradients.
    sizes: Vec<f64>,
    precision: Precision,
}

impl Point {
    fn at(rows: &Subset, theta: Vec<f64>) -> Result<Self> {
        let (mut sum, mut squares, mut precision) =
            (vec![0.0; rows.dim], vec![0.0; rows.dim], None);
        rows.pass(&theta, |_, gradients| {
            add_rows(&mut sum, gradients);
            for row in gradients.chunks_exact(rows.dim) {
                squares
                    .iter_mut()
                    .zip(row)
                    .for_each(|(square, g)| *square += g * g);
            }
            precision.get_or_insert_with(|| Precision::of(gradients));
        })?;
        Ok(Self {
            theta,
            mean: scaled(rows.count().recip(), &sum),
            sizes: squares
                .iter()
                .map(|square| (square / rows.count()).sqrt())
                .collect(),
            precision: precision.unwrap_or(Precision::Double),
        })
    }

    /// The sizes, but for those that have vanished since `first`, and which those are.
    fn units(&self, first: &[f64]) -> (Vec<f64>, Vec<bool>) {
        let mut shrinkage = zip_with(&self.sizes, first, ratio);
        shrinkage.retain(|&share| share > 0.0);
        shrinkage.sort_by(f64::total_cmp);
        let median = shrinkage.get(shrinkage.len() / 2).copied().unwrap_or(1.0);
        let floors = scaled(VANISHED * median, first);
        let unit = |size: f64, floor: f64| {
            Some(size.max(floor))
                .filter(|unit| *unit > 0.0)
                .unwrap_or(1.0)
        };
        (
            zip_with(&self.sizes, &floors, unit),
            self.sizes
                .iter()
                .zip(&floors)
                .map(|(size, floor)| size <= floor)
                .collect(),
        )
    }
}

/// The two-loop recursion, on pairs of a step and the change that it made to the gradient.
fn direction(pairs: &VecDeque<[Vec<f64>; 2]>, mean: &[f64], units: &[f64]) -> Vec<f64> {
    let precondition = |x: &[f64]| zip_with(x, units, |x, unit| x / unit / unit);
    let (mut x, mut shares) = (scaled(-1.0, mean), Vec::new());
    for [step, change] in pairs.iter().rev() {
        let share = dot(step, &x) / dot(step, change);
        add_scaled(&mut x, -share, change);
        shares.push(share);
    }
    let scale = pairs.back().map_or(1.0, |[step, change]| {
        dot(step, change) / dot(change, &precondition(change))
    });
    x = scaled(scale, &precondition(&x));
    for ([step, change], share) in pairs.iter().zip(shares.iter().rev()) {
        let excess = dot(change, &x) / dot(step, change);
        add_scaled(&mut x, share - excess, step);
    }
    x
}

/// A point along `step` where the slope has flattened by a tenth, and has not turned steeply upward.
fn line_search(rows: &Subset, from: &Point, step: &[f64]) -> Result<Option<Point>> {
    let first = dot(&from.mean, step);
    let (mut low, mut high, mut multiple) = (0.0, f64::INFINITY, 1.0);
    for _ in 0..MOST_TRIALS {
        let point = Point::at(rows, moved(&from.theta, multiple, step))?;
        let slope = if all_finite(&point.sizes) {
            dot(&point.mean, step)
        } else {
            f64::NAN
        };
        if slope >= 0.9 * first && slope <= -0.5 * first {
            return Ok(Some(point));
        }
        *(if slope < 0.0 { &mut low } else { &mut high }) = multiple;
        if high - low < 1e-4 * multiple {
            break;
        }
        multiple = if high.is_finite() {
            low + 0.4 * (high - low)
        } else {
            4.0 * multiple
        };
    }
    Ok(None)
}

pub(super) fn descend(rows: &Subset, start: &[f64], theta: Vec<f64>) -> Result<Minimum> {
    let mut point = Point::at(rows, theta)?;
    let (mut first, mut pairs) = (point.sizes.clone(), VecDeque::new());
    let (mut best, mut waited, mut step) = (f64::INFINITY, 0, vec![0.0; rows.dim]);
    let mut gap = f64::INFINITY;
    for _ in 0..MOST_ITERATIONS {
        first = zip_with(
            &first,
            &point.sizes,
            |first, size| if first > 0.0 { first } else { size },
        );
        let (units, _) = point.units(&first);
        // The gap if the coordinates' noise were uncorrelated. Each function's own is measured later.
        gap = rows.count().sqrt() * norm(&zip_with(&point.mean, &units, ratio));
        (best, waited) = if gap < 0.9 * best {
            (gap, 0)
        } else {
            (best, waited + 1)
        };
        if gap < point.precision.pick(1e-5, 1e-3) || waited > PATIENCE {
            break;
        }
        step = direction(&pairs, &point.mean, &units);
        if pairs.is_empty() {
            step = scaled(100.0 * first_step(&point.theta, &step), &step);
        }
        match line_search(rows, &point, &step)? {
            Some(next) => {
                pairs.push_back([
                    moved(&next.theta, -1.0, &point.theta),
                    moved(&next.mean, -1.0, &point.mean),
                ]);
                pairs.drain(..pairs.len().saturating_sub(MEMORY));
                point = next;
            }
            None if pairs.is_empty() => break,
            None => pairs.clear(),
        }
    }

    let (units, vanished) = point.units(&first);
    let suspect =
        gap.is_nan() || gap > 0.1 || largest(zip_with(&point.sizes, &first, ratio)) < 1e-8;
    if suspect && keeps_fading(rows, &point.theta, start, &vec![true; rows.dim])? {
        return Err(Obstacle::Separation.into());
    }
    if gap.is_nan() || gap > 0.1 {
        let far = coast(rows, &point.theta, &step)?;
        let way = moved(&point.theta, -1.0, start);
        return Err(
            match has_jumps(rows, &point.theta, &scaled(0.01, &way), &units)? {
                true => Obstacle::NeedsDense,
                false if largest(rows.mean(&far)?) > 1e6 * largest(first) => Obstacle::Unbounded,
                false => Obstacle::Stalled,
            }
            .into(),
        );
    }
    Ok(Minimum {
        theta: point.theta,
        units,
        vanished,
        precision: point.precision,
    })
}
