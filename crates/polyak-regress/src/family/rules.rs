//! What a fit needs to know of a family. Nothing has a default, so nothing can be forgotten.

use polyak_oracle::{LinearLoss, Loss};
use polyak_table::Outcome;

use crate::error::Result;

pub(crate) trait Rules: Sync {
    fn properties(&self) -> &'static Properties;

    /// The loss, given the quantile and the threshold where the settings have them.
    fn loss(&self, tau: Option<f64>, threshold: Option<f64>) -> Result<Loss>;

    /// The derivatives of `loss` at the predictor z. A kink is given the curvature of a kernel of this bandwidth.
    fn derivatives(&self, loss: Loss, bandwidth: f64, z: f64, y: f64) -> Derivatives;

    /// The inverse link at z, and its derivative.
    fn mean(&self, z: f64) -> (f64, f64);

    /// The derivative in z of the logarithm of the expected curvature, which skews the estimate.
    fn curvature_growth(&self, z: f64) -> f64;

    /// What an offset multiplies a row's information by.
    fn exposure(&self, offset: f64) -> f64;

    /// Where the intercept starts.
    fn intercept(&self, totals: &Totals) -> f64;
}

pub(crate) struct Properties {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    /// What an exponentiated coefficient is called, if it means something.
    pub(crate) ratio_name: Option<&'static str>,
    pub(crate) outcome: Outcome,
    pub(crate) shape: Shape,
}

/// The loss as a function of the predictor, which decides how it is minimised.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

/// Sums over the rows of the prior weight a, and of a times the outcome, offset and exposure.
pub(crate) struct Totals {
    pub(crate) weight: f64,
    pub(crate) outcome: f64,
    pub(crate) offset: f64,
    pub(crate) exposure: f64,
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
    pub(super) fn of(loss: Loss, z: f64, y: f64) -> Self {
        Self {
            slope: loss.slope(z, y),
            curvature: loss.curvature(z, y),
            stiffness: loss.stiffness(z, y),
        }
    }

    /// Keeps a little curvature where the loss is linear. Without it, a small level whose
    /// residuals are all large would make the Hessian singular.
    #[inline]
    pub(super) fn never_flat(mut self, distance: f64) -> Self {
        self.curvature = self.curvature.max(1e-3 * self.slope.abs() / distance);
        self
    }
}
