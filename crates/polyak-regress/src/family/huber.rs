//! Least squares that turns linear past a threshold.

use polyak_oracle::Loss as BuiltIn;
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

/// Huber's threshold in standard deviations: 95% efficient under normal noise.
pub(crate) const HUBER_TUNING: f64 = 1.345;

pub(super) struct Huber;

impl Rules for Huber {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "huber",
            aliases: &[],
            title: "Huber",
            ratio_name: None,
            outcome: Outcome::Real,
            shape: Shape::Clipped,
            parameter: Parameter::Threshold,
            absorbing: None,
            runaway_step: 0.5,
        }
    }

    fn built_in(&self, threshold: f64) -> Result<Option<BuiltIn>> {
        Ok(Some(BuiltIn::huber(threshold)?))
    }

    fn value(&self, threshold: f64, z: f64, y: f64) -> f64 {
        let slope = self.derivatives(threshold, z, y).slope;
        slope * (z - y - 0.5 * slope)
    }

    fn derivatives(&self, threshold: f64, z: f64, y: f64) -> Derivatives {
        let curvature = f64::from((z - y).abs() <= threshold);
        Derivatives {
            slope: (z - y).max(-threshold).min(threshold),
            curvature,
            stiffness: curvature,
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
