//! Derivatives of the mean gradient by differences, with steps found by trial.
//!
//! A step is judged by the rows' second differences over their first: its *roughness*. Curvature
//! makes that grow with the step, and rounding makes it grow as the step shrinks. So the search
//! needs to know neither θ's units nor the gradient's precision.

use faer::Mat;

use crate::common::{add_scaled, all_finite, dot, moved};
use crate::error::Result;
use crate::linalg::{columns, from_columns, largest, ratio, scaled, zip_with};
use crate::subset::{Subset, add_rows};

/// The step back, as a share of the step ahead. Were they equal, a θ that is rounded to single
/// precision could move by the same wrong amount both ways, and look smooth. This share φ has
/// φ + φ² = 1, which the slope's formula uses.
const BACK: f64 = 0.618_033_988_749_895;

/// A roughness that needs no better step.
pub(crate) const SMOOTH: f64 = 1e-4;
/// A roughness beyond which a difference says nothing.
pub(crate) const USABLE: f64 = 0.1;
/// The trials each way, which are up to a hundredfold apart.
pub(crate) const RUNGS: usize = 10;

/// The derivative of the mean gradient along one direction.
#[derive(Clone)]
pub(crate) struct Difference {
    pub(crate) step: f64,
    pub(crate) slope: Vec<f64>,
    /// The mean over the rows of the derivative's absolute value.
    pub(crate) magnitudes: Vec<f64>,
    /// 1 if nothing changed, and infinite if a gradient was not finite.
    pub(crate) roughness: f64,
}

impl Difference {
    fn is_still(&self) -> bool {
        self.magnitudes.iter().all(|&magnitude| magnitude == 0.0)
    }

    pub(crate) fn is_usable(&self) -> bool {
        self.roughness <= USABLE
    }
}

/// A guess, for when nothing is known of the gradient's scale.
pub(crate) fn first_step(theta: &[f64], direction: &[f64]) -> f64 {
    let shares = theta
        .iter()
        .zip(direction)
        .map(|(theta, v)| v / theta.abs().max(1.0));
    ratio(1e-4, largest(shares))
}

/// One pass, with one step for each direction.
fn measure(rows: &Subset, theta: &[f64], trials: &[(&[f64], f64)]) -> Result<Vec<Difference>> {
    let dim = rows.dim;
    let mut points = theta.to_vec();
    for &(direction, step) in trials {
        points.extend(moved(theta, step, direction));
        points.extend(moved(theta, -BACK * step, direction));
    }
    let (mut base, mut ahead, mut sizes) = (Vec::new(), Vec::new(), vec![0.0; dim]);
    let mut sums = vec![[(); 3].map(|()| vec![0.0; dim]); trials.len()];
    rows.pass(&points, |point, gradients| {
        if point == 0 {
            gradients.clone_into(&mut base);
            for row in gradients.chunks_exact(dim) {
                sizes
                    .iter_mut()
                    .zip(row)
                    .for_each(|(size, g)| *size += g.abs());
            }
        } else if point % 2 == 1 {
            gradients.clone_into(&mut ahead);
        } else {
            let [slopes, firsts, seconds] =
                sums[point / 2 - 1].each_mut().map(|sum| &mut sum[..dim]);
            let known = base.chunks_exact(dim).zip(ahead.chunks_exact(dim));
            for ((base, ahead), behind) in known.zip(gradients.chunks_exact(dim)) {
                for j in 0..dim {
                    let (up, down) = (BACK * (ahead[j] - base[j]), behind[j] - base[j]);
                    slopes[j] += BACK * up - down;
                    firsts[j] += up.abs() + down.abs();
                    seconds[j] += (up + down).abs();
                }
            }
        }
    })?;

    let finish = |(&(_, step), [slopes, firsts, seconds]): (&(&[f64], f64), [Vec<f64>; 3])| {
        let total = |sums: &[f64]| {
            (0..dim)
                .map(|j| ratio(sums[j], sizes[j] + firsts[j]))
                .sum::<f64>()
        };
        let slope = scaled((step * rows.count()).recip(), &slopes);
        let roughness = match total(&firsts) {
            0.0 => 1.0,
            first if all_finite(&slope) && first.is_finite() => total(&seconds) / first,
            _ => f64::INFINITY,
        };
        let magnitudes = scaled(ratio(0.5 / BACK, step * rows.count()), &firsts);
        Difference {
            step,
            slope,
            magnitudes,
            roughness,
        }
    };
    Ok(trials.iter().zip(sums).map(finish).collect())
}

