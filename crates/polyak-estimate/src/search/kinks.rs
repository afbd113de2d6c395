//! Gradients that jump, as a quantile's does. Their mean is nearly smooth over a step that many
//! rows cross, so the curvature is taken from such wide differences: a density estimate.

use super::Minimum;
use crate::common::{dot, moved};
use crate::curvature::{Curvature, Shape, Stencil};
use crate::differences::{Secant, secants};
use crate::error::{Obstacle, Result};
use crate::linalg::{columns, from_columns, ratio, scaled, times, transposed_times, zip_with};
use crate::subset::Subset;
use crate::undetermined::{Lack, Undetermined};
use crate::whitening::{Moments, Whitening};

/// The rows whose roughest stretch is followed down, and the halvings of that stretch.
const SUSPECTS: usize = 8;
const HALVINGS: usize = 12;
/// A second difference under this share of a coordinate's size may be rounding.
const LEAST_JUMP: f64 = 1e-3;

const MOST_ITERATIONS: usize = 200;
/// The iterations to wait for a smaller gap.
const PATIENCE: usize = 6;
/// The trials of a bracket, which first grows fourfold and then shrinks by halves.
const MOST_TRIALS: usize = 60;

/// Whether some row's gradient jumps between θ − `reach` and θ + `reach`. As a stretch is halved,
/// a jump's second difference stays, and a continuous gradient's shrinks.
pub(crate) fn has_jumps(
    rows: &Subset,
    theta: &[f64],
    reach: &[f64],
    sizes: &[f64],
) -> Result<bool> {
    let dim = rows.dim;
    let points = |at: &[f64]| Vec::from_iter(at.iter().flat_map(|&at| moved(theta, at, reach)));
    let bend = |gradients: &[f64], first: usize, apart: usize| -> f64 {
        let entry = |j, k| gradients[(first + k * apart) * dim + j];
        (0..dim)
            .map(|j| ratio(entry(j, 0) - 2.0 * entry(j, 1) + entry(j, 2), sizes[j]).abs())
            .sum()
    };
    let mut suspects = Vec::new();
    for batch in rows.batches() {
        let gradients = rows.collect(&points(&[-1.0, 0.0, 1.0]), &batch)?;
        let bends =
            (0..batch.len()).map(|place| (bend(&gradients, place, batch.len()), batch[place]));
        suspects.extend(bends.filter(|(bend, _)| bend.is_finite() && *bend > LEAST_JUMP));
        suspects.sort_by(|a, b| b.0.total_cmp(&a.0));
        suspects.truncate(SUSPECTS);
    }
    'suspects: for (whole, row) in suspects {
        let mut left = -1.0;
        for half in (0..HALVINGS as i32).map(|level| 0.5_f64.powi(level)) {
            let gradients = rows.collect(
                &points(&[0.0, 0.5, 1.0, 1.5, 2.0].map(|at| left + at * half)),
                &[row],
            )?;
            let [first, second] = [0, 2].map(|first| bend(&gradients, first, 1));
            if first.max(second) < 0.02 * whole || (first + second).is_nan() {
                continue 'suspects;
            }
            left += if second > first { half } else { 0.0 };
        }
        return Ok(true);
    }
    Ok(false)
}

/// The share of the rows' gradients that a difference should change. It falls as n^(−⅓), like Hall
/// and Sheather's bandwidth for a quantile, and is wider the more entries there are to estimate.
fn bandwidth(secant: &Secant, rank: usize) -> f64 {
    (1.8 * (rank as f64 / secant.rows).cbrt()).min(0.8)
}

