//! Cuts rows into slabs and replicas into panels, so that both stay in the cache.

use polyak_oracle::Loss;

use super::InstructionSet;
use super::lap::{Lap, OpenLap};
use super::panel::{PANEL_TILES, Panel};
use super::parallel;
use super::real::Real;
use super::recursion::Recursion;
use super::rows::{ScheduledRows, WaitingRows};
use super::slab::{GROUP_ROWS, Group, Packing, Slab};
use super::tile::{self, AllBounded, Coordinate};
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
    /// In single precision, as they stood when the lap began.
    tiles: Vec<Coordinate>,
    waiting: WaitingRows,
    precision: Precision,
}

/// The type in which the replicas step, with room for a round's rows.
#[derive(Debug, Clone)]
enum Precision {
    Double([Slab<f64>; ROUND_SLABS]),
    Single([Slab<f32>; ROUND_SLABS], Lap),
}

impl Replicas {
    pub(super) fn new(paths: &Paths, waiting: WaitingRows, lap: Option<OpenLap>) -> Self {
        Self {
            dim: paths.dim,
            count: paths.count(),
            tiles: tile::to_tiles(paths),
            waiting,
            precision: match lap {
                None => Precision::Double(Default::default()),
                Some(lap) => Precision::Single(Default::default(), Lap::restored(lap)),
            },
        }
    }

    /// What [`new`](Self::new) needs to make these replicas again.
    pub(super) fn parts(&self) -> (Paths, WaitingRows, Option<OpenLap>) {
        (
            tile::from_tiles(&self.tiles, self.dim, self.count),
            self.waiting.clone(),
            self.lap().map(|lap| lap.saved(self.count)),
        )
    }

    fn lap(&self) -> Option<&Lap> {
        match &self.precision {
            Precision::Double(_) => None,
            Precision::Single(_, lap) => Some(lap),
        }
    }

    pub(super) fn is_single_precision(&self) -> bool {
        self.lap().is_some()
    }

    /// Ends the lap, if there is one, and goes on in single precision from `origin`.
    pub(super) fn begin_lap(&mut self, origin: &[f64]) {
        if let Precision::Single(_, lap) = &mut self.precision {
            lap.add_to(&mut self.tiles);
            *lap = Lap::begin(&self.tiles, origin);
        } else if self.count > 0 {
            self.precision = Precision::Single(Default::default(), Lap::begin(&self.tiles, origin));
        }
    }

    /// The paths once they have taken the waiting rows too, in `f64`.
    pub(super) fn caught_up(&self, recursion: Recursion<'_>) -> Paths {
        let mut tiles = self.tiles.clone();
        if let Some(lap) = self.lap() {
            lap.add_to(&mut tiles);
        }
        let rounds = Rounds {
            tiles: &mut tiles,
            slabs: &mut Default::default(),
            origin: &[],
            recursion: Recursion {
                thinned: false,
                ..recursion
            },
            batch: self.waiting.batch(self.dim),
        };
        rounds.run();
        tile::from_tiles(&tiles, self.dim, self.count)
    }

    pub(super) fn all_bounded(&self, InstructionSet { arch, .. }: InstructionSet) -> bool {
        let (dim, count) = (self.dim, self.count);
        match self.lap() {
            None => arch.dispatch(AllBounded {
                tiles: &self.tiles,
                dim,
                count,
            }),
            Some(lap) => arch.dispatch(AllBounded {
                tiles: &lap.tiles,
                dim,
                count,
            }),
        }
    }

    pub(super) fn is_large_work(&self, rows: usize) -> bool {
        is_large_work(&self.tiles, rows)
    }

    /// Steps through the whole groups among the waiting rows, which release 0.1 could leave.
    pub(super) fn take_waiting(&mut self, recursion: Recursion<'_>) {
        let waiting = std::mem::take(&mut self.waiting);
        self.advance(recursion, waiting.batch(self.dim));
    }

    /// Steps through the groups that `batch` completes, and keeps the rest waiting.
    pub(super) fn advance(&mut self, recursion: Recursion<'_>, batch: ScheduledRows<'_>) {
        if self.count == 0 {
            return;
        }
        let mut waiting = std::mem::take(&mut self.waiting);
        let lacking = waiting.len().next_multiple_of(GROUP_ROWS) - waiting.len();
        waiting.extend(batch.part(0, lacking));
        if let Some(left) = batch.steps.len().checked_sub(lacking) {
            self.step_through(recursion, waiting.batch(self.dim));
            waiting.clear();
            let whole = left / GROUP_ROWS * GROUP_ROWS;
            self.step_through(recursion, batch.part(lacking, whole));
            waiting.extend(batch.part(lacking + whole, GROUP_ROWS));
        }
        self.waiting = waiting;
    }

