//! A spool as `polyak-absorb` reads it, and its rows once the effects are taken out.

use std::cell::RefCell;

use polyak_absorb::{Absorbed, Chunk, Partialled};
use polyak_table::{Block, Spool};

use crate::data::{Batch, Chunked};
use crate::error::{Error, Result};
use crate::linalg::dot;
use crate::progress::Monitor;
use crate::run::absorbed::nesting::Nesting;

thread_local! {
    /// The chunk that this thread read last, whose clusters `polyak-absorb` does not pass on.
    static BLOCK: RefCell<Block> = RefCell::default();
    static PARTIALLED: RefCell<Partialled> = RefCell::default();
}

pub(super) struct Panel<'a> {
    spool: &'a Spool,
    levels: Vec<usize>,
    monitor: &'a Monitor,
}

impl<'a> Panel<'a> {
    pub(super) fn new(spool: &'a Spool, monitor: &'a Monitor) -> Self {
        Self {
            spool,
            levels: spool.levels().iter().map(|it| it.len()).collect(),
            monitor,
        }
    }

    fn copy_beside_x(&self, block: &Block, out: &mut Chunk) -> Result<()> {
        out.y.extend_from_slice(block.y());
        out.offsets
            .extend_from_slice(block.offsets().unwrap_or_default());
        out.weights
            .extend_from_slice(block.weights().unwrap_or_default());
        let factors = self.levels.len();
        out.codes.resize(out.y.len() * factors, 0);
        for factor in 0..factors {
            let rows = out.codes.chunks_exact_mut(factors);
            rows.zip(block.codes(factor))
                .for_each(|(row, &code)| row[factor] = code);
        }
        // The passes are not known in advance, so this only looks for a cancellation.
        self.monitor.advance(0)
    }
}

impl polyak_absorb::Rows for Panel<'_> {
    type Error = Error;

    fn columns(&self) -> usize {
        self.spool.design().dim()
    }

    fn levels(&self) -> &[usize] {
        &self.levels
    }

    fn chunks(&self) -> usize {
        self.spool.chunks().len()
    }

    fn read(&self, chunk: usize, out: &mut Chunk) -> Result<()> {
        BLOCK.with_borrow_mut(|block| {
            self.spool
                .read_rows(self.spool.chunks()[chunk].clone(), block)?;
            block.swap_x(&mut out.x);
            self.copy_beside_x(block, out)
        })
    }

    fn read_codes(&self, chunk: usize, out: &mut Chunk) -> Result<()> {
        BLOCK.with_borrow_mut(|block| {
            self.spool
                .read_without_x(self.spool.chunks()[chunk].clone(), block)?;
            self.copy_beside_x(block, out)
        })
    }
}

/// Each row has x̃ for its columns, and the rest of its predictor as an offset.
pub(super) struct PartialledRows<'a> {
    pub(super) panel: Panel<'a>,
    pub(super) absorbed: &'a Absorbed,
    pub(super) nesting: Nesting,
}

impl Chunked for PartialledRows<'_> {
    fn rows(&self) -> u64 {
        self.absorbed.rows()
    }

    fn chunks(&self) -> usize {
        self.panel.spool.chunks().len()
    }

    fn read(&self, chunk: usize, out: &mut Batch) -> Result<()> {
        PARTIALLED.with_borrow_mut(|rows| {
            self.absorbed.partialled(&self.panel, chunk, rows)?;
            let (coefficients, kept) = (self.absorbed.coefficients(), &rows.kept);
            std::mem::swap(&mut out.x, &mut rows.x);
            let pairs = rows
                .predictors
                .iter()
                .zip(out.x.chunks_exact(coefficients.len()));
            out.offsets
                .extend(pairs.map(|(z, x)| z - dot(x, coefficients)));
            let first = self.panel.spool.chunks()[chunk].start;
            out.positions
                .extend(kept.iter().map(|&row| first + row as u64));
            BLOCK.with_borrow(|block| {
                pick(&mut out.y, Some(block.y()), kept);
                pick(&mut out.weights, block.weights(), kept);
                pick(&mut out.clusters, block.clusters(), kept);
                pick(&mut out.second_clusters, block.second_clusters(), kept);
                self.nesting.watch(block, kept);
            });
            Ok(())
        })
    }
}

fn pick<T: Copy>(to: &mut Vec<T>, from: Option<&[T]>, rows: &[usize]) {
    if let Some(from) = from {
        to.extend(rows.iter().map(|&row| from[row]));
    }
}

impl From<polyak_absorb::Error<Self>> for Error {
    fn from(error: polyak_absorb::Error<Self>) -> Self {
        match error {
            polyak_absorb::Error::Rows(error) => error,
            _ => Self::data(error.to_string()),
        }
    }
}
