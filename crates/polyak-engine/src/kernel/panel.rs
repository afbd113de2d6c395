//! The inner loops: a few tiles of replicas, taken through a slab of rows.
//!
//! A row moves θ by −s·u, where the step length s depends on the predictor x·θ. Row by row, that
//! would read θ twice a row. So the dot products of four rows are all taken with the θ before them,
//! and each is then corrected for the rows before it: xᵢ·θ − Σⱼ sⱼ·(xᵢ·uⱼ), over j < i.
//!
//! [`Lengths`] makes that correction and finds the four s. One [`Pass`] over θ applies them, adds
//! the iterates to the average's sum, and takes the next four dot products. Every lane does the same
//! fused operations in the same order on every instruction set.

use pulp::Simd;

use super::lengths::Lengths;
use super::pass::Pass;
use super::real::{Real, apart};
use super::recursion::Recursion;
use super::slab::{GROUP_ROWS, Slab};
use super::tile::Coordinate;
use super::vector_loss::VectorLoss;
use crate::weights::WORD;

/// The most tiles in a panel. Their step lengths are independent, so the processor can overlap
/// their exponentials and divisions.
pub(super) const PANEL_TILES: usize = 4;

/// The most 64-bit words that a panel needs to hold one bit for each replica.
pub(super) const PANEL_WORDS: usize = PANEL_TILES * f32::LANES / WORD;

/// A number for each replica of a panel.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct PerReplica<R: Real>(pub(super) [R::Lanes; PANEL_TILES]);

/// Those for each row of a group.
pub(super) type PerGroup<R> = [PerReplica<R>; GROUP_ROWS];

/// Which replicas give each row of a group the higher of the two default weights, a bit each.
pub(super) type HighWeights = [[u64; GROUP_ROWS]; PANEL_WORDS];

/// A few tiles, and the rows for them to take. Their weights' bits lie within one word, or begin one.
pub(super) struct Panel<'a, R: Real, K> {
    pub(super) loss: K,
    pub(super) recursion: Recursion<'a>,
    pub(super) dim: usize,
    pub(super) first_replica: usize,
    pub(super) coordinates: &'a mut [Coordinate<R>],
    pub(super) slab: &'a Slab<R>,
}

impl<R: Real, K: VectorLoss> pulp::WithSimd for Panel<'_, R, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (dim, slab) = (self.dim, self.slab);
        let tiles = (self.coordinates.len() / dim).min(PANEL_TILES);
        let [mut dots, mut lengths] = [PerGroup::default(); 2];
        let high_weights = self.high_weights();
        // The first pass moves nothing and only takes dot products; the last one's go unused.
        for next in 0..=slab.groups.len() {
            let mut averaging_weights = &[R::default(); GROUP_ROWS];
            if let Some(index) = next.checked_sub(1) {
                let mut rows = Lengths {
                    loss: self.loss,
                    multipliers: self.recursion.multipliers,
                    first_replica: self.first_replica,
                    tiles,
                    group: &slab.groups[index],
                    high: &high_weights[index],
                    dots: &dots,
                    lengths: &mut lengths,
                };
                rows.find::<S, 0>(simd);
                rows.find::<S, 1>(simd);
                rows.find::<S, 2>(simd);
                rows.find::<S, 3>(simd);
                averaging_weights = &slab.groups[index].averaging_weights;
            }
            let mut pass = Pass {
                coordinates: self.coordinates,
                lengths: &lengths,
                u: &slab.u[next.saturating_sub(1) * dim..][..dim],
                averaging_weights,
                thinned: self.recursion.thinned,
                x: &slab.x[next.min(slab.groups.len() - 1) * dim..][..dim],
                dots: &mut dots,
            };
            apart(simd, &mut pass);
        }
    }
}

impl<R: Real, K> Panel<'_, R, K> {
    /// The whole slab's weights. In a loop of its own the hashing is vectorised, and stalls no step.
    #[inline(always)]
    fn high_weights(&self) -> Vec<HighWeights> {
        let (first_word, skipped) = (self.first_replica / WORD, self.first_replica % WORD);
        let mut all = vec![HighWeights::default(); self.slab.groups.len()];
        for (high, group) in all.iter_mut().zip(&self.slab.groups) {
            for (word, high) in high[..PANEL_TILES * R::LANES / WORD].iter_mut().enumerate() {
                for (high, row) in high.iter_mut().zip(&group.rows) {
                    *high = row.seed.high_weights(first_word + word) >> skipped;
                }
            }
        }
        all
    }
}
