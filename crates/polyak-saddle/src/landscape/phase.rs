use faer::Mat;
use rand::Rng;

use super::{Landscape, StationaryPoint, entry, oracle};
use crate::error::{self, Error};
use crate::linalg::{add_scaled, assign, dot, normal};

/// Phase retrieval: J(w) = E((aᵀw)² − (aᵀx)²)²/4, for standard normal samples a.
///
/// The signal x is the first unit vector; by symmetry any other gives the same problem. The
/// noise needs β > 0 in (16), and it vanishes at the origin and at the minima ±x.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PhaseRetrieval {
    dim: usize,
}

impl PhaseRetrieval {
    /// The problem in `dim` dimensions.
    ///
    /// # Errors
    /// If `dim` is below 2.
    pub fn new(dim: usize) -> Result<Self, Error> {
        error::require("dim", dim as f64, dim >= 2, "at least 2")?;
        Ok(Self { dim })
    }

    fn size(&self) -> usize {
        self.dim
    }

    fn draw_sample<R: Rng + ?Sized>(&self, rng: &mut R, a: &mut Vec<f64>) {
        a.clear();
        a.resize_with(self.dim, || normal(rng));
    }

    fn sample_gradient(&self, w: &[f64], a: &[f64], out: &mut [f64]) {
        let score = dot(a, w);
        let factor = (score * score - entry(a, 0).powi(2)) * score;
        assign(out, a.iter().map(|a| factor * a));
    }

    fn sample_product(&self, w: &[f64], a: &[f64], direction: &[f64], out: &mut [f64]) {
        let factor = (3.0 * dot(a, w).powi(2) - entry(a, 0).powi(2)) * dot(a, direction);
        assign(out, a.iter().map(|a| factor * a));
    }

    fn mean_gradient(&self, w: &[f64], out: &mut [f64]) {
        let factor = 3.0 * dot(w, w) - 1.0;
        assign(out, w.iter().map(|w| factor * w));
        add_scaled(out, -2.0, &[entry(w, 0)]);
    }
}

oracle!(PhaseRetrieval, Vec<f64>);

impl Landscape for PhaseRetrieval {
    fn risk(&self, w: &[f64]) -> f64 {
        let square = dot(w, w);
        (3.0 * square * square - 2.0 * square + 3.0) / 4.0 - entry(w, 0).powi(2)
    }

    fn hessian(&self, w: &[f64]) -> Mat<f64> {
        let factor = 3.0 * dot(w, w) - 1.0;
        let mut hessian = Mat::from_fn(self.dim, self.dim, |i, j| {
            6.0 * entry(w, i) * entry(w, j) + if i == j { factor } else { 0.0 }
        });
        hessian[(0, 0)] -= 2.0;
        hessian
    }

    /// One of the saddles w ⊥ x with ‖w‖² = ⅓, the minima ±x, and the origin.
    fn stationary_points(&self) -> Vec<StationaryPoint> {
        vec![
            StationaryPoint::new(self.dim, [0.0, 3f64.sqrt().recip()], 2.0 / 3.0, -2.0),
            StationaryPoint::new(self.dim, [1.0], 0.0, 2.0),
            StationaryPoint::new(self.dim, [-1.0], 0.0, 2.0),
            StationaryPoint::new(self.dim, [], 0.75, -3.0),
        ]
    }
}
