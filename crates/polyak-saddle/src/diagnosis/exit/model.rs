//! Runs of the quadratic model, whose cost does not grow with the time to leave.
//!
//! While μλ is small, noise moves a run along the directions of curvature near −λ as a constant
//! push would whose covariance is μλ/2 times its own. Under a constant push u, the run is
//! (1 − e^(−μHt))H⁻¹u from the point after t steps. Lanczos's method from u gives the length of
//! that vector, and so meets all tied directions at once.

use polyak_oracle::Draw;

use super::Line;
use super::runs::Trials;
use crate::diagnosis::Probe;
use crate::diagnosis::curvature::Curvature;
use crate::diagnosis::gradient::Gradient;
use crate::diagnosis::lanczos::{Node, quadrature};
use crate::diagnosis::samples::Batch;
use crate::error::RunError;
use crate::linalg::{add_scaled, bisect, dot, multiply, normal};

/// This many runs tell whether one direction describes the exit. If not, more follow.
const FIRST_RUNS: usize = 3;
const MOST_RUNS: usize = 39;
/// After nine runs, none begins beyond this many gradients.
const ALLOWANCE: u64 = 500_000;
const LANCZOS_STEPS: usize = 40;
/// The samples whose sum stands for a normal vector with the noise's covariance.
const SUMMED: usize = 32;

impl<O: Draw> Probe<'_, O> {
    pub(super) fn model_runs(
        &self,
        line: &Line<'_>,
        curvature: &Curvature,
        gradient: &Gradient,
        batch: &Batch<O::Sample>,
    ) -> Result<Trials, RunError<O::Error>> {
        let descent = line.push.descent;
        let pull = self.recursion.effective_step() * descent.rate;
        let steps = curvature.spectrum.steps.min(LANCZOS_STEPS);
        let cost = steps * batch.size * self.product_cost() + SUMMED;
        let slope_error = (gradient.samples as f64).recip();
        let variance = pull / 2.0 + slope_error;

        let (mut trials, end) = (Trials::default(), self.meter.spent() + ALLOWANCE);
        for run in 0..self.given.settings.runs.min(MOST_RUNS) {
            let is_plain = line.push.is_measurable() && trials.keep_to_the_direction();
            let suffice = (run == FIRST_RUNS && is_plain) || (run >= 9 && self.meter.spent() > end);
            if suffice || pull > 0.05 || !self.meter.allows(2 * cost) {
                break;
            }
            let push = self.constant_push(gradient, variance);
            let push = push.map_err(RunError::Oracle)?;
            let error = descent.relative_error * normal(&mut *self.rng.borrow_mut());
            let (time, alignment) = self.model_run(line, &push, error.exp(), steps, batch)?;
            trials.alignment += alignment;
            trials.steps.push(time);
        }
        if trials.steps.len() > FIRST_RUNS {
            let (by_slope, _) = self.model_run(line, &gradient.mean, 1.0, steps, batch)?;
            remove_bias(&mut trials.steps, by_slope, pull, slope_error / variance);
        }
        Ok(trials)
    }

    /// The time to leave under `push`, with the negative curvatures times `factor`, and the squared
    /// cosine between the way taken and the exit direction.
    fn model_run(
        &self,
        line: &Line<'_>,
        push: &[f64],
        factor: f64,
        steps: usize,
        batch: &Batch<O::Sample>,
    ) -> Result<(f64, f64), RunError<O::Error>> {
        let (descent, radius) = (line.push.descent, line.scaled_radius());
        let step = self.recursion.effective_step();
        let nodes = quadrature(push, steps, |it| self.batch_product(batch, it))?;
        // The batch overstates a negative curvature, so fresh samples set its scale.
        let correction = factor * descent.rate / descent.ritz.value.abs();
        let response = |value: f64, time: f64| {
            let value = value * if value < 0.0 { correction } else { 1.0 };
            match value == 0.0 {
                true => step * time,
                false => -(-step * value * time).exp_m1() / value,
            }
        };
        let is_near = |time: f64| {
            let square = |it: &Node| it.weight * response(it.value, time).powi(2);
            nodes.iter().map(square).sum::<f64>() < radius * radius
        };
        let time = bisect(0.0, 300.0 / (step * descent.rate), is_near);
        let along = dot(push, &descent.ritz.vector) * response(descent.ritz.value, time);
        Ok((time.max(1.0), (along / radius).powi(2).min(1.0)))
    }

    /// The measured gradient, plus noise with `variance` times the covariance of one sample's.
    fn constant_push(&self, gradient: &Gradient, variance: f64) -> Result<Vec<f64>, O::Error> {
        let mut term = vec![0.0; self.point.len()];
        let mut noise = self.draw_batch(SUMMED)?.mean(term.len(), |group, add| {
            self.gradients(self.point, group, &mut term)
                .map(|()| add(&term))
        })?;
        if let Some(roots) = &self.scale_roots {
            multiply(&mut noise, roots);
        }
        add_scaled(&mut noise, -1.0, &gradient.mean);
        let mut push = gradient.mean.clone();
        add_scaled(&mut push, (variance * SUMMED as f64).sqrt(), &noise);
        Ok(push)
    }
}

/// The measured gradient has an error, and each run adds a draw of it. Over many tied directions
/// the two lengthen every push, so that all runs leave too soon. This takes their squares out.
///
/// `by_slope` is the time under the measured gradient alone, a run grows by `pull` a step, and
/// `error_share` of the variance that was added is that of the error.
fn remove_bias(times: &mut [f64], by_slope: f64, pull: f64, error_share: f64) {
    let soonest = times.iter().copied().fold(by_slope, f64::min);
    let squared_push = |time: f64| (2.0 * pull * (soonest - time)).exp();
    let squares: Vec<f64> = times.iter().copied().map(squared_push).collect();
    let mean = squares.iter().sum::<f64>() / squares.len() as f64;
    let added = (mean - squared_push(by_slope)).max(0.0);
    // The error's square is unknown, and varies as another run's push does.
    for (time, other) in times.iter_mut().zip(squares.iter().cycle().skip(1)) {
        let slope = (mean - added - error_share * added * other / mean).max(0.0);
        *time -= ((slope + (1.0 - error_share) * added) / mean).ln() / (2.0 * pull);
    }
}
