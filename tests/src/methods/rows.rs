//! Least squares on an intercept and two Gaussian columns, with θ* = 0 and noise of variance 1.

use std::convert::Infallible;

use polyak_oracle::{Markov, Oracle};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

pub(crate) const DIM: usize = 3;
pub(crate) const TRUTH: [f64; DIM] = [0.0; DIM];

#[derive(Debug, Clone, Copy)]
pub(crate) struct LeastSquares {
    /// The columns and the noise are each an autoregression with this coefficient.
    pub(crate) rho: f64,
    /// The Hessian's eigenvalues are 1, 1 and the inverse of this.
    pub(crate) condition: f64,
}

/// The Hessian's eigenvectors. The weak one, which is last, is no coordinate.
pub(crate) const AXES: [[f64; DIM]; DIM] = [[1.0, 0.0, 0.0], [0.0, 0.8, 0.6], [0.0, -0.6, 0.8]];

impl LeastSquares {
    pub(crate) const INDEPENDENT: Self = Self::series(0.0);

    pub(crate) const fn series(rho: f64) -> Self {
        Self {
            rho,
            condition: 1.0,
        }
    }
}

/// Moves each of `series` one step along a Gaussian autoregression of variance 1.
pub(crate) fn autoregress(rho: f64, series: &mut [f64], rng: &mut (impl Rng + ?Sized)) {
    let innovation = (1.0 - rho * rho).sqrt();
    for value in series {
        *value = rho * *value + innovation * rng.sample::<f64, _>(StandardNormal);
    }
}

/// So many such series, each from its stationary law.
pub(crate) fn stationary(count: usize, rng: &mut (impl Rng + ?Sized)) -> Vec<f64> {
    (0..count).map(|_| rng.sample(StandardNormal)).collect()
}

/// Writes `slope(x·θ)` times x for each θ of `thetas`.
pub(crate) fn along<const N: usize>(
    x: &[f64; N],
    thetas: &[f64],
    out: &mut [f64],
    slope: impl Fn(f64) -> f64,
) {
    for (theta, out) in thetas.as_chunks::<N>().0.iter().zip(out.as_chunks_mut().0) {
        let slope = slope((0..N).map(|j| theta[j] * x[j]).sum());
        *out = x.map(|x| slope * x);
    }
}

impl Oracle for LeastSquares {
    type Sample = ([f64; DIM], f64);
    type Error = Infallible;

    fn dim(&self) -> usize {
        DIM
    }

    fn gradient(
        &self,
        theta: &[f64],
        row: &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), Infallible> {
        self.gradients(theta, row, out)
    }

    fn gradients(
        &self,
        thetas: &[f64],
        (x, y): &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), Infallible> {
        along(x, thetas, out, |z| z - y);
        Ok(())
    }
}

impl Markov for LeastSquares {
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Vec<f64>, Infallible> {
        Ok(stationary(3, rng))
    }

    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<Self::Sample, Infallible> {
        autoregress(self.rho, state, rng);
        let scores = [1.0, state[0], state[1] / self.condition.sqrt()];
        let x = [0, 1, 2].map(|j| (0..DIM).map(|axis| scores[axis] * AXES[axis][j]).sum());
        Ok((x, state[2]))
    }
}
