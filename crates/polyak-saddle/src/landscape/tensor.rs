use std::iter::repeat_n;

use faer::Mat;

use super::{Landscape, StationaryPoint, matrix_of, oracle};
use crate::error::{self, Error};
use crate::linalg::{assign, dot};

/// Decomposing an orthogonal tensor: J(w) = ‖w‖⁶/6 − Σwⱼ⁴/4.
///
/// A point with k entries ±1/k and the rest zero is stationary: a minimum for k = 1, and
/// otherwise a saddle. The origin is in M, and yet it is not a minimum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tensor {
    dim: usize,
}

impl Tensor {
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

    fn mean_gradient(&self, w: &[f64], out: &mut [f64]) {
        let fourth = dot(w, w).powi(2);
        assign(out, w.iter().map(|w| (fourth - w * w) * w));
    }

    fn mean_product(&self, w: &[f64], direction: &[f64], out: &mut [f64]) {
        let square = dot(w, w);
        let along = 4.0 * square * dot(w, direction);
        let row = |(w, v): (&f64, &f64)| (square * square - 3.0 * w * w) * v + along * w;
        assign(out, w.iter().zip(direction).map(row));
    }
}

oracle!(Tensor);

impl Landscape for Tensor {
    fn risk(&self, w: &[f64]) -> f64 {
        dot(w, w).powi(3) / 6.0 - w.iter().map(|w| w.powi(4)).sum::<f64>() / 4.0
    }

    fn hessian(&self, w: &[f64]) -> Mat<f64> {
        matrix_of(self.dim, |direction, out| {
            self.mean_product(w, direction, out)
        })
    }

    /// One point for each k, from the origin's k = 0.
    fn stationary_points(&self) -> Vec<StationaryPoint> {
        let with_entries = |count: usize| {
            let k = count as f64;
            let (risk, lowest) = match count {
                0 => (0.0, 0.0),
                1 => (-1.0 / 12.0, 1.0),
                _ => (-1.0 / (12.0 * k.powi(3)), -2.0 / (k * k)),
            };
            StationaryPoint::new(self.dim, repeat_n(k.recip(), count), risk, lowest)
        };
        (0..=self.dim).map(with_entries).collect()
    }
}
