//! The log odds of an outcome with two values.

use polyak_oracle::Loss;
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::rules::{Derivatives, Properties, Rules, Shape, Totals};

pub(super) struct Logistic;

impl Rules for Logistic {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "logistic",
            title: "Logistic",
            ratio_name: Some("odds ratio"),
            outcome: Outcome::Binary,
            shape: Shape::Linked,
        }
    }

    fn loss(&self, _: Option<f64>, _: Option<f64>) -> Result<Loss> {
        Ok(Loss::Logistic)
    }

    fn derivatives(&self, _: Loss, _: f64, z: f64, y: f64) -> Derivatives {
        Derivatives::of(Loss::Logistic, z, y)
    }

    fn mean(&self, z: f64) -> (f64, f64) {
        let at_zero = Derivatives::of(Loss::Logistic, z, 0.0);
        (at_zero.slope, at_zero.curvature)
    }

    fn curvature_growth(&self, z: f64) -> f64 {
        -(0.5 * z).tanh()
    }

    fn exposure(&self, _: f64) -> f64 {
        1.0
    }

    fn intercept(&self, totals: &Totals) -> f64 {
        let odds = totals.outcome / (totals.weight - totals.outcome);
        odds.ln().clamp(-30.0, 30.0) - totals.offset / totals.weight
    }
}
