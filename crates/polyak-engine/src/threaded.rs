use polyak_oracle::{Draw, Markov, Oracle};
use rand::Rng;
use rayon::prelude::*;

/// An oracle whose replicas' gradients are shared among the threads of rayon's current pool.
///
/// The results keep their bits. It pays when one step's gradients take over about 50 µs.
#[derive(Debug, Clone, Copy)]
pub struct Threaded<O>(O);

impl<O> Threaded<O> {
    /// Wraps `oracle`.
    pub fn new(oracle: O) -> Self {
        Self(oracle)
    }
}

impl<O: Oracle<Sample: Sync, Error: Send> + Sync> Oracle for Threaded<O> {
    type Sample = O::Sample;
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.0.dim()
    }

    fn gradient(&self, theta: &[f64], sample: &O::Sample, out: &mut [f64]) -> Result<(), O::Error> {
        self.0.gradient(theta, sample, out)
    }

    fn gradients(
        &self,
        thetas: &[f64],
        sample: &O::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        // Fixed shares, so that an oracle's own `gradients` sees the same ones on any pool.
        let share = 16 * self.dim().max(1);
        let shares = thetas.par_chunks(share).zip(out.par_chunks_mut(share));
        let first_error =
            shares.find_map_first(|(thetas, out)| self.0.gradients(thetas, sample, out).err());
        first_error.map_or(Ok(()), Err)
    }
}

impl<O: Draw<Sample: Sync, Error: Send> + Sync> Draw for Threaded<O> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<O::Sample, O::Error> {
        self.0.draw(rng)
    }
}

impl<O: Markov<Sample: Sync, Error: Send> + Sync> Markov for Threaded<O> {
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Vec<f64>, O::Error> {
        self.0.initial_state(rng)
    }

    #[inline]
    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<Self::Sample, O::Error> {
        self.0.transition(rng, state)
    }
}