/// Secants of the right width along the basis, and whether one leapt over it, as at tied rows.
fn widen(
    rows: &Subset,
    theta: &[f64],
    whitening: &Whitening,
    stencil: &mut Stencil,
) -> Result<(Vec<Secant>, bool)> {
    let mut steps = stencil.steps(theta, &whitening.basis);
    let mut brackets = vec![[0.0, f64::INFINITY]; steps.len()];
    let mut found: Vec<Option<Secant>> = steps.iter().map(|_| None).collect();
    let mut leapt = false;
    for _ in 0..MOST_TRIALS {
        let open = Vec::from_iter((0..steps.len()).filter(|&k| found[k].is_none()));
        if open.is_empty() {
            stencil.remember(whitening, &steps);
            return Ok((found.into_iter().flatten().collect(), leapt));
        }
        let trials = Vec::from_iter(
            open.iter()
                .map(|&k| (whitening.basis.col_as_slice(k), steps[k])),
        );
        for (k, secant) in open.into_iter().zip(secants(rows, theta, &trials)?) {
            let excess = secant.share / bandwidth(&secant, steps.len());
            let [low, high] = &mut brackets[k];
            let closed = *high < 1.05 * *low;
            if (0.75..1.3).contains(&excess) || (closed && excess.is_finite()) {
                leapt |= closed;
                found[k] = Some(secant);
                continue;
            }
            *(if excess < 1.0 { &mut *low } else { &mut *high }) = steps[k];
            steps[k] = match (*low > 0.0 && high.is_finite(), excess.is_nan()) {
                (true, _) if *high < 1.05 * *low => *high,
                (true, _) => (*low * *high).sqrt(),
                (false, true) => 0.01 * steps[k],
                (false, false) => steps[k] / excess.clamp(0.01, 100.0),
            };
        }
    }
    Err(
        if brackets.iter().any(|[low, _]| *low == 0.0) && found.iter().all(Option::is_none) {
            Obstacle::Ties
        } else {
            Obstacle::Stalled
        }
        .into(),
    )
}

/// A multiple of `step` at which the loss's slope has halved, or changes sign to within the share
/// `precision`.
fn line_search(
    rows: &Subset,
    theta: &[f64],
    step: &[f64],
    first_slope: f64,
    precision: f64,
) -> Result<f64> {
    let (mut low, mut high, mut multiple) = (0.0, f64::INFINITY, 1.0);
    for _ in 0..MOST_TRIALS {
        let slope = dot(&rows.mean(&moved(theta, multiple, step))?, step);
        if slope.abs() <= 0.5 * first_slope.abs() || high - low < precision * multiple {
            return Ok(if slope.is_finite() { multiple } else { low });
        }
        *(if slope < 0.0 { &mut low } else { &mut high }) = multiple;
        multiple = if high.is_finite() {
            0.5 * (low + high)
        } else {
            4.0 * multiple
        };
    }
    if high.is_finite() {
        Ok(low)
    } else {
        Err(Obstacle::Unbounded.into())
    }
}

/// The curvature at θ from wide differences, and whether they leapt.
fn measure(rows: &Subset, theta: Vec<f64>, mut stencil: Stencil) -> Result<(Minimum, bool)> {
    let moments = Moments::new(rows, &theta)?.ok_or(Obstacle::Unbounded)?;
    let whitening = Whitening::new(rows, &theta, &moments, moments.sizes())?;
    let (found, leapt) = widen(rows, &theta, &whitening, &mut stencil)?;
    let crossings = found
        .iter()
        .map(|it| it.changed_rows)
        .fold(rows.count(), f64::min);
    let products = from_columns(
        rows.dim,
        &Vec::from_iter(found.into_iter().map(|it| it.slope)),
    );
    let undetermined = (whitening.null.ncols() > 0)
        .then(|| Undetermined::new(Lack::Flat, &whitening.null, &whitening));
    let minimum = Minimum {
        // The noise in such a Jacobian would hide any true asymmetry.
        curvature: Curvature::new(&whitening, products, f64::INFINITY)?,
        theta,
        mean: moments.mean,
        whitening,
        stencil,
        undetermined,
        crossings: Some(crossings),
    };
    Ok((minimum, leapt))
}

/// A short step down the whitened gradient.
fn steepest(whitening: &Whitening, stencil: &Stencil, theta: &[f64], mean: &[f64]) -> Vec<f64> {
    let pull = transposed_times(&whitening.basis, mean);
    let down = times(&whitening.basis, &scaled(-1.0, &pull));
    scaled(stencil.step(theta, &down), &down)
}

