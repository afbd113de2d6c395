//! The log odds of an outcome with two values.

use polyak_oracle::{LinearLoss, Loss as BuiltIn};
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::binomial;
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

pub(super) struct Logistic;

impl Rules for Logistic {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "logistic",
            aliases: &["binomial", "logit"],
            title: "Logistic",
            ratio_name: Some("odds ratio"),
            outcome: Outcome::Binary,
            shape: Shape::Linked,
            parameter: Parameter::None,
            absorbing: Some(polyak_absorb::Family::Logistic),
            runaway_step: 0.5,
        }
    }

    fn built_in(&self, _: f64) -> Result<Option<BuiltIn>> {
        Ok(Some(BuiltIn::Logistic))
    }

    fn value(&self, _: f64, z: f64, y: f64) -> f64 {
        // ln(1 + odds), with the sum's rounding put back. It is as exact as `ln_1p`, and far faster.
        let odds = (-z.abs()).exp();
        let sum = 1.0 + odds;
        (z.max(0.0) - y * z) + (sum.ln() + (odds - (sum - 1.0)) / sum)
    }

    fn derivatives(&self, _: f64, z: f64, y: f64) -> Derivatives {
        Derivatives::of(BuiltIn::Logistic, z, y)
    }

    fn slope_series(&self, _: f64, z: f64, y: f64) -> Option<[f64; 6]> {
        BuiltIn::Logistic.slope_series(z, y)
    }

    fn mean(&self, z: f64) -> [f64; 3] {
        let Derivatives {
            slope: mean,
            curvature,
            ..
        } = Derivatives::of(BuiltIn::Logistic, z, 0.0);
        [mean, curvature, curvature * (1.0 - 2.0 * mean)]
    }

    fn curvature_growth(&self, _: f64, z: f64) -> f64 {
        -(0.5 * z).tanh()
    }

    fn exposure(&self, _: f64, _: f64) -> f64 {
        1.0
    }

    fn intercept(&self, totals: &Totals) -> f64 {
        let odds = totals.outcome / (totals.weight - totals.outcome);
        odds.ln().clamp(-30.0, 30.0) - totals.offset / totals.weight
    }

    fn saturated(&self, _: f64, y: f64, frequency: f64) -> Saturated {
        binomial::saturated(y, frequency)
    }

    fn log_likelihood(&self, saturated: f64, deviance: f64, _: f64) -> Option<f64> {
        Some(saturated - 0.5 * deviance)
    }
}
