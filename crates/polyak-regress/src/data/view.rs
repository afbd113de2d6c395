//! A selection of standardised rows, and the parallel passes over it.
//!
//! Rows are cut into pieces by their position alone, and results are joined in the pieces' order,
//! so the number of threads never changes a bit.

use std::ops::Range;

use polyak_table::{Block, Entries, Spool};
use rayon::prelude::*;

use crate::data::batch::Batch;
use crate::data::scaling::Scaling;
use crate::data::sparse::EntryScaling;
use crate::error::{Error, Result};
use crate::progress::Monitor;

/// The rows that are read at a time. They stay in the cache through the loops made over them.
const TILE_ROWS: u64 = 256;

/// A piece holds about this many values: enough for the kernel to share among threads.
const PIECE_VALUES: u64 = 1 << 15;

/// The tiles that one task of a fold reads into one accumulator.
const TILES_PER_TASK: usize = 16;

/// Sparse rows cost so little that a task needs this many, to repay its dense sums.
const SPARSE_TILES_PER_TASK: usize = 256;
/// The values that a thread's waiting accumulators may hold.
const WAITING_VALUES: usize = 1 << 19;

/// The pieces that a pipeline prepares while it consumes as many others.
const WAVE: usize = 4;

/// Rows in the columns' own units.
#[derive(Clone, Copy)]
pub(crate) enum Raw<'a> {
    Spool(&'a Spool),
    Block(&'a Block),
    Batch(&'a Batch),
}

impl<'a> Raw<'a> {
    pub(crate) fn view(self, scaling: &'a Scaling) -> View<'a> {
        View::new(Store::Raw(self, scaling))
    }
}

/// Rows that can be read only in chunks of their own.
pub(crate) trait Chunked: Sync {
    fn rows(&self) -> u64;
    fn chunks(&self) -> usize;
    /// Puts a chunk in `out`, which arrives empty, in the columns' own units.
    fn read(&self, chunk: usize, out: &mut Batch) -> Result<()>;
}

#[derive(Clone, Copy)]
enum Store<'a> {
    Raw(Raw<'a>, &'a Scaling),
    Standardised(&'a Batch),
    /// These two are read in whole tiles or chunks, so no row of them can be skipped.
    Sparse(&'a Spool, &'a EntryScaling),
    Chunked(&'a dyn Chunked, &'a Scaling),
}

impl Store<'_> {
    fn rows(&self) -> u64 {
        match self {
            Self::Raw(Raw::Spool(spool), _) | Self::Sparse(spool, _) => spool.rows(),
            Self::Chunked(chunks, _) => chunks.rows(),
            Self::Raw(Raw::Block(block), _) => block.rows() as u64,
            Self::Raw(Raw::Batch(batch), _) | Self::Standardised(batch) => batch.rows() as u64,
        }
    }

    fn dim(&self) -> usize {
        match self {
            Self::Raw(_, scaling) | Self::Chunked(_, scaling) => scaling.dim(),
            Self::Sparse(_, scaling) => scaling.dim,
            Self::Standardised(batch) => batch.dim,
        }
    }

    /// Appends the rows `range`, but for those at the sorted positions `skip`.
    fn read(&self, range: Range<u64>, skip: &[u64], buffer: &mut Buffer) -> Result<()> {
        let Buffer {
            block,
            entries,
            batch,
        } = buffer;
        if let Self::Sparse(spool, scaling) = self {
            spool.read_sparse(range.clone(), block, entries)?;
            batch.sparse.append(entries, scaling);
            batch.append_beside_x(block, 0..block.rows(), scaling.dim, range.start);
            return Ok(());
        }
        let skipped = &skip[skip.partition_point(|&at| at < range.start)..];
        if let Self::Raw(Raw::Spool(spool), scaling) = self {
            spool.read_rows(range.clone(), block)?;
            if skipped.first().is_none_or(|&at| at >= range.end) {
                batch.take(block, scaling, range.start);
                return Ok(());
            }
        }
        let mut start = range.start;
        for &end in skipped
            .iter()
            .take_while(|&&at| at < range.end)
            .chain([&range.end])
        {
            let from = |base: u64| (start - base) as usize..(end - base) as usize;
            match self {
                Self::Raw(Raw::Spool(_), scaling) => {
                    batch.append(block, from(range.start), scaling, start)
                }
                Self::Raw(Raw::Block(all), scaling) => batch.append(all, from(0), scaling, start),
                Self::Raw(Raw::Batch(all), scaling) => batch.extend_scaled(all, from(0), scaling),
                Self::Standardised(all) => batch.extend_from(all, from(0)),
                Self::Sparse(..) | Self::Chunked(..) => {
                    return Err(Error::state("these rows cannot be read one by one"));
                }
            }
            start = end + 1;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Buffer {
    block: Block,
    entries: Entries,
    batch: Batch,
}

/// A range of a store's rows, less some that are skipped, followed by some extra ones.
#[derive(Clone)]
pub(crate) struct View<'a> {
    store: Store<'a>,
    range: Range<u64>,
    skip: &'a [u64],
    extra: Option<&'a Batch>,
    monitor: Option<&'a Monitor>,
    /// Whether the second kind of clusters is given as the first.
    is_crossed: bool,
}

impl<'a> View<'a> {
    fn new(store: Store<'a>) -> Self {
        Self {
            store,
            range: 0..store.rows(),
            skip: &[],
            extra: None,
            monitor: None,
            is_crossed: false,
        }
    }

    pub(crate) fn of_batch(batch: &'a Batch) -> Self {
        Self::new(Store::Standardised(batch))
    }

    pub(crate) fn of_sparse(spool: &'a Spool, scaling: &'a EntryScaling) -> Self {
        Self::new(Store::Sparse(spool, scaling))
    }

    /// It cannot be split.
    pub(crate) fn of_chunks(chunks: &'a dyn Chunked, scaling: &'a Scaling) -> Self {
        Self::new(Store::Chunked(chunks, scaling))
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.store, Store::Sparse(..))
    }

    /// The same rows, with the two kinds of clusters exchanged.
    pub(crate) fn crossed(&self) -> Self {
        Self {
            is_crossed: true,
            ..self.clone()
        }
    }

    /// Reports the rows read, and stops when told to.
    pub(crate) fn monitored(mut self, monitor: &'a Monitor) -> Self {
        self.monitor = Some(monitor);
        self
    }

    /// The first `rows` positions and the others.
    pub(crate) fn split_at(&self, rows: u64) -> (Self, Self) {
        let cut = self.range.start.saturating_add(rows).min(self.range.end);
        let part = |range| Self {
            range,
            ..self.clone()
        };
        (part(self.range.start..cut), part(cut..self.range.end))
    }

    pub(crate) fn with(mut self, extra: &'a Batch) -> Self {
        self.extra = Some(extra);
        self
    }

    /// Leaves out the rows at the sorted positions `skip`.
    pub(crate) fn without(mut self, skip: &'a [u64]) -> Self {
        self.skip = skip;
        self
    }

    pub(crate) fn dim(&self) -> usize {
        self.store.dim()
    }

    /// The values in the rows that one accumulator of a [`fold`](Self::fold) is given.
    pub(crate) fn task_values(&self) -> usize {
        self.tiles_per_task() * TILE_ROWS as usize * self.dim()
    }

    fn tiles_per_task(&self) -> usize {
        match self.store {
            Store::Sparse(..) => SPARSE_TILES_PER_TASK,
            Store::Chunked(..) => 1,
            Store::Raw(..) | Store::Standardised(_) => TILES_PER_TASK,
        }
    }

    pub(crate) fn rows(&self) -> u64 {
        let before = |position: u64| self.skip.partition_point(|&at| at < position) as u64;
        let skipped = before(self.range.end) - before(self.range.start);
        self.range.end - self.range.start - skipped + self.extra_rows()
    }

    fn extra_rows(&self) -> u64 {
        self.extra.map_or(0, |extra| extra.rows() as u64)
    }

    /// The number of runs of `size` positions: the range's, then the extra rows'.
    fn runs(&self, size: u64) -> usize {
        if let Store::Chunked(chunks, _) = self.store {
            return chunks.chunks();
        }
        ((self.range.end - self.range.start).div_ceil(size) + self.extra_rows().div_ceil(size))
            as usize
    }

    fn read(&self, run: usize, size: u64, buffer: &mut Buffer) -> Result<()> {
        buffer.batch.clear();
        if let Store::Chunked(chunks, scaling) = self.store {
            chunks.read(run, &mut buffer.batch)?;
            buffer.batch.standardise(scaling);
        } else {
            self.read_tiles(run, size, buffer)?;
        }
        let batch = &mut buffer.batch;
        if self.is_crossed {
            std::mem::swap(&mut batch.clusters, &mut batch.second_clusters);
        }
        self.monitor
            .map_or(Ok(()), |monitor| monitor.advance(batch.rows() as u64))
    }

    fn read_tiles(&self, run: usize, size: u64, buffer: &mut Buffer) -> Result<()> {
        let own = (self.range.end - self.range.start).div_ceil(size);
        let (store, start, end, skip) = match (self.extra, (run as u64).checked_sub(own)) {
            (Some(extra), Some(run)) => (
                Store::Standardised(extra),
                run * size,
                self.extra_rows(),
                &[][..],
            ),
            _ => (
                self.store,
                self.range.start + run as u64 * size,
                self.range.end,
                self.skip,
            ),
        };
        let end = end.min(start + size);
        for first in (start..end).step_by(TILE_ROWS as usize) {
            store.read(first..end.min(first + TILE_ROWS), skip, buffer)?;
        }
        Ok(())
    }

    /// The rows at the given positions.
    pub(crate) fn gather(&self, positions: &[u64]) -> Result<Batch> {
        let mut buffer = Buffer::default();
        for run in positions.chunk_by(|a, b| a + 1 == *b) {
            self.store
                .read(run[0]..run[0] + run.len() as u64, &[], &mut buffer)?;
        }
        Ok(buffer.batch)
    }

    /// Reads every row into accumulators of about `size` values, and hands them over in order.
    pub(crate) fn fold<T: Send>(
        &self,
        size: usize,
        new: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, &Batch) + Sync,
        mut absorb: impl FnMut(T),
    ) -> Result<()> {
        let tiles = self.runs(TILE_ROWS);
        let per_task = self.tiles_per_task();
        let tasks = tiles.div_ceil(per_task);
        let at_once = rayon::current_num_threads() * (WAITING_VALUES / size.max(1)).clamp(1, 32);
        let run = |buffer: &mut Buffer, task: usize| {
            let mut total = new();
            for tile in (task * per_task..tiles).take(per_task) {
                self.read(tile, TILE_ROWS, buffer)?;
                if buffer.batch.rows() > 0 {
                    add(&mut total, &buffer.batch);
                }
            }
            Ok(total)
        };
        for first in (0..tasks).step_by(at_once) {
            let tasks = (first..tasks.min(first + at_once)).into_par_iter();
            let totals: Result<Vec<T>> = tasks.map_init(Buffer::default, run).collect();
            totals?.into_iter().for_each(&mut absorb);
        }
        Ok(())
    }

    /// Hands each piece in order to `consume`, while the next ones are read and prepared.
    pub(crate) fn pipeline<T: Default + Send>(
        &self,
        prepare: impl Fn(&Batch, &mut T) + Sync,
        mut consume: impl FnMut(&Batch, &T) -> Result<()> + Send,
    ) -> Result<()> {
        type Wave<T> = Vec<(Buffer, T)>;
        let least = if self.is_sparse() { 4 } else { 1 };
        let size = TILE_ROWS * (PIECE_VALUES / TILE_ROWS / self.dim() as u64).clamp(least, 8);
        let pieces = self.runs(size);
        let fill = |first: usize, wave: &mut Wave<T>| -> Result<()> {
            wave.resize_with(pieces.saturating_sub(first).min(WAVE), Default::default);
            wave.par_iter_mut()
                .enumerate()
                .try_for_each(|(i, (buffer, prepared))| {
                    self.read(first + i, size, buffer)?;
                    if buffer.batch.rows() > 0 {
                        prepare(&buffer.batch, prepared);
                    }
                    Ok(())
                })
        };
        let mut drain = |wave: &mut Wave<T>| {
            let mut filled = wave.iter().filter(|(buffer, _)| buffer.batch.rows() > 0);
            filled.try_for_each(|(buffer, prepared)| consume(&buffer.batch, prepared))
        };
        let (mut ready, mut next) = (Wave::new(), Wave::new());
        for first in (0..pieces + WAVE).step_by(WAVE) {
            let (drained, filled) = rayon::join(|| drain(&mut ready), || fill(first, &mut next));
            drained.and(filled)?;
            std::mem::swap(&mut ready, &mut next);
        }
        Ok(())
    }
}