/// Where the loss is least down the gradient. No difference is of use on a kink that many rows share,
/// as at a start of zero when many outcomes are zero, and this leaves it.
pub(super) fn slide(rows: &Subset, theta: &[f64]) -> Result<Vec<f64>> {
    let moments = Moments::new(rows, theta)?.ok_or(Obstacle::Unbounded)?;
    let whitening = Whitening::new(rows, theta, &moments, moments.sizes())?;
    let step = steepest(&whitening, &Stencil::default(), theta, &moments.mean);
    let multiple = line_search(rows, theta, &step, 0.0, 0.1)?;
    Ok(moved(theta, multiple, &step))
}

/// The point of least gap that steps on wide differences reach, and whether those leapt there.
pub(super) fn approach(
    rows: &Subset,
    theta: Vec<f64>,
    stencil: Stencil,
) -> Result<(Minimum, bool)> {
    let (mut model, _) = measure(rows, theta.clone(), stencil)?;
    let (mut mean, mut best, mut waited) = (model.mean.clone(), (f64::INFINITY, theta.clone()), 0);
    let mut theta = theta;
    for _ in 0..MOST_ITERATIONS {
        let Minimum {
            whitening,
            curvature,
            stencil,
            ..
        } = &model;
        let gap = whitening.gap(rows, &mean);
        // Far out the gap stays near √n, however much the loss falls.
        waited = if gap < 0.9 * best.0 || gap > 0.3 * rows.count().sqrt() + 1.0 {
            0
        } else {
            waited + 1
        };
        if gap < best.0 {
            best = (gap, theta.clone());
        }
        if gap < 0.02 || waited > PATIENCE {
            break;
        }
        let step = match curvature.shape {
            Shape::Bowl if curvature.is_regular() => curvature.newton_step(&mean),
            _ => steepest(whitening, stencil, &theta, &mean),
        };
        // Within a standard error the slope is a staircase, and it gains nothing to find a stair's edge.
        let precision = if gap < 1.0 { 0.1 } else { 1e-9 };
        let multiple = line_search(rows, &theta, &step, dot(&mean, &step), precision)?;
        theta = moved(&theta, multiple, &step);
        mean = rows.mean(&theta)?;
        if gap > 3.0 && whitening.gap(rows, &mean) > 0.3 * gap {
            model = measure(rows, theta.clone(), model.stencil)?.0;
        }
    }
    measure(rows, best.1, model.stencil)
}

/// The gap that the kinks themselves may leave: d rows sit on them at the optimum.
pub(crate) fn granularity(rows: &Subset, rank: usize) -> f64 {
    0.1 + 3.0 * rank as f64 / rows.count().sqrt()
}

/// Refuses a point that is no minimum, or whose curvature depends on the differences' width.
pub(super) fn confirm(rows: &Subset, minimum: Minimum, leapt: bool) -> Result<Minimum> {
    let Minimum {
        theta,
        whitening,
        curvature,
        stencil,
        ..
    } = &minimum;
    let narrow = scaled(0.25, &stencil.steps(theta, &whitening.basis));
    let trials = Vec::from_iter(columns(&whitening.basis).zip(narrow));
    let slopes = Vec::from_iter(
        secants(rows, theta, &trials)?
            .iter()
            .zip(&trials)
            .map(|(it, (v, _))| dot(&it.slope, v)),
    );
    let wide = Vec::from_iter(
        curvature
            .jacobian
            .diagonal()
            .column_vector()
            .iter()
            .copied(),
    );
    let chance = 5.0 / (0.25 * minimum.crossings.unwrap_or_default()).sqrt();
    let steady =
        |ratio: &f64| *ratio < 2.0_f64.max(1.0 + chance) && *ratio > 0.5_f64.min(1.0 - chance);
    if leapt || !zip_with(&slopes, &wide, ratio).iter().all(steady) {
        return Err(Obstacle::Ties.into());
    }
    match whitening.gap(rows, &minimum.mean) {
        gap if gap > 1.0 + 3.0 * granularity(rows, whitening.rank()) => {
            Err(Obstacle::Stalled.into())
        }
        _ if !curvature.is_regular() => Err(Obstacle::Ties.into()),
        _ => Ok(minimum),
    }
}

pub(super) fn descend(rows: &Subset, theta: Vec<f64>, stencil: Stencil) -> Result<Minimum> {
    let (minimum, leapt) = approach(rows, theta, stencil)?;
    confirm(rows, minimum, leapt)
}
