//! The inner loops: a few tiles of replicas, taken through a slab of rows.
//!
//! For each group of four rows, `solve` turns the four dot products into four step lengths, and
//! `sweep` applies them, adds the iterates to the sum, and takes the next group's dot products.
//! Every lane does the same fused operations in the same order on every instruction set.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use pulp::Simd;

use super::group::{Group, Quad, ROWS, Slab};
use super::link::Link;
use super::tile::{Cell, LANES, Lanes};
use crate::Multipliers;
use crate::weights::WORD;

/// The most tiles in a panel. Their step lengths are independent, which hides the link's latency.
pub(super) const MAX_TILES: usize = WORD / LANES;

/// A number for each replica of a panel.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Across([Lanes; MAX_TILES]);

/// Each lane's own bit in a word.
static LANE_BITS: [u64; WORD] = {
    let mut bits = [0; WORD];
    let mut lane = 0;
    while lane < WORD {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Tiles within one word of replicas, and the rows for them to take.
pub(super) struct Panel<'a, K> {
    pub(super) link: K,
    pub(super) multipliers: &'a Multipliers,
    pub(super) dim: usize,
    pub(super) first_replica: usize,
    pub(super) cells: &'a mut [Cell],
    pub(super) slab: &'a Slab,
}

impl<K: Link> pulp::WithSimd for Panel<'_, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        // Two vectors at a time need 22 registers.
        if const { S::REGISTER_COUNT >= 32 } {
            self.run::<S, 2>(simd)
        } else {
            self.run::<S, 1>(simd)
        }
    }
}

impl<K: Link> Panel<'_, K> {
    #[inline(always)]
    fn run<S: Simd, const WIDTH: usize>(&mut self, simd: S)
    where
        [S::f64s; WIDTH]: Pod,
    {
        let (dim, slab) = (self.dim, self.slab);
        let tiles = self.cells.len() / dim;
        // Dot products on the way out of a sweep, and step lengths on the way in.
        let mut work = [Across::default(); ROWS];
        let mut drawn = Across::default();
        // Hashed in a loop of their own, these are vectorised and wait on nothing.
        let mut high_weights = vec![[0; ROWS]; slab.groups.len()];
        for (high, group) in high_weights.iter_mut().zip(&slab.groups) {
            for (high, row) in high.iter_mut().zip(&group.rows) {
                *high =
                    row.seed.high_weights(self.first_replica / WORD) >> (self.first_replica % WORD);
            }
        }
        // The first sweep moves nothing and only takes dot products; the last one's go unused.
        for next in 0..=slab.groups.len() {
            let mut averaging_weights = &[0.0; ROWS];
            if let Some(index) = next.checked_sub(1) {
                let (group, high, drawn) = (
                    &slab.groups[index],
                    &high_weights[index],
                    &mut drawn.0[..tiles],
                );
                self.solve::<S, 0>(simd, group, high[0], drawn, &mut work);
                self.solve::<S, 1>(simd, group, high[1], drawn, &mut work);
                self.solve::<S, 2>(simd, group, high[2], drawn, &mut work);
                self.solve::<S, 3>(simd, group, high[3], drawn, &mut work);
                averaging_weights = &group.averaging_weights;
            }
            let u = &slab.u[next.saturating_sub(1) * dim..][..dim];
            let x = &slab.x[next.min(slab.groups.len() - 1) * dim..][..dim];
            for (tile, cells) in self.cells.chunks_exact_mut(dim).enumerate() {
                for part in 0..LANES / (WIDTH * S::F64_LANES) {
                    sweep::<S, WIDTH>(
                        simd,
                        cells,
                        (tile, part),
                        averaging_weights,
                        (u, x),
                        &mut work,
                    );
                }
            }
        }
    }

    /// Replaces row `ROW`'s dot products by its step lengths, given those of the rows before it.
    #[inline(always)]
    fn solve<S: Simd, const ROW: usize>(
        &self,
        simd: S,
        group: &Group,
        high: u64,
        drawn: &mut [Lanes],
        work: &mut [Across; ROWS],
    ) {
        let row = &group.rows[ROW];
        if let Some(scale) = row.drawn_scale {
            let drawn = drawn.as_flattened_mut();
            self.multipliers
                .fill_from(row.seed, self.first_replica, drawn);
            drawn.iter_mut().for_each(|weight| *weight *= scale);
        }
        if row.damped || row.drawn_scale.is_some() {
            self.step_lengths::<S, ROW, false>(simd, group, high, drawn, work);
        } else {
            self.step_lengths::<S, ROW, true>(simd, group, high, drawn, work);
        }
    }

    /// A `COMMON` row needs no damping and has its weights in the bits of `high`.
    #[inline(always)]
    fn step_lengths<S: Simd, const ROW: usize, const COMMON: bool>(
        &self,
        simd: S,
        group: &Group,
        high: u64,
        drawn: &[Lanes],
        work: &mut [Across; ROWS],
    ) {
        let row = group.rows[ROW];
        let (min, max) = (
            simd.splat_f64s(row.scaled_weights[0]),
            simd.splat_f64s(row.scaled_weights[1]),
        );
        let gram = [
            group.gram[0][ROW],
            group.gram[1][ROW],
            group.gram[2][ROW],
            group.gram[3][ROW],
        ];
        let (lane_bits, _) = S::as_simd_u64s(&LANE_BITS);
        let (earlier, later) = work.split_at_mut(ROW);
        let own: &mut [S::f64s] = cast_slice_mut(&mut later[0].0);
        for (vector, (own, &drawn)) in own
            .iter_mut()
            .zip(cast_slice::<_, S::f64s>(drawn))
            .enumerate()
        {
            let mut z = simd.add_f64s(*own, simd.splat_f64s(row.offset));
            for (lengths, &gram) in earlier.iter().zip(&gram) {
                z = simd.negate_mul_add_f64s(
                    cast_slice(&lengths.0)[vector],
                    simd.splat_f64s(gram),
                    z,
                );
            }
            let weight = if COMMON || row.drawn_scale.is_none() {
                let bit = simd.and_u64s(simd.splat_u64s(high), lane_bits[vector]);
                simd.select_f64s(simd.equal_u64s(bit, simd.splat_u64s(0)), min, max)
            } else {
                drawn
            };
            let damped = !COMMON && row.damped;
            let (slope, stiffness) = self.link.evaluate(simd, z, row.y, damped);
            *own = simd.mul_add_f64s(weight, slope, simd.splat_f64s(row.shift));
            if damped {
                let reach = simd.mul_f64s(weight, simd.splat_f64s(gram[ROW]));
                let overshoot = simd.mul_f64s(reach, stiffness);
                *own = simd.div_f64s(*own, simd.max_f64s(overshoot, simd.splat_f64s(1.0)));
            }
        }
    }
}

