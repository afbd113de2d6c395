use rand::Rng;

use crate::error::require;
use crate::{Draw, ExactGradient, HessianProduct, Markov, Oracle, OracleError, Value};

/// Any oracle averaged over a batch of samples.
///
/// It draws batches of one size, and takes batches of any. An empty batch counts as zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MiniBatch<O> {
    oracle: O,
    size: usize,
}

impl<O> MiniBatch<O> {
    /// Draws `size` samples of `oracle` at a time.
    ///
    /// # Errors
    /// If `size` is zero.
    pub fn new(oracle: O, size: usize) -> Result<Self, OracleError> {
        require("the batch size", size as f64, size > 0, "at least 1")?;
        Ok(Self { oracle, size })
    }
}

/// Overwrites `out` with the mean of what `write` gives for each sample.
fn write_mean<S, E>(
    batch: &[S],
    out: &mut [f64],
    write: impl Fn(&S, &mut [f64]) -> Result<(), E>,
) -> Result<(), E> {
    if let [only] = batch {
        return write(only, out);
    }
    let share = (batch.len() as f64).recip();
    let mut term = vec![0.0; out.len()];
    out.fill(0.0);
    for sample in batch {
        write(sample, &mut term)?;
        out.iter_mut()
            .zip(&term)
            .for_each(|(out, term)| *out += share * term);
    }
    Ok(())
}

impl<O: Oracle> Oracle for MiniBatch<O> {
    type Sample = Vec<O::Sample>;
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.oracle.dim()
    }

    fn gradient(
        &self,
        theta: &[f64],
        batch: &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        write_mean(batch, out, |sample, out| {
            self.oracle.gradient(theta, sample, out)
        })
    }

    fn gradients(
        &self,
        thetas: &[f64],
        batch: &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        write_mean(batch, out, |sample, out| {
            self.oracle.gradients(thetas, sample, out)
        })
    }
}

impl<O: Draw> Draw for MiniBatch<O> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Self::Sample, O::Error> {
        (0..self.size).map(|_| self.oracle.draw(rng)).collect()
    }

    fn redraw<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        batch: &mut Self::Sample,
    ) -> Result<(), O::Error> {
        if batch.len() != self.size {
            *batch = self.draw(rng)?;
            return Ok(());
        }
        batch
            .iter_mut()
            .try_for_each(|sample| self.oracle.redraw(rng, sample))
    }
}

impl<O: Value> Value for MiniBatch<O> {
    fn value(&self, theta: &[f64], batch: &Self::Sample) -> Result<f64, O::Error> {
        let size = batch.len() as f64;
        batch
            .iter()
            .map(|sample| Ok(self.oracle.value(theta, sample)? / size))
            .sum()
    }
}

impl<O: HessianProduct> HessianProduct for MiniBatch<O> {
    fn hessian_product(
        &self,
        theta: &[f64],
        batch: &Self::Sample,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        write_mean(batch, out, |sample, out| {
            self.oracle.hessian_product(theta, sample, direction, out)
        })
    }
}

impl<O: ExactGradient> ExactGradient for MiniBatch<O> {
    fn exact_gradient(&self, theta: &[f64], out: &mut [f64]) -> Result<(), O::Error> {
        self.oracle.exact_gradient(theta, out)
    }
}

/// A batch holds consecutive samples of the chain.
impl<O: Markov> Markov for MiniBatch<O> {
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Vec<f64>, O::Error> {
        self.oracle.initial_state(rng)
    }

    #[inline]
    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<Self::Sample, O::Error> {
        (0..self.size)
            .map(|_| self.oracle.transition(rng, state))
            .collect()
    }
}
