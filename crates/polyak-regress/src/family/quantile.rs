//! A quantile of the outcome.

use polyak_oracle::Loss;
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::rules::{Derivatives, Properties, Rules, Shape, Totals};

/// Beyond this many bandwidths the Gaussian kernel is lost in rounding.
pub(super) const KERNEL_REACH: f64 = 8.5;

/// The normal density with standard deviation `bandwidth`.
#[inline]
pub(crate) fn kernel(residual: f64, bandwidth: f64) -> f64 {
    let t = residual / bandwidth;
    if t.abs() > KERNEL_REACH {
        return 0.0;
    }
    (-0.5 * t * t).exp() / (bandwidth * std::f64::consts::TAU.sqrt())
}

pub(super) struct Quantile;

impl Rules for Quantile {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "quantile",
            title: "Quantile",
            ratio_name: None,
            outcome: Outcome::Real,
            shape: Shape::Kinked,
        }
    }

    fn loss(&self, tau: Option<f64>, _: Option<f64>) -> Result<Loss> {
        Ok(Loss::quantile(tau.unwrap_or(0.5))?)
    }

    fn derivatives(&self, loss: Loss, bandwidth: f64, z: f64, y: f64) -> Derivatives {
        let mut at = Derivatives::of(loss, z, y);
        at.curvature = kernel(z - y, bandwidth);
        at.never_flat((z - y).abs().max(bandwidth))
    }

    fn mean(&self, z: f64) -> (f64, f64) {
        (z, 1.0)
    }

    fn curvature_growth(&self, _: f64) -> f64 {
        0.0
    }

    fn exposure(&self, _: f64) -> f64 {
        1.0
    }

    fn intercept(&self, _: &Totals) -> f64 {
        // The mean is not robust, so the pilot finds the start among the residuals.
        0.0
    }
}
