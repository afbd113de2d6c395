//! What a fit needs to know of a family. Nothing has a default, so nothing can be forgotten.

use polyak_oracle::{LinearLoss, Loss as BuiltIn};
use polyak_table::Outcome;
use serde::{Deserialize, Serialize};

use crate::error::Result;

/// `parameter` is the family's [`Parameter`], z the predictor and y the outcome.
pub(crate) trait Rules: Sync {
    fn properties(&self) -> &'static Properties;

    /// Checks the parameter, and gives the same loss among those that the kernel has vector code for.
    fn built_in(&self, parameter: f64) -> Result<Option<BuiltIn>>;

    fn value(&self, parameter: f64, z: f64, y: f64) -> f64;

    fn derivatives(&self, parameter: f64, z: f64, y: f64) -> Derivatives;

    /// As [`LinearLoss::slope_series`].
    fn slope_series(&self, parameter: f64, z: f64, y: f64) -> Option<[f64; 6]>;

    /// The inverse link at z, and its first two derivatives.
    fn mean(&self, z: f64) -> [f64; 3];

    /// The loss's expected third derivative over its expected second, which skews the estimate.
    fn curvature_growth(&self, parameter: f64, z: f64) -> f64;

    /// What an offset multiplies a row's information by.
    fn exposure(&self, parameter: f64, offset: f64) -> f64;

    /// Where the intercept starts.
    fn intercept(&self, totals: &Totals) -> f64;

    /// A row that stands for `frequency` observations, under a model that fits it exactly.
    fn saturated(&self, parameter: f64, y: f64, frequency: f64) -> Saturated;

    /// From the sum of the rows' saturated log-likelihoods, the deviance and the number of observations.
    fn log_likelihood(&self, saturated: f64, deviance: f64, observations: f64) -> Option<f64>;
}

pub(crate) struct Properties {
    pub(crate) name: &'static str,
    /// What other programs call it.
    pub(crate) aliases: &'static [&'static str],
    pub(crate) title: &'static str,
    /// What an exponentiated coefficient is called, if it means something.
    pub(crate) ratio_name: Option<&'static str>,
    pub(crate) outcome: Outcome,
    pub(crate) shape: Shape,
    pub(crate) parameter: Parameter,
    /// How effects are absorbed, if they can be.
    pub(crate) absorbing: Option<polyak_absorb::Family>,
    /// A Newton step toward an optimum at infinity moves some z by more, however small the loss.
    pub(crate) runaway_step: f64,
}

/// The one number that a loss may depend on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parameter {
    None,
    Tau,
    Threshold,
    Power,
    /// Always estimated, with the coefficients.
    Dispersion,
}

/// The loss as a function of the predictor, which decides how it is minimised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Shape {
    /// The Hessian is XᵀX wherever it is taken.
    Quadratic,
    /// Smooth, through a link, so that the minimum can lie at infinity.
    Linked,
    /// Linear on both sides of a kink.
    Kinked,
    /// Quadratic up to a threshold, and linear beyond.
    Clipped,
}

impl Shape {
    pub(crate) fn is_smooth(self) -> bool {
        matches!(self, Self::Quadratic | Self::Linked)
    }
}

/// Sums over the rows of the prior weight a, and of a times the outcome, offset and exposure.
pub(crate) struct Totals {
    pub(crate) weight: f64,
    pub(crate) outcome: f64,
    pub(crate) offset: f64,
    pub(crate) exposure: f64,
}

#[derive(Default)]
pub(crate) struct Saturated {
    /// The least loss that one observation can have.
    pub(crate) loss: f64,
    /// Of the whole row, without any part that depends on a scale.
    pub(crate) log_likelihood: f64,
}

/// A loss's derivatives in z, at one row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Derivatives {
    pub(crate) slope: f64,
    pub(crate) curvature: f64,
    /// The curvature that a damped step allows for.
    pub(crate) stiffness: f64,
}

impl Derivatives {
    /// Inlined with a constant loss, so that the three parts share one exponential.
    #[inline(always)]
    pub(super) fn of(loss: BuiltIn, z: f64, y: f64) -> Self {
        Self {
            slope: loss.slope(z, y),
            curvature: loss.curvature(z, y),
            stiffness: loss.stiffness(z, y),
        }
    }

    /// Under a link the curvature can change fast, so a step allows for at least the slope.
    pub(super) fn linked(slope: f64, curvature: f64) -> Self {
        Self {
            slope,
            curvature,
            stiffness: curvature.max(slope.abs()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::family::{Family, Parameter};

    /// Each smooth family with a parameter that it takes, at predictors and outcomes that it takes.
    fn points() -> impl Iterator<Item = (Family, f64, f64, f64)> {
        let smooth = Family::ALL.iter().filter(|it| it.shape().is_smooth());
        smooth.flat_map(|&family| {
            let parameter = if family.parameter() == Parameter::Power {
                1.3
            } else {
                0.7
            };
            let pairs = [-2.0, -0.3, 0.0, 1.1]
                .into_iter()
                .flat_map(|z| [(z, 0.25), (z, 1.0)]);
            pairs.map(move |(z, y)| (family, parameter, z, y))
        })
    }

    fn slope_of(function: impl Fn(f64) -> f64, z: f64) -> f64 {
        (function(z + 1e-4) - function(z - 1e-4)) / 2e-4
    }

    #[test]
    fn derivatives_and_series_are_those_of_the_loss() {
        for (family, parameter, z, y) in points() {
            let rules = family.rules();
            let at = |z| rules.derivatives(parameter, z, y);
            let mut pairs = vec![
                (at(z).slope, slope_of(|z| rules.value(parameter, z, y), z)),
                (at(z).curvature, slope_of(|z| at(z).slope, z)),
                (rules.mean(z)[1], slope_of(|z| rules.mean(z)[0], z)),
                (rules.mean(z)[2], slope_of(|z| rules.mean(z)[1], z)),
            ];
            let sum = |series: [f64; 6]| series.iter().rev().fold(0.0, |sum, it| 0.2 * sum + it);
            pairs.extend(
                rules
                    .slope_series(parameter, z, y)
                    .map(|it| (sum(it), at(z + 0.2).slope)),
            );
            for (ours, numerical) in pairs {
                assert!(
                    (ours - numerical).abs() < 2e-6,
                    "{family} at {z}, {y}: {ours}, not {numerical}"
                );
            }
        }
    }

    #[test]
    fn the_curvature_grows_as_it_does_at_the_mean_outcome() {
        for (family, parameter, z, _) in points() {
            let rules = family.rules();
            let curvature = |at| rules.derivatives(parameter, at, rules.mean(z)[0]).curvature;
            let numerical = slope_of(curvature, z) / curvature(z);
            assert!(
                (rules.curvature_growth(parameter, z) - numerical).abs() < 1e-5,
                "{family} at {z}"
            );
        }
    }
}
