//! The noise and the slope along one descent direction, and the exit that they alone would give.

use rand::Rng;
use statrs::distribution::{ContinuousCDF, Normal};

use super::ExitTimes;
use crate::ExitLaw;
use crate::diagnosis::Estimate;
use crate::diagnosis::curvature::Descent;
use crate::diagnosis::gradient::Gradient;
use crate::diagnosis::optimizer::Recursion;
use crate::error::Error;
use crate::exit_law::spread_factor;
use crate::linalg::normal;

/// The draws from the law that stand for it, once the errors of its constants are added.
const DRAWS: u32 = 1999;

#[derive(Clone, Copy)]
pub(super) struct Push<'a> {
    pub(super) descent: Descent<'a>,
    /// The share of the other directions' noise and gradient that an inexact direction picks up.
    pub(super) leak: f64,
    /// The largest slope, or standard deviation of the noise, that may be only that.
    leaked: f64,
    variance: f64,
    slope: Estimate,
    samples: f64,
    recursion: Recursion,
}

impl<'a> Push<'a> {
    pub(super) fn new(descent: Descent<'a>, gradient: &Gradient, recursion: Recursion) -> Self {
        let Descent { index, ritz, .. } = descent;
        let leak = (2.0 * ritz.angle)
            .min(0.03 / (ritz.vector.len() as f64).sqrt())
            .max(1e-8);
        Self {
            descent,
            leak,
            leaked: leak * (gradient.variance.estimate + gradient.squared.estimate).sqrt(),
            variance: gradient.covariance[(index, index)],
            slope: gradient.slopes[index],
            samples: gradient.samples as f64,
            recursion,
        }
    }

    pub(super) fn measured_variance(&self) -> f64 {
        let measured = self.variance.sqrt() > self.leaked;
        if measured { self.variance } else { 0.0 }
    }

    /// The slope, or 0 if it cannot be told from that.
    pub(super) fn measured_slope(&self) -> Estimate {
        let Estimate { lower, upper, .. } = self.slope;
        let measured = (lower > 0.0 || upper < 0.0) && self.slope.estimate.abs() > self.leaked;
        match measured {
            true => self.slope,
            false => Estimate::around(0.0, 0.0),
        }
    }

    pub(super) fn is_measurable(&self) -> bool {
        self.measured_variance() > 0.0 || self.measured_slope().estimate != 0.0
    }

    /// The variance and the slope. If neither is measurable, they are the best that is known.
    fn constants(&self) -> (f64, f64) {
        match self.is_measurable() {
            true => (self.measured_variance(), self.measured_slope().estimate),
            false => (self.variance, self.slope.estimate.abs().max(1e-150)),
        }
    }

    /// The logarithm of the factor by which a step multiplies the distance from the crest.
    pub(super) fn growth(&self) -> f64 {
        let rate = self.descent.rate;
        (self.recursion.as_plain(rate).0 * rate).ln_1p()
    }

    pub(super) fn law(&self, radius: f64) -> Result<ExitLaw, Error> {
        let (rate, (variance, slope)) = (self.descent.rate, self.constants());
        let (step, gain) = self.recursion.as_plain(rate);
        ExitLaw::with_slope(step, rate, gain * gain * variance, radius, gain * slope)
    }

    /// The standard deviation of a noise that spreads a run over a tenth of `radius`, and its law.
    pub(super) fn injection(&self, radius: f64) -> Result<(f64, ExitLaw), Error> {
        let rate = self.descent.rate;
        let (step, gain) = self.recursion.as_plain(rate);
        let variance = (radius / 10.0).powi(2) / spread_factor(step, rate);
        let law = ExitLaw::new(step, rate, variance, radius)?;
        Ok((variance.sqrt() / gain, law))
    }

    /// The law's steps to move `radius` from the point, with the errors of the rate and the slope.
    pub(super) fn times(&self, radius: f64, rng: &mut impl Rng) -> ExitTimes {
        let (variance, slope) = self.constants();
        let draw = |i: u32| {
            // Evenly spaced quantiles leave less noise than random numbers would.
            let z = Normal::standard().inverse_cdf(f64::from(i) / f64::from(DRAWS + 1));
            let rate = self.descent.rate * (self.descent.relative_error * normal(rng)).exp();
            let (step, gain) = self.recursion.as_plain(rate);
            let unknown_slope = (self.samples * rate * rate).recip();
            let spread = (variance * (spread_factor(step, rate) + unknown_slope)).sqrt();
            let amplitude = gain * (slope / rate + spread * z);
            let from_crest = radius + slope / rate * amplitude.signum();
            (from_crest / amplitude.abs()).ln() / (step * rate).ln_1p()
        };
        ExitTimes::sorting((1..=DRAWS).map(draw).map(|it| it.max(1.0)).collect())
    }
}
