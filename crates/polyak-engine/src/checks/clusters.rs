//! Whether adjacent samples share a weight for longer than the steps remember.
//!
//! The steps undo a cluster's noise while it lasts, so its weight comes to rescale the step and no
//! more. The replicas show the memory τ: an average of n iterates has 2τ/n of one iterate's variance.

use super::history::{centred_replicas, variance};
use super::{Cause, Evidence, Warning, worst};
use crate::dependent::sample_number;

/// The longest sound cluster, as a share of τ at the run's end. The weights then miss a quarter of
/// the variance, since the earlier steps had a shorter memory.
const LIMIT: f64 = 0.3;

impl Evidence {
    pub(super) fn long_clusters(&self) -> Option<Warning> {
        let (iterates, dim) = (&self.iterates, self.dim);
        let length = self.checks.gradients.cluster_length();
        if self.replica_count() < 2 || length < 2.0 {
            return None;
        }
        let samples = sample_number(self.averaging, self.now.kept) as f64;
        worst((0..dim).filter_map(|j| {
            let [of_iterate, of_average] =
                [iterates, &self.now.averages].map(|it| variance(&centred_replicas(it, j, dim)));
            let share = length / (0.5 * samples * of_average / of_iterate);
            let beyond_rounding = of_average.sqrt() > 1e-12 * self.now.averages[j].abs();
            (share > LIMIT && beyond_rounding)
                .then(|| Warning::new(Cause::LongClusters, j, share, length.round() as u64))
        }))
    }
}
