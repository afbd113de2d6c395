use polyak_oracle::{Draw, ExactGradient, Oracle};
use rand::Rng;

/// Gradient descent (4): an oracle's exact gradient, which needs no sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exact<O>(O);

impl<O: ExactGradient> Exact<O> {
    /// Replaces the oracle's estimate by its mean.
    pub fn new(oracle: O) -> Self {
        Self(oracle)
    }
}

impl<O: ExactGradient> Oracle for Exact<O> {
    type Sample = ();
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.0.dim()
    }

    #[inline]
    fn gradient(&self, theta: &[f64], (): &(), out: &mut [f64]) -> Result<(), O::Error> {
        self.0.exact_gradient(theta, out)
    }
}

impl<O: ExactGradient> Draw for Exact<O> {
    fn draw<R: Rng + ?Sized>(&self, _: &mut R) -> Result<(), O::Error> {
        Ok(())
    }
}

impl<O: ExactGradient> ExactGradient for Exact<O> {
    fn exact_gradient(&self, theta: &[f64], out: &mut [f64]) -> Result<(), O::Error> {
        self.0.exact_gradient(theta, out)
    }
}
