//! The log of the mean μ of a count whose variance is μ + αμ².

use polyak_oracle::{LinearLoss, Loss as BuiltIn};
use polyak_table::Outcome;
use statrs::function::gamma::ln_gamma;

use crate::error::{Error, Result};
use crate::family::log_link::{ln_factorial, y_ln_y};
use crate::family::rules::{Derivatives, Parameter, Properties, Rules, Saturated, Shape, Totals};

/// From here on, Stirling's series below are right to twelve digits.
const LARGE: f64 = 12.0;

pub(super) struct NegativeBinomial;

impl Rules for NegativeBinomial {
    fn properties(&self) -> &'static Properties {
        &Properties {
            name: "negbin",
            aliases: &[],
            title: "Negative binomial",
            ratio_name: Some("rate ratio"),
            outcome: Outcome::Count,
            shape: Shape::Linked,
            parameter: Parameter::Dispersion,
            absorbing: None,
            runaway_step: 0.5,
        }
    }

    fn built_in(&self, alpha: f64) -> Result<Option<BuiltIn>> {
        if alpha > 0.0 && alpha.is_finite() {
            return Ok(None);
        }
        Err(Error::overflow())
    }

    fn value(&self, alpha: f64, z: f64, y: f64) -> f64 {
        (y + alpha.recip()) * (alpha * z.exp()).ln_1p() - y * z
    }

    fn derivatives(&self, alpha: f64, z: f64, y: f64) -> Derivatives {
        let mean = z.exp();
        let shrinkage = (1.0 + alpha * mean).recip();
        Derivatives::linked(
            (mean - y) * shrinkage,
            mean * shrinkage * (1.0 + alpha * y) * shrinkage,
        )
    }

    fn slope_series(&self, alpha: f64, z: f64, y: f64) -> Option<[f64; 6]> {
        // The slope is a multiple of a sigmoid, less a constant.
        let mut series = BuiltIn::Logistic
            .slope_series(z + alpha.ln(), 0.0)?
            .map(|it| it * (y + alpha.recip()));
        series[0] = self.derivatives(alpha, z, y).slope;
        Some(series)
    }

    fn mean(&self, z: f64) -> [f64; 3] {
        [z.exp(); 3]
    }

    fn curvature_growth(&self, alpha: f64, z: f64) -> f64 {
        -(0.5 * (z + alpha.ln())).tanh()
    }

    fn exposure(&self, _: f64, offset: f64) -> f64 {
        offset.exp()
    }

    fn intercept(&self, totals: &Totals) -> f64 {
        (totals.outcome / totals.exposure).ln()
    }

    fn saturated(&self, alpha: f64, y: f64, frequency: f64) -> Saturated {
        let loss = (y + alpha.recip()) * (alpha * y).ln_1p() - y_ln_y(y);
        Saturated {
            loss,
            log_likelihood: frequency * (ln_rising(alpha.recip(), y) - ln_factorial(y) - loss),
        }
    }

    fn log_likelihood(&self, saturated: f64, deviance: f64, _: f64) -> Option<f64> {
        Some(saturated - 0.5 * deviance)
    }
}

/// ln Γ(r + y) − ln Γ(r) − y·ln r, which keeps its digits when r is large.
fn ln_rising(r: f64, y: f64) -> f64 {
    if r < LARGE {
        return ln_gamma(r + y) - ln_gamma(r) - y * r.ln();
    }
    let series = |x: f64| (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * x * x)) / (x * x)) / x;
    (r + y - 0.5) * (y / r).ln_1p() - y + series(r + y) - series(r)
}

/// ψ(r + y) − ψ(r) and ψ′(r) − ψ′(r + y), where ψ is the digamma function, with the same care.
fn polygamma_differences(mut r: f64, y: f64) -> (f64, f64) {
    let (mut first, mut second) = (0.0, 0.0);
    while r < LARGE && y > 0.0 {
        let (near, far) = (r.recip(), (r + y).recip());
        (first, second, r) = (
            first + (near - far),
            second + (near - far) * (near + far),
            r + 1.0,
        );
    }
    let digamma = |s: f64| s * (1.0 / 12.0 - s * (1.0 / 120.0 - s * (1.0 / 252.0 - s / 240.0)));
    let trigamma = |x: f64, s: f64| s * (0.5 + (1.0 / 6.0 - s * (1.0 / 30.0 - s / 42.0)) / x);
    let (near, far, apart) = (r.powi(-2), (r + y).powi(-2), y / (r * (r + y)));
    (
        first + (y / r).ln_1p() + 0.5 * apart + digamma(near) - digamma(far),
        second + apart + trigamma(r, near) - trigamma(r + y, far),
    )
}

/// Derivatives of a row's negative log-likelihood in α.
pub(crate) struct DispersionSlopes {
    pub(crate) first: f64,
    pub(crate) second: f64,
    /// In both α and z.
    pub(crate) cross: f64,
}

pub(crate) fn dispersion_slopes(alpha: f64, z: f64, y: f64) -> DispersionSlopes {
    let (r, mean) = (alpha.recip(), z.exp());
    let (digamma, trigamma) = polygamma_differences(r, y);
    let shrunk = mean / (1.0 + alpha * mean);
    let slope = (mean - y) / (1.0 + alpha * mean);
    let excess = r * (digamma - (alpha * mean).ln_1p());
    DispersionSlopes {
        first: r * (excess + slope),
        second: r * r * (r * r * trigamma - shrunk - 2.0 * excess - slope * (1.0 + alpha * shrunk)),
        cross: -slope * shrunk,
    }
}
