//! Single precision, in laps of a few thousand rows.
//!
//! During a lap the replicas are `f32` distances from an `f64` origin, which is where the main path
//! stood as the lap began. Their sums start from zero. So their seven digits are all spent on what
//! sets them apart, and a long run's sums keep theirs.

use super::real::Real;
use super::rows::Step;
use super::tile::{self, Coordinate};
use crate::paths::Paths;

/// The rows of the first lap and of the longest. They double, since a run moves fastest at first.
const LAP_ROWS: [u64; 2] = [64, 2048];

/// Whether a lap ends with this step. Laps are fixed by the steps' numbers, not by the batches.
#[inline]
pub(super) fn ends_lap(steps: u64) -> bool {
    let [first, longest] = LAP_ROWS;
    steps.is_multiple_of(first) && (steps.is_power_of_two() || steps.is_multiple_of(longest))
}

#[derive(Debug, Clone)]
pub(super) struct Lap {
    pub(super) origin: Vec<f64>,
    pub(super) tiles: Vec<Coordinate<f32>>,
    /// The summed averaging weights of the lap's rows so far.
    weight: f64,
}

/// A lap, as a checkpoint holds it.
#[derive(Debug, Clone)]
pub(crate) struct OpenLap {
    pub(crate) origin: Vec<f64>,
    pub(crate) distances: Paths,
    pub(crate) weight: f64,
}

impl Lap {
    /// Begins a lap of the replicas in `wide`, which are left as they are until it ends.
    pub(super) fn begin(wide: &[Coordinate], origin: &[f64]) -> Self {
        let dim = origin.len();
        let mut tiles = Vec::with_capacity(wide.len().div_ceil(2 * dim) * dim);
        for pair in wide.chunks(2 * dim) {
            // A last tile without a partner fills both halves.
            let halves = pair.iter().zip(&pair[pair.len() - dim..]);
            tiles.extend(halves.zip(origin).map(|((low, high), origin)| {
                let mut narrow = Coordinate::<f32>::default();
                let halves = narrow.iterate.as_chunks_mut().0.iter_mut();
                for (half, wide) in halves.zip([low, high]) {
                    *half = wide.iterate.map(|it| f32::rounded(it - origin));
                }
                narrow
            }));
        }
        Self {
            origin: origin.to_vec(),
            tiles,
            weight: 0.0,
        }
    }

    pub(super) fn count(&mut self, taken: &[Step]) {
        for step in taken {
            self.weight += step.averaging_weight;
        }
    }

    /// Brings `wide` from the lap's beginning up to now.
    pub(super) fn add_to(&self, wide: &mut [Coordinate]) {
        let dim = self.origin.len();
        for (tile, wide) in wide.chunks_exact_mut(dim).enumerate() {
            let narrow = self.tiles[tile / 2 * dim..].iter().zip(&self.origin);
            for (wide, (narrow, origin)) in wide.iter_mut().zip(narrow) {
                let [distances, sums]: [&[f32; f64::LANES]; 2] =
                    [&narrow.iterate, &narrow.sum].map(|it| &it.as_chunks().0[tile % 2]);
                wide.iterate = distances.map(|it| origin + it.widened());
                for (total, sum) in wide.sum.iter_mut().zip(sums) {
                    *total += self.weight * origin + sum.widened();
                }
            }
        }
    }

    pub(super) fn saved(&self, count: usize) -> OpenLap {
        OpenLap {
            origin: self.origin.clone(),
            distances: tile::from_tiles(&self.tiles, self.origin.len(), count),
            weight: self.weight,
        }
    }

    pub(super) fn restored(saved: OpenLap) -> Self {
        Self {
            origin: saved.origin,
            tiles: tile::to_tiles(&saved.distances),
            weight: saved.weight,
        }
    }
}
