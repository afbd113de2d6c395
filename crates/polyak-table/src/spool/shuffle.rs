//! The shuffle. Each row goes to a random bucket as it arrives, and each bucket is then shuffled
//! on its own, in the cache. Together that is a uniform permutation.

use std::path::PathBuf;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Dxsm;
use rayon::prelude::*;

use super::buckets::{Bucket, Buckets};
use super::disk::Disk;
use super::store::{Extent, Store};
use crate::error::Result;

const BUCKETS: usize = 256;

/// Takes rows, and gives them in random order as a [`Store`].
pub(super) struct Shuffler {
    buckets: Buckets,
    /// `None` keeps the order, in one bucket.
    rng: Option<Pcg64Dxsm>,
}

impl Shuffler {
    pub(super) fn new(width: usize, seed: Option<u64>, memory: usize, folder: PathBuf) -> Self {
        Self {
            buckets: Buckets::new(
                if seed.is_some() { BUCKETS } else { 1 },
                width,
                memory,
                folder,
            ),
            rng: seed.map(Pcg64Dxsm::seed_from_u64),
        }
    }

    pub(super) fn extend(&mut self, rows: &[f64]) -> Result<()> {
        for row in rows.chunks_exact(self.buckets.pool.width) {
            let bucket = self
                .rng
                .as_mut()
                .map_or(0, |rng| rng.next_u64() as usize % BUCKETS);
            self.buckets.push(bucket, row)?;
        }
        Ok(())
    }

    /// Shuffles the buckets. `go_on` is asked between those on disk.
    pub(super) fn finish(mut self, go_on: &dyn Fn() -> Result<()>) -> Result<Store> {
        if self.buckets.disk.is_some() {
            let mut extents = Vec::new();
            let disk = self.shuffle_on_disk(&mut extents, go_on)?;
            return Ok(Store::on_disk(self.buckets.pool.width, disk, extents));
        }
        if let Some(rng) = &mut self.rng {
            let Buckets {
                list, pool, held, ..
            } = &mut self.buckets;
            let seeds: Vec<_> = (0..BUCKETS).map(|_| rng.next_u64()).collect();
            let buckets = list
                .par_iter_mut()
                .zip(seeds)
                .with_min_len(1 + (1 << 20) / (*held).max(1));
            buckets.for_each(|(bucket, seed)| bucket.held.shuffle(pool, seed));
        }
        Ok(self.buckets.into_memory())
    }

    /// Shuffles each bucket where it lies on the disk, and lists the extents in their final order.
    fn shuffle_on_disk(
        &mut self,
        order: &mut Vec<Extent>,
        go_on: &dyn Fn() -> Result<()>,
    ) -> Result<Disk> {
        let mut disk = self.buckets.spill()?;
        for Bucket { spilled, .. } in std::mem::take(&mut self.buckets.list) {
            go_on()?;
            let length: usize = spilled.iter().map(|extent| extent.length).sum();
            match self.rng.as_mut().map(Rng::next_u64) {
                None => order.extend(spilled),
                Some(seed) if length > self.buckets.budget => {
                    disk = self
                        .split(disk, &spilled, seed)?
                        .shuffle_on_disk(order, go_on)?;
                }
                Some(seed) => {
                    self.buckets
                        .reorder_on_disk(&disk, &spilled, |pages, pool| {
                            pages.shuffle(pool, seed)
                        })?;
                    order.extend(spilled);
                }
            }
        }
        Ok(disk)
    }

    /// Shuffles a bucket that is too large for memory by splitting it into buckets again.
    fn split(&mut self, disk: Disk, extents: &[Extent], seed: u64) -> Result<Self> {
        let Buckets {
            pool,
            budget,
            folder,
            ..
        } = &mut self.buckets;
        let step = pool.page_length();
        let mut shuffler = Self::new(
            pool.width,
            Some(seed),
            *budget * size_of::<f64>(),
            folder.clone(),
        );
        shuffler.buckets.pool.spare = std::mem::take(&mut pool.spare);
        shuffler.buckets.disk = Some(disk);
        let mut page = Vec::new();
        for extent in extents {
            for done in (0..extent.length).step_by(step) {
                page.resize(step.min(extent.length - done), 0.0);
                shuffler
                    .buckets
                    .disk
                    .iter()
                    .try_for_each(|disk| disk.read(extent.position + done as u64, &mut page))?;
                shuffler.extend(&page)?;
            }
        }
        Ok(shuffler)
    }
}
