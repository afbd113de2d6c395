//! The rows' influence on the estimate: its covariance, and how many rows or clusters decide it.

use faer::{Mat, MatRef};

use crate::common::{Powers, add_scaled};
use crate::deciding::Deciding;
use crate::error::Result;
use crate::linalg::{add_outer, as_columns, scaled};
use crate::subset::{Subset, add_rows};

/// One pass over the rows, in which each gradient g is turned into whitened noise Bᵀg and into an
/// influence Rᵀg on each coordinate.
pub(crate) struct Influence {
    pub(crate) mean: Vec<f64>,
    /// If it was asked for: Σuuᵀ/n, with u the whitened noise of a row, or its sum over a cluster.
    pub(crate) noise: Mat<f64>,
    pub(crate) deciding: Deciding,
}

impl Influence {
    /// The columns of `responses` are to be scaled so that the influences are of the order of 1.
    /// `basis` may have no columns.
    pub(crate) fn measure(
        rows: &Subset,
        theta: &[f64],
        basis: MatRef<'_, f64>,
        responses: &Mat<f64>,
        clusters: Option<&[u64]>,
    ) -> Result<Self> {
        let (dim, rank, count) = (rows.dim, basis.ncols(), responses.ncols());
        let (mut sum, mut noise, mut powers) =
            (vec![0.0; dim], Mat::zeros(rank, rank), Powers::new(count));
        let mut project = |gradients: &[f64]| {
            add_rows(&mut sum, gradients);
            let gradients = as_columns(gradients, dim);
            (
                basis.transpose() * gradients,
                responses.transpose() * gradients,
            )
        };
        match clusters {
            None => rows.pass(theta, |_, gradients| {
                let (whitened, influences) = project(gradients);
                add_outer(&mut noise, whitened.as_ref());
                (0..influences.ncols())
                    .for_each(|row| powers.add(influences.col_as_slice(row).iter().copied()));
            })?,
            Some(labels) => {
                // Cluster by cluster, so that only one's sums are held at a time.
                let mut order = Vec::from_iter(0..rows.len);
                order.sort_by_key(|&row| labels[row]);
                let (mut total, mut magnitudes) = (vec![0.0; rank], vec![0.0; count]);
                let mut following = order.iter().skip(1).map(|&row| labels[row]);
                for batch in order.chunks(rows.batch_rows()) {
                    let mut ascending = batch.to_vec();
                    ascending.sort_unstable();
                    let (whitened, influences) = project(&rows.collect(theta, &ascending)?);
                    let mut finished = Vec::new();
                    for row in batch {
                        let place = ascending.partition_point(|other| other < row);
                        add_scaled(&mut total, 1.0, whitened.col_as_slice(place));
                        magnitudes
                            .iter_mut()
                            .zip(influences.col_as_slice(place))
                            .for_each(|(sum, e)| *sum += e.abs());
                        if following.next() != Some(labels[*row]) {
                            finished.extend(total.iter_mut().map(std::mem::take));
                            powers.add(magnitudes.iter_mut().map(std::mem::take));
                        }
                    }
                    if rank > 0 {
                        add_outer(&mut noise, as_columns(&finished, rank));
                    }
                }
            }
        }
        Ok(Self {
            mean: scaled(rows.count().recip(), &sum),
            noise: noise / rows.count(),
            deciding: Deciding::new(&powers, clusters.is_some(), rows.count()),
        })
    }
}
