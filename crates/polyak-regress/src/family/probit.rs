//! The normal quantile of the chance of an outcome with two values.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use polyak_oracle::Loss as BuiltIn;
use polyak_table::Outcome;
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::erf::erfc;

use crate::error::Result;
use crate::family::binomial;
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

/// Below this Φ is about to underflow, and the asymptotic series is right to twelve digits.
const FAR_TAIL: f64 = -35.0;

fn density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

fn chance(z: f64) -> f64 {
    0.5 * erfc(-z * FRAC_1_SQRT_2)
}

/// The inverse Mills ratio λ = φ/Φ, and z + λ, which would lose its digits in the tail.
fn mills(z: f64) -> (f64, f64) {
    if z > FAR_TAIL {
        let ratio = density(z) / chance(z);
        return (ratio, z + ratio);
    }
    let s = z.powi(-2);
    let excess = -(1.0 - s * (2.0 - s * (10.0 - s * 74.0))) / z;
    (excess - z, excess)
}

/// Each outcome that a row has: its share of the row, and the sign that makes Φ(sign·z) its chance.
fn outcomes(y: f64) -> impl Iterator<Item = (f64, f64)> {
    [(y, 1.0), (1.0 - y, -1.0)]
        .into_iter()
        .filter(|&(share, _)| share != 0.0)
}

pub(super) struct Probit;

impl Rules for Probit {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "probit",
            aliases: &[],
            title: "Probit",
            ratio_name: None,
            outcome: Outcome::Binary,
            shape: Shape::Linked,
            parameter: Parameter::None,
            absorbing: None,
            // The tail is so thin that such steps shorten as 1/z.
            runaway_step: 0.05,
        }
    }

    fn built_in(&self, _: f64) -> Result<Option<BuiltIn>> {
        Ok(None)
    }

    fn value(&self, _: f64, z: f64, y: f64) -> f64 {
        let ln_chance = |z: f64| match z {
            0.0.. => (-chance(-z)).ln_1p(),
            FAR_TAIL.. => chance(z).ln(),
            _ => -0.5 * z * z - (TAU.sqrt() * mills(z).0).ln(),
        };
        outcomes(y)
            .map(|(share, sign)| -share * ln_chance(sign * z))
            .sum()
    }

    fn derivatives(&self, _: f64, z: f64, y: f64) -> Derivatives {
        let (mut slope, mut curvature) = (0.0, 0.0);
        for (share, sign) in outcomes(y) {
            let (ratio, excess) = mills(sign * z);
            slope -= share * sign * ratio;
            curvature += share * ratio * excess;
        }
        Derivatives::linked(slope, curvature)
    }

    fn slope_series(&self, _: f64, z: f64, y: f64) -> Option<[f64; 6]> {
        let mut series = [0.0; 6];
        for (share, sign) in outcomes(y) {
            // Term by term from λ′ = −λ·(z + λ).
            let (ratio, excess) = mills(sign * z);
            let mut own = [ratio, -ratio * excess, 0.0, 0.0, 0.0, 0.0];
            for k in 1..5 {
                let square: f64 = (1..=k).map(|i| own[i] * own[k - i]).sum();
                own[k + 1] = -(excess * own[k] + own[k - 1] + square) / (k + 1) as f64;
            }
            (0..6).for_each(|k| series[k] -= share * sign.powi(k as i32 + 1) * own[k]);
        }
        Some(series)
    }

    fn mean(&self, z: f64) -> [f64; 3] {
        [chance(z), density(z), -z * density(z)]
    }

    fn curvature_growth(&self, _: f64, z: f64) -> f64 {
        -3.0 * z - 2.0 * (mills(z).0 - mills(-z).0)
    }

    fn exposure(&self, _: f64, _: f64) -> f64 {
        1.0
    }

    fn intercept(&self, totals: &Totals) -> f64 {
        let share = (totals.outcome / totals.weight).clamp(1e-12, 1.0 - 1e-12);
        Normal::standard().inverse_cdf(share) - totals.offset / totals.weight
    }

    fn saturated(&self, _: f64, y: f64, frequency: f64) -> Saturated {
        binomial::saturated(y, frequency)
    }

    fn log_likelihood(&self, saturated: f64, deviance: f64, _: f64) -> Option<f64> {
        Some(saturated - 0.5 * deviance)
    }
}
