//! Cuts rows into slabs and replicas into panels, so that both stay in the cache.

use polyak_oracle::Loss;

use super::group::{Packing, ROWS, Slab};
use super::link::{Huber, Link, Logistic, Poisson, Quantile, Squared};
use super::panel::{MAX_TILES, Panel};
use super::parallel;
use super::rows::{Batch, Waiting};
use super::rule::Rule;
use super::tile::{self, Cell, LANES};
use crate::paths::Paths;

/// The bytes of a panel's tiles. The second-level cache feeds the sweep as fast as the first.
const PANEL_BYTES: usize = 256 << 10;
/// The bytes of the rows that all panels take in one round, to fit that cache beside the tiles.
const ROUND_BYTES: usize = 768 << 10;
/// The slabs of a round, which are laid out side by side.
const SLABS: usize = 4;
/// Below this many multiply-adds, waking another thread costs more than it saves.
const LARGE_WORK: usize = 1 << 20;

/// The replicas of a run, which lag up to three rows behind its main path.
#[derive(Debug, Clone)]
pub(super) struct Replicas {
    dim: usize,
    count: usize,
    cells: Vec<Cell>,
    waiting: Waiting,
    slabs: [Slab; SLABS],
}

impl Replicas {
    pub(super) fn new(paths: &Paths, waiting: Waiting) -> Self {
        Self {
            dim: paths.dim,
            count: paths.count(),
            cells: tile::to_tiles(paths),
            waiting,
            slabs: Default::default(),
        }
    }

    /// What [`new`](Self::new) needs to make these replicas again.
    pub(super) fn parts(&self) -> (Paths, Waiting) {
        (
            tile::from_tiles(&self.cells, self.dim, self.count),
            self.waiting.clone(),
        )
    }

    /// The paths once they have taken the waiting rows too.
    pub(super) fn caught_up(&self, rule: Rule<'_>) -> Paths {
        let mut copy = Self {
            cells: self.cells.clone(),
            waiting: Waiting::default(),
            slabs: Default::default(),
            ..*self
        };
        copy.take(rule, self.waiting.batch(self.dim));
        copy.parts().0
    }

    pub(super) fn all_bounded(&self) -> bool {
        tile::all_bounded(&self.cells, self.dim, self.count)
    }

    pub(super) fn is_large_work(&self, rows: usize) -> bool {
        rows.saturating_mul(self.cells.len() * LANES * 3) >= LARGE_WORK
    }

    /// Takes the whole groups that `batch` completes, and keeps the rest waiting.
    pub(super) fn advance(&mut self, rule: Rule<'_>, mut batch: Batch<'_>) {
        if self.count == 0 {
            return;
        }
        if self.waiting.len() > 0 {
            let head = batch.part(0, ROWS - self.waiting.len());
            self.waiting.extend(head);
            batch = batch.part(head.steps.len(), usize::MAX);
        }
        if self.waiting.len() == ROWS {
            let group = std::mem::take(&mut self.waiting);
            self.take(rule, group.batch(self.dim));
        }
        let whole = batch.steps.len() / ROWS * ROWS;
        self.take(rule, batch.part(0, whole));
        self.waiting.extend(batch.part(whole, ROWS));
    }

    fn take(&mut self, rule: Rule<'_>, batch: Batch<'_>) {
        match rule.loss.built_in() {
            Some(Loss::Squared) => self.take_rounds(Squared, rule, batch),
            Some(Loss::Logistic) => self.take_rounds(Logistic, rule, batch),
            Some(Loss::Poisson) => self.take_rounds(Poisson, rule, batch),
            Some(Loss::Quantile { tau, .. }) => self.take_rounds(Quantile(tau), rule, batch),
            Some(Loss::Huber { threshold, .. }) => self.take_rounds(Huber(threshold), rule, batch),
            _ => self.take_rounds(rule.loss, rule, batch),
        }
    }

    fn take_rounds<K: Link + Sync>(&mut self, link: K, rule: Rule<'_>, batch: Batch<'_>) {
        let Rule {
            multipliers,
            instructions,
            ..
        } = rule;
        let (dim, rows) = (self.dim, batch.steps.len());
        // A slab costs one sweep more than it has groups, so it must not be too short.
        let slab_rows = (ROUND_BYTES / SLABS / (16 * dim + 112))
            .max(128)
            .next_multiple_of(ROWS);
        let panel_tiles = 1
            << (PANEL_BYTES / (dim * size_of::<Cell>()))
                .clamp(1, MAX_TILES)
                .ilog2();
        for start in (0..rows).step_by(SLABS * slab_rows) {
            let round = batch.part(start, SLABS * slab_rows);
            let large = self.is_large_work(round.steps.len());
            let slabs = &mut self.slabs[..round.steps.len().div_ceil(slab_rows)];
            parallel::for_each(large, slabs.iter_mut().enumerate(), |(index, slab)| {
                let batch = round.part(index * slab_rows, slab_rows);
                instructions.arch.dispatch(Packing { slab, batch, rule });
            });
            parallel::for_each(
                large,
                self.cells.chunks_mut(panel_tiles * dim).enumerate(),
                |(index, cells)| {
                    let first_replica = index * panel_tiles * LANES;
                    for slab in &*slabs {
                        instructions.arch.dispatch(Panel {
                            link,

                            multipliers,
                            dim,
                            first_replica,
                            cells,
                            slab,
                        });
                    }
                },
            );
        }
    }
}
