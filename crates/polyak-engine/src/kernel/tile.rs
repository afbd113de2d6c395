//! Replicas laid across SIMD lanes.

use super::real::Real;
use crate::paths::Paths;

/// One coordinate of a tile's replicas. A tile is `dim` of these, one after another.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Coordinate<R: Real = f64> {
    pub(super) iterate: R::Lanes,
    pub(super) sum: R::Lanes,
}

/// Lays `paths` out in tiles. The last path is repeated in the spare lanes, whose results go unread.
pub(super) fn to_tiles<R: Real>(paths: &Paths) -> Vec<Coordinate<R>> {
    let (dim, count) = (paths.dim, paths.count());
    let coordinate = |index: usize| {
        let mut coordinate = Coordinate::<R>::default();
        for lane in 0..R::LANES {
            let place = (index / dim * R::LANES + lane).min(count - 1) * dim + index % dim;
            coordinate.iterate[lane] = R::rounded(paths.iterates[place]);
            coordinate.sum[lane] = R::rounded(paths.sums[place]);
        }
        coordinate
    };
    let coordinates = 0..count.div_ceil(R::LANES) * dim;
    coordinates.map(coordinate).collect()
}

/// The first `count` paths of `tiles`.
pub(super) fn from_tiles<R: Real>(tiles: &[Coordinate<R>], dim: usize, count: usize) -> Paths {
    let [mut iterates, mut sums] = [(); 2].map(|()| Vec::with_capacity(count * dim));
    for path in 0..count {
        let (tile, lane) = (&tiles[path / R::LANES * dim..][..dim], path % R::LANES);
        iterates.extend(tile.iter().map(|it| it.iterate[lane].widened()));
        sums.extend(tile.iter().map(|it| it.sum[lane].widened()));
    }
    Paths {
        dim,
        iterates,
        sums,
    }
}

/// Whether none of the first `count` paths of `tiles` has diverged.
pub(super) struct AllBounded<'a, R: Real> {
    pub(super) tiles: &'a [Coordinate<R>],
    pub(super) dim: usize,
    pub(super) count: usize,
}

impl<R: Real> pulp::WithSimd for AllBounded<'_, R> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> bool {
        let mut all = true;
        for (tile, coordinates) in self.tiles.chunks(self.dim).enumerate() {
            let used = self.count - tile * R::LANES;
            for coordinate in coordinates {
                for lane in 0..R::LANES {
                    let bounded = crate::error::is_bounded(coordinate.iterate[lane].widened());
                    all &= bounded | (lane >= used);
                }
            }
        }
        all
    }
}
