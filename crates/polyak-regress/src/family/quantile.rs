//! A quantile of the outcome.

use polyak_oracle::Loss as BuiltIn;
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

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
            aliases: &[],
            title: "Quantile",
            ratio_name: None,
            outcome: Outcome::Real,
            shape: Shape::Kinked,
            parameter: Parameter::Tau,
            absorbing: None,
            runaway_step: 0.5,
        }
    }

    fn built_in(&self, tau: f64) -> Result<Option<BuiltIn>> {
        Ok(Some(BuiltIn::quantile(tau)?))
    }

    fn value(&self, tau: f64, z: f64, y: f64) -> f64 {
        self.derivatives(tau, z, y).slope * (z - y)
    }

    fn derivatives(&self, tau: f64, z: f64, y: f64) -> Derivatives {
        Derivatives {
            slope: f64::from(y < z) - tau,
            curvature: 0.0,
            stiffness: 0.0,
        }
    }

    fn slope_series(&self, _: f64, _: f64, _: f64) -> Option<[f64; 6]> {
        None
    }

    fn mean(&self, z: f64) -> [f64; 3] {
        [z, 1.0, 0.0]
    }

    fn curvature_growth(&self, _: f64, _: f64) -> f64 {
        0.0
    }

    fn exposure(&self, _: f64, _: f64) -> f64 {
        1.0
    }

    fn intercept(&self, _: &Totals) -> f64 {
        // The mean is not robust, so the pilot finds the start among the residuals.
        0.0
    }

    fn saturated(&self, _: f64, _: f64, _: f64) -> Saturated {
        Saturated::default()
    }

    fn log_likelihood(&self, _: f64, _: f64, _: f64) -> Option<f64> {
        None
    }
}
