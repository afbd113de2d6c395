use crate::OracleError;
use crate::error::{require, require_positive};

/// A loss ℓ(z, y) that sees θ only through the predictor z = x·θ.
///
/// Such a loss can run on the engine's fast kernel.
pub trait LinearLoss {
    /// ℓ(z, y).
    fn value(&self, z: f64, y: f64) -> f64;

    /// The derivative of ℓ in z.
    fn slope(&self, z: f64, y: f64) -> f64;

    /// The second derivative of ℓ in z, where there is one.
    fn curvature(&self, z: f64, y: f64) -> f64;

    /// The curvature κ that a damped step allows for, so as not to overshoot.
    fn stiffness(&self, z: f64, y: f64) -> f64 {
        self.curvature(z, y)
    }

    /// The slope's Taylor coefficients about z: slope(z + δ) ≈ c₀ + c₁δ + … + c₅δ⁵.
    ///
    /// In single precision the kernel sums them in vector code, in place of calling
    /// [`slope`](Self::slope) for each replica. Give them only where, for |δ| ≤ 0.25, they are right
    /// to about 10⁻⁶ of the [`stiffness`](Self::stiffness) at z, and the stiffness at most doubles.
    fn slope_series(&self, _z: f64, _y: f64) -> Option<[f64; 6]> {
        None
    }

    /// The built-in loss that this one equals, if any. The kernel has vector code for those.
    fn built_in(&self) -> Option<Loss> {
        None
    }
}

/// The built-in losses. Their methods are those of [`LinearLoss`].
// Saved states hold the variants by position: add new ones at the end.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Loss {
    /// (z − y)²/2.
    Squared,
    /// ln(1 + eᶻ) − yz, for y from 0 to 1.
    Logistic,
    /// eᶻ − yz, for y ≥ 0.
    Poisson,
    /// τ(y − z) for y ≥ z, and (1 − τ)(z − y) otherwise. Made by [`Loss::quantile`].
    #[non_exhaustive]
    Quantile {
        /// The quantile τ.
        tau: f64,
    },
    /// Squared loss up to |z − y| = threshold, and linear beyond. Made by [`Loss::huber`].
    #[non_exhaustive]
    Huber {
        /// Where the loss turns linear.
        threshold: f64,
    },
}

impl Loss {
    /// The loss whose minimiser is the quantile `tau`.
    ///
    /// # Errors
    /// Unless 0 < `tau` < 1.
    pub fn quantile(tau: f64) -> Result<Self, OracleError> {
        let tau = require("tau", tau, tau > 0.0 && tau < 1.0, "above 0 and below 1")?;
        Ok(Self::Quantile { tau })
    }

    /// Huber's loss.
    ///
    /// # Errors
    /// Unless `threshold` is positive and finite.
    pub fn huber(threshold: f64) -> Result<Self, OracleError> {
        let threshold = require_positive("the Huber threshold", threshold)?;
        Ok(Self::Huber { threshold })
    }
}

impl LinearLoss for Loss {
    #[inline]
    fn value(&self, z: f64, y: f64) -> f64 {
        match *self {
            Self::Squared => 0.5 * (z - y) * (z - y),
            Self::Logistic => (z.max(0.0) - y * z) + (-z.abs()).exp().ln_1p(),
            Self::Poisson => z.exp() - y * z,
            Self::Quantile { .. } => self.slope(z, y) * (z - y),
            Self::Huber { .. } => {
                let slope = self.slope(z, y);
                slope * (z - y - 0.5 * slope)
            }
        }
    }

    #[inline]
    fn slope(&self, z: f64, y: f64) -> f64 {
        match *self {
            Self::Squared => z - y,
            Self::Logistic => {
                // Both probabilities keep their digits, so a confident fit's slope is not rounded to 0.
                let odds = (-z.abs()).exp();
                let (event, other) = if z < 0.0 { (odds, 1.0) } else { (1.0, odds) };
                (event * (1.0 - y) - other * y) / (1.0 + odds)
            }
            Self::Poisson => z.exp() - y,
            Self::Quantile { tau } => f64::from(y < z) - tau,
            Self::Huber { threshold } => (z - y).max(-threshold).min(threshold),
        }
    }

    #[inline]
    fn curvature(&self, z: f64, y: f64) -> f64 {
        match *self {
            Self::Squared => 1.0,
            Self::Logistic => {
                let odds = (-z.abs()).exp();
                odds / ((1.0 + odds) * (1.0 + odds))
            }
            Self::Poisson => z.exp(),
            Self::Quantile { .. } => 0.0,
            Self::Huber { threshold } => f64::from((z - y).abs() <= threshold),
        }
    }

    /// The curvature; for logistic and Poisson loss, where it can change fast, at least |slope|.
    #[inline]
    fn stiffness(&self, z: f64, y: f64) -> f64 {
        match self {
            Self::Logistic | Self::Poisson => self.curvature(z, y).max(self.slope(z, y).abs()),
            _ => self.curvature(z, y),
        }
    }

    #[inline]
    fn slope_series(&self, z: f64, y: f64) -> Option<[f64; 6]> {
        match self {
            Self::Logistic => {
                let odds = (-z.abs()).exp();
                let likelier = 1.0 / (1.0 + odds);
                let rarer = odds * likelier;
                let (event, other) = if z < 0.0 {
                    (rarer, likelier)
                } else {
                    (likelier, rarer)
                };
                // The mean's derivative is v = μ(1 − μ). That of v is v·s, and of s = 1 − 2μ it is −2v.
                let (v, s) = (event * other, other - event);
                Some([
                    event * (1.0 - y) - other * y,
                    v,
                    v * s * 0.5,
                    v * (1.0 / 6.0 - v),
                    v * s * (1.0 / 24.0 - 0.5 * v),
                    v * (1.0 / 120.0 - v * (0.25 - v)),
                ])
            }
            Self::Poisson => {
                let mean = z.exp();
                let [c2, c3, c4, c5] = [2.0, 6.0, 24.0, 120.0].map(|factorial| mean / factorial);
                Some([mean - y, mean, c2, c3, c4, c5])
            }
            _ => None,
        }
    }

    #[inline]
    fn built_in(&self) -> Option<Loss> {
        Some(*self)
    }
}