/// Moves one part of a tile by four steps along `u`, and takes its dot products with the rows `x`.
#[inline(always)]
fn sweep<S: Simd, const WIDTH: usize>(
    simd: S,
    cells: &mut [Cell],
    (tile, part): (usize, usize),
    averaging_weights: &Quad,
    (u, x): (&[Quad], &[Quad]),
    work: &mut [Across; ROWS],
) where
    [S::f64s; WIDTH]: Pod,
{
    let zero = simd.splat_f64s(0.0);
    let (mut lengths, mut dots, mut shares) =
        ([[zero; WIDTH]; ROWS], [[zero; WIDTH]; ROWS], [zero; ROWS]);
    for row in 0..ROWS {
        lengths[row] = *part_of(&mut work[row].0[tile], part);
        shares[row] = simd.splat_f64s(averaging_weights[row]);
    }
    for (cell, (u, x)) in cells.iter_mut().zip(u.iter().zip(x)) {
        let mut iterate: [S::f64s; WIDTH] = *part_of(&mut cell.iterate, part);
        let mut sum: [S::f64s; WIDTH] = *part_of(&mut cell.sum, part);
        for row in 0..ROWS {
            let along = simd.splat_f64s(u[row]);
            for vector in 0..WIDTH {
                sum[vector] = simd.mul_add_f64s(shares[row], iterate[vector], sum[vector]);
                iterate[vector] =
                    simd.negate_mul_add_f64s(lengths[row][vector], along, iterate[vector]);
            }
        }
        for row in 0..ROWS {
            let entry = simd.splat_f64s(x[row]);
            for vector in 0..WIDTH {
                dots[row][vector] = simd.mul_add_f64s(entry, iterate[vector], dots[row][vector]);
            }
        }
        *part_of(&mut cell.iterate, part) = iterate;
        *part_of(&mut cell.sum, part) = sum;
    }
    for row in 0..ROWS {
        *part_of(&mut work[row].0[tile], part) = dots[row];
    }
}

#[inline(always)]
fn part_of<V: Pod>(lanes: &mut Lanes, part: usize) -> &mut V {
    &mut cast_slice_mut(lanes)[part]
}
