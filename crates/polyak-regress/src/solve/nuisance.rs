//! A parameter c of the loss that is estimated with θ: Huber's threshold, or a dispersion.
//!
//! Each moves the other. So Newton's steps solve for both, and both errors count.

use serde::{Deserialize, Serialize};

use crate::family::dispersion_slopes;
use crate::linalg::{Square, add_scaled, dot, moved};

/// A bound on the feedback between θ and c, which few rows measure badly.
const LEAST_DAMPING: f64 = 0.25;

/// What one pass finds of c for a fixed θ.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Alone {
    pub(super) wanted: f64,
    pub(super) influence: Influence,
    pub(super) variance: f64,
    /// Its covariance with the negative gradient.
    pub(super) covariance: Vec<f64>,
    /// ∂c/∂θ.
    pub(super) response: Vec<f64>,
}

/// What a row adds to c.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Influence {
    /// One amount below the residuals' lower quartile, one between the two, and one above the upper.
    ByQuartile {
        quartiles: [f64; 2],
        amounts: [f64; 3],
    },
    /// Its slope in the dispersion α, times this factor.
    ByScore { alpha: f64, factor: f64 },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Nuisance {
    pub(super) alone: Alone,
    /// The covariance of c for a fixed θ with θ for a fixed c.
    covariance: Vec<f64>,
    /// ∂θ/∂c, with the feedback allowed for.
    pull: Vec<f64>,
    damping: f64,
}

impl Nuisance {
    /// `cross` is the gradient's derivative in c.
    pub(super) fn new(alone: Alone, cross: &[f64], inverse_hessian: &Square) -> Self {
        let shift = inverse_hessian.apply(cross);
        let damping = (1.0 + dot(&alone.response, &shift)).max(LEAST_DAMPING);
        Self {
            covariance: inverse_hessian.apply(&alone.covariance),
            pull: shift.iter().map(|it| -it / damping).collect(),
            damping,
            alone,
        }
    }

    /// Turns a change in θ for a fixed c, and a change in c for a fixed θ, into the change in θ
    /// when both are free. It returns that in c.
    pub(crate) fn couple(&self, change: &mut [f64], own: f64) -> f64 {
        let total = own + dot(&self.alone.response, change);
        add_scaled(change, total, &self.pull);
        total / self.damping
    }

    /// The covariance of θ and the variance of c, from the covariance of θ for a fixed c.
    pub(super) fn sandwich(&self, fixed: &Square) -> (Square, f64) {
        let (response, pull) = (&self.alone.response, &self.pull);
        let cross = moved(&fixed.apply(response), 1.0, &self.covariance);
        let variance = self.alone.variance + dot(response, &moved(&cross, 1.0, &self.covariance));
        let entry = |i: usize, j: usize| {
            fixed.get(i, j) + pull[i] * cross[j] + cross[i] * pull[j] + variance * pull[i] * pull[j]
        };
        (
            Square::from_fn(fixed.dim(), entry),
            variance / self.damping.powi(2),
        )
    }

    /// What a row with prior weight a, predictor z and outcome y adds to c.
    pub(crate) fn influence(&self, a: f64, z: f64, y: f64) -> f64 {
        match self.alone.influence {
            Influence::ByQuartile { quartiles, amounts } => {
                amounts[quartiles.iter().filter(|&&it| y - z > it).count()]
            }
            Influence::ByScore { alpha, factor } => {
                a * factor * dispersion_slopes(alpha, z, y).first
            }
        }
    }

    /// The squared distance, in the metric of the Hessian, that the noise of c moves θ by.
    pub(crate) fn noise(&self, hessian: &Square) -> f64 {
        self.alone.variance * dot(&self.pull, &hessian.apply(&self.pull))
    }
}
