//! Rows interleaved in groups of four, and laid out once for all replicas.

use super::real::Real;
use super::recursion::{Recursion, may_overshoot};
use super::rows::ScheduledRows;
use crate::weights::SampleSeed;

/// The rows in a group. Each load of θ then feeds twelve multiply-adds.
pub(super) const GROUP_ROWS: usize = 4;

/// One coordinate of a group's four rows.
pub(super) type PerRow<R> = [R; GROUP_ROWS];

/// What every replica needs of a row, with the step size α multiplied in. The letters are those of
/// [`LinearSgd`](crate::LinearSgd): a is the prior weight, w the bootstrap weight and c the centre.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Row<R> {
    pub(super) y: R,
    pub(super) offset: R,
    /// −α·c.
    pub(super) shift: R,
    /// α·a·w for the least weight and for the greatest.
    pub(super) scaled_weights: [R; 2],
    /// α·a, if the weights are to be drawn one by one and not picked from those two by bits.
    pub(super) drawn_scale: Option<f64>,
    pub(super) seed: SampleSeed,
    pub(super) damped: bool,
}

/// Four consecutive rows, apart from their x and u.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Group<R> {
    pub(super) rows: [Row<R>; GROUP_ROWS],
    pub(super) averaging_weights: PerRow<R>,
    /// `gram[j][i]` is xᵢ·uⱼ: how far a unit step of row j moves row i's predictor.
    pub(super) gram: [PerRow<R>; GROUP_ROWS],
}

/// Consecutive groups, with the `dim` coordinates of each one's x and u.
#[derive(Debug, Clone, Default)]
pub(super) struct Slab<R> {
    pub(super) groups: Vec<Group<R>>,
    pub(super) x: Vec<PerRow<R>>,
    pub(super) u: Vec<PerRow<R>>,
}

/// A slab, and the rows to lay out in it. A last, short group is filled with steps that change nothing.
pub(super) struct Packing<'a, R> {
    pub(super) slab: &'a mut Slab<R>,
    pub(super) batch: ScheduledRows<'a>,
    pub(super) recursion: Recursion<'a>,
}

impl<R: Real> pulp::WithSimd for Packing<'_, R> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self {
            slab,
            batch,
            recursion,
        } = self;
        let (law, loss) = (recursion.multipliers.law(), recursion.loss.built_in());
        let (dim, count) = (batch.dim, batch.steps.len().div_ceil(GROUP_ROWS));
        slab.groups.resize(count, Group::default());
        slab.x.resize(count * dim, PerRow::default());
        slab.u.resize(count * dim, PerRow::default());
        let coordinates = slab
            .x
            .chunks_exact_mut(dim)
            .zip(slab.u.chunks_exact_mut(dim));
        for (index, (group, (x, u))) in slab.groups.iter_mut().zip(coordinates).enumerate() {
            let rows = batch.part(index * GROUP_ROWS, GROUP_ROWS);
            interleave(rows.x, x);
            interleave(rows.u, u);
            group.gram = gram(x, u);
            for row in 0..GROUP_ROWS {
                let step = rows.steps.get(row).copied().unwrap_or_default();
                let scale = step.size * step.prior_weight;
                let [min, max] = if step.weighted {
                    [law.min(), law.max()]
                } else {
                    [1.0; 2]
                };
                let gain = scale * max.max(-min) * group.gram[row][row].widened();
                group.averaging_weights[row] = R::rounded(step.averaging_weight);
                group.rows[row] = Row {
                    y: R::rounded(step.y),
                    offset: R::rounded(step.offset),
                    shift: R::rounded(-step.size * step.centre),
                    scaled_weights: [R::rounded(scale * min), R::rounded(scale * max)],
                    drawn_scale: (step.weighted && !law.is_bitwise()).then_some(scale),
                    seed: recursion.multipliers.sample_seed(step.key),
                    damped: recursion.damped && may_overshoot(loss, gain, step.y),
                };
            }
            if recursion.thinned && rows.steps.len() == GROUP_ROWS {
                let total = rows.steps.iter().map(|step| step.averaging_weight).sum();
                group.averaging_weights = [0.0, 0.0, total, 0.0].map(R::rounded);
            }
        }
    }
}

#[inline(always)]
fn interleave<R: Real>(rows: &[f64], coordinates: &mut [PerRow<R>]) {
    let dim = coordinates.len();
    if rows.len() == GROUP_ROWS * dim {
        let (a, b, c, d) = (
            &rows[..dim],
            &rows[dim..2 * dim],
            &rows[2 * dim..3 * dim],
            &rows[3 * dim..4 * dim],
        );
        for j in 0..dim {
            coordinates[j] = [a[j], b[j], c[j], d[j]].map(R::rounded);
        }
    } else {
        for (j, coordinate) in coordinates.iter_mut().enumerate() {
            let entry = |row| rows.get(row * dim + j).copied().unwrap_or(0.0);
            *coordinate = std::array::from_fn(entry).map(R::rounded);
        }
    }
}

#[inline(always)]
fn gram<R: Real>(x: &[PerRow<R>], u: &[PerRow<R>]) -> [PerRow<R>; GROUP_ROWS] {
    let mut gram = [PerRow::default(); GROUP_ROWS];
    for (x, u) in x.iter().zip(u) {
        for j in 0..GROUP_ROWS {
            for i in 0..GROUP_ROWS {
                gram[j][i] = x[i].mul_add(u[j], gram[j][i]);
            }
        }
    }
    gram
}