/// The search for one direction's step: down from the first, and then up.
struct Ladder {
    first: f64,
    /// `None` once the search is over.
    next: Option<f64>,
    rising: bool,
    rungs: usize,
    best: Option<Difference>,
}

impl Ladder {
    fn new(first: f64) -> Self {
        Self {
            first,
            next: Some(first),
            rising: false,
            rungs: 0,
            best: None,
        }
    }

    fn record(&mut self, trial: Difference, enough: f64, most_rungs: usize) {
        let (mut step, roughness) = (trial.step, trial.roughness);
        let before = self
            .best
            .as_ref()
            .map_or(f64::INFINITY, |best| best.roughness);
        let at_an_end = match self.rising {
            true => roughness.is_infinite(),
            false => trial.is_still(),
        };
        if roughness < before || self.best.is_none() {
            self.best = Some(trial);
        }
        self.rungs += 1;
        let usable = roughness.min(before) <= USABLE;
        let turns = at_an_end || (usable && roughness > 0.7 * before) || self.rungs > most_rungs;
        let found_below = usable
            && self
                .best
                .as_ref()
                .is_some_and(|best| best.step < self.first);
        if roughness <= enough || (turns && (self.rising || found_below)) {
            self.next = None;
            return;
        }
        if turns {
            (step, self.rising, self.rungs) = (self.first, true, 1);
        }
        let factor = if usable { 10.0 } else { 100.0 };
        self.next = Some(if self.rising {
            step * factor
        } else {
            step / factor
        });
    }
}

/// For each direction, the first difference whose roughness is at most `enough`, or else the best.
/// One that is not usable has a slope of zero.
pub(crate) fn search(
    rows: &Subset,
    theta: &[f64],
    directions: &Mat<f64>,
    steps: &[f64],
    enough: f64,
    most_rungs: usize,
) -> Result<Vec<Difference>> {
    let mut ladders = Vec::from_iter(steps.iter().copied().map(Ladder::new));
    loop {
        let open = columns(directions).zip(&ladders);
        let trials =
            Vec::from_iter(open.filter_map(|(direction, ladder)| Some((direction, ladder.next?))));
        if trials.is_empty() {
            break;
        }
        let open = ladders.iter_mut().filter(|ladder| ladder.next.is_some());
        for (ladder, trial) in open.zip(measure(rows, theta, &trials)?) {
            ladder.record(trial, enough, most_rungs);
        }
    }
    let settle = |ladder: Ladder| {
        let mut best = ladder.best?;
        if !best.is_usable() {
            best.step = ladder.first;
            best.slope.fill(0.0);
            best.magnitudes.fill(0.0);
        }
        Some(best)
    };
    Ok(ladders.into_iter().filter_map(settle).collect())
}

/// The [`search`] along one direction.
pub(crate) fn along(
    rows: &Subset,
    theta: &[f64],
    direction: &[f64],
    step: f64,
) -> Result<Difference> {
    let directions = from_columns(rows.dim, &[direction]);
    Ok(search(rows, theta, &directions, &[step], SMOOTH, RUNGS)?.swap_remove(0))
}

/// Whether the rows' gradients are straight lines along some multiple of `step`, from 30 up.
pub(crate) fn is_straight_beyond(rows: &Subset, theta: &[f64], step: &[f64]) -> Result<bool> {
    let trials = [3e1, 1e3, 3e4, 1e6].map(|multiple| (step, multiple));
    Ok(measure(rows, theta, &trials)?
        .iter()
        .any(Difference::is_usable))
}

