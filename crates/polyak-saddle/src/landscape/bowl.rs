use faer::Mat;
use rand::{Rng, RngExt};

use super::{Landscape, StationaryPoint, entry, oracle};
use crate::NoiseBound;

/// J = w²/2 in one dimension, with the noise ±√(β²w² + σ²).
///
/// δ = 1, and (17) and (64) are equalities, so the one-step results are sharp here. A sample is
/// whether the noise is positive.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bowl {
    noise: NoiseBound,
}

impl Bowl {
    /// The bowl whose noise has the variance (17) of `noise`.
    pub fn new(noise: NoiseBound) -> Self {
        Self { noise }
    }

    fn size(&self) -> usize {
        1
    }

    #[inline]
    fn draw_sample<R: Rng + ?Sized>(&self, rng: &mut R, upward: &mut bool) {
        *upward = rng.random();
    }

    #[inline]
    fn noise_at(&self, w: f64, upward: bool) -> f64 {
        let size = self.noise.variance_at(w * w).sqrt();
        if upward { size } else { -size }
    }

    #[inline]
    fn sample_gradient(&self, w: &[f64], &upward: &bool, out: &mut [f64]) {
        let w = entry(w, 0);
        out.fill(w + self.noise_at(w, upward));
    }

    fn sample_product(&self, w: &[f64], &upward: &bool, direction: &[f64], out: &mut [f64]) {
        let w = entry(w, 0);
        let noise = self.noise_at(w, upward);
        let share = if noise == 0.0 { 0.0 } else { w / noise };
        out.fill((1.0 + self.noise.relative().powi(2) * share) * entry(direction, 0));
    }

    fn mean_gradient(&self, w: &[f64], out: &mut [f64]) {
        out.fill(entry(w, 0));
    }
}

oracle!(Bowl, bool);

impl Landscape for Bowl {
    fn risk(&self, w: &[f64]) -> f64 {
        entry(w, 0).powi(2) / 2.0
    }

    fn hessian(&self, _: &[f64]) -> Mat<f64> {
        Mat::identity(1, 1)
    }

    fn stationary_points(&self) -> Vec<StationaryPoint> {
        vec![StationaryPoint::new(1, [], 0.0, 1.0)]
    }
}
