use polyak_oracle::{Draw, ExactGradient, Oracle};
use rand::Rng;

use crate::error::{self, Error};
use crate::linalg::{normal, scale};

/// An oracle whose gradient is multiplied by 1 + βξ, with ξ standard normal.
///
/// Around an exact gradient this is the noise βξ∇J. It has the variance β²‖∇J‖² of (17), and
/// satisfies (16) with 3^¼·β. A sample is the oracle's own, with ξ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RelativeNoise<O> {
    oracle: O,
    relative: f64,
}

impl<O: Oracle> RelativeNoise<O> {
    /// Adds noise of `relative` = β times the size of the gradient.
    ///
    /// # Errors
    /// If β is negative or not finite.
    pub fn new(oracle: O, relative: f64) -> Result<Self, Error> {
        let relative = error::non_negative("relative", relative)?;
        Ok(Self { oracle, relative })
    }
}

impl<O: Oracle> Oracle for RelativeNoise<O> {
    type Sample = (O::Sample, f64);
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.oracle.dim()
    }

    #[inline]
    fn gradient(
        &self,
        theta: &[f64],
        (sample, xi): &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle.gradient(theta, sample, out)?;
        scale(out, 1.0 + self.relative * xi);
        Ok(())
    }
}

impl<O: Draw> Draw for RelativeNoise<O> {
    #[inline]
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Self::Sample, O::Error> {
        Ok((self.oracle.draw(rng)?, normal(rng)))
    }
}

impl<O: ExactGradient> ExactGradient for RelativeNoise<O> {
    #[inline]
    fn exact_gradient(&self, theta: &[f64], out: &mut [f64]) -> Result<(), O::Error> {
        self.oracle.exact_gradient(theta, out)
    }
}
