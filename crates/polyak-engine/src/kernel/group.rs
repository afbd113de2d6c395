//! Four rows at a time, laid out once for all replicas.

use super::rows::{Batch, Step};
use crate::Multipliers;
use crate::weights::SampleSeed;

/// The rows in a group. Each load of θ then feeds twelve multiply-adds.
pub(super) const ROWS: usize = 4;

/// One coordinate of a group's four rows.
pub(super) type Quad = [f64; ROWS];

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Group {
    pub(super) steps: [Step; ROWS],
    pub(super) seeds: [SampleSeed; ROWS],
    /// `gram[j][i]` is xᵢ·uⱼ: how far a unit step of row j moves row i's predictor.
    pub(super) gram: [Quad; ROWS],
}

/// A run of groups, with `dim` quads of x and of u for each.
#[derive(Debug, Clone, Default)]
pub(super) struct Slab {
    pub(super) groups: Vec<Group>,
    pub(super) x: Vec<Quad>,
    pub(super) u: Vec<Quad>,
}

impl Slab {
    /// Lays out `batch`. A last, short group is filled with steps that change nothing.
    #[inline(always)]
    pub(super) fn pack(&mut self, batch: Batch<'_>, multipliers: &Multipliers) {
        let (dim, count) = (batch.dim, batch.steps.len().div_ceil(ROWS));
        self.groups.resize(count, Group::default());
        self.x.resize(count * dim, [0.0; ROWS]);
        self.u.resize(count * dim, [0.0; ROWS]);
        let quads = self
            .x
            .chunks_exact_mut(dim)
            .zip(self.u.chunks_exact_mut(dim));
        for (index, (group, (x, u))) in self.groups.iter_mut().zip(quads).enumerate() {
            let rows = batch.part(index * ROWS, ROWS);
            interleave(rows.x, x);
            interleave(rows.u, u);
            for row in 0..ROWS {
                group.steps[row] = rows.steps.get(row).copied().unwrap_or_default();
                group.seeds[row] = multipliers.sample_seed(group.steps[row].key);
            }
            group.gram = gram(x, u);
        }
    }
}

#[inline(always)]
fn interleave(rows: &[f64], quads: &mut [Quad]) {
    let dim = quads.len();
    if rows.len() == ROWS * dim {
        let (a, b, c, d) = (
            &rows[..dim],
            &rows[dim..2 * dim],
            &rows[2 * dim..3 * dim],
            &rows[3 * dim..4 * dim],
        );
        for j in 0..dim {
            quads[j] = [a[j], b[j], c[j], d[j]];
        }
    } else {
        for (j, quad) in quads.iter_mut().enumerate() {
            *quad = std::array::from_fn(|row| rows.get(row * dim + j).copied().unwrap_or(0.0));
        }
    }
}

#[inline(always)]
fn gram(x: &[Quad], u: &[Quad]) -> [Quad; ROWS] {
    let mut gram = [[0.0; ROWS]; ROWS];
    for (x, u) in x.iter().zip(u) {
        for j in 0..ROWS {
            for i in 0..ROWS {
                gram[j][i] = x[i].mul_add(u[j], gram[j][i]);
            }
        }
    }
    gram
}
