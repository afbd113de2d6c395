use std::convert::Infallible;

use rand::TryRng;
use rand_pcg::Pcg64Dxsm;

use crate::{Curve, Error, Estimate, curve::check_grid, curve::check_runs};

/// The random numbers of one replication, fixed by a seed and the replication's index.
#[derive(Debug, Clone)]
pub struct Stream {
    generator: Pcg64Dxsm,
    index: usize,
}

impl Stream {
    /// The stream that [`Replications`] with this `seed` gives to replication `index`.
    pub fn new(seed: u64, index: usize) -> Self {
        // Streams that differ only by a jump or an increment stay related, so hash all of both.
        let word = |lane: u64| u128::from(mix(mix(mix(seed) ^ index as u64) ^ lane));
        let generator = Pcg64Dxsm::new(word(0) << 64 | word(1), word(2) << 64 | word(3));
        Self { generator, index }
    }

    /// The replication's index, from 0.
    pub fn index(&self) -> usize {
        self.index
    }
}

/// One step of SplitMix64.
fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

impl TryRng for Stream {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.generator.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.generator.try_next_u64()
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.generator.try_fill_bytes(bytes)
    }
}

/// Independent, seeded repeats of an experiment.
///
/// Each has its own [`Stream`] and results come back in order, so they are the same bits with or
/// without the `threads` feature, on any number of threads.
#[derive(Debug, Clone, Copy)]
pub struct Replications {
    count: usize,
    seed: u64,
}

impl Replications {
    /// `count` replications whose randomness all comes from `seed`.
    pub fn new(count: usize, seed: u64) -> Self {
        Self { count, seed }
    }

    /// Runs every replication.
    pub fn run<T: Send>(&self, experiment: impl Fn(&mut Stream) -> T + Sync) -> Vec<T> {
        let replicate = |index| experiment(&mut Stream::new(self.seed, index));
        #[cfg(feature = "threads")]
        {
            use rayon::prelude::*;
            (0..self.count).into_par_iter().map(replicate).collect()
        }
        #[cfg(not(feature = "threads"))]
        (0..self.count).map(replicate).collect()
    }

    /// Runs every replication of an experiment that can fail.
    ///
    /// # Errors
    /// The error of the first replication, by index, that failed.
    pub fn try_run<T: Send, E: Send>(
        &self,
        experiment: impl Fn(&mut Stream) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        self.run(experiment).into_iter().collect()
    }

    /// The mean of `experiment(x, stream)` at each `x` of the grid, from fresh runs at each.
    ///
    /// When one run can be read at every grid point, [`Curve::from_runs`] is cheaper.
    ///
    /// # Errors
    /// If the grid is not one that [`Curve`] takes, or there are fewer than two replications.
    pub fn curve(
        &self,
        grid: &[f64],
        experiment: impl Fn(f64, &mut Stream) -> f64 + Sync,
    ) -> Result<Curve, Error> {
        check_grid(grid)?;
        check_runs(self.count)?;
        let runs = self.run(|stream| grid.iter().map(|&x| experiment(x, stream)).collect());
        let column = |j| runs.iter().map(|run: &Vec<f64>| run[j]).collect::<Vec<_>>();
        let points: Vec<_> = (0..grid.len())
            .map(|j| Estimate::mean(&column(j)))
            .collect();
        Curve::independent(grid, &points)
    }
}

#[cfg(test)]
mod tests {
    use super::mix;

    /// Users' baselines rest on these streams. The values are the reference generator's.
    #[test]
    fn the_hash_is_splitmix64() {
        assert_eq!(mix(0), 0xe220_a839_7b1d_cdaf);
        assert_eq!(mix(1_234_567), 6_457_827_717_110_365_317);
    }
}
