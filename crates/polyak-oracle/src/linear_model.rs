use crate::error::require_size;
use crate::{HessianProduct, LinearLoss, Loss, Oracle, OracleError, Value};

/// The oracle of a loss ℓ(x·θ, y), whose samples are pairs `(x, y)`.
///
/// A sample whose x has the wrong length is an error.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LinearModel<L = Loss> {
    loss: L,
    dim: usize,
}

impl<L: LinearLoss> LinearModel<L> {
    /// A model with `dim` coefficients.
    pub fn new(loss: L, dim: usize) -> Self {
        Self { loss, dim }
    }

    fn project(&self, x: &[f64], onto: &[f64]) -> Result<f64, OracleError> {
        require_size("the sample's x", x.len(), self.dim)?;
        Ok(x.iter().zip(onto).map(|(x, v)| x * v).sum())
    }
}

fn write_multiple(factor: f64, x: &[f64], out: &mut [f64]) {
    out.iter_mut().zip(x).for_each(|(out, x)| *out = factor * x);
}

impl<L: LinearLoss> Oracle for LinearModel<L> {
    type Sample = (Vec<f64>, f64);
    type Error = OracleError;

    fn dim(&self) -> usize {
        self.dim
    }

    fn gradient(
        &self,
        theta: &[f64],
        (x, y): &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), OracleError> {
        write_multiple(self.loss.slope(self.project(x, theta)?, *y), x, out);
        Ok(())
    }
}

impl<L: LinearLoss> Value for LinearModel<L> {
    fn value(&self, theta: &[f64], (x, y): &Self::Sample) -> Result<f64, OracleError> {
        Ok(self.loss.value(self.project(x, theta)?, *y))
    }
}

impl<L: LinearLoss> HessianProduct for LinearModel<L> {
    fn hessian_product(
        &self,
        theta: &[f64],
        (x, y): &Self::Sample,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), OracleError> {
        let curvature = self.loss.curvature(self.project(x, theta)?, *y);
        write_multiple(curvature * self.project(x, direction)?, x, out);
        Ok(())
    }
}
