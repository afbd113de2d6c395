//! Replicas laid across SIMD lanes.

use crate::paths::Paths;

/// The replicas in a tile: two vectors of the widest instruction set.
pub(super) const LANES: usize = 16;

/// One number for each replica of a tile.
pub(super) type Lanes = [f64; LANES];

/// One coordinate of a tile's replicas. A tile is `dim` of these in a row.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Cell {
    pub(super) iterate: Lanes,
    pub(super) sum: Lanes,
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
    let gather = |part: fn(&Cell) -> &Lanes| {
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
