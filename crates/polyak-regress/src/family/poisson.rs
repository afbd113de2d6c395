//! The log of the mean of an outcome that is never negative.

use polyak_oracle::Loss;
use polyak_table::Outcome;

use crate::error::Result;
use crate::family::rules::{Derivatives, Properties, Rules, Shape, Totals};

pub(super) struct Poisson;

impl Rules for Poisson {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "poisson",
            title: "Poisson",
            ratio_name: Some("rate ratio"),
            outcome: Outcome::Count,
            shape: Shape::Linked,
        }
    }

    fn loss(&self, _: Option<f64>, _: Option<f64>) -> Result<Loss> {
        Ok(Loss::Poisson)
    }

    fn derivatives(&self, _: Loss, _: f64, z: f64, y: f64) -> Derivatives {
        Derivatives::of(Loss::Poisson, z, y)
    }

    fn mean(&self, z: f64) -> (f64, f64) {
        (z.exp(), z.exp())
    }

    fn curvature_growth(&self, _: f64) -> f64 {
        1.0
    }

    fn exposure(&self, offset: f64) -> f64 {
        offset.exp()
    }

    fn intercept(&self, totals: &Totals) -> f64 {
        (totals.outcome / totals.exposure).ln()
    }
}
