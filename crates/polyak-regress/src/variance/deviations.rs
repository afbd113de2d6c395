//! The replicas' distances from the estimate: from their scores, or drawn from a covariance.

use faer::{Mat, MatRef, Side};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::data::scramble;
use crate::error::Result;
use crate::linalg::Square;
use crate::variance::plan::ReplicaPlan;

pub(crate) struct Deviations {
    /// One row a replica.
    pub(crate) coefficients: Vec<f64>,
    /// Their variance in the loss's parameter, if they allow for it.
    pub(crate) parameter_variance: Option<f64>,
}

impl Deviations {
    /// `scores` has a row for each term and a column for each replica. `nuisances` holds the change
    /// that each replica's weights make in the loss's parameter, for a fixed θ.
    pub(super) fn of_scores(plan: &ReplicaPlan, scores: &[f64], nuisances: &[f64]) -> Self {
        let dim = plan.inverse.dim();
        let solved =
            plan.inverse.view() * MatRef::from_row_major_slice(scores, dim, scores.len() / dim);
        let mut coefficients = by_columns(&solved);
        let parameter_variance = plan
            .nuisance
            .as_ref()
            .filter(|_| !nuisances.is_empty())
            .map(|nuisance| {
                let replicas = coefficients.chunks_exact_mut(dim).zip(nuisances);
                let squares = replicas.map(|(change, &own)| nuisance.couple(change, own).powi(2));
                squares.sum::<f64>() / nuisances.len() as f64
            });
        Self {
            coefficients,
            parameter_variance,
        }
    }
}

/// Normal draws with this covariance, one row a replica. Where the replicas outnumber the terms,
/// their own covariance is made exactly that, so that they add no Monte Carlo error to it.
pub(crate) fn drawn(covariance: &Square, replicas: usize, seed: u64) -> Result<Vec<f64>> {
    let (dim, normal) = (covariance.dim(), Normal::standard());
    let mut draws = Mat::from_fn(dim, replicas, |j, replica| {
        let bits = scramble(seed.wrapping_add(scramble((replica * dim + j) as u64)));
        normal.inverse_cdf(((bits >> 12) as f64 + 0.5) / (1u64 << 52) as f64)
    });
    for j in 0..dim {
        let mean = draws.row(j).sum() / replicas as f64;
        draws.row_mut(j).iter_mut().for_each(|it| *it -= mean);
    }
    let own = (replicas > dim + 1).then(|| &draws * draws.transpose() / (replicas - 1) as f64);
    if let Some(factor) = own.and_then(|it| it.llt(Side::Lower).ok()) {
        factor.L().solve_lower_triangular_in_place(draws.as_mut());
    }
    Ok(by_columns(&(covariance.root()?.view() * draws)))
}

fn by_columns(matrix: &Mat<f64>) -> Vec<f64> {
    (0..matrix.ncols())
        .flat_map(|j| matrix.col_as_slice(j))
        .copied()
        .collect()
}
