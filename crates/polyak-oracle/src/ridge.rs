use rand::Rng;

use crate::error::require_non_negative;
use crate::{Draw, ExactGradient, HessianProduct, Markov, Oracle, OracleError, Value};

/// Any oracle with the penalty λ‖θ‖²/2 added to its loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ridge<O> {
    oracle: O,
    penalty: f64,
}

impl<O> Ridge<O> {
    /// Penalises every coordinate of `oracle` by λ = `penalty`.
    ///
    /// # Errors
    /// If `penalty` is negative or not finite.
    pub fn new(oracle: O, penalty: f64) -> Result<Self, OracleError> {
        let penalty = require_non_negative("the ridge penalty", penalty)?;
        Ok(Self { oracle, penalty })
    }

    fn add_penalty(&self, at: &[f64], out: &mut [f64]) {
        out.iter_mut()
            .zip(at)
            .for_each(|(out, at)| *out += self.penalty * at);
    }
}

impl<O: Oracle> Oracle for Ridge<O> {
    type Sample = O::Sample;
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.oracle.dim()
    }

    fn gradient(&self, theta: &[f64], sample: &O::Sample, out: &mut [f64]) -> Result<(), O::Error> {
        self.oracle
            .gradient(theta, sample, out)
            .map(|()| self.add_penalty(theta, out))
    }

    fn gradients(
        &self,
        thetas: &[f64],
        sample: &O::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle
            .gradients(thetas, sample, out)
            .map(|()| self.add_penalty(thetas, out))
    }
}

impl<O: Draw> Draw for Ridge<O> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<O::Sample, O::Error> {
        self.oracle.draw(rng)
    }

    fn redraw<R: Rng + ?Sized>(&self, rng: &mut R, sample: &mut O::Sample) -> Result<(), O::Error> {
        self.oracle.redraw(rng, sample)
    }
}

impl<O: Value> Value for Ridge<O> {
    fn value(&self, theta: &[f64], sample: &O::Sample) -> Result<f64, O::Error> {
        let squared_norm: f64 = theta.iter().map(|t| t * t).sum();
        Ok(self.oracle.value(theta, sample)? + 0.5 * self.penalty * squared_norm)
    }
}

impl<O: HessianProduct> HessianProduct for Ridge<O> {
    fn hessian_product(
        &self,
        theta: &[f64],
        sample: &O::Sample,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle
            .hessian_product(theta, sample, direction, out)
            .map(|()| self.add_penalty(direction, out))
    }
}

impl<O: ExactGradient> ExactGradient for Ridge<O> {
    fn exact_gradient(&self, theta: &[f64], out: &mut [f64]) -> Result<(), O::Error> {
        self.oracle
            .exact_gradient(theta, out)
            .map(|()| self.add_penalty(theta, out))
    }
}

impl<O: Markov> Markov for Ridge<O> {
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Vec<f64>, O::Error> {
        self.oracle.initial_state(rng)
    }

    #[inline]
    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<Self::Sample, O::Error> {
        self.oracle.transition(rng, state)
    }
}
