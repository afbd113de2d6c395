//! The log of the mean μ of an amount that may be zero, and whose variance goes as a power of μ.

use polyak_oracle::Loss as BuiltIn;
use polyak_table::Outcome;

use crate::error::{Error, Result};
use crate::family::log_link::{self, exponential_series};
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

/// μ^(2 − power) and y·μ^(1 − power), whose difference is the slope.
fn parts(power: f64, z: f64, y: f64) -> (f64, f64) {
    let observed = if y == 0.0 {
        0.0
    } else {
        y * ((1.0 - power) * z).exp()
    };
    (((2.0 - power) * z).exp(), observed)
}

pub(super) struct Tweedie;

impl Rules for Tweedie {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "tweedie",
            aliases: &[],
            title: "Tweedie",
            ratio_name: Some("mean ratio"),
            outcome: Outcome::Count,
            shape: Shape::Linked,
            parameter: Parameter::Power,
            absorbing: None,
            runaway_step: 0.5,
        }
    }

    fn built_in(&self, power: f64) -> Result<Option<BuiltIn>> {
        if power > 1.0 && power < 2.0 {
            return Ok(None);
        }
        Err(Error::usage(format!(
            "power is {power}, but must be above 1 and below 2; at 1 the family is poisson, and at 2 gamma"
        )))
    }

    fn value(&self, power: f64, z: f64, y: f64) -> f64 {
        let (fitted, observed) = parts(power, z, y);
        fitted / (2.0 - power) + observed / (power - 1.0)
    }

    fn derivatives(&self, power: f64, z: f64, y: f64) -> Derivatives {
        let (fitted, observed) = parts(power, z, y);
        Derivatives::linked(
            fitted - observed,
            (2.0 - power) * fitted + (power - 1.0) * observed,
        )
    }

    fn slope_series(&self, power: f64, z: f64, y: f64) -> Option<[f64; 6]> {
        let (fitted, observed) = parts(power, z, y);
        let rising = exponential_series(fitted, 2.0 - power);
        let falling = exponential_series(observed, 1.0 - power);
        Some(std::array::from_fn(|k| rising[k] - falling[k]))
    }

    fn mean(&self, z: f64) -> [f64; 3] {
        [z.exp(); 3]
    }

    fn curvature_growth(&self, power: f64, _: f64) -> f64 {
        3.0 - 2.0 * power
    }

    fn exposure(&self, power: f64, offset: f64) -> f64 {
        ((2.0 - power) * offset).exp()
    }

    fn intercept(&self, totals: &Totals) -> f64 {
        log_link::intercept(totals)
    }

    fn saturated(&self, power: f64, y: f64, _: f64) -> Saturated {
        Saturated {
            loss: y.powf(2.0 - power) / ((2.0 - power) * (power - 1.0)),
            log_likelihood: 0.0,
        }
    }

    fn log_likelihood(&self, _: f64, _: f64, _: f64) -> Option<f64> {
        // The density is an infinite series in a dispersion that is not estimated.
        None
    }
}
