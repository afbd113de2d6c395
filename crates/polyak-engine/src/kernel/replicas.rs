//! Cuts rows into slabs and replicas into panels, so that both stay in the cache.

use polyak_oracle::Loss;

use super::panel::{PANEL_TILES, Panel};
use super::parallel;
use super::recursion::Recursion;
use super::rows::{ScheduledRows, WaitingRows};
use super::slab::{GROUP_ROWS, Packing, Slab};
use super::tile::{self, Coordinate, LANES, Precision};
use super::vector_loss::{Huber, Logistic, Poisson, Quantile, Squared, VectorLoss};
use crate::paths::Paths;

/// The bytes of a panel's tiles. The second-level cache feeds the update as fast as the first.
const PANEL_BYTES: usize = 256 << 10;
/// The bytes of the rows that all panels take in one round, to fit that cache beside the tiles.
const ROUND_BYTES: usize = 768 << 10;
/// The slabs of a round, which are laid out side by side.
const ROUND_SLABS: usize = 4;
/// Below this many multiply-adds, waking another thread costs more than it saves.
const LARGE_WORK: usize = 1 << 20;

/// The replicas of a run, which lag behind its main path by the waiting rows.
#[derive(Debug, Clone)]
pub(super) struct Replicas {
    dim: usize,
    count: usize,
    tiles: Vec<Coordinate>,
    waiting: WaitingRows,
    slabs: Slabs,
}

/// Room for a round's rows, in the type in which the replicas step.
#[derive(Debug, Clone)]
enum Slabs {
    Double([Slab<f64>; ROUND_SLABS]),
    Single([Slab<f32>; ROUND_SLABS]),
}

impl Replicas {
    pub(super) fn new(paths: &Paths, waiting: WaitingRows) -> Self {
        Self {
            dim: paths.dim,
            count: paths.count(),
            tiles: tile::to_tiles(paths),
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
    pub(super) fn parts(&self) -> (Paths, WaitingRows) {
        (
            tile::from_tiles(&self.tiles, self.dim, self.count),
            self.waiting.clone(),
        )
    }

    /// The paths once they have taken the waiting rows too, in `f64`.
    pub(super) fn caught_up(&self, recursion: Recursion<'_>) -> Paths {
        let mut copy = Self {
            tiles: self.tiles.clone(),
            waiting: WaitingRows::default(),
            slabs: Slabs::Double(Default::default()),
            ..*self
        };
        copy.step_through(recursion, self.waiting.batch(self.dim));
        copy.parts().0
    }

    pub(super) fn all_bounded(&self) -> bool {
        tile::all_bounded(&self.tiles, self.dim, self.count)
    }

    pub(super) fn is_large_work(&self, rows: usize) -> bool {
        is_large_work(&self.tiles, rows)
    }

    /// The number of rows that the replicas wait for. An `f32` sum is added to its `f64` total after
    /// each round, so the bits would depend on the batches if a round could be cut short.
    fn rows_together(&self) -> usize {
        match self.slabs {
            Slabs::Double(_) => GROUP_ROWS,
            Slabs::Single(_) => ROUND_SLABS * slab_rows(self.dim),
        }
    }

    /// Steps through the groups, or rounds, that `batch` completes, and keeps the rest waiting.
    pub(super) fn advance(&mut self, recursion: Recursion<'_>, batch: ScheduledRows<'_>) {
        if self.count == 0 {
            return;
        }
        let (together, mut waiting) = (self.rows_together(), std::mem::take(&mut self.waiting));
        let lacking = waiting.len().next_multiple_of(together) - waiting.len();
        waiting.extend(batch.part(0, lacking));
        if let Some(left) = batch.steps.len().checked_sub(lacking) {
            self.step_through(recursion, waiting.batch(self.dim));
            waiting.clear();
            let whole = left / together * together;
            self.step_through(recursion, batch.part(lacking, whole));
            waiting.extend(batch.part(lacking + whole, together));
        }
        self.waiting = waiting;
    }

    fn step_through(&mut self, recursion: Recursion<'_>, batch: ScheduledRows<'_>) {
        let tiles = &mut self.tiles;
        match &mut self.slabs {
            Slabs::Double(slabs) => step_through(tiles, slabs, recursion, batch),
            Slabs::Single(slabs) => step_through(tiles, slabs, recursion, batch),
        }
    }
}

/// The rows in a slab. It costs one pass over the tiles more than it has groups, so it must not be
/// too short. A row takes 16 bytes a coordinate for x and u, and 112 for its part of a group.
fn slab_rows(dim: usize) -> usize {
    (ROUND_BYTES / ROUND_SLABS / (16 * dim + 112))
        .max(128)
        .next_multiple_of(GROUP_ROWS)
}

fn is_large_work(tiles: &[Coordinate], rows: usize) -> bool {
    rows.saturating_mul(tiles.len() * LANES * 3) >= LARGE_WORK
}

fn step_through<R: Precision>(
    tiles: &mut [Coordinate],
    slabs: &mut [Slab<R>],
    recursion: Recursion<'_>,
    batch: ScheduledRows<'_>,
) {
    let rounds = Rounds {
        tiles,
        slabs,
        recursion,
        batch,
    };
    match recursion.loss.built_in() {
        Some(Loss::Squared) => rounds.run(Squared),
        Some(Loss::Logistic) => rounds.run(Logistic),
        Some(Loss::Poisson) => rounds.run(Poisson),
        Some(Loss::Quantile { tau, .. }) => rounds.run(Quantile(tau)),
        Some(Loss::Huber { threshold, .. }) => rounds.run(Huber(threshold)),
        _ => rounds.run(recursion.loss),
    }
}

/// All the replicas, the rows for them to take, and room to lay those out.
struct Rounds<'a, R> {
    tiles: &'a mut [Coordinate],
    slabs: &'a mut [Slab<R>],
    recursion: Recursion<'a>,
    batch: ScheduledRows<'a>,
}

impl<R: Precision> Rounds<'_, R> {
    fn run<K: VectorLoss + Sync>(self, loss: K) {
        let Self {
            recursion, batch, ..
        } = self;
        let (dim, arch) = (batch.dim, recursion.instructions.arch);
        let slab_rows = slab_rows(dim);
        let panel_tiles = (PANEL_BYTES / (dim * size_of::<Coordinate<R>>())).clamp(1, PANEL_TILES);
        let panel_replicas = R::LANES << panel_tiles.ilog2();
        for start in (0..batch.steps.len()).step_by(ROUND_SLABS * slab_rows) {
            let round = batch.part(start, ROUND_SLABS * slab_rows);
            let large = is_large_work(self.tiles, round.steps.len());
            let slabs = &mut self.slabs[..round.steps.len().div_ceil(slab_rows)];
            parallel::for_each(large, slabs.iter_mut().enumerate(), |(index, slab)| {
                let batch = round.part(index * slab_rows, slab_rows);
                arch.dispatch(Packing {
                    slab,
                    batch,
                    recursion,
                });
            });
            let panels = self.tiles.chunks_mut(panel_replicas / LANES * dim);
            parallel::for_each(large, panels.enumerate(), |(index, tiles)| {
                R::with_tiles(tiles, dim, |tiles| {
                    for slab in &*slabs {
                        arch.dispatch(Panel {
                            loss,
                            multipliers: recursion.multipliers,
                            dim,
                            first_replica: index * panel_replicas,
                            coordinates: tiles,
                            slab,
                        });
                    }
                });
            });
        }
    }
}
