//! Cuts rows into slabs and replicas into panels, so that both stay in the cache.

use polyak_oracle::Loss;

use super::group::{Packing, ROWS, Slab};
use super::link::{Huber, Link, Logistic, Poisson, Quantile, Squared};
use super::panel::{MAX_TILES, Panel};
use super::parallel;
use super::rows::{Batch, Waiting};
use super::rule::Rule;
use super::tile::{self, Cell, LANES, Precision};
use crate::paths::Paths;

/// The bytes of a panel's tiles. The second-level cache feeds the sweep as fast as the first.
const PANEL_BYTES: usize = 256 << 10;
/// The bytes of the rows that all panels take in one round, to fit that cache beside the tiles.
const ROUND_BYTES: usize = 768 << 10;
/// The slabs of a round, which are laid out side by side.
const SLABS: usize = 4;
/// Below this many multiply-adds, waking another thread costs more than it saves.
const LARGE_WORK: usize = 1 << 20;

/// The replicas of a run, which lag less than a stride behind its main path.
#[derive(Debug, Clone)]
pub(super) struct Replicas {
    dim: usize,
    count: usize,
    cells: Vec<Cell>,
    waiting: Waiting,
    slabs: Slabs,
}

/// Room for a round's rows, in the type in which the replicas step.
#[derive(Debug, Clone)]
enum Slabs {
    Double([Slab<f64>; SLABS]),
    Single([Slab<f32>; SLABS]),
}

impl Replicas {
    pub(super) fn new(paths: &Paths, waiting: Waiting) -> Self {
        Self {
            dim: paths.dim,
            count: paths.count(),
            cells: tile::to_tiles(paths),
            waiting,
            slabs: Slabs::Double(Default::default()),
        }
    }

    pub(super) fn use_single_precision(&mut self) {
        self.slabs = Slabs::Single(Default::default());
    }

    pub(super) fn is_single_precision(&self) -> bool {
        matches!(self.slabs, Slabs::Single(_))
    }

    /// What [`new`](Self::new) needs to make these replicas again.
    pub(super) fn parts(&self) -> (Paths, Waiting) {
        (
            tile::from_tiles(&self.cells, self.dim, self.count),
            self.waiting.clone(),
        )
    }

    /// The paths once they have taken the waiting rows too, in `f64`.
    pub(super) fn caught_up(&self, rule: Rule<'_>) -> Paths {
        let mut copy = Self {
            cells: self.cells.clone(),
            waiting: Waiting::default(),
            slabs: Slabs::Double(Default::default()),
            ..*self
        };
        copy.take(rule, self.waiting.batch(self.dim));
        copy.parts().0
    }

    pub(super) fn all_bounded(&self) -> bool {
        tile::all_bounded(&self.cells, self.dim, self.count)
    }

    pub(super) fn is_large_work(&self, rows: usize) -> bool {
        is_large_work(&self.cells, rows)
    }

    /// The rows that are taken together. Sums in `f32` are rounded by the round, so for the bits not
    /// to depend on the batches, rounds must be whole.
    fn stride(&self) -> usize {
        match self.slabs {
            Slabs::Double(_) => ROWS,
            Slabs::Single(_) => SLABS * slab_rows(self.dim),
        }
    }

    /// Takes the whole strides that `batch` completes, and keeps the rest waiting.
    pub(super) fn advance(&mut self, rule: Rule<'_>, batch: Batch<'_>) {
        if self.count == 0 {
            return;
        }
        let (stride, mut waiting) = (self.stride(), std::mem::take(&mut self.waiting));
        let lacking = waiting.len().next_multiple_of(stride) - waiting.len();
        waiting.extend(batch.part(0, lacking));
        if let Some(left) = batch.steps.len().checked_sub(lacking) {
            self.take(rule, waiting.batch(self.dim));
            waiting.clear();
            let whole = left / stride * stride;
            self.take(rule, batch.part(lacking, whole));
            waiting.extend(batch.part(lacking + whole, stride));
        }
        self.waiting = waiting;
    }

    fn take(&mut self, rule: Rule<'_>, batch: Batch<'_>) {
        let cells = &mut self.cells;
        match &mut self.slabs {
            Slabs::Double(slabs) => take(cells, slabs, rule, batch),
            Slabs::Single(slabs) => take(cells, slabs, rule, batch),
        }
    }
}

/// A slab costs one sweep more than it has groups, so it must not be too short.
fn slab_rows(dim: usize) -> usize {
    (ROUND_BYTES / SLABS / (16 * dim + 112))
        .max(128)
        .next_multiple_of(ROWS)
}

fn is_large_work(cells: &[Cell], rows: usize) -> bool {
    rows.saturating_mul(cells.len() * LANES * 3) >= LARGE_WORK
}

fn take<R: Precision>(cells: &mut [Cell], slabs: &mut [Slab<R>], rule: Rule<'_>, batch: Batch<'_>) {
    let rounds = Rounds {
        cells,
        slabs,
        rule,
        batch,
    };
    match rule.loss.built_in() {
        Some(Loss::Squared) => rounds.run(Squared),
        Some(Loss::Logistic) => rounds.run(Logistic),
        Some(Loss::Poisson) => rounds.run(Poisson),
        Some(Loss::Quantile { tau, .. }) => rounds.run(Quantile(tau)),
        Some(Loss::Huber { threshold, .. }) => rounds.run(Huber(threshold)),
        _ => rounds.run(rule.loss),
    }
}

/// All the replicas, the rows for them to take, and room to lay those out.
struct Rounds<'a, R> {
    cells: &'a mut [Cell],
    slabs: &'a mut [Slab<R>],
    rule: Rule<'a>,
    batch: Batch<'a>,
}

impl<R: Precision> Rounds<'_, R> {
    fn run<K: Link + Sync>(self, link: K) {
        let Self { rule, batch, .. } = self;
        let (dim, arch) = (batch.dim, rule.instructions.arch);
        let slab_rows = slab_rows(dim);
        let panel_tiles = (PANEL_BYTES / (dim * size_of::<Cell<R>>())).clamp(1, MAX_TILES);
        let panel_replicas = R::LANES << panel_tiles.ilog2();
        for start in (0..batch.steps.len()).step_by(SLABS * slab_rows) {
            let round = batch.part(start, SLABS * slab_rows);
            let large = is_large_work(self.cells, round.steps.len());
            let slabs = &mut self.slabs[..round.steps.len().div_ceil(slab_rows)];
            parallel::for_each(large, slabs.iter_mut().enumerate(), |(index, slab)| {
                let batch = round.part(index * slab_rows, slab_rows);
                arch.dispatch(Packing { slab, batch, rule });
            });
            let panels = self.cells.chunks_mut(panel_replicas / LANES * dim);
            parallel::for_each(large, panels.enumerate(), |(index, cells)| {
                R::lend(cells, dim, |cells| {
                    for slab in &*slabs {
                        arch.dispatch(Panel {
                            link,
                            multipliers: rule.multipliers,
                            dim,
                            first_replica: index * panel_replicas,
                            cells,
                            slab,
                        });
                    }
                });
            });
        }
    }
}
