//! Risks whose stationary points are known, as oracles.
//!
//! [`Network`], [`Pca`], [`PhaseRetrieval`] and [`Bowl`] have noise of their own. The others give
//! exact gradients: add noise with [`Perturbed`](crate::methods::Perturbed).

mod bowl;
mod network;
mod octopus;
mod pca;
mod phase;
mod separable;
mod tensor;

use std::convert::Infallible;

use faer::Mat;
use polyak_oracle::{Draw, ExactGradient, HessianProduct};

pub use bowl::Bowl;
pub use network::Network;
pub use octopus::Octopus;
pub use pca::Pca;
pub use phase::PhaseRetrieval;
pub use separable::Separable;
pub use tensor::Tensor;

/// An oracle whose risk J is known exactly. Callers pass slices of its dimension.
pub trait Landscape: Draw<Error = Infallible> + ExactGradient + HessianProduct {
    /// J(w).
    fn risk(&self, w: &[f64]) -> f64;

    /// ∇²J(w).
    fn hessian(&self, w: &[f64]) -> Mat<f64>;

    /// Points at which ∇J = 0. Where there are very many, one stands for each kind.
    fn stationary_points(&self) -> Vec<StationaryPoint>;

    /// ∇J(w).
    fn risk_gradient(&self, w: &[f64]) -> Vec<f64> {
        let mut gradient = vec![0.0; self.dim()];
        let Ok(()) = self.exact_gradient(w, &mut gradient);
        gradient
    }
}

/// A point of a [`Landscape`] at which the gradient vanishes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct StationaryPoint {
    /// Where it is.
    pub point: Vec<f64>,
    /// The risk there.
    pub risk: f64,
    /// The lowest eigenvalue of the Hessian there.
    pub lowest_curvature: f64,
}

impl StationaryPoint {
    /// The point that begins with `head`, and is zero in its other coordinates.
    fn new(
        dim: usize,
        head: impl IntoIterator<Item = f64>,
        risk: f64,
        lowest_curvature: f64,
    ) -> Self {
        let padded = head.into_iter().chain(std::iter::repeat(0.0));
        Self {
            point: padded.take(dim).collect(),
            risk,
            lowest_curvature,
        }
    }
}

/// Coordinate `index`, or NaN if the slice is too short.
#[inline]
fn entry(w: &[f64], index: usize) -> f64 {
    w.get(index).copied().unwrap_or(f64::NAN)
}

/// The matrix of the linear map `product(direction, out)`.
fn matrix_of(dim: usize, product: impl Fn(&[f64], &mut [f64])) -> Mat<f64> {
    let (mut matrix, mut unit) = (Mat::zeros(dim, dim), vec![0.0; dim]);
    for j in 0..dim {
        unit[j] = 1.0;
        product(&unit, matrix.col_as_slice_mut(j));
        unit[j] = 0.0;
    }
    matrix
}

/// Implements the oracle traits for a type with the private methods `size`, `draw_sample`,
/// `sample_gradient`, `sample_product` and `mean_gradient`.
///
/// A type without noise has only `size`, `mean_gradient` and `mean_product`.
macro_rules! oracle {
    ($landscape:ty) => {
        impl $landscape {
            fn draw_sample<R: ?Sized>(&self, _: &mut R, (): &mut ()) {}

            #[inline]
            fn sample_gradient(&self, w: &[f64], (): &(), out: &mut [f64]) {
                self.mean_gradient(w, out);
            }

            fn sample_product(&self, w: &[f64], (): &(), direction: &[f64], out: &mut [f64]) {
                self.mean_product(w, direction, out);
            }
        }

        $crate::landscape::oracle!($landscape, ());
    };
    ($landscape:ty, $sample:ty) => {
        impl polyak_oracle::Oracle for $landscape {
            type Sample = $sample;
            type Error = std::convert::Infallible;

            fn dim(&self) -> usize {
                self.size()
            }

            #[inline]
            fn gradient(
                &self,
                w: &[f64],
                sample: &$sample,
                out: &mut [f64],
            ) -> Result<(), Self::Error> {
                self.sample_gradient(w, sample, out);
                Ok(())
            }
        }

        impl polyak_oracle::Draw for $landscape {
            #[inline]
            fn draw<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> Result<$sample, Self::Error> {
                let mut sample = <$sample>::default();
                self.draw_sample(rng, &mut sample);
                Ok(sample)
            }

            #[inline]
            fn redraw<R: rand::Rng + ?Sized>(
                &self,
                rng: &mut R,
                sample: &mut $sample,
            ) -> Result<(), Self::Error> {
                self.draw_sample(rng, sample);
                Ok(())
            }
        }

        impl polyak_oracle::HessianProduct for $landscape {
            fn hessian_product(
                &self,
                w: &[f64],
                sample: &$sample,
                direction: &[f64],
                out: &mut [f64],
            ) -> Result<(), Self::Error> {
                self.sample_product(w, sample, direction, out);
                Ok(())
            }
        }

        impl polyak_oracle::ExactGradient for $landscape {
            #[inline]
            fn exact_gradient(&self, w: &[f64], out: &mut [f64]) -> Result<(), Self::Error> {
                self.mean_gradient(w, out);
                Ok(())
            }
        }
    };
}
use oracle;
