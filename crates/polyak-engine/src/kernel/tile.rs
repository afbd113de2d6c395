//! Replicas laid across SIMD lanes.

use super::real::Real;
use crate::paths::Paths;

/// The replicas in a tile as it is kept between rounds.
pub(super) const LANES: usize = f64::LANES;

/// One coordinate of a tile's replicas. A tile is `dim` of these in a row.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Cell<R: Real = f64> {
    pub(super) iterate: R::Lanes,
    pub(super) sum: R::Lanes,
}

/// A type in which tiles can take a round of steps.
pub(super) trait Precision: Real {
    /// Lends `round` the `tiles` in this type.
    fn lend(tiles: &mut [Cell], dim: usize, round: impl FnOnce(&mut [Cell<Self>]));
}

impl Precision for f64 {
    fn lend(tiles: &mut [Cell], _: usize, round: impl FnOnce(&mut [Cell])) {
        round(tiles);
    }
}

/// Two tiles become one. Its sums start from zero, so that those of a long run lose no digits.
impl Precision for f32 {
    fn lend(tiles: &mut [Cell], dim: usize, round: impl FnOnce(&mut [Cell<Self>])) {
        let place = |tile: usize| (tile / 2 * dim, tile % 2 * LANES);
        let mut narrow = vec![Cell::<f32>::default(); tiles.len().div_ceil(2 * dim) * dim];
        for (tile, cells) in tiles.chunks_exact(dim).enumerate() {
            let (start, first) = place(tile);
            for (to, from) in narrow[start..].iter_mut().zip(cells) {
                to.iterate[first..][..LANES].copy_from_slice(&from.iterate.map(f32::rounded));
            }
        }
        round(&mut narrow);
        for (tile, cells) in tiles.chunks_exact_mut(dim).enumerate() {
            let (start, first) = place(tile);
            for (from, to) in narrow[start..].iter().zip(cells) {
                for lane in 0..LANES {
                    to.iterate[lane] = from.iterate[first + lane].widened();
                    to.sum[lane] += from.sum[first + lane].widened();
                }
            }
        }
    }
}

/// Lays `paths` out in tiles. The last path is repeated in the spare lanes, whose results go unread.
pub(super) fn to_tiles(paths: &Paths) -> Vec<Cell> {
    let (dim, count) = (paths.dim, paths.count());
    let cell = |index: usize| {
        let (tile, j) = (index / dim, index % dim);
        let gather = |values: &[f64]| {
            std::array::from_fn(|lane| values[(tile * LANES + lane).min(count - 1) * dim + j])
        };
        Cell {
            iterate: gather(&paths.iterates),
            sum: gather(&paths.sums),
        }
    };
    (0..count.div_ceil(LANES) * dim).map(cell).collect()
}

/// The first `count` paths of `tiles`.
pub(super) fn from_tiles(tiles: &[Cell], dim: usize, count: usize) -> Paths {
    let gather = |part: fn(&Cell) -> &[f64; LANES]| {
        let path = |b: usize| {
            tiles[b / LANES * dim..][..dim]
                .iter()
                .map(move |cell| part(cell)[b % LANES])
        };
        (0..count).flat_map(path).collect()
    };
    Paths {
        dim,
        iterates: gather(|cell| &cell.iterate),
        sums: gather(|cell| &cell.sum),
    }
}

/// Whether none of the first `count` paths has diverged.
pub(super) fn all_bounded(tiles: &[Cell], dim: usize, count: usize) -> bool {
    tiles.chunks(dim).enumerate().all(|(tile, cells)| {
        let used = (count - tile * LANES).min(LANES);
        cells
            .iter()
            .all(|cell| crate::error::all_bounded(&cell.iterate[..used]))
    })
}
