//! The size of the gradient and of its noise, in one pass over fresh samples.

use faer::Mat;
use polyak_oracle::Draw;

use super::estimate::{Tally, critical_value};
use super::{Estimate, Probe};
use crate::error::{RunError, measured};
use crate::linalg::{add_scaled, assign, dot, moved, multiply};

#[derive(Debug, Clone)]
pub(super) struct Gradient {
    pub(super) mean: Vec<f64>,
    /// ‖∇J‖²
    pub(super) squared: Estimate,
    /// E‖s‖²
    pub(super) variance: Estimate,
    /// E‖s‖⁴
    pub(super) fourth_moment: Estimate,
    /// vᵀ∇J for each direction v that was asked for.
    pub(super) slopes: Vec<Estimate>,
    /// The covariance of the noise along those directions.
    pub(super) covariance: Mat<f64>,
    pub(super) samples: usize,
}

impl Gradient {
    /// Whether the noise is nothing but rounding.
    pub(super) fn is_noiseless(&self) -> bool {
        self.variance.estimate <= (16.0 * f64::EPSILON).powi(2) * self.squared.estimate
    }
}

/// Running sums over sample gradients, in memory linear in the dimension.
struct Sums {
    count: f64,
    mean: Vec<f64>,
    /// The latest gradient and the one before, each less the mean of those before it, and
    /// scaled to have the covariance of the noise. Such deviations are uncorrelated.
    deviation: Vec<f64>,
    previous: Vec<f64>,
    squares: Tally,
    fourths: Tally,
    /// Squared products of successive deviations, whose mean is tr R².
    overlaps: Tally,
    along: Mat<f64>,
}

impl Sums {
    fn new(dim: usize, directions: usize) -> Self {
        Self {
            count: 0.0,
            mean: vec![0.0; dim],
            deviation: vec![0.0; dim],
            previous: vec![0.0; dim],
            squares: Tally::default(),
            fourths: Tally::default(),
            overlaps: Tally::default(),
            along: Mat::zeros(directions, directions),
        }
    }

    fn push(&mut self, gradient: &[f64], directions: &[&[f64]]) {
        self.count += 1.0;
        if self.count == 1.0 {
            return self.mean.copy_from_slice(gradient);
        }
        std::mem::swap(&mut self.deviation, &mut self.previous);
        let factor = (1.0 - self.count.recip()).sqrt();
        assign(
            &mut self.deviation,
            moved(gradient, -1.0, &self.mean).map(|it| it * factor),
        );
        add_scaled(
            &mut self.mean,
            (factor * self.count).recip(),
            &self.deviation,
        );

        let square = dot(&self.deviation, &self.deviation);
        self.squares.push(square);
        self.fourths.push(square * square);
        if self.count > 2.0 {
            self.overlaps
                .push(dot(&self.deviation, &self.previous).powi(2));
        }
        let along: Vec<f64> = directions.iter().map(|v| dot(v, &self.deviation)).collect();
        for (j, &factor) in along.iter().enumerate() {
            add_scaled(self.along.col_as_slice_mut(j), factor, &along);
        }
    }

    /// ‖mean‖² − tr R/n, with limits from the errors of the mean along the gradient and across
    /// it. The Frobenius norm of R bounds the first, and the spread of the second.
    fn squared_norm(&self, critical: f64) -> Estimate {
        let trace = self.squares.mean();
        let least = trace / (self.mean.len() as f64).sqrt();
        let unit = self.overlaps.mean().sqrt().max(least).min(trace) / self.count;
        let unbiased = dot(&self.mean, &self.mean) - trace / self.count;
        let along = critical * unit.sqrt();
        let across = (1.0 + critical * std::f64::consts::SQRT_2) * unit;
        Estimate {
            estimate: unbiased.max(0.0),
            lower: ((unbiased - along * along).max(0.0).sqrt() - along)
                .max(0.0)
                .powi(2),
            upper: ((unbiased.max(0.0) + across).sqrt() + along).powi(2),
        }
    }
}

impl<O: Draw> Probe<'_, O> {
    /// Measures the gradient at `point` on `samples` fresh samples, or as many as the budget allows.
    pub(super) fn gradient(
        &self,
        point: &[f64],
        directions: &[&[f64]],
        samples: usize,
    ) -> Result<Gradient, RunError<O::Error>> {
        let level = self.given.settings.level;
        let mut sums = Sums::new(point.len(), directions.len());
        let mut gradient = vec![0.0; point.len()];
        self.for_each_group(samples, 1, 1, |group| {
            self.gradients(point, group, &mut gradient)?;
            if let Some(roots) = &self.scale_roots {
                multiply(&mut gradient, roots);
            }
            sums.push(&gradient, directions);
            Ok(())
        })
        .map_err(RunError::Oracle)?;
        measured(
            "gradient",
            dot(&sums.mean, &sums.mean) + sums.squares.variance(),
        )?;

        let critical = critical_value(sums.count, level);
        let covariance = &sums.along / (sums.count - 1.0);
        let slope = |(i, direction): (usize, &&[f64])| {
            let margin = critical * (covariance[(i, i)] / sums.count).sqrt();
            Estimate::around(dot(direction, &sums.mean), margin)
        };
        Ok(Gradient {
            squared: sums.squared_norm(critical),
            variance: on_log_scale(sums.squares.estimate(level)),
            fourth_moment: sums.fourths.estimate(level),
            slopes: directions.iter().enumerate().map(slope).collect(),
            covariance,
            samples: sums.count as usize,
            mean: sums.mean,
        })
    }
}

/// Limits for a positive mean that keep it positive.
fn on_log_scale(mean: Estimate) -> Estimate {
    if mean.estimate == 0.0 {
        return mean;
    }
    let factor = (mean.upper / mean.estimate - 1.0).exp();
    Estimate {
        lower: mean.estimate / factor,
        upper: mean.estimate * factor,
        ..mean
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_one_dimension_the_squared_norms_limits_lie_just_outside_the_means() {
        let mut sums = Sums::new(1, 0);
        for sign in [1.0, -1.0].repeat(5000) {
            sums.push(&[0.1 + sign], &[]);
        }
        // The mean's standard error is 0.01, so its limits at 3 of them are 0.07 and 0.13.
        let found = sums.squared_norm(3.0);
        assert!((found.estimate - (0.01 - 1e-4)).abs() < 1e-6);
        assert!((0.06..0.07).contains(&found.lower.sqrt()), "{found:?}");
        assert!((0.13..0.14).contains(&found.upper.sqrt()), "{found:?}");
    }
}
