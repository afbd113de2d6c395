//! Sums over each cluster's rows, which tell how much of the fit each cluster decides.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::Batch;
use crate::linalg::{add_scaled, dot};
use crate::variance::influence::{FULL_LEVERAGE, Frame, Influences};

/// Past twice this many clusters, only those of most leverage are kept. The leverages add up to
/// the number of terms, so a cluster that decides a term stays among them.
const KEPT_CLUSTERS: usize = 4096;

/// The clusters' own Hessians are kept while they hold at most this many values, 32 MB, and while
/// that times the number of terms, which is the cost of using them, is at most the next.
const HESSIAN_VALUES: usize = 1 << 22;
const HESSIAN_WORK: usize = 1 << 31;

/// With prior weight a, slope g and curvature h.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Cluster {
    /// Σa·h, Σa·g, and the sum of the rows' leverages.
    pub(super) curvature: f64,
    pub(super) slope: f64,
    leverage: f64,
    /// Σa·h·x.
    pub(super) row: Vec<f64>,
    /// The lower triangle of Σa·h·xxᵀ, row by row, if it is kept.
    hessian: Vec<f64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ClusterSums {
    pub(super) clusters: BTreeMap<u64, Cluster>,
    /// Σ(a·g)² and Σ(a·h)² over the rows.
    pub(super) squares: [f64; 2],
    pub(super) lacks_hessians: bool,
    pub(super) lacks_clusters: bool,
}

impl Cluster {
    fn add(&mut self, batch: &Batch, rows: &Influences, i: usize) {
        let curvature = rows.curvatures[i];
        self.curvature += curvature;
        self.slope += rows.slopes[i];
        self.leverage += rows.leverage(i);
        batch.add_row(&mut self.row, curvature, i);
        if self.hessian.is_empty() {
            return;
        }
        for (j, value) in batch.entries(i) {
            let sums = &mut self.hessian[j * (j + 1) / 2..][..=j];
            if batch.is_sparse() {
                batch
                    .entries(i)
                    .filter(|&(k, _)| k <= j)
                    .for_each(|(k, other)| sums[k] += curvature * value * other);
            } else {
                add_scaled(sums, curvature * value, batch.row(i));
            }
        }
    }

    /// The cluster's Hessian times a vector.
    pub(super) fn apply_hessian(&self, vector: &[f64], out: &mut [f64]) {
        for i in 0..vector.len() {
            let row = &self.hessian[i * (i + 1) / 2..][..=i];
            out[i] = dot(row, &vector[..=i]);
            add_scaled(&mut out[..i], vector[i], row);
        }
    }

    /// The effects of its sum of rows on the terms, and the leverage of its mean row.
    fn effects(&self, frame: &Frame<'_>) -> (Vec<f64>, f64) {
        let mut solved = frame.inverse.apply(&self.row);
        let leverage = dot(&self.row, &solved) / self.curvature;
        frame.to_effects(&mut solved);
        (solved, leverage)
    }
}

impl ClusterSums {
    pub(super) fn add(&mut self, batch: &Batch, labels: &[u64], rows: &Influences) {
        let mut end = 0;
        for run in labels.chunk_by(u64::eq) {
            let places = end..end + run.len();
            end = places.end;
            for i in places.clone() {
                add_scaled(
                    &mut self.squares,
                    1.0,
                    &[rows.slopes[i].powi(2), rows.curvatures[i].powi(2)],
                );
            }
            let cluster = self.entry(run[0], batch.dim);
            places.for_each(|i| cluster.add(batch, rows, i));
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        add_scaled(&mut self.squares, 1.0, &other.squares);
        self.lacks_clusters |= other.lacks_clusters;
        if other.lacks_hessians {
            self.drop_hessians();
        }
        for (&label, theirs) in &other.clusters {
            let ours = self.entry(label, theirs.row.len());
            ours.curvature += theirs.curvature;
            ours.slope += theirs.slope;
            ours.leverage += theirs.leverage;
            add_scaled(&mut ours.row, 1.0, &theirs.row);
            add_scaled(&mut ours.hessian, 1.0, &theirs.hessian);
        }
    }

    /// The sums of a cluster, for which room is made if it is new.
    fn entry(&mut self, label: u64, dim: usize) -> &mut Cluster {
        let (count, triangle) = (self.clusters.len() + 1, dim * (dim + 1) / 2);
        let values = count * triangle;
        let is_too_large =
            count > KEPT_CLUSTERS || values > HESSIAN_VALUES || values * dim > HESSIAN_WORK;
        let needs_room = count > 2 * KEPT_CLUSTERS || (is_too_large && !self.lacks_hessians);
        if needs_room && !self.clusters.contains_key(&label) {
            self.drop_hessians();
            self.drop_lightest();
        }
        self.clusters.entry(label).or_insert_with(|| Cluster {
            row: vec![0.0; dim],
            hessian: vec![0.0; if self.lacks_hessians { 0 } else { triangle }],
            ..Cluster::default()
        })
    }

    fn drop_hessians(&mut self) {
        self.lacks_hessians = true;
        self.clusters
            .values_mut()
            .for_each(|it| it.hessian = Vec::new());
    }

    fn drop_lightest(&mut self) {
        if self.clusters.len() >= 2 * KEPT_CLUSTERS {
            let mut all: Vec<_> = std::mem::take(&mut self.clusters).into_iter().collect();
            all.sort_by(|a, b| b.1.leverage.total_cmp(&a.1.leverage));
            self.clusters = all.into_iter().take(KEPT_CLUSTERS).collect();
            self.lacks_clusters = true;
        }
    }

    /// For each term, the leverage of the clusters' mean rows, averaged by their shares of its
    /// variance if a cluster's own noise were as large as a row's. Its variance is short by that.
    pub(super) fn mean_leverages(&self, frame: &Frame<'_>, rows: u64) -> Vec<f64> {
        let (mut levered, mut all) = (vec![0.0; frame.units.len()], vec![0.0; frame.units.len()]);
        let mut of_rows = 0.0;
        for cluster in self.clusters.values().filter(|_| !self.lacks_clusters) {
            let (effects, leverage) = cluster.effects(frame);
            let squares: Vec<f64> = effects.iter().map(|e| e * e).collect();
            add_scaled(&mut levered, leverage, &squares);
            add_scaled(&mut all, 1.0, &squares);
            of_rows += cluster.curvature / rows as f64;
        }
        let mean = |(levered, all): (&f64, f64)| (levered / (all + of_rows)).max(0.0);
        levered.iter().zip(all).map(mean).collect()
    }

    /// For each term, the share of its variance from clusters whose mean row has full leverage.
    pub(super) fn full_leverage_shares(&self, frame: &Frame<'_>) -> Vec<f64> {
        let mut shares = vec![0.0; frame.units.len()];
        // A mean row has no more leverage than the rows together.
        for cluster in self
            .clusters
            .values()
            .filter(|it| it.leverage > FULL_LEVERAGE)
        {
            let (effects, leverage) = cluster.effects(frame);
            if leverage > FULL_LEVERAGE {
                let squares: Vec<f64> = effects.iter().map(|e| e * e).collect();
                add_scaled(&mut shares, cluster.curvature.recip(), &squares);
            }
        }
        shares
    }
}
