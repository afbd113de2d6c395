//! The loss of one row, and the best effect of one group.

use crate::error::{Allowed, FINITE, NOT_NEGATIVE, SHARE};

/// How the outcome's mean μ depends on the predictor z.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// μ = z.
    Linear,
    /// μ = exp z, for outcomes that are not negative.
    Poisson,
    /// μ = 1/(1 + exp −z), for outcomes from 0 to 1.
    Logistic,
}

/// Keeps every curvature positive, so that it can divide.
const LEAST_CURVATURE: f64 = 1e-100;

impl Family {
    pub(crate) fn outcomes(self) -> Allowed {
        match self {
            Self::Linear => FINITE,
            Self::Poisson => NOT_NEGATIVE,
            Self::Logistic => SHARE,
        }
    }

    /// Whether `y` is above the least mean, and whether it is below the greatest. A level needs a
    /// row of each kind, or its effect is infinite.
    pub(crate) fn bounds_effect(self, y: f64) -> (bool, bool) {
        (
            self == Self::Linear || y > 0.0,
            self != Self::Logistic || y < 1.0,
        )
    }

    /// The residual y − μ and the curvature.
    #[inline]
    pub(crate) fn slopes(self, y: f64, z: f64) -> (f64, f64) {
        match self {
            Self::Linear => (y - z, 1.0),
            Self::Poisson => {
                let mean = z.exp();
                (y - mean, mean.max(LEAST_CURVATURE))
            }
            Self::Logistic => {
                // Both tails are found directly, since 1 − μ loses its digits.
                let odds = (-z.abs()).exp();
                let large = 1.0 / (1.0 + odds);
                let small = odds * large;
                let (mean, rest) = if z < 0.0 {
                    (small, large)
                } else {
                    (large, small)
                };
                (
                    y * rest - (1.0 - y) * mean,
                    (small * large).max(LEAST_CURVATURE),
                )
            }
        }
    }

    /// Minus the log-likelihood, up to a term in y alone. It takes the `residual` at z, which
    /// saves an exponential.
    #[inline]
    pub(crate) fn loss(self, y: f64, z: f64, residual: f64) -> f64 {
        match self {
            Self::Linear => 0.5 * residual * residual,
            Self::Poisson => y - residual - y * z,
            Self::Logistic => {
                let small = if z < 0.0 {
                    y - residual
                } else {
                    1.0 - y + residual
                };
                z.max(0.0) - y * z - (1.0 - small).ln()
            }
        }
    }

    /// The loss of a perfect fit.
    pub(crate) fn least_loss(self, y: f64) -> f64 {
        let y_ln_y = |y: f64| if y > 0.0 && y != 1.0 { y * y.ln() } else { 0.0 };
        match self {
            Self::Linear => 0.0,
            Self::Poisson => y - y_ln_y(y),
            Self::Logistic => -y_ln_y(y) - y_ln_y(1.0 - y),
        }
    }

    /// The working outcome and the curvature at a mean close to y, where the fit starts.
    pub(crate) fn start(self, y: f64, level_mean: f64) -> (f64, f64) {
        match self {
            Self::Linear => (y, 1.0),
            Self::Poisson => {
                let mean = y + 0.1 * level_mean;
                (mean.ln() + y / mean - 1.0, mean)
            }
            Self::Logistic => {
                let mean = 0.25 + 0.5 * y;
                let curvature = mean * (1.0 - mean);
                (
                    (mean / (1.0 - mean)).ln() + (y - mean) / curvature,
                    curvature,
                )
            }
        }
    }

    /// The effect that minimises a group's loss, given the `rest` of each predictor.
    pub(crate) fn group_effect(self, y: &[f64], weights: &[f64], rest: &[f64], guess: f64) -> f64 {
        let rows = || y.iter().zip(weights).zip(rest);
        let sum = |term: fn(f64, f64, f64) -> f64, by: f64| -> f64 {
            rows().map(|((&y, w), &t)| w * term(y, t, by)).sum()
        };
        let highest = || rest.iter().copied().fold(f64::MIN, f64::max);
        match self {
            Self::Linear => sum(|y, t, _| y - t, 0.0) / weights.iter().sum::<f64>(),
            Self::Poisson => {
                let top = highest();
                (sum(|y, _, _| y, 0.0) / sum(|_, t, top| (t - top).exp(), top)).ln() - top
            }
            Self::Logistic => {
                let logit = (sum(|y, _, _| y, 0.0) / sum(|y, _, _| 1.0 - y, 0.0)).ln();
                let lowest = rest.iter().copied().fold(f64::MAX, f64::min);
                root(logit - highest(), logit - lowest, guess, |effect| {
                    rows().fold((0.0, 0.0), |(score, curvature), ((&y, w), t)| {
                        let (r, h) = self.slopes(y, t + effect);
                        (score + w * r, curvature + w * h)
                    })
                })
            }
        }
    }
}

/// Newton's method on a falling `score`, with bisection where a step would leave the bracket.
fn root(mut low: f64, mut high: f64, guess: f64, score: impl Fn(f64) -> (f64, f64)) -> f64 {
    let mut at = guess.max(low).min(high);
    for _ in 0..100 {
        let (value, curvature) = score(at);
        let step = value / curvature;
        // The error after a step is at most half its square.
        if step.abs() < 1e-6 {
            return at + step;
        }
        *(if value > 0.0 { &mut low } else { &mut high }) = at;
        let inside = low < at + step && at + step < high;
        at = if inside {
            at + step
        } else {
            low.midpoint(high)
        };
    }
    at
}
