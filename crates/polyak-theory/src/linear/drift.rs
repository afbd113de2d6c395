//! G, in the coordinates in which the recursions run.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef};

use super::HESSIAN;
use crate::error::{Error, Result};
use crate::matrix::{Spectrum, mirrored, product, symmetric};

const JACOBIAN: &str = "the Jacobian";

/// Enough to tell a real part of 10⁻¹⁴ of the largest eigenvalue from none.
const SQUARINGS: usize = 50;

#[derive(Debug, Clone)]
pub(super) enum Drift {
    /// A Hessian. The coordinates are its eigenvectors, in which a step costs least.
    Symmetric(Spectrum),
    /// Any other Jacobian, which may have no basis of eigenvectors. The coordinates are θ's.
    General {
        matrix: Mat<f64>,
        inverse: Mat<f64>,
        /// What is said by the few methods that need symmetry.
        asymmetry: Error,
    },
}

impl Drift {
    pub(super) fn new(matrix: MatRef<'_, f64>) -> Result<Self> {
        let asymmetry = match symmetric(HESSIAN, matrix) {
            Err(asymmetry @ Error::NotSymmetric { .. }) => asymmetry,
            hessian => {
                let spectrum = Spectrum::new(HESSIAN, hessian?.as_ref())?;
                return spectrum.definite(HESSIAN).map(Self::Symmetric);
            }
        };
        if !is_stable(matrix) {
            return Err(Error::Unstable { name: JACOBIAN });
        }
        Ok(Self::General {
            matrix: matrix.to_owned(),
            inverse: matrix.partial_piv_lu().inverse(),
            asymmetry,
        })
    }

    pub(super) fn spectrum(&self) -> Result<&Spectrum> {
        match self {
            Self::Symmetric(spectrum) => Ok(spectrum),
            Self::General { asymmetry, .. } => Err(asymmetry.clone()),
        }
    }

    /// x ← x − `step`·Gx + `factor`·`push`.
    #[inline]
    pub(super) fn step(&self, x: &mut [f64], step: f64, factor: f64, push: &[f64]) {
        match self {
            Self::Symmetric(spectrum) => {
                for (x, (curvature, v)) in x.iter_mut().zip(spectrum.values.iter().zip(push)) {
                    *x += factor * v - step * curvature * *x;
                }
            }
            Self::General { matrix, .. } => {
                let pull = product(matrix.as_ref(), x);
                for (x, (pull, v)) in x.iter_mut().zip(pull.iter().zip(push)) {
                    *x += factor * v - step * pull;
                }
            }
        }
    }

    /// G⁻¹MG⁻ᵀ, for a symmetric M.
    pub(super) fn sandwich(&self, middle: &Mat<f64>) -> Mat<f64> {
        match self {
            Self::Symmetric(Spectrum { values, .. }) => {
                let dim = values.len();
                Mat::from_fn(dim, dim, |a, b| middle[(a, b)] / values[a] / values[b])
            }
            Self::General { inverse, .. } => inverse * middle * inverse.transpose(),
        }
    }

    #[inline]
    pub(super) fn rotate_into(&self, x: &[f64], out: &mut [f64]) {
        match self {
            Self::Symmetric(spectrum) => spectrum.rotate_into(x, out),
            Self::General { .. } => out.copy_from_slice(x),
        }
    }

    pub(super) fn restore(&self, x: &[f64]) -> Vec<f64> {
        match self {
            Self::Symmetric(spectrum) => spectrum.restore(x),
            Self::General { .. } => x.to_vec(),
        }
    }

    pub(super) fn rotate_matrix(&self, matrix: Mat<f64>) -> Mat<f64> {
        match self {
            Self::Symmetric(spectrum) => spectrum.rotate_matrix(matrix),
            Self::General { .. } => matrix,
        }
    }

    pub(super) fn restore_matrix(&self, matrix: Mat<f64>) -> Mat<f64> {
        match self {
            Self::Symmetric(spectrum) => spectrum.restore_matrix(matrix),
            Self::General { .. } => mirrored(matrix.as_ref()),
        }
    }
}

/// Whether every eigenvalue has a positive real part. Cayley's transform (G + I)⁻¹(G − I) takes
/// just those into the unit disc, and so has powers that vanish.
fn is_stable(matrix: MatRef<'_, f64>) -> bool {
    let (dim, scale) = (matrix.nrows(), matrix.norm_max());
    let shifted = |by: f64| {
        Mat::from_fn(dim, dim, |a, b| {
            matrix[(a, b)] / scale + by * f64::from(a == b)
        })
    };
    let mut power = shifted(1.0).partial_piv_lu().inverse() * shifted(-1.0);
    for _ in 0..SQUARINGS {
        if !power.is_all_finite() {
            return false;
        }
        if power.norm_l2() < 1e-3 {
            return true;
        }
        power = &power * &power;
    }
    false
}
