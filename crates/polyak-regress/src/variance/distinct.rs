//! Counts distinct clusters in bounded memory.

use serde::{Deserialize, Serialize};

use crate::data::scramble;
use crate::error::{Error, Result};

const COUNTED_EXACTLY: usize = 1 << 18;

/// How many clusters a fit met.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ClusterCount {
    /// The number of distinct clusters.
    pub count: u64,
    /// False past 262 144 clusters, where the count is an estimate with a standard error of 0.2%.
    pub exact: bool,
}

impl ClusterCount {
    pub(crate) fn check(self, column: &str) -> Result<()> {
        if self.count != 1 {
            return Ok(());
        }
        Err(Error::data(format!(
            "the cluster column {column} has one value in the rows used, but errors are measured \
             between clusters; it needs at least two, and better twenty"
        )))
    }
}

/// A k-minimum-values sketch: the smallest hashes of the labels. Once some are left out, the
/// largest one kept tells how densely they lie, and so how many there are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct DistinctCount {
    labels: Vec<u64>,
    /// The labels before this place are sorted and distinct.
    sorted: usize,
}

impl DistinctCount {
    pub(crate) fn add(&mut self, label: u64) {
        self.insert(scramble(label));
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        other.labels.iter().for_each(|&label| self.insert(label));
    }

    pub(crate) fn insert(&mut self, scrambled: u64) {
        if self.sorted > COUNTED_EXACTLY && scrambled >= self.labels[COUNTED_EXACTLY] {
            return;
        }
        self.labels.push(scrambled);
        if self.labels.len() >= 2 * self.sorted.max(512) {
            self.sort();
        }
    }

    fn sort(&mut self) {
        self.labels.sort();
        self.labels.dedup();
        self.labels.truncate(COUNTED_EXACTLY + 1);
        self.sorted = self.labels.len();
    }

    /// Those kept, in order.
    pub(crate) fn hashes(&self) -> Vec<u64> {
        let mut distinct = self.clone();
        distinct.sort();
        distinct.labels
    }

    pub(crate) fn count(&self) -> ClusterCount {
        let hashes = self.hashes();
        let (count, exact) = match hashes.get(COUNTED_EXACTLY) {
            None => (hashes.len() as u64, true),
            Some(&largest) => {
                let covered = largest as f64 / u64::MAX as f64;
                let estimate = (COUNTED_EXACTLY as f64 / covered) as u64;
                (estimate.max(hashes.len() as u64), false)
            }
        };
        ClusterCount { count, exact }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distinct(labels: impl Iterator<Item = u64>) -> DistinctCount {
        let mut distinct = DistinctCount::default();
        labels.for_each(|label| distinct.add(label));
        distinct
    }

    #[test]
    fn overlapping_parts_are_counted_exactly_up_to_the_limit() {
        let mut all = distinct((0..200_000).chain(0..1000));
        all.absorb(&distinct(100_000..1 << 18));
        assert_eq!((all.count().count, all.count().exact), (1 << 18, true));
    }

    #[test]
    fn more_are_estimated_within_four_standard_errors() {
        let counted = distinct(0..1_500_000).count();
        assert!(
            !counted.exact && counted.count.abs_diff(1_500_000) < 12_000,
            "{counted:?}"
        );
    }
}
