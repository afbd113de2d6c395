//! Counts distinct clusters in bounded memory.

use serde::{Deserialize, Serialize};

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

/// SplitMix64's finaliser: a bijection whose output looks uniform.
pub(crate) fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// The smallest scrambled labels. Once some are left out, the largest one kept tells how densely
/// the labels lie, and so how many there are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Census {
    labels: Vec<u64>,
    /// The labels before this place are sorted and distinct.
    tidy: usize,
}

impl Census {
    pub(crate) fn add(&mut self, label: u64) {
        self.insert(scramble(label));
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        other.labels.iter().for_each(|&label| self.insert(label));
    }

    fn insert(&mut self, scrambled: u64) {
        if self.tidy > COUNTED_EXACTLY && scrambled >= self.labels[COUNTED_EXACTLY] {
            return;
        }
        self.labels.push(scrambled);
        if self.labels.len() >= 2 * self.tidy.max(512) {
            self.tidy_up();
        }
    }

    fn tidy_up(&mut self) {
        self.labels.sort();
        self.labels.dedup();
        self.labels.truncate(COUNTED_EXACTLY + 1);
        self.tidy = self.labels.len();
    }

    pub(crate) fn count(&self) -> ClusterCount {
        let mut census = self.clone();
        census.tidy_up();
        let (count, exact) = match census.labels.get(COUNTED_EXACTLY) {
            None => (census.tidy as u64, true),
            Some(&largest) => {
                let covered = largest as f64 / u64::MAX as f64;
                let estimate = (COUNTED_EXACTLY as f64 / covered) as u64;
                (estimate.max(census.tidy as u64), false)
            }
        };
        ClusterCount { count, exact }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn census(labels: impl Iterator<Item = u64>) -> Census {
        let mut census = Census::default();
        labels.for_each(|label| census.add(label));
        census
    }

    #[test]
    fn overlapping_parts_are_counted_exactly_up_to_the_limit() {
        let mut all = census((0..200_000).chain(0..1000));
        all.absorb(&census(100_000..1 << 18));
        assert_eq!((all.count().count, all.count().exact), (1 << 18, true));
    }

    #[test]
    fn more_are_estimated_within_four_standard_errors() {
        let counted = census(0..1_500_000).count();
        assert!(
            !counted.exact && counted.count.abs_diff(1_500_000) < 12_000,
            "{counted:?}"
        );
    }
}
