//! The shuffle. Each row goes to a random bucket as it arrives, and each bucket is then shuffled
//! on its own, in the cache. Together that is a uniform permutation.

use std::path::PathBuf;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Dxsm;
use rayon::prelude::*;

use super::disk::Disk;
use super::paged::{PagePool, PagedRows};
use super::store::{Extent, Store};
use crate::error::Result;

const BUCKETS: usize = 256;

#[derive(Default)]
struct Bucket {
    held: PagedRows,
    spilled: Vec<Extent>,
}

/// Takes rows, and gives them in random order as a [`Store`].
pub(super) struct Shuffler {
    buckets: Vec<Bucket>,
    /// `None` keeps the order, in one bucket.
    rng: Option<Pcg64Dxsm>,
    pool: PagePool,
    /// The numbers in memory, and the most allowed.
    held: usize,
    budget: usize,
    folder: PathBuf,
    disk: Option<Disk>,
}

impl Shuffler {
    pub(super) fn new(width: usize, seed: Option<u64>, memory: usize, folder: PathBuf) -> Self {
        let buckets = (0..if seed.is_some() { BUCKETS } else { 1 })
            .map(|_| Bucket::default())
            .collect();
        let pool = PagePool::new(width);
        let budget = (memory / size_of::<f64>()).max(8 * width);
        Self {
            buckets,
            rng: seed.map(Pcg64Dxsm::seed_from_u64),
            pool,
            held: 0,
            budget,
            folder,
            disk: None,
        }
    }

    pub(super) fn extend(&mut self, rows: &[f64]) -> Result<()> {
        rows.chunks_exact(self.pool.width)
            .try_for_each(|row| self.push(row))
    }

    #[inline]
    fn push(&mut self, row: &[f64]) -> Result<()> {
        if self.held + row.len() > self.budget {
            let disk = self.spill()?;
            self.disk = Some(disk);
        }
        let bucket = self
            .rng
            .as_mut()
            .map_or(0, |rng| rng.next_u64() as usize % BUCKETS);
        self.buckets[bucket]
            .held
            .open_page(&mut self.pool)
            .extend_from_slice(row);
        self.held += row.len();
        Ok(())
    }

    /// Moves all rows to the disk, and hands it over.
    fn spill(&mut self) -> Result<Disk> {
        let mut disk = self
            .disk
            .take()
            .map_or_else(|| Disk::create(&self.folder), Ok)?;
        for bucket in self
            .buckets
            .iter_mut()
            .filter(|bucket| !bucket.held.0.is_empty())
        {
            let length = bucket.held.length();
            let extent = Extent {
                position: disk.reserve(length),
                length,
            };
            bucket.held.save(&disk, &[extent])?;
            bucket.spilled.push(extent);
            self.pool.recycle(std::mem::take(&mut bucket.held));
        }
        self.held = 0;
        Ok(disk)
    }

    /// Shuffles the buckets. `go_on` is asked between those on disk.
    pub(super) fn finish(mut self, go_on: &dyn Fn() -> Result<()>) -> Result<Store> {
        let width = self.pool.width;
        if self.disk.is_some() {
            let mut extents = Vec::new();
            let disk = self.shuffle_on_disk(&mut extents, go_on)?;
            return Ok(Store::on_disk(width, disk, extents));
        }
        if let Some(rng) = &mut self.rng {
            let seeds: Vec<_> = (0..BUCKETS).map(|_| rng.next_u64()).collect();
            let buckets = self
                .buckets
                .par_iter_mut()
                .zip(seeds)
                .with_min_len(1 + (1 << 20) / self.held.max(1));
            buckets.for_each(|(bucket, seed)| bucket.held.shuffle(&self.pool, seed));
        }
        Ok(Store::in_memory(
            width,
            self.buckets
                .into_iter()
                .flat_map(|bucket| bucket.held.0)
                .collect(),
        ))
    }

    /// Shuffles each bucket where it lies on the disk, and lists the extents in their final order.
    fn shuffle_on_disk(
        &mut self,
        order: &mut Vec<Extent>,
        go_on: &dyn Fn() -> Result<()>,
    ) -> Result<Disk> {
        let mut disk = self.spill()?;
        for Bucket { spilled, .. } in std::mem::take(&mut self.buckets) {
            go_on()?;
            match self.rng.as_mut().map(Rng::next_u64) {
                None => order.extend(spilled),
                Some(seed)
                    if spilled.iter().map(|extent| extent.length).sum::<usize>() > self.budget =>
                {
                    disk = self
                        .split(disk, &spilled, seed)?
                        .shuffle_on_disk(order, go_on)?;
                }
                Some(seed) => {
                    let mut pages = PagedRows::default();
                    spilled
                        .iter()
                        .try_for_each(|&extent| pages.load(&disk, extent, &mut self.pool))?;
                    pages.shuffle(&self.pool, seed);
                    pages.save(&disk, &spilled)?;
                    self.pool.recycle(pages);
                    order.extend(spilled);
                }
            }
        }
        Ok(disk)
    }

    /// Shuffles a bucket that is too large for memory by splitting it into buckets again.
    fn split(&mut self, disk: Disk, extents: &[Extent], seed: u64) -> Result<Self> {
        let (width, step) = (self.pool.width, self.pool.page_length());
        let mut shuffler = Self::new(
            width,
            Some(seed),
            self.budget * size_of::<f64>(),
            self.folder.clone(),
        );
        shuffler.pool.spare = std::mem::take(&mut self.pool.spare);
        shuffler.disk = Some(disk);
        let mut page = Vec::new();
        for extent in extents {
            for done in (0..extent.length).step_by(step) {
                page.resize(step.min(extent.length - done), 0.0);
                shuffler
                    .disk
                    .iter()
                    .try_for_each(|disk| disk.read(extent.position + done as u64, &mut page))?;
                shuffler.extend(&page)?;
            }
        }
        Ok(shuffler)
    }
}
