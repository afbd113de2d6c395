//! The log of the mean of an outcome that is never negative.

use polyak_oracle::{LinearLoss, Loss as BuiltIn};
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::log_link::{ln_factorial, y_ln_y};
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

pub(super) struct Poisson;

impl Rules for Poisson {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "poisson",
            aliases: &[],
            title: "Poisson",
            ratio_name: Some("rate ratio"),
            outcome: Outcome::Count,
            shape: Shape::Linked,
            parameter: Parameter::None,
            absorbing: Some(polyak_absorb::Family::Poisson),
            runaway_step: 0.5,
        }
    }

    fn built_in(&self, _: f64) -> Result<Option<BuiltIn>> {
        Ok(Some(BuiltIn::Poisson))
    }

    fn value(&self, _: f64, z: f64, y: f64) -> f64 {
        BuiltIn::Poisson.value(z, y)
    }

    fn derivatives(&self, _: f64, z: f64, y: f64) -> Derivatives {
        Derivatives::of(BuiltIn::Poisson, z, y)
    }

    fn slope_series(&self, _: f64, z: f64, y: f64) -> Option<[f64; 6]> {
        BuiltIn::Poisson.slope_series(z, y)
    }

    fn mean(&self, z: f64) -> [f64; 3] {
        [z.exp(); 3]
    }

    fn curvature_growth(&self, _: f64, _: f64) -> f64 {
        1.0
    }

    fn exposure(&self, _: f64, offset: f64) -> f64 {
        offset.exp()
    }

    fn intercept(&self, totals: &Totals) -> f64 {
        (totals.outcome / totals.exposure).ln()
    }

    fn saturated(&self, _: f64, y: f64, frequency: f64) -> Saturated {
        let loss = y - y_ln_y(y);
        Saturated {
            loss,
            log_likelihood: -frequency * (loss + ln_factorial(y)),
        }
    }

    fn log_likelihood(&self, saturated: f64, deviance: f64, _: f64) -> Option<f64> {
        Some(saturated - 0.5 * deviance)
    }
}
