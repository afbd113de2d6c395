use polyak_engine::oracle::{HessianProduct, Oracle};

use crate::Gradients;
use crate::common::add_scaled;

/// The most numbers that [`Samples`] holds while its oracle works on many points at once.
const MOST_ENTRIES: usize = 1 << 21;

type Product<O> =
    fn(&O, &[f64], &<O as Oracle>::Sample, &[f64], &mut [f64]) -> Result<(), <O as Oracle>::Error>;

/// An oracle with a slice of its samples, as rows to fit.
pub struct Samples<'a, O: Oracle> {
    oracle: O,
    samples: &'a [O::Sample],
    product: Option<Product<O>>,
}

impl<'a, O: Oracle> Samples<'a, O> {
    /// One row for each sample. A closure becomes an oracle by
    /// [`oracle::from_fn`](crate::oracle::from_fn).
    pub fn new(oracle: O, samples: &'a [O::Sample]) -> Self {
        Self {
            oracle,
            samples,
            product: None,
        }
    }

    /// Uses the oracle's Hessian products in place of differences.
    #[must_use]
    pub fn exact_products(mut self) -> Self
    where
        O: HessianProduct,
    {
        self.product = Some(O::hessian_product);
        self
    }
}

impl<O: Oracle> Gradients for Samples<'_, O> {
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.oracle.dim()
    }

    fn rows(&self) -> usize {
        self.samples.len()
    }

    fn gradients(&self, theta: &[f64], rows: &[usize], out: &mut [f64]) -> Result<(), O::Error> {
        let mut rows = rows.iter().zip(out.chunks_exact_mut(self.dim().max(1)));
        rows.try_for_each(|(&row, out)| self.oracle.gradient(theta, &self.samples[row], out))
    }

    /// An oracle takes one sample at many points, so its answers are transposed.
    fn gradients_at(
        &self,
        thetas: &[f64],
        rows: &[usize],
        visit: &mut dyn FnMut(&[f64]),
    ) -> Result<(), O::Error> {
        let dim = self.dim().max(1);
        let per_point = (rows.len() * dim).max(1);
        for thetas in thetas.chunks(dim * (MOST_ENTRIES / per_point).max(1)) {
            let mut of_row = vec![0.0; thetas.len()];
            let mut by_point = vec![0.0; thetas.len() / dim * per_point];
            for (place, &row) in rows.iter().enumerate() {
                (self.oracle).gradients(thetas, &self.samples[row], &mut of_row)?;
                let points = by_point.chunks_exact_mut(per_point);
                for (out, gradient) in points.zip(of_row.chunks_exact(dim)) {
                    out[place * dim..][..dim].copy_from_slice(gradient);
                }
            }
            by_point.chunks_exact(per_point).for_each(&mut *visit);
        }
        Ok(())
    }

    fn hessian_product(
        &self,
        theta: &[f64],
        rows: &[usize],
        direction: &[f64],
        out: &mut [f64],
    ) -> Option<Result<(), O::Error>> {
        let (product, mut of_row) = (self.product?, vec![0.0; out.len()]);
        out.fill(0.0);
        Some(rows.iter().try_for_each(|&row| {
            product(
                &self.oracle,
                theta,
                &self.samples[row],
                direction,
                &mut of_row,
            )?;
            add_scaled(out, 1.0, &of_row);
            Ok(())
        }))
    }
}
