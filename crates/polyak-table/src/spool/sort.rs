//! Rows in the order of an absorbed factor's codes. They are dealt into buckets of neighbouring
//! codes, and each bucket is then sorted on its own, by counting.

use std::ops::Range;

use rayon::prelude::*;

use super::Spool;
use super::buckets::Buckets;
use super::paged::PagedRows;
use super::store::Store;
use crate::error::{ErrorKind, Result};

/// A level with more rows than this many blocks is cut into several chunks.
const LONGEST_LEVEL: u64 = 8;

/// The bytes that rows from the disk are dealt in, at least and at most. More would gain nothing.
const DEALING_BYTES: (usize, usize) = (4 << 20, 32 << 20);

impl Spool {
    /// The same rows, in the order of the codes of an [absorbed](Self::levels) factor. A level's rows
    /// keep their order, and the rows are never in memory twice.
    ///
    /// # Errors
    ///
    /// If there is no such factor, or the disk is full.
    pub fn sorted_by(self, factor: usize) -> Result<Self> {
        let layout = *self.design.layout();
        let (slot, levels) = layout
            .codes()
            .zip(&self.levels)
            .nth(factor)
            .ok_or_else(|| {
                ErrorKind::Setting.because(format!(
                    "there is no absorbed factor {factor} among {}",
                    self.levels.len()
                ))
            })?;
        let mut starts = vec![0; levels.len() + 1];
        self.store.visit(0..self.rows(), |rows| {
            rows.chunks_exact(layout.width)
                .for_each(|row| starts[row[slot] as usize + 1] += 1);
        })?;
        (0..levels.len()).for_each(|code| starts[code + 1] += starts[code]);
        let order = Order {
            slot,
            width: layout.width,
            starts,
        };
        let (chunks, cut_levels) = order.chunks(self.block_rows() as u64);
        let memory = (self.options.memory / 8).clamp(DEALING_BYTES.0, DEALING_BYTES.1);
        let store = order.sort(self.store, memory, self.options.folder())?;
        Ok(Self {
            store,
            chunks,
            cut_levels,
            ..self
        })
    }

    /// All the rows, in runs of about a block. In a [sorted](Self::sorted_by) spool, they split no
    /// level but the [`cut_levels`](Self::cut_levels). They do not depend on the memory.
    pub fn chunks(&self) -> &[Range<u64>] {
        &self.chunks
    }

    /// The codes of the sorted factor's levels that are too long for one chunk.
    pub fn cut_levels(&self) -> &[u32] {
        &self.cut_levels
    }
}

pub(super) fn even_chunks(rows: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    rows.clone()
        .step_by(size as usize)
        .map(move |start| start..rows.end.min(start + size))
}

struct Order {
    slot: usize,
    width: usize,
    /// The row at which each level will start, and then the number of rows.
    starts: Vec<u64>,
}

impl Order {
    /// The levels in runs of at most `rows` rows, or else of one level.
    fn runs(&self, rows: u64) -> Vec<Range<usize>> {
        let (mut runs, mut first) = (Vec::new(), 0);
        while first + 1 < self.starts.len() {
            let past = self
                .starts
                .partition_point(|&start| start <= self.starts[first] + rows);
            let end = (past - 1).max(first + 1);
            runs.push(first..end);
            first = end;
        }
        runs
    }

    fn chunks(&self, size: u64) -> (Vec<Range<u64>>, Vec<u32>) {
        let (mut chunks, mut cut) = (Vec::new(), Vec::new());
        for codes in self.runs(size) {
            let rows = self.starts[codes.start]..self.starts[codes.end];
            if rows.end - rows.start > LONGEST_LEVEL * size {
                cut.push(codes.start as u32);
                chunks.extend(even_chunks(rows, size));
            } else {
                chunks.push(rows);
            }
        }
        (chunks, cut)
    }

    /// `memory` is for rows that are on the disk.
    fn sort(&self, store: Store, memory: usize, folder: std::path::PathBuf) -> Result<Store> {
        let rows = self.starts[self.starts.len() - 1];
        let affordable = (memory / 2 / size_of::<f64>() / self.width) as u64;
        let runs = self.runs((rows / 256).max(1024).min(affordable));
        let mut bucket_of = vec![0; self.starts.len()];
        for (bucket, codes) in (0_u32..).zip(&runs) {
            bucket_of[codes.clone()].fill(bucket);
        }
        let is_spilled = store.is_spilled();
        let mut buckets = Buckets::new(
            runs.len(),
            self.width,
            if is_spilled { memory } else { usize::MAX },
            folder,
        );
        store.deal(&mut buckets, |row| {
            bucket_of[row[self.slot] as usize] as usize
        })?;
        if !is_spilled {
            let each = buckets
                .list
                .par_iter_mut()
                .zip(runs)
                .filter(|(_, codes)| codes.len() > 1);
            each.for_each(|(bucket, codes)| self.sort_bucket(&mut bucket.held, codes));
            return Ok(buckets.into_memory());
        }
        let (disk, mut extents) = (buckets.spill()?, Vec::new());
        for (bucket, codes) in std::mem::take(&mut buckets.list).into_iter().zip(runs) {
            // One level is in order already, and may be larger than the memory.
            if codes.len() > 1 {
                buckets.reorder_on_disk(&disk, &bucket.spilled, |pages, _| {
                    self.sort_bucket(pages, codes)
                })?;
            }
            extents.extend(bucket.spilled);
        }
        Ok(Store::on_disk(self.width, disk, extents))
    }

    fn sort_bucket(&self, pages: &mut PagedRows, codes: Range<usize>) {
        let place = |&start: &u64| (start - self.starts[codes.start]) as usize * self.width;
        let mut places: Vec<_> = self.starts[codes.clone()].iter().map(place).collect();
        let mut sorted = vec![0.0; pages.length()];
        for row in pages
            .0
            .iter()
            .flat_map(|page| page.chunks_exact(self.width))
        {
            let place = &mut places[row[self.slot] as usize - codes.start];
            sorted[*place..][..self.width].copy_from_slice(row);
            *place += self.width;
        }
        let mut rest = &sorted[..];
        for page in &mut pages.0 {
            let own;
            (own, rest) = rest.split_at(page.len());
            page.copy_from_slice(own);
        }
    }
}
