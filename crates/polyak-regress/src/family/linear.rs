//! Least squares.

use polyak_oracle::Loss;
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::rules::{Derivatives, Properties, Rules, Shape, Totals};

pub(super) struct Linear;

impl Rules for Linear {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "linear",
            title: "Linear",
            ratio_name: None,
            outcome: Outcome::Real,
            shape: Shape::Quadratic,
        }
    }

    fn loss(&self, _: Option<f64>, _: Option<f64>) -> Result<Loss> {
        Ok(Loss::Squared)
    }

    fn derivatives(&self, _: Loss, _: f64, z: f64, y: f64) -> Derivatives {
        Derivatives::of(Loss::Squared, z, y)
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

    fn intercept(&self, totals: &Totals) -> f64 {
        (totals.outcome - totals.offset) / totals.weight
    }
}
