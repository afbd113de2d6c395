use std::f64::consts::FRAC_PI_2;

use super::Scaled;
use super::scatter::{Scatter, add_to_mean};
use crate::confidence::share_outside;
use crate::error::require_iterate;
use crate::{Error, Interval, IntervalKind};

/// Lee, Liao, Seo and Shin's random scaling (2022), from any optimiser's iterates, in O(d) a step.
///
/// With θ̄ₛ the mean of the first s of n iterates, the interval is θ̄ₙ ± c·√(Σ s²(θ̄ₛ − θ̄ₙ)²/n³). It
/// estimates no variance, and is about 1.3 times as long as one that knows it.
#[derive(Debug, Clone)]
pub struct RandomScaling {
    pub(crate) count: u64,
    pub(crate) mean: Vec<f64>,
    /// Of the means θ̄ₛ, with weights s².
    pub(crate) scatter: Scatter,
}

impl RandomScaling {
    /// For iterates with `dim` coordinates.
    pub fn new(dim: usize) -> Self {
        Self {
            count: 0,
            mean: vec![0.0; dim],
            scatter: Scatter::new(dim),
        }
    }

    /// Takes the next iterate, or any function of it. Leave out those of a burn-in.
    ///
    /// # Errors
    /// If it has the wrong length or is not finite. Nothing then changes.
    pub fn push(&mut self, iterate: &[f64]) -> Result<(), Error> {
        require_iterate(iterate, self.mean.len()).map(|()| self.add(iterate))
    }

    #[inline]
    pub(super) fn add(&mut self, iterate: &[f64]) {
        self.count = self.count.saturating_add(1);
        add_to_mean(&mut self.mean, self.count, iterate);
        self.scatter.add((self.count as f64).powi(2), &self.mean);
    }

    /// The mean of the iterates.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// An interval for each coordinate, about the mean.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1, or with fewer than two iterates.
    pub fn intervals(&self, level: f64) -> Result<Vec<Interval>, Error> {
        Ok(self.scaled()?.intervals(Self::critical_value(level)?))
    }

    pub(super) fn scaled(&self) -> Result<Scaled, Error> {
        if self.count < 2 {
            return Err(IntervalKind::RandomScaling.unavailable("it needs at least two iterates"));
        }
        Ok(Scaled {
            centres: self.mean.clone(),
            scales: self
                .scatter
                .root_about(&self.mean, (self.count as f64).powi(3)),
        })
    }

    /// The c of this level, which is 6.747 at 0.95.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1.
    pub fn critical_value(level: f64) -> Result<f64, Error> {
        let target = share_outside(level)?.ln();
        // Newton's method on the tail's logarithm, which is nearly a line of slope −½.
        let mut c = -2.0 * target;
        for _ in 0..8 {
            let (tail, slope) = tail_and_slope(c);
            c = (c - (tail.ln() - target) * tail / slope).max(0.5 * c);
        }
        Ok(c)
    }
}

/// The chance of exceeding c, and its derivative. It is the mean over 0 < φ < π/2 of √(u/sinh u),
/// where u = c/sin φ. The integrand is flat at both ends, so the midpoint rule converges fast.
fn tail_and_slope(c: f64) -> (f64, f64) {
    const POINTS: u32 = 256;
    let (mut tail, mut slope) = (0.0, 0.0);
    for point in 0..POINTS {
        let stretch = ((f64::from(point) + 0.5) * FRAC_PI_2 / f64::from(POINTS))
            .sin()
            .recip();
        let u = c * stretch;
        let height = (u / u.sinh()).sqrt() / f64::from(POINTS);
        tail += height;
        slope += height * 0.5 * (u.recip() - u.tanh().recip()) * stretch;
    }
    (tail, slope)
}
