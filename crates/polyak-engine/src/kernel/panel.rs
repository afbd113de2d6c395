//! The inner loops: a few tiles of replicas, taken through a slab of rows.
//!
//! A row moves θ by −s·u, where the step length s depends on the predictor x·θ. Row by row, that
//! would read θ twice a row. So the dot products of four rows are all taken with the θ before them,
//! and each is then corrected for the rows before it: xᵢ·θ − Σⱼ sⱼ·(xᵢ·uⱼ), over j < i.
//!
//! `row_step_lengths` makes that correction and finds the four s. In one pass over θ,
//! `update_and_dot` applies them, adds the iterates to the average's sum, and takes the next four
//! dot products. Every lane does the same fused operations in the same order on every
//! instruction set.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use pulp::Simd;

use super::real::{Real, Vectors};
use super::slab::{GROUP_ROWS, Group, PerRow, Slab};
use super::tile::Coordinate;
use super::vector_loss::VectorLoss;
use crate::Multipliers;
use crate::weights::WORD;

/// The most tiles in a panel. Their step lengths are independent, so the processor can overlap
/// their exponentials and divisions.
pub(super) const PANEL_TILES: usize = 4;

/// The most 64-bit words that a panel needs to hold one bit for each replica.
const PANEL_WORDS: usize = PANEL_TILES * f32::LANES / WORD;

/// A number for each replica of a panel.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct PerReplica<R: Real>([R::Lanes; PANEL_TILES]);

/// Which replicas give each row of a group the higher of the two default weights, a bit each.
type HighWeights = [[u64; GROUP_ROWS]; PANEL_WORDS];

/// A few tiles, and the rows for them to take. Their weights' bits lie within one word, or begin one.
pub(super) struct Panel<'a, R: Real, K> {
    pub(super) loss: K,
    pub(super) multipliers: &'a Multipliers,
    pub(super) dim: usize,
    pub(super) first_replica: usize,
    pub(super) coordinates: &'a mut [Coordinate<R>],
    pub(super) slab: &'a Slab<R>,
}

impl<R: Real, K: VectorLoss> pulp::WithSimd for Panel<'_, R, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        // Two vectors at a time need 22 registers.
        if const { S::REGISTER_COUNT >= 32 } {
            self.run::<_, 2>(R::on(simd))
        } else {
            self.run::<_, 1>(R::on(simd))
        }
    }
}

