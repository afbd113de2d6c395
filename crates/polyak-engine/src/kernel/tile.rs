//! Replicas laid across SIMD lanes.

use super::real::Real;
use crate::paths::Paths;

/// The replicas in a tile as it is kept between rounds.
pub(super) const LANES: usize = f64::LANES;

/// One coordinate of a tile's replicas. A tile is `dim` of these, one after another.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Coordinate<R: Real = f64> {
    pub(super) iterate: R::Lanes,
    pub(super) sum: R::Lanes,
}

/// A type in which the replicas can step. Between rounds they are always kept in `f64`.
pub(super) trait Precision: Real {
    /// Converts `tiles` to this type, runs `round` on them, and stores the result.
    fn with_tiles(
        tiles: &mut [Coordinate],
        dim: usize,
        round: impl FnOnce(&mut [Coordinate<Self>]),
    );
}

impl Precision for f64 {
    fn with_tiles(tiles: &mut [Coordinate], _: usize, round: impl FnOnce(&mut [Coordinate])) {
        round(tiles);
    }
}

/// Two `f64` tiles make one of `f32`. Its sums start from zero and are added to the `f64` sums
/// afterwards, so that a long run's sums keep their digits.
impl Precision for f32 {
    fn with_tiles(
        tiles: &mut [Coordinate],
        dim: usize,
        round: impl FnOnce(&mut [Coordinate<Self>]),
    ) {
        let place = |tile: usize| (tile / 2 * dim, tile % 2 * LANES);
        let mut narrow = vec![Coordinate::<f32>::default(); tiles.len().div_ceil(2 * dim) * dim];
        for (tile, coordinates) in tiles.chunks_exact(dim).enumerate() {
            let (start, first) = place(tile);
            for (to, from) in narrow[start..].iter_mut().zip(coordinates) {
                to.iterate[first..][..LANES].copy_from_slice(&from.iterate.map(f32::rounded));
            }
        }
        round(&mut narrow);
        for (tile, coordinates) in tiles.chunks_exact_mut(dim).enumerate() {
            let (start, first) = place(tile);
            for (from, to) in narrow[start..].iter().zip(coordinates) {
                for lane in 0..LANES {
                    to.iterate[lane] = from.iterate[first + lane].widened();
                    to.sum[lane] += from.sum[first + lane].widened();
                }
            }
        }
    }
}

/// Lays `paths` out in tiles. The last path is repeated in the spare lanes, whose results go unread.
pub(super) fn to_tiles(paths: &Paths) -> Vec<Coordinate> {
    let (dim, count) = (paths.dim, paths.count());
    let coordinate = |index: usize| {
        let (tile, j) = (index / dim, index % dim);
        let gather = |values: &[f64]| {
            std::array::from_fn(|lane| values[(tile * LANES + lane).min(count - 1) * dim + j])
        };
        Coordinate {
            iterate: gather(&paths.iterates),
            sum: gather(&paths.sums),
        }
    };
    (0..count.div_ceil(LANES) * dim).map(coordinate).collect()
}

/// The first `count` paths of `tiles`.
pub(super) fn from_tiles(tiles: &[Coordinate], dim: usize, count: usize) -> Paths {
    let gather = |part: fn(&Coordinate) -> &[f64; LANES]| {
        let path = |b: usize| {
            tiles[b / LANES * dim..][..dim]
                .iter()
                .map(move |coordinate| part(coordinate)[b % LANES])
        };
        (0..count).flat_map(path).collect()
    };
    Paths {
        dim,
        iterates: gather(|coordinate| &coordinate.iterate),
        sums: gather(|coordinate| &coordinate.sum),
    }
}

/// Whether none of the first `count` paths has diverged.
pub(super) fn all_bounded(tiles: &[Coordinate], dim: usize, count: usize) -> bool {
    tiles.chunks(dim).enumerate().all(|(tile, coordinates)| {
        let used = (count - tile * LANES).min(LANES);
        coordinates
            .iter()
            .all(|coordinate| crate::error::all_bounded(&coordinate.iterate[..used]))
    })
}
