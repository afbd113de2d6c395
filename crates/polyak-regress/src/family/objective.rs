//! A family's loss, with the scale that a fit gave it.

use std::f64::consts::FRAC_1_SQRT_2;

use polyak_oracle::Loss;
use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc;

use crate::error::Result;
use crate::family::list::Family;
use crate::family::quantile::{KERNEL_REACH, kernel};
use crate::family::rules::{Derivatives, Shape};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Objective {
    pub(crate) family: Family,
    pub(crate) loss: Loss,
    /// The width of the kernel that stands in for the curvature at a kink.
    pub(crate) bandwidth: f64,
}

impl Objective {
    /// A threshold that is not given is the one for unit noise.
    pub(crate) fn new(family: Family, tau: Option<f64>, threshold: Option<f64>) -> Result<Self> {
        let loss = family.rules().loss(tau, threshold)?;
        Ok(Self {
            family,
            loss,
            bandwidth: 1.0,
        })
    }

    pub(crate) fn tau(&self) -> Option<f64> {
        let Loss::Quantile { tau, .. } = self.loss else {
            return None;
        };
        Some(tau)
    }

    pub(crate) fn threshold(&self) -> Option<f64> {
        let Loss::Huber { threshold, .. } = self.loss else {
            return None;
        };
        Some(threshold)
    }

    #[inline]
    pub(crate) fn has_link(&self) -> bool {
        self.family.shape() == Shape::Linked
    }

    #[inline]
    pub(crate) fn at(&self, z: f64, y: f64) -> Derivatives {
        self.family
            .rules()
            .derivatives(self.loss, self.bandwidth, z, y)
    }

    /// As [`at`](Self::at), but a kink is convolved with a Gaussian kernel of the given width in
    /// its value and slope. A width of 0 leaves it as it is.
    #[inline]
    pub(crate) fn smoothed_at(&self, z: f64, y: f64, width: f64) -> Derivatives {
        let mut local = self.at(z, y);
        if let Some(tau) = self.tau()
            && (z - y).abs() < KERNEL_REACH * width
        {
            local.slope = 0.5 * erfc((y - z) / width * FRAC_1_SQRT_2) - tau;
            local.value = local.slope * (z - y) + width * (width * kernel(z - y, width));
        }
        local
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
        self.family.rules().exposure(offset)
    }
}
