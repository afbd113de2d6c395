//! Least squares.

use polyak_oracle::{LinearLoss, Loss as BuiltIn};
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

pub(super) struct Linear;

impl Rules for Linear {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "linear",
            aliases: &["gaussian"],
            title: "Linear",
            ratio_name: None,
            outcome: Outcome::Real,
            shape: Shape::Quadratic,
            parameter: Parameter::None,
            absorbing: Some(polyak_absorb::Family::Linear),
            runaway_step: 0.5,
        }
    }

    fn built_in(&self, _: f64) -> Result<Option<BuiltIn>> {
        Ok(Some(BuiltIn::Squared))
    }

    fn value(&self, _: f64, z: f64, y: f64) -> f64 {
        BuiltIn::Squared.value(z, y)
    }

    fn derivatives(&self, _: f64, z: f64, y: f64) -> Derivatives {
        Derivatives::of(BuiltIn::Squared, z, y)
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

    fn intercept(&self, totals: &Totals) -> f64 {
        (totals.outcome - totals.offset) / totals.weight
    }

    fn saturated(&self, _: f64, _: f64, _: f64) -> Saturated {
        Saturated::default()
    }

    fn log_likelihood(&self, _: f64, deviance: f64, observations: f64) -> Option<f64> {
        Some(-0.5 * observations * ((std::f64::consts::TAU * deviance / observations).ln() + 1.0))
    }
}
