//! A loss together with the curvature that the fit gives it.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use polyak_oracle::{LinearLoss, Loss};
use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc;

/// Beyond this many bandwidths the Gaussian kernel is lost in rounding.
const KERNEL_REACH: f64 = 8.5;

/// Quantile and Huber loss keep this share of |slope/residual| as curvature far from the fit.
/// Without it, a small level whose residuals are all large would make the Hessian singular.
const LEAST_CURVATURE: f64 = 1e-3;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Criterion {
    pub(crate) loss: Loss,
    /// The width of the kernel that stands in for the curvature of quantile loss.
    pub(crate) bandwidth: f64,
}

/// A loss and its derivatives in z, at one row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Local {
    pub(crate) value: f64,
    pub(crate) slope: f64,
    pub(crate) curvature: f64,
    pub(crate) stiffness: f64,
}

impl Local {
    /// Inlined with a constant loss, so that the four parts share one exponential and the unused
    /// ones cost nothing.
    #[inline(always)]
    fn of(loss: Loss, z: f64, y: f64) -> Self {
        Self {
            value: loss.value(z, y),
            slope: loss.slope(z, y),
            curvature: loss.curvature(z, y),
            stiffness: loss.stiffness(z, y),
        }
    }
}

/// The normal density with standard deviation `bandwidth`.
#[inline]
pub(crate) fn kernel(residual: f64, bandwidth: f64) -> f64 {
    let t = residual / bandwidth;
    if t.abs() > KERNEL_REACH {
        return 0.0;
    }
    (-0.5 * t * t).exp() / (bandwidth * TAU.sqrt())
}

impl Criterion {
    pub(crate) fn new(loss: Loss) -> Self {
        let bandwidth = 1.0;
        Self { loss, bandwidth }
    }

    pub(crate) fn tau(&self) -> Option<f64> {
        match self.loss {
            Loss::Quantile { tau, .. } => Some(tau),
            _ => None,
        }
    }

    /// Whether the mean is a non-linear function of z, so that the optimum can lie at infinity.
    pub(crate) fn has_link(&self) -> bool {
        matches!(self.loss, Loss::Logistic | Loss::Poisson)
    }

    #[inline(always)]
    pub(crate) fn at(&self, z: f64, y: f64) -> Local {
        let (mut local, core, width) = match self.loss {
            Loss::Logistic => return Local::of(Loss::Logistic, z, y),
            Loss::Poisson => return Local::of(Loss::Poisson, z, y),
            Loss::Quantile { .. } => {
                let density = kernel(z - y, self.bandwidth);
                (Local::of(self.loss, z, y), density, self.bandwidth)
            }
            Loss::Huber { threshold, .. } => {
                let local = Local::of(self.loss, z, y);
                (local, local.curvature, threshold)
            }
            _ => return Local::of(Loss::Squared, z, y),
        };
        local.curvature = core.max(LEAST_CURVATURE * local.slope.abs() / (z - y).abs().max(width));
        local
    }

    /// As [`at`](Self::at), but quantile loss is convolved with a Gaussian kernel of the given
    /// width in its value and slope. A width of 0 leaves it as it is.
    #[inline(always)]
    pub(crate) fn smoothed_at(&self, z: f64, y: f64, width: f64) -> Local {
        let mut local = self.at(z, y);
        if let Some(tau) = self.tau()
            && (z - y).abs() < KERNEL_REACH * width
        {
            local.slope = 0.5 * erfc((y - z) / width * FRAC_1_SQRT_2) - tau;
            local.value = local.slope * (z - y) + width * (width * kernel(z - y, width));
        }
        local
    }

    pub(crate) fn slope(&self, z: f64, y: f64) -> f64 {
        self.loss.slope(z, y)
    }

    #[inline]
    pub(crate) fn curvature(&self, z: f64, y: f64) -> f64 {
        self.at(z, y).curvature
    }

    /// The factor of a row's influence in the count of effective rows: the noise that the model
    /// expects of its slope.
    pub(crate) fn share(&self, z: f64, y: f64) -> f64 {
        self.share_of(self.curvature(z, y))
    }

    /// [`share`](Self::share) for a row whose curvature is known.
    #[inline]
    pub(crate) fn share_of(&self, curvature: f64) -> f64 {
        if self.has_link() {
            curvature.sqrt()
        } else {
            1.0
        }
    }

    /// What an offset multiplies a row's information by.
    #[inline]
    pub(crate) fn exposure(&self, offset: f64) -> f64 {
        match self.loss {
            Loss::Poisson if offset != 0.0 => offset.exp(),
            _ => 1.0,
        }
    }
}
