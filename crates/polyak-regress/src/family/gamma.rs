//! The log of the mean of a positive outcome, whose spread grows in proportion to that mean.

use polyak_oracle::Loss as BuiltIn;
use polyak_table::Outcome;
use statrs::function::gamma::ln_gamma;

use crate::error::Result;
use crate::family::log_link;
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

pub(super) struct Gamma;

impl Rules for Gamma {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "gamma",
            aliases: &[],
            title: "Gamma",
            ratio_name: Some("mean ratio"),
            outcome: Outcome::Positive,
            shape: Shape::Linked,
            parameter: Parameter::None,
            absorbing: None,
            runaway_step: 0.5,
        }
    }

    fn built_in(&self, _: f64) -> Result<Option<BuiltIn>> {
        Ok(None)
    }

    fn value(&self, _: f64, z: f64, y: f64) -> f64 {
        y * (-z).exp() + z
    }

    fn derivatives(&self, _: f64, z: f64, y: f64) -> Derivatives {
        let ratio = y * (-z).exp();
        Derivatives::linked(1.0 - ratio, ratio)
    }

    fn slope_series(&self, _: f64, z: f64, y: f64) -> Option<[f64; 6]> {
        let mut series = log_link::exponential_series(-y * (-z).exp(), -1.0);
        series[0] += 1.0;
        Some(series)
    }

    fn mean(&self, z: f64) -> [f64; 3] {
        [z.exp(); 3]
    }

    fn curvature_growth(&self, _: f64, _: f64) -> f64 {
        -1.0
    }

    fn exposure(&self, _: f64, _: f64) -> f64 {
        1.0
    }

    fn intercept(&self, totals: &Totals) -> f64 {
        log_link::intercept(totals)
    }

    fn saturated(&self, _: f64, y: f64, frequency: f64) -> Saturated {
        Saturated {
            loss: 1.0 + y.ln(),
            log_likelihood: -frequency * y.ln(),
        }
    }

    fn log_likelihood(&self, saturated: f64, deviance: f64, observations: f64) -> Option<f64> {
        // As in R, the shape is the reciprocal of the mean deviance.
        let shape = observations / deviance;
        Some(saturated + observations * (shape * (shape.ln() - 1.0) - ln_gamma(shape) - 0.5))
    }
}
