//! Rows dealt into buckets, which move to the disk whenever memory is full.

use std::path::PathBuf;

use super::disk::Disk;
use super::paged::{PagePool, PagedRows};
use super::store::{Extent, Store};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Bucket {
    pub(super) held: PagedRows,
    pub(super) spilled: Vec<Extent>,
}

pub(super) struct Buckets {
    pub(super) list: Vec<Bucket>,
    pub(super) pool: PagePool,
    /// The numbers in memory, and the most allowed.
    pub(super) held: usize,
    pub(super) budget: usize,
    pub(super) folder: PathBuf,
    pub(super) disk: Option<Disk>,
}

impl Buckets {
    pub(super) fn new(buckets: usize, width: usize, memory: usize, folder: PathBuf) -> Self {
        Self {
            list: (0..buckets).map(|_| Bucket::default()).collect(),
            pool: PagePool::new(width),
            held: 0,
            budget: (memory / size_of::<f64>()).max(8 * width),
            folder,
            disk: None,
        }
    }

    #[inline]
    pub(super) fn push(&mut self, bucket: usize, row: &[f64]) -> Result<()> {
        if self.held + row.len() > self.budget {
            let disk = self.spill()?;
            self.disk = Some(disk);
        }
        self.list[bucket]
            .held
            .open_page(&mut self.pool)
            .extend_from_slice(row);
        self.held += row.len();
        Ok(())
    }

    /// Moves all rows to the disk, and hands it over.
    pub(super) fn spill(&mut self) -> Result<Disk> {
        let mut disk = self
            .disk
            .take()
            .map_or_else(|| Disk::create(&self.folder), Ok)?;
        for bucket in self
            .list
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

    /// Loads the rows of `extents`, lets `reorder` move them, and writes them back.
    pub(super) fn reorder_on_disk(
        &mut self,
        disk: &Disk,
        extents: &[Extent],
        reorder: impl FnOnce(&mut PagedRows, &PagePool),
    ) -> Result<()> {
        let mut pages = PagedRows::default();
        extents
            .iter()
            .try_for_each(|&extent| pages.load(disk, extent, &mut self.pool))?;
        reorder(&mut pages, &self.pool);
        pages.save(disk, extents)?;
        self.pool.recycle(pages);
        Ok(())
    }

    /// The buckets one after another, none of which may have spilled.
    pub(super) fn into_memory(self) -> Store {
        let pages = self.list.into_iter().flat_map(|bucket| bucket.held.0);
        Store::in_memory(self.pool.width, pages.collect())
    }
}
