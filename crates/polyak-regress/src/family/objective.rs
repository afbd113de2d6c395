//! A family's loss, with the scale that a fit gave it.

use std::f64::consts::FRAC_1_SQRT_2;

use polyak_oracle::LinearLoss;
use polyak_table::Outcome;
use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc;

use crate::family::loss::Loss;
use crate::family::quantile::{KERNEL_REACH, kernel};
use crate::family::rules::{Derivatives, Parameter, Saturated, Shape};
use crate::linalg::dot;

/// The most, as a logarithm, by which a row's spread may differ from the typical one.
const WIDEST_SPREAD: f64 = 7.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Objective {
    pub(crate) loss: Loss,
    /// The family's, at hand for each row.
    pub(crate) shape: Shape,
    /// The width of the kernel that stands in for the curvature at a kink.
    pub(crate) bandwidth: f64,
    /// γ, such that a row's bandwidth is exp(x·γ) times that. Empty if all rows have the same.
    pub(crate) spread: Vec<f64>,
    /// What the kernel is multiplied by, since on a slope of the density it sees too much.
    pub(crate) kernel_factor: f64,
}

impl Objective {
    pub(crate) fn new(loss: Loss) -> Self {
        Self {
            loss,
            shape: loss.family.shape(),
            bandwidth: 1.0,
            spread: Vec::new(),
            kernel_factor: 1.0,
        }
    }

    #[inline]
    pub(crate) fn tau(&self) -> Option<f64> {
        (self.shape == Shape::Kinked).then_some(self.loss.parameter)
    }

    pub(crate) fn threshold(&self) -> Option<f64> {
        (self.shape == Shape::Clipped).then_some(self.loss.parameter)
    }

    pub(crate) fn dispersion(&self) -> Option<f64> {
        (self.loss.family.parameter() == Parameter::Dispersion).then_some(self.loss.parameter)
    }

    pub(crate) fn outcome(&self) -> Outcome {
        self.loss.family.rules().properties().outcome
    }

    #[inline]
    pub(crate) fn has_link(&self) -> bool {
        self.shape == Shape::Linked
    }

    /// The spread of a row's outcome, where that of a typical row is 1.
    #[inline]
    pub(crate) fn spread_at(&self, x: &[f64]) -> f64 {
        match self.spread.is_empty() {
            true => 1.0,
            false => dot(x, &self.spread)
                .clamp(-WIDEST_SPREAD, WIDEST_SPREAD)
                .exp(),
        }
    }

    /// The loss of a row with columns x, predictor z and outcome y.
    #[inline]
    pub(crate) fn at(&self, x: &[f64], z: f64, y: f64) -> Derivatives {
        let mut local = self
            .loss
            .family
            .rules()
            .derivatives(self.loss.parameter, z, y);
        let distance = match self.shape {
            Shape::Quadratic | Shape::Linked => return local,
            Shape::Clipped => (z - y).abs(),
            Shape::Kinked => {
                let bandwidth = self.bandwidth * self.spread_at(x);
                local.curvature = kernel(z - y, bandwidth);
                (z - y).abs().max(bandwidth)
            }
        };
        // A little curvature is kept where the loss is linear. Without it, a small level whose
        // residuals are all large would make the Hessian singular.
        local.curvature =
            local.curvature.max(1e-3 * local.slope.abs() / distance) * self.kernel_factor;
        local
    }

    #[inline]
    pub(crate) fn saturated(&self, y: f64, frequency: f64) -> Saturated {
        self.loss
            .family
            .rules()
            .saturated(self.loss.parameter, y, frequency)
    }

    pub(crate) fn curvature_growth(&self, z: f64) -> f64 {
        self.loss
            .family
            .rules()
            .curvature_growth(self.loss.parameter, z)
    }

    /// Whether a row lies on the kink, as the rows do that an exact quantile fit passes through.
    #[inline]
    pub(crate) fn is_on_kink(&self, x: &[f64], residual: f64) -> bool {
        residual.abs() <= 1e-5 * self.bandwidth * self.spread_at(x)
    }

    /// The slope that stands for a row's noise. Only rounding puts a row that is on the kink to one
    /// side of it, so it gets the slopes' standard deviation, with a sign from its `position`.
    #[inline]
    pub(crate) fn noisy_slope(&self, x: &[f64], residual: f64, slope: f64, position: u64) -> f64 {
        match self.tau().filter(|_| self.is_on_kink(x, residual)) {
            Some(tau) => {
                (tau * (1.0 - tau)).sqrt()
                    * if position.is_multiple_of(2) {
                        1.0
                    } else {
                        -1.0
                    }
            }
            None => slope,
        }
    }

    /// The loss's value, and its derivatives as by [`at`](Self::at). A kink is convolved with a
    /// Gaussian kernel of the given width in its value and slope, and 0 leaves it as it is.
    #[inline]
    pub(crate) fn smoothed_at(&self, x: &[f64], z: f64, y: f64, width: f64) -> (f64, Derivatives) {
        let mut local = self.at(x, z, y);
        match self.tau() {
            Some(tau) if (z - y).abs() < KERNEL_REACH * width => {
                local.slope = 0.5 * erfc((y - z) / width * FRAC_1_SQRT_2) - tau;
                (
                    local.slope * (z - y) + width * (width * kernel(z - y, width)),
                    local,
                )
            }
            _ => (self.loss.value(z, y), local),
        }
    }

    /// The noise that the model expects of a row's slope, up to a factor common to all rows.
    #[inline]
    pub(crate) fn expected_noise(&self, curvature: f64) -> f64 {
        if self.has_link() {
            curvature.sqrt()
        } else {
            1.0
        }
    }

    #[inline]
    pub(crate) fn exposure(&self, offset: f64) -> f64 {
        if offset == 0.0 {
            1.0
        } else {
            self.loss
                .family
                .rules()
                .exposure(self.loss.parameter, offset)
        }
    }
}
