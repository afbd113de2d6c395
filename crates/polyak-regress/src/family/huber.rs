//! Least squares that turns linear past a threshold.

use polyak_oracle::Loss;
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::rules::{Derivatives, Properties, Rules, Shape, Totals};

/// Huber's threshold in standard deviations: 95% efficient under normal noise.
pub(crate) const HUBER_TUNING: f64 = 1.345;

pub(super) struct Huber;

impl Rules for Huber {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "huber",
            title: "Huber",
            ratio_name: None,
            outcome: Outcome::Real,
            shape: Shape::Clipped,
        }
    }

    fn loss(&self, _: Option<f64>, threshold: Option<f64>) -> Result<Loss> {
        Ok(Loss::huber(threshold.unwrap_or(HUBER_TUNING))?)
    }

    fn derivatives(&self, loss: Loss, _: f64, z: f64, y: f64) -> Derivatives {
        Derivatives::of(loss, z, y).never_flat((z - y).abs())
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
