//! The rows' influence on the estimate: its covariance, and how many rows or clusters decide it.

use faer::{Mat, MatRef};

use crate::common::{Powers, add_scaled};
use crate::error::Result;
use crate::linalg::{add_outer, as_columns, ratio, scaled};
use crate::subset::{Subset, add_rows};
use crate::warning::Warning;

/// With fewer rows or clusters deciding a coordinate, no widening can be trusted.
const FEWEST_DECIDING: f64 = 2.5;

/// One pass over the rows, in which each gradient g is turned into whitened noise Bᵀg and into an
/// influence Rᵀg on each coordinate.
pub(crate) struct Influence {
    pub(crate) mean: Vec<f64>,
    /// If it was asked for: Σuuᵀ/n, with u the whitened noise of a row, or its sum over a cluster.
    pub(crate) noise: Mat<f64>,
    /// Satterthwaite's count for each coordinate.
    counts: Vec<f64>,
    clustered: bool,
    rows: f64,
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
        // A coordinate that no row moves has nothing to be unsure of.
        let deciding = |(&first, &second): (&f64, &f64)| {
            if first > 0.0 {
                ratio(first * first, second)
            } else {
                rows.count()
            }
        };
        Ok(Self {
            mean: scaled(rows.count().recip(), &sum),
            noise: noise / rows.count(),
            counts: powers
                .first
                .iter()
                .zip(&powers.second)
                .map(deciding)
                .collect(),
            clustered: clusters.is_some(),
            rows: rows.count(),
        })
    }

    /// ν for each coordinate, so that its variance has about ν − 1 degrees of freedom. A row's
    /// influence holds its own noise, so that Satterthwaite's rule gives twice the count. A cluster's
    /// is a sum of absolute values, which has little.
    pub(crate) fn effective_rows(&self) -> Vec<f64> {
        let factor = if self.clustered { 1.0 } else { 2.0 };
        self.counts
            .iter()
            .map(|count| (factor * count).min(self.rows).max(2.0))
            .collect()
    }

    /// About the coordinates that are not `withheld` anyway.
    pub(crate) fn warning(&self, withheld: &[bool]) -> Option<Warning> {
        let few = |&j: &usize| self.counts[j] < FEWEST_DECIDING && !withheld[j];
        let coordinates = Vec::from_iter((0..self.counts.len()).filter(few));
        (!coordinates.is_empty()).then(|| Warning::few_deciding(coordinates, self.clustered))
    }
}
