use std::cell::RefCell;

use polyak_oracle::{Draw, HessianProduct, Oracle};
use rand::Rng;

use crate::linalg::{assign, moved, norm};

/// Gives an oracle Hessian products along unit vectors, by central differences.
///
/// Both gradients use the same sample, so noise that does not depend on the point cancels.
pub(crate) struct Differences<'a, O> {
    oracle: &'a O,
    step: f64,
    scratch: RefCell<Vec<f64>>,
}

impl<'a, O> Differences<'a, O> {
    pub(super) fn new(oracle: &'a O, step: f64) -> Self {
        Self {
            oracle,
            step,
            scratch: RefCell::default(),
        }
    }
}

impl<O: Oracle> Oracle for Differences<'_, O> {
    type Sample = O::Sample;
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.oracle.dim()
    }

    #[inline]
    fn gradient(&self, theta: &[f64], sample: &O::Sample, out: &mut [f64]) -> Result<(), O::Error> {
        self.oracle.gradient(theta, sample, out)
    }

    #[inline]
    fn gradients(
        &self,
        thetas: &[f64],
        sample: &O::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle.gradients(thetas, sample, out)
    }
}

impl<O: Draw> Draw for Differences<'_, O> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<O::Sample, O::Error> {
        self.oracle.draw(rng)
    }

    #[inline]
    fn redraw<R: Rng + ?Sized>(&self, rng: &mut R, sample: &mut O::Sample) -> Result<(), O::Error> {
        self.oracle.redraw(rng, sample)
    }
}

impl<O: Oracle> HessianProduct for Differences<'_, O> {
    fn hessian_product(
        &self,
        theta: &[f64],
        sample: &O::Sample,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        let (dim, step) = (theta.len(), self.step * (1.0 + norm(theta)));
        let mut scratch = self.scratch.borrow_mut();
        scratch.resize(4 * dim, 0.0);
        let (points, gradients) = scratch.split_at_mut(2 * dim);
        assign(&mut points[..dim], moved(theta, step, direction));
        assign(&mut points[dim..], moved(theta, -step, direction));
        self.oracle.gradients(points, sample, gradients)?;
        let (ahead, behind) = gradients.split_at(dim);
        let per_length = 0.5 / step;
        assign(
            out,
            moved(ahead, -1.0, behind).map(|change| change * per_length),
        );
        Ok(())
    }
}
