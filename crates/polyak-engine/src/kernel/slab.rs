//! Rows interleaved in groups of four, and laid out once for all replicas.

use polyak_oracle::Loss;

use super::main_path::dot;
use super::real::Real;
use super::recursion::{Recursion, may_overshoot};
use super::rows::{ScheduledRows, Step};
use crate::weights::SampleSeed;

/// The rows in a group. Each load of θ then feeds twelve multiply-adds.
pub(super) const GROUP_ROWS: usize = 4;

/// The row of a group whose iterate stands for all four in a thinned average.
pub(super) const THINNED_ROW: usize = 2;

/// The most that a row's numbers may be in single precision, so that a product of three is finite.
const LARGEST_SINGLE: f32 = 1e12;
/// A residual below this would give steps that underflow there.
const LEAST_RESIDUAL: f64 = 1e-24;

/// One coordinate of a group's four rows.
pub(super) type PerRow<R> = [R; GROUP_ROWS];

/// What every replica needs of a row, with the step size α multiplied in. The letters are those of
/// [`LinearSgd`](crate::LinearSgd): a is the prior weight, w the bootstrap weight and c the centre.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Row<R> {
    /// In single precision, a loss of the residual gets the origin's residual here.
    pub(super) y: R,
    /// In single precision, the origin's predictor.
    pub(super) offset: R,
    pub(super) exact: Exact,
    /// The slope's series about that predictor, if no step within its reach needs damping.
    pub(super) series: Option<[R; 6]>,
    /// −α·c.
    pub(super) shift: R,
    /// α·a·w for the least weight and for the greatest.
    pub(super) scaled_weights: [R; 2],
    /// α·a, if the weights are to be drawn one by one and not picked from those two by bits.
    pub(super) drawn_scale: Option<f64>,
    pub(super) seed: SampleSeed,
    pub(super) damped: bool,
}

/// What a user's loss needs of a row, unrounded.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Exact {
    pub(super) y: f64,
    /// The origin's predictor in single precision, and otherwise 0.
    pub(super) origin: f64,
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
    /// Whether the groups stop short, before one that single precision cannot hold.
    pub(super) cut_short: bool,
}

/// A slab, and the rows to lay out in it. A last, short group is filled with steps that change nothing.
pub(super) struct Packing<'a, R> {
    pub(super) slab: &'a mut Slab<R>,
    pub(super) batch: ScheduledRows<'a>,
    pub(super) recursion: Recursion<'a>,
    /// The point from which the replicas are measured in single precision.
    pub(super) origin: &'a [f64],
}

impl<R: Real> pulp::WithSimd for Packing<'_, R> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self {
            slab,
            batch,
            recursion,
            origin,
        } = self;
        let (law, loss) = (recursion.multipliers.law(), recursion.loss.built_in());
        let (dim, count) = (batch.dim, batch.steps.len().div_ceil(GROUP_ROWS));
        slab.groups.resize(count, Group::default());
        slab.x.resize(count * dim, PerRow::default());
        slab.u.resize(count * dim, PerRow::default());
        slab.cut_short = false;
        for index in 0..count {
            let (group, rows) = (
                &mut slab.groups[index],
                batch.part(index * GROUP_ROWS, GROUP_ROWS),
            );
            let (x, u) = (
                &mut slab.x[index * dim..][..dim],
                &mut slab.u[index * dim..][..dim],
            );
            interleave(rows.x, x);
            interleave(rows.u, u);
            group.gram = gram(x, u);
            let mut fits = true;
            for (index, row) in group.rows.iter_mut().enumerate() {
                let step = rows.steps.get(index).copied().unwrap_or_default();
                let scale = step.size * step.prior_weight;
                let [min, max] = if step.weighted {
                    [law.min(), law.max()]
                } else {
                    [1.0; 2]
                };
                let gain = scale * max.max(-min) * group.gram[index][index].widened();
                group.averaging_weights[index] = R::rounded(step.averaging_weight);
                *row = Row {
                    y: R::rounded(step.y),
                    offset: R::rounded(step.offset),
                    exact: Exact {
                        y: step.y,
                        origin: 0.0,
                    },
                    series: None,
                    shift: R::rounded(-step.size * step.centre),
                    scaled_weights: [R::rounded(scale * min), R::rounded(scale * max)],
                    drawn_scale: (step.weighted && !law.is_bitwise()).then_some(scale),
                    seed: recursion.multipliers.sample_seed(step.key),
                    damped: recursion.damped && may_overshoot(loss, gain, step.y),
                };
                if R::IS_SINGLE {
                    let z = dot(&rows.x[index * dim..][..dim], origin) + step.offset;
                    fits &= row.measure_from(z, &step, gain, recursion, loss);
                }
            }
            if recursion.thinned {
                let total = rows.steps.iter().map(|step| step.averaging_weight).sum();
                group.averaging_weights[THINNED_ROW] = R::rounded(total);
            }
            if R::IS_SINGLE {
                for numbers in [&*x, &*u, &group.gram, &[group.averaging_weights]] {
                    fits &= fit_single(numbers.as_flattened());
                }
                if !fits {
                    slab.groups.truncate(index);
                    slab.cut_short = true;
                    return;
                }
            }
        }
    }
}

impl<R: Real> Row<R> {
    /// Makes the row one for distances from the predictor `z`, and tells whether `f32` can hold it.
    #[inline(always)]
    fn measure_from(
        &mut self,
        z: f64,
        step: &Step,
        gain: f64,
        recursion: Recursion<'_>,
        built_in: Option<Loss>,
    ) -> bool {
        let (loss, y) = (recursion.loss, step.y);
        (self.offset, self.exact.origin) = (R::rounded(z), z);
        let mut slopes = [R::default(); 6];
        if let Some(Loss::Squared | Loss::Huber { .. } | Loss::Quantile { .. }) = built_in {
            if y != z && (y - z).abs() < LEAST_RESIDUAL {
                return false;
            }
            self.y = R::rounded(y - z);
            slopes[0] = self.y;
        } else if let Some(series) = loss.slope_series(z, y) {
            slopes = series.map(R::rounded);
            let undamped = !self.damped || gain.abs() * 2.0 * loss.stiffness(z, y) <= 0.99;
            self.series = undamped.then_some(slopes);
        } else {
            slopes[0] = R::rounded(loss.slope(z, y));
        }
        let scale = R::rounded(step.size * step.prior_weight);
        fit_single(&slopes) & fit_single(&[scale, self.shift])
    }
}

#[inline(always)]
fn fit_single<R: Real>(numbers: &[R]) -> bool {
    // Without an early exit the loop is vectorised.
    let mut beyond = 0_u32;
    for number in numbers {
        let fits = (number.widened() as f32).abs() <= LARGEST_SINGLE;
        beyond |= u32::from(!fits);
    }
    beyond == 0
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
