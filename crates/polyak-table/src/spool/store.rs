//! Compact rows in their final order, in memory or on disk.

use std::ops::Range;

use super::buckets::Buckets;
use super::disk::Disk;
use super::paged::PagedRows;
use crate::error::Result;

/// Whole rows that lie together in the temporary file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) position: u64,
    pub(super) length: usize,
}

pub(super) struct Store {
    width: usize,
    runs: Runs,
    /// The number of rows up to the end of each run.
    ends: Vec<u64>,
}

enum Runs {
    Memory(Vec<Vec<f64>>),
    Disk(Disk, Vec<Extent>),
}

fn ends(width: usize, lengths: impl Iterator<Item = usize>) -> Vec<u64> {
    let add = |total: &mut u64, length: usize| {
        *total += (length / width) as u64;
        Some(*total)
    };
    lengths.scan(0, add).collect()
}

/// Loads a number from each cache line. No load waits for another, so the rows arrive from memory
/// several times as fast as when each is first read in the middle of the work on it.
fn fetched(rows: &[f64]) -> &[f64] {
    let lines = rows.iter().step_by(8);
    std::hint::black_box(lines.fold(0, |all, number| all ^ number.to_bits()));
    rows
}

impl Store {
    pub(super) fn in_memory(width: usize, pages: Vec<Vec<f64>>) -> Self {
        Self {
            width,
            ends: ends(width, pages.iter().map(Vec::len)),
            runs: Runs::Memory(pages),
        }
    }

    pub(super) fn on_disk(width: usize, disk: Disk, extents: Vec<Extent>) -> Self {
        Self {
            width,
            ends: ends(width, extents.iter().map(|extent| extent.length)),
            runs: Runs::Disk(disk, extents),
        }
    }

    pub(super) fn is_spilled(&self) -> bool {
        matches!(self.runs, Runs::Disk(..))
    }

    pub(super) fn memory_used(&self) -> usize {
        match &self.runs {
            Runs::Memory(pages) => pages.iter().map(|page| size_of_val(&page[..])).sum(),
            Runs::Disk(..) => 0,
        }
    }

    /// Deals all rows into the buckets that `choose` gives them. A page in memory is reused as soon as
    /// it is dealt, so the rows are never held twice.
    pub(super) fn deal(
        self,
        buckets: &mut Buckets,
        choose: impl Fn(&[f64]) -> usize,
    ) -> Result<()> {
        let width = self.width;
        let deal = |rows: &[f64], buckets: &mut Buckets| {
            rows.chunks_exact(width)
                .try_for_each(|row| buckets.push(choose(row), row))
        };
        let Runs::Memory(pages) = self.runs else {
            let rows = self.ends.last().copied().unwrap_or(0);
            return self.try_visit(0..rows, |rows| deal(rows, buckets));
        };
        for page in pages {
            deal(&page, buckets)?;
            buckets.pool.recycle(PagedRows(vec![page]));
        }
        Ok(())
    }

    pub(super) fn visit(&self, rows: Range<u64>, mut visitor: impl FnMut(&[f64])) -> Result<()> {
        self.try_visit(rows, |rows| {
            visitor(rows);
            Ok(())
        })
    }

    /// Gives `visitor` the `rows`, which must exist, a few at a time.
    fn try_visit(
        &self,
        mut rows: Range<u64>,
        mut visitor: impl FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        let most = (8192 / self.width).max(1) as u64;
        let mut buffer = Vec::new();
        while !rows.is_empty() {
            let run = self.ends.partition_point(|&end| end <= rows.start);
            let first = run.checked_sub(1).map_or(0, |before| self.ends[before]);
            let end = self.ends[run].min(rows.end).min(rows.start + most);
            let [skipped, length] =
                [rows.start - first, end - rows.start].map(|rows| rows as usize * self.width);
            match &self.runs {
                Runs::Memory(pages) => visitor(fetched(&pages[run][skipped..][..length]))?,
                Runs::Disk(disk, extents) => {
                    buffer.resize(length, 0.0);
                    disk.read(extents[run].position + skipped as u64, &mut buffer)?;
                    visitor(&buffer)?;
                }
            }
            rows.start = end;
        }
        Ok(())
    }
}
