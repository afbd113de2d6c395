//! Robust and clustered covariances of the coefficients.

use faer::Mat;

use crate::absorbed::{Absorbed, Partialled};
use crate::error::Error;
use crate::frame::add_scaled;
use crate::rows::Rows;
use crate::sums::add_product;

impl Absorbed {
    /// The sandwich covariance of the coefficients, clustered by one of the factors if given.
    ///
    /// For n rows in G clusters it is multiplied by G/(G − 1)·(n − 1)/(n − k), with G = n if there
    /// are no clusters. Here k counts the columns, a constant, and all levels but one of each factor
    /// that is not nested in the clusters. It is NaN if G is 1 or k ≥ n. A row is one observation
    /// here, whatever its weight.
    ///
    /// # Errors
    ///
    /// If `cluster` is no factor's position, and as for [`partialled`](Self::partialled).
    pub fn covariance<R: Rows>(
        &self,
        rows: &R,
        cluster: Option<usize>,
    ) -> Result<Mat<f64>, Error<R::Error>> {
        let (census, d, factors) = (
            &self.census,
            self.coefficients().len(),
            self.census.factors(),
        );
        if let Some(factor) = cluster.filter(|&factor| factor >= factors) {
            let allowed = "the position of a factor, counted from 0";
            return Err(Error::Value {
                what: "the cluster",
                value: factor as f64,
                allowed,
            });
        }
        let (mut meat, mut part) = (Mat::zeros(d, d), Partialled::default());
        let mut by_cluster = vec![0.0; cluster.map_or(0, |factor| census.span(factor).len() * d)];
        let mut homes = vec![None; cluster.map_or(0, |_| census.slots.len())];
        let mut nested = vec![cluster.is_some(); factors];
        for chunk in 0..rows.chunks() {
            self.partialled(rows, chunk, &mut part)?;
            for (i, (row, residual)) in part.kept.iter().zip(&part.residuals).enumerate() {
                let score = &mut part.x[i * d..][..d];
                score.iter_mut().for_each(|x| *x *= residual);
                let codes = &part.chunk.codes[row * factors..][..factors];
                if let Some(home) = cluster.map(|factor| codes[factor]) {
                    add_scaled(&mut by_cluster[home as usize * d..][..d], 1.0, score);
                    for ((nested, start), &code) in nested.iter_mut().zip(&census.starts).zip(codes)
                    {
                        *nested &= *homes[start + code as usize].get_or_insert(home) == home;
                    }
                }
            }
            if cluster.is_none() {
                add_product(&mut meat, &part.x, &part.x);
            }
        }
        add_product(&mut meat, &by_cluster, &by_cluster);

        let columns = self
            .collinear()
            .iter()
            .filter(|&&collinear| !collinear)
            .count();
        let levels = (0..factors)
            .filter(|&factor| !nested[factor])
            .map(|factor| self.levels_used(factor) - 1);
        let (n, k) = (
            self.rows() as f64,
            (columns + 1 + levels.sum::<usize>()) as f64,
        );
        let clusters = cluster.map_or(n, |factor| self.levels_used(factor) as f64);
        let scale = match clusters > 1.0 && n > k {
            true => clusters / (clusters - 1.0) * (n - 1.0) / (n - k),
            false => f64::NAN,
        };
        Ok(self.inverse_hessian() * meat * self.inverse_hessian() * faer::Scale(scale))
    }
}
