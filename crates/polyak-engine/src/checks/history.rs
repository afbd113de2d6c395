//! The averages as they stood whenever the steps after the burn-in had doubled.

use polyak_schedule::Schedule;

use crate::clock::Clock;
use crate::paths::Paths;

#[derive(Debug, Clone, Default)]
pub(crate) struct History {
    /// Every doubling, in O(d) memory each.
    pub(crate) milestones: Vec<Milestone>,
    /// The latest two in full. One of them is always near halfway.
    pub(crate) snapshots: Vec<Snapshot>,
}

/// Every path's average after so many `kept` steps, whose averaging weights sum to `weight`.
#[derive(Debug, Clone)]
pub(crate) struct Snapshot {
    pub(crate) kept: u64,
    pub(crate) weight: f64,
    pub(crate) averages: Vec<f64>,
}

/// A snapshot with only the variances of its replicas.
#[derive(Debug, Clone)]
pub(crate) struct Milestone {
    pub(crate) kept: u64,
    pub(crate) weight: f64,
    pub(crate) estimate: Vec<f64>,
    pub(crate) variances: Vec<f64>,
}

impl History {
    pub(super) fn push(&mut self, snapshot: Snapshot, dim: usize) {
        // Without replicas there is no spread to judge a change by.
        if snapshot.averages.len() < 3 * dim {
            return;
        }
        let variances = (0..dim).map(|j| variance(&snapshot.centred_replicas(j, dim)));
        self.milestones.push(Milestone {
            kept: snapshot.kept,
            weight: snapshot.weight,
            estimate: snapshot.averages[..dim].to_vec(),
            variances: variances.collect(),
        });
        if self.snapshots.len() >= 2 {
            self.snapshots.remove(0);
        }
        self.snapshots.push(snapshot);
    }
}

impl Snapshot {
    pub(super) fn of<S: Schedule>(clock: &Clock<S>, paths: &Paths) -> Self {
        Self {
            kept: clock.kept(),
            weight: clock.now.total_weight + clock.last_weight(),
            averages: clock.averages(&paths.iterates, &paths.sums),
        }
    }

    pub(super) fn centred_replicas(&self, j: usize, dim: usize) -> Vec<f64> {
        centred_replicas(&self.averages, j, dim)
    }
}

/// Coordinate `j` of each of `paths` but the first, less their mean.
pub(super) fn centred_replicas(paths: &[f64], j: usize, dim: usize) -> Vec<f64> {
    let replicas = paths[dim..].chunks_exact(dim);
    let mut column: Vec<f64> = replicas.map(|it| it[j] - paths[j]).collect();
    let mean = column.iter().sum::<f64>() / column.len() as f64;
    column.iter_mut().for_each(|deviation| *deviation -= mean);
    column
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn variance(centred: &[f64]) -> f64 {
    dot(centred, centred) / (centred.len() as f64 - 1.0)
}