    fn step_through(&mut self, recursion: Recursion<'_>, mut batch: ScheduledRows<'_>) {
        if let Precision::Single(slabs, lap) = &mut self.precision {
            let (tiles, origin) = (&mut lap.tiles[..], &lap.origin[..]);
            let taken = Rounds {
                tiles,
                slabs,
                origin,
                recursion,
                batch,
            }
            .run();
            lap.count(&batch.steps[..taken]);
            if taken == batch.steps.len() {
                return;
            }
            // A row is beyond `f32`, so the run goes on in `f64`.
            lap.add_to(&mut self.tiles);
            self.precision = Precision::Double(Default::default());
            batch = batch.part(taken, usize::MAX);
        }
        if let Precision::Double(slabs) = &mut self.precision {
            let (tiles, origin) = (&mut self.tiles[..], &[][..]);
            Rounds {
                tiles,
                slabs,
                origin,
                recursion,
                batch,
            }
            .run();
        }
    }
}

fn is_large_work<R: Real>(tiles: &[Coordinate<R>], rows: usize) -> bool {
    rows.saturating_mul(tiles.len() * R::LANES * 3) >= LARGE_WORK
}

/// All the replicas, the rows for them to take, and room to lay those out.
struct Rounds<'a, R: Real> {
    tiles: &'a mut [Coordinate<R>],
    slabs: &'a mut [Slab<R>; ROUND_SLABS],
    origin: &'a [f64],
    recursion: Recursion<'a>,
    batch: ScheduledRows<'a>,
}

impl<R: Real> Rounds<'_, R> {
    /// Returns the number of rows taken, which is all unless one is beyond single precision.
    fn run(self) -> usize {
        let own = self.recursion.loss;
        match own.built_in() {
            Some(Loss::Squared) => self.run_on(Squared),
            Some(Loss::Logistic) => self.run_on(Logistic),
            Some(Loss::Poisson) => self.run_on(Poisson),
            Some(Loss::Quantile { tau, .. }) => self.run_on(Quantile(tau)),
            Some(Loss::Huber { threshold, .. }) => self.run_on(Huber(threshold)),
            _ => self.run_on(own),
        }
    }

    /// The rows in a slab: as many as fit the cache, in rounds of equal length. A slab costs one
    /// pass over the tiles more than it has groups, so it must not be too short.
    fn slab_rows(&self) -> usize {
        let row_bytes = 2 * self.batch.dim * size_of::<R>() + size_of::<Group<R>>() / GROUP_ROWS;
        let rows = self.batch.steps.len();
        let rounds = (rows * row_bytes).div_ceil(ROUND_BYTES).max(1);
        rows.div_ceil(rounds * ROUND_SLABS)
            .max(128)
            .next_multiple_of(GROUP_ROWS)
    }

    fn run_on<K: VectorLoss + Sync>(mut self, loss: K) -> usize {
        let (recursion, dim, rows) = (self.recursion, self.batch.dim, self.batch.steps.len());
        let panel_tiles = (PANEL_BYTES / (dim * size_of::<Coordinate<R>>())).clamp(1, PANEL_TILES);
        let panel_tiles = 1 << panel_tiles.ilog2();
        let slab_rows = self.slab_rows();
        for start in (0..rows).step_by(ROUND_SLABS * slab_rows) {
            let round = self.batch.part(start, ROUND_SLABS * slab_rows);
            let large = is_large_work(self.tiles, round.steps.len());
            let packed = self.pack(round, slab_rows, large);
            let slabs = &self.slabs[..packed];
            let panels = self.tiles.chunks_mut(panel_tiles * dim);
            parallel::for_each(large, panels.enumerate(), |(index, tiles)| {
                for slab in slabs.iter().filter(|slab| !slab.groups.is_empty()) {
                    recursion.instructions.arch.dispatch(Panel {
                        loss,
                        recursion,
                        dim,
                        first_replica: index * panel_tiles * R::LANES,
                        coordinates: tiles,
                        slab,
                    });
                }
            });
            if slabs[packed - 1].cut_short {
                let groups: usize = slabs.iter().map(|slab| slab.groups.len()).sum();
                return start + groups * GROUP_ROWS;
            }
        }
        rows
    }

    /// Lays out `round`, and returns the number of slabs to take.
    fn pack(&mut self, round: ScheduledRows<'_>, slab_rows: usize, large: bool) -> usize {
        let (recursion, origin) = (self.recursion, self.origin);
        let slabs = &mut self.slabs[..round.steps.len().div_ceil(slab_rows)];
        parallel::for_each(large, slabs.iter_mut().enumerate(), |(index, slab)| {
            let batch = round.part(index * slab_rows, slab_rows);
            recursion.instructions.arch.dispatch(Packing {
                slab,
                batch,
                recursion,
                origin,
            });
        });
        let short = slabs.iter().position(|slab| slab.cut_short);
        short.map_or(slabs.len(), |index| index + 1)
    }
}
