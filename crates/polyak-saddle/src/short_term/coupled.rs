use faer::{Mat, MatRef};
use polyak_oracle::{Draw, ExactGradient, Oracle};
use rand::Rng;

use crate::error::{self, Error, RunError};
use crate::linalg::{add_scaled, check_symmetric};

/// A real path w and its short-term model w′ (44), as one oracle of twice the dimension.
///
/// Run it on the engine from [`start`](Self::start): the iterate is w followed by w′. The model
/// receives the very noise that moves the real path, which (49) needs. Noise is the estimate
/// minus the gradient, as in (9); (8) prints the opposite sign.
#[derive(Debug, Clone)]
pub struct Coupled<O> {
    oracle: O,
    anchor: Vec<f64>,
    gradient: Vec<f64>,
    hessian: Mat<f64>,
}

impl<O: ExactGradient> Coupled<O> {
    /// Freezes the gradient at `anchor`, and takes `hessian` as the Hessian there.
    ///
    /// # Errors
    /// The oracle's own; or if the sizes differ from its dimension, or `hessian` is not symmetric.
    pub fn new(
        oracle: O,
        anchor: &[f64],
        hessian: MatRef<'_, f64>,
    ) -> Result<Self, RunError<O::Error>> {
        error::vector("anchor", anchor, oracle.dim())?;
        check_symmetric("hessian", hessian, oracle.dim())?;
        let mut gradient = vec![0.0; anchor.len()];
        oracle
            .exact_gradient(anchor, &mut gradient)
            .map_err(RunError::Oracle)?;
        if !gradient.iter().all(|value| value.is_finite()) {
            return Err(Error::NotFinite { what: "gradient" }.into());
        }
        Ok(Self {
            oracle,
            anchor: anchor.to_vec(),
            gradient,
            hessian: hessian.to_owned(),
        })
    }

    /// The anchor twice over, where both paths begin.
    pub fn start(&self) -> Vec<f64> {
        self.anchor.repeat(2)
    }
}

impl<O: ExactGradient> Oracle for Coupled<O> {
    type Sample = O::Sample;
    type Error = O::Error;

    fn dim(&self) -> usize {
        2 * self.anchor.len()
    }

    #[inline]
    fn gradient(&self, theta: &[f64], sample: &O::Sample, out: &mut [f64]) -> Result<(), O::Error> {
        let (real, model) = theta.split_at(theta.len() / 2);
        let (real_out, model_out) = out.split_at_mut(out.len() / 2);
        self.oracle.gradient(real, sample, real_out)?;
        self.oracle.exact_gradient(real, model_out)?;
        for ((out, estimate), frozen) in model_out.iter_mut().zip(&*real_out).zip(&self.gradient) {
            *out = frozen + (estimate - *out);
        }
        for (j, (model, anchor)) in model.iter().zip(&self.anchor).enumerate() {
            add_scaled(model_out, model - anchor, self.hessian.col_as_slice(j));
        }
        Ok(())
    }
}

impl<O: ExactGradient + Draw> Draw for Coupled<O> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<O::Sample, O::Error> {
        self.oracle.draw(rng)
    }

    #[inline]
    fn redraw<R: Rng + ?Sized>(&self, rng: &mut R, sample: &mut O::Sample) -> Result<(), O::Error> {
        self.oracle.redraw(rng, sample)
    }
}
