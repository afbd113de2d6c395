//! The sizes of a stream's influences, from which to tell how many samples decide a coordinate.

use crate::common::Powers;
use crate::deciding::Deciding;
use crate::linalg::ratio;

/// Clusters are summed in this many buckets, since any of them may come back.
pub(crate) const BUCKETS: usize = 1 << 10;

pub(crate) struct Tally {
    /// The size of an influence on each coordinate, without which fourth powers could overflow.
    pub(crate) scales: Vec<f64>,
    /// Of the samples that have no cluster.
    pub(crate) powers: Powers,
    /// Each bucket's sums of absolute influences, or nothing until a cluster comes.
    pub(crate) buckets: Vec<f64>,
}

impl Tally {
    pub(super) fn new(scales: Vec<f64>) -> Self {
        Self {
            powers: Powers::new(scales.len()),
            buckets: Vec::new(),
            scales,
        }
    }

    pub(super) fn add(&mut self, influence: &[f64], cluster: Option<u64>) {
        let dim = self.scales.len();
        let pairs = influence.iter().zip(&self.scales);
        let sizes = pairs.map(|(&influence, &scale)| ratio(influence, scale).abs().min(1e60));
        let Some(cluster) = cluster else {
            return self.powers.add(sizes);
        };
        self.buckets.resize(BUCKETS * dim, 0.0);
        // Fibonacci hashing keeps consecutive labels apart.
        let bucket = cluster.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BUCKETS.ilog2());
        let sums = &mut self.buckets[bucket as usize * dim..];
        sums.iter_mut()
            .zip(sizes)
            .for_each(|(sum, size)| *sum += size);
    }

    pub(super) fn deciding(&self, samples: f64) -> Deciding {
        let mut powers = self.powers.clone();
        for sums in self.buckets.chunks_exact(self.scales.len()) {
            powers.add(sums.iter().copied());
        }
        Deciding::new(&powers, !self.buckets.is_empty(), samples)
    }
}