impl<R: Real, K: VectorLoss> Panel<'_, R, K> {
    #[inline(always)]
    fn run<V: Vectors<Real = R>, const WIDTH: usize>(&mut self, simd: V)
    where
        [V::Vector; WIDTH]: Pod,
    {
        let (dim, slab) = (self.dim, self.slab);
        let tiles = self.coordinates.len() / dim;
        // Step lengths going into a pass over θ, and dot products coming out.
        let mut work = [PerReplica::default(); GROUP_ROWS];
        let mut drawn = PerReplica::<R>::default();
        let high_weights = self.high_weights();
        // The first pass moves nothing and only takes dot products; the last one's go unused.
        for next in 0..=slab.groups.len() {
            let mut averaging_weights = &[R::default(); GROUP_ROWS];
            if let Some(index) = next.checked_sub(1) {
                let (group, high) = (&slab.groups[index], &high_weights[index]);
                let drawn = &mut drawn.0[..tiles];
                self.row_step_lengths::<V, 0>(simd, group, high, drawn, &mut work);
                self.row_step_lengths::<V, 1>(simd, group, high, drawn, &mut work);
                self.row_step_lengths::<V, 2>(simd, group, high, drawn, &mut work);
                self.row_step_lengths::<V, 3>(simd, group, high, drawn, &mut work);
                averaging_weights = &group.averaging_weights;
            }
            let u = &slab.u[next.saturating_sub(1) * dim..][..dim];
            let x = &slab.x[next.min(slab.groups.len() - 1) * dim..][..dim];
            for (tile, coordinates) in self.coordinates.chunks_exact_mut(dim).enumerate() {
                for part in 0..V::PARTS / WIDTH {
                    update_and_dot::<V, WIDTH>(
                        simd,
                        coordinates,
                        (tile, part),
                        averaging_weights,
                        [u, x],
                        &mut work,
                    );
                }
            }
        }
    }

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

    /// Replaces row `ROW`'s dot products by its step lengths, given those of the rows before it.
    #[inline(always)]
    fn row_step_lengths<V: Vectors<Real = R>, const ROW: usize>(
        &self,
        simd: V,
        group: &Group<R>,
        high: &HighWeights,
        drawn: &mut [R::Lanes],
        work: &mut [PerReplica<R>; GROUP_ROWS],
    ) {
        let row = &group.rows[ROW];
        if let Some(scale) = row.drawn_scale {
            let drawn: &mut [R] = cast_slice_mut(drawn);
            let weights = &mut [0.0; PANEL_WORDS * WORD][..drawn.len()];
            self.multipliers
                .fill_from(row.seed, self.first_replica, weights);
            for (drawn, weight) in drawn.iter_mut().zip(weights) {
                *drawn = R::rounded(*weight * scale);
            }
        }
        if row.damped || row.drawn_scale.is_some() {
            self.step_lengths::<V, ROW, false>(simd, group, high, drawn, work);
        } else {
            self.step_lengths::<V, ROW, true>(simd, group, high, drawn, work);
        }
    }

    /// The update: a replica's step length is α·(w·a·slope − c), damped if the row needs it.
    ///
    /// `COMMON` compiles the usual case apart: no damping, and weights from the bits of `high`.
    #[inline(always)]
    fn step_lengths<V: Vectors<Real = R>, const ROW: usize, const COMMON: bool>(
        &self,
        simd: V,
        group: &Group<R>,
        high: &HighWeights,
        drawn: &[R::Lanes],
        work: &mut [PerReplica<R>; GROUP_ROWS],
    ) {
        let row = group.rows[ROW];
        let [min, max] = row.scaled_weights;
        let weights = [simd.splat(min), simd.splat(max)];
        let gram = [
            group.gram[0][ROW],
            group.gram[1][ROW],
            group.gram[2][ROW],
            group.gram[3][ROW],
        ];
        let (earlier, later) = work.split_at_mut(ROW);
        let own: &mut [V::Vector] = cast_slice_mut(&mut later[0].0);
        for (vector, (own, &drawn)) in own.iter_mut().zip(cast_slice(drawn)).enumerate() {
            let mut z = simd.add(*own, simd.splat(row.offset));
            for (lengths, &gram) in earlier.iter().zip(&gram) {
                z = simd.negate_mul_add(cast_slice(&lengths.0)[vector], simd.splat(gram), z);
            }
            let weight = if COMMON || row.drawn_scale.is_none() {
                let first = vector / V::PARTS * R::LANES;
                let bits = high[first / WORD][ROW] >> (first % WORD);
                simd.by_bits(bits, vector % V::PARTS, weights)
            } else {
                drawn
            };
            let damped = !COMMON && row.damped;
            let [slope, stiffness] = self.loss.evaluate(simd, z, row.y, damped);
            *own = simd.mul_add(weight, slope, simd.splat(row.shift));
            if damped {
                let gain = simd.mul(weight, simd.splat(gram[ROW]));
                let overshoot = simd.mul(gain, stiffness);
                *own = simd.div(*own, simd.max(overshoot, simd.constant(1.0)));
            }
        }
    }
}

/// Moves one part of a tile by four steps along `u`, and takes its dot products with the rows `x`.
#[inline(always)]
fn update_and_dot<V: Vectors, const WIDTH: usize>(
    simd: V,
    coordinates: &mut [Coordinate<V::Real>],
    (tile, part): (usize, usize),
    averaging_weights: &PerRow<V::Real>,
    [u, x]: [&[PerRow<V::Real>]; 2],
    work: &mut [PerReplica<V::Real>; GROUP_ROWS],
) where
    [V::Vector; WIDTH]: Pod,
{
    let zero = simd.constant(0.0);
    let (mut lengths, mut dots, mut averaging) = (
        [[zero; WIDTH]; GROUP_ROWS],
        [[zero; WIDTH]; GROUP_ROWS],
        [zero; GROUP_ROWS],
    );
    for row in 0..GROUP_ROWS {
        lengths[row] = *part_of(&mut work[row].0[tile], part);
        averaging[row] = simd.splat(averaging_weights[row]);
    }
    for (coordinate, (u, x)) in coordinates.iter_mut().zip(u.iter().zip(x)) {
        let mut iterate: [V::Vector; WIDTH] = *part_of(&mut coordinate.iterate, part);
        let mut sum: [V::Vector; WIDTH] = *part_of(&mut coordinate.sum, part);
        for row in 0..GROUP_ROWS {
            let along = simd.splat(u[row]);
            for vector in 0..WIDTH {
                sum[vector] = simd.mul_add(averaging[row], iterate[vector], sum[vector]);
                iterate[vector] = simd.negate_mul_add(lengths[row][vector], along, iterate[vector]);
            }
        }
        for row in 0..GROUP_ROWS {
            let entry = simd.splat(x[row]);
            for vector in 0..WIDTH {
                dots[row][vector] = simd.mul_add(entry, iterate[vector], dots[row][vector]);
            }
        }
        *part_of(&mut coordinate.iterate, part) = iterate;
        *part_of(&mut coordinate.sum, part) = sum;
    }
    for row in 0..GROUP_ROWS {
        *part_of(&mut work[row].0[tile], part) = dots[row];
    }
}

#[inline(always)]
fn part_of<V: Pod>(lanes: &mut impl Pod, part: usize) -> &mut V {
    &mut cast_slice_mut(std::slice::from_mut(lanes))[part]
}