/// Forward differences from the known `mean` at θ: half the work, for steps known to be smooth.
pub(crate) fn forward(
    rows: &Subset,
    theta: &[f64],
    mean: &[f64],
    directions: &Mat<f64>,
    steps: &[f64],
) -> Result<Mat<f64>> {
    let points = columns(directions)
        .zip(steps)
        .map(|(direction, &step)| moved(theta, step, direction));
    let means = rows.means(&Vec::from_iter(points))?;
    let slope = |(ahead, step): (&Vec<f64>, &f64)| zip_with(ahead, mean, |a, b| (a - b) / step);
    Ok(from_columns(
        rows.dim,
        &Vec::from_iter(means.iter().zip(steps).map(slope)),
    ))
}

/// A central difference, with what it did to each row's gradient along the direction itself.
pub(crate) struct Secant {
    pub(crate) slope: Vec<f64>,
    /// The sum of the rows' changes, over that of their gradients, both in absolute value.
    pub(crate) share: f64,
    /// How many rows effectively have a gradient, and how many had a change: (Σ|x|)²/Σx².
    pub(crate) rows: f64,
    pub(crate) changed_rows: f64,
}

pub(crate) fn secants(
    rows: &Subset,
    theta: &[f64],
    trials: &[(&[f64], f64)],
) -> Result<Vec<Secant>> {
    let dim = rows.dim;
    let mut points = theta.to_vec();
    for &(direction, step) in trials {
        points.extend(
            [step, -step]
                .iter()
                .flat_map(|&step| moved(theta, step, direction)),
        );
    }
    let (mut base, mut ahead) = (Vec::new(), Vec::new());
    let mut slopes = vec![vec![0.0; dim]; trials.len()];
    let mut powers = vec![[[0.0; 2]; 2]; trials.len()];
    rows.pass(&points, |point, gradients| match point {
        0 => gradients.clone_into(&mut base),
        _ if point % 2 == 1 => gradients.clone_into(&mut ahead),
        _ => {
            let k = point / 2 - 1;
            add_scaled(&mut ahead, -1.0, gradients);
            add_rows(&mut slopes[k], &ahead);
            for (values, [absolute, squared]) in [&base, &ahead].into_iter().zip(&mut powers[k]) {
                for row in values.chunks_exact(dim) {
                    let component = dot(row, trials[k].0);
                    *absolute += component.abs();
                    *squared += component * component;
                }
            }
        }
    })?;
    let effective = |[absolute, squared]: [f64; 2]| ratio(absolute * absolute, squared);
    let finish = |k: usize| {
        let [own, change] = powers[k];
        Secant {
            slope: scaled(0.5 / (trials[k].1 * rows.count()), &slopes[k]),
            share: ratio(change[0], own[0]),
            rows: effective(own),
            changed_rows: effective(change),
        }
    };
    Ok((0..trials.len()).map(finish).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The powers of ten of the steps that are tried from 1, and of the one that is kept.
    fn climb(roughness: impl Fn(f64) -> f64) -> (Vec<i32>, i32) {
        let power = |step: f64| step.log10().round() as i32;
        let (mut ladder, mut tried) = (Ladder::new(1.0), Vec::new());
        while let Some(step) = ladder.next {
            tried.push(power(step));
            let (slope, magnitudes, roughness) = (vec![1.0], vec![1.0], roughness(step));
            ladder.record(
                Difference {
                    step,
                    slope,
                    magnitudes,
                    roughness,
                },
                SMOOTH,
                RUNGS,
            );
        }
        (tried, power(ladder.best.unwrap().step))
    }

    #[test]
    fn a_step_shrinks_against_curvature_grows_against_rounding_and_stops_between_them() {
        assert_eq!(climb(|step| 5.0 * step), (vec![0, -2, -3, -4, -5], -5));
        assert_eq!(climb(|step| 0.005 / step), (vec![0, -1, 1, 2], 2));
        assert_eq!(
            climb(|step| 0.05 * step + 5e-6 / step),
            (vec![0, -1, -2, -3], -2)
        );
    }
}
