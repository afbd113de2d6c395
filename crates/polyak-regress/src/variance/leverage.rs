//! Finds the terms that a single row, or a single cluster, decides.
//!
//! A fit follows a row of full leverage whatever its noise, so no residual shows that noise and no
//! resampling can. The same holds of a cluster whose mean row has full leverage.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::{Batch, Scaling};
use crate::linalg::{Square, add_scaled, dot};

pub(crate) const FULL_LEVERAGE: f64 = 0.99;

/// Beyond this many clusters, none is examined.
const MAX_CLUSTERS: usize = 4096;

/// Adds to each term the share of its model-based variance, `units`², that a row supplies, given
/// the row's H⁻¹x.
pub(crate) fn add_share(
    shares: &mut [f64],
    solved: &[f64],
    curvature: f64,
    scaling: &Scaling,
    units: &[f64],
) {
    let mut influence = solved.to_vec();
    scaling.unscale(&mut influence);
    for ((share, e), unit) in shares.iter_mut().zip(influence).zip(units) {
        *share += curvature * (e / unit).powi(2);
    }
}

/// Σa·h and Σa·h·x over each cluster's rows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ClusterMeans {
    sums: BTreeMap<u64, (f64, Vec<f64>)>,
    too_many: bool,
}

impl ClusterMeans {
    pub(crate) fn add(&mut self, batch: &Batch, curvatures: &[f64]) {
        for (i, (&label, &curvature)) in batch.clusters.iter().zip(curvatures).enumerate() {
            self.add_to(label, curvature, curvature, batch.row(i));
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        if other.too_many {
            self.clone_from(other);
        }
        for (&label, (curvature, row)) in &other.sums {
            self.add_to(label, *curvature, 1.0, row);
        }
    }

    fn add_to(&mut self, label: u64, curvature: f64, factor: f64, row: &[f64]) {
        if self.too_many {
            return;
        }
        let sums = self
            .sums
            .entry(label)
            .or_insert_with(|| (0.0, vec![0.0; row.len()]));
        sums.0 += curvature;
        add_scaled(&mut sums.1, factor, row);
        if self.sums.len() > MAX_CLUSTERS {
            self.too_many = true;
            self.sums.clear();
        }
    }

    /// For each term, the clusters' leverage, averaged by their shares of its variance if a
    /// cluster's own noise were as large as a row's.
    pub(crate) fn leverages(
        &self,
        inverse_hessian: &Square,
        scaling: &Scaling,
        rows: u64,
    ) -> Vec<f64> {
        let units = scaling.std_errors(inverse_hessian);
        let (mut levered, mut all) = (vec![0.0; scaling.dim()], vec![0.0; scaling.dim()]);
        let mut of_rows = 0.0;
        for (curvature, row) in self.sums.values() {
            let solved = inverse_hessian.apply(row);
            let leverage = dot(row, &solved) / curvature;
            add_share(&mut levered, &solved, leverage, scaling, &units);
            add_share(&mut all, &solved, 1.0, scaling, &units);
            of_rows += curvature / rows as f64;
        }
        let mean = |(levered, all): (&f64, f64)| (levered / (all + of_rows)).max(0.0);
        levered.iter().zip(all).map(mean).collect()
    }

    /// For each term, the share of its variance that clusters of full leverage supply.
    pub(crate) fn full_leverage_shares(
        &self,
        inverse_hessian: &Square,
        scaling: &Scaling,
    ) -> Vec<f64> {
        let units = scaling.std_errors(inverse_hessian);
        let mut shares = vec![0.0; scaling.dim()];
        for (curvature, row) in self.sums.values() {
            let mean: Vec<f64> = row.iter().map(|sum| sum / curvature).collect();
            let solved = inverse_hessian.apply(&mean);
            if curvature * dot(&mean, &solved) > FULL_LEVERAGE {
                add_share(&mut shares, &solved, *curvature, scaling, &units);
            }
        }
        shares
    }
}
