//! A row's step length in each replica of a panel: α·(w·a·slope − c), damped if the row needs it.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::panel::{HighWeights, PANEL_WORDS, PerGroup, PerReplica};
use super::real::{Real, Vectors, apart};
use super::slab::{GROUP_ROWS, Group, Row};
use super::vector_loss::{SERIES_REACH, VectorLoss};
use crate::Multipliers;
use crate::weights::WORD;

/// A group's dot products with a panel's replicas, and room for its step lengths.
pub(super) struct Lengths<'a, R: Real, K> {
    pub(super) loss: K,
    pub(super) multipliers: &'a Multipliers,
    pub(super) first_replica: usize,
    pub(super) tiles: usize,
    pub(super) group: &'a Group<R>,
    pub(super) high: &'a HighWeights,
    pub(super) dots: &'a PerGroup<R>,
    pub(super) lengths: &'a mut PerGroup<R>,
}

impl<R: Real, K: VectorLoss> Lengths<'_, R, K> {
    /// Finds row `ROW`'s step lengths, given those of the rows before it.
    #[inline(always)]
    pub(super) fn find<S: Simd, const ROW: usize>(&mut self, simd: S) {
        let row = &self.group.rows[ROW];
        let found = if row.drawn_scale.is_some() {
            false
        } else if const { R::IS_SINGLE && K::HAS_SERIES } && row.series.is_some() {
            self.undamped::<_, ROW, true>(R::on(simd))
        } else {
            !row.damped && self.undamped::<_, ROW, false>(R::on(simd))
        };
        if !found {
            let lengths = Lengths {
                lengths: &mut *self.lengths,
                ..*self
            };
            apart(simd, AnyRow(lengths, ROW));
        }
    }

    /// The usual case: no damping, and weights picked by bits. It fails if the slopes are to come
    /// from the row's `SERIES`, and a replica is beyond its reach.
    #[inline(always)]
    fn undamped<V: Vectors<Real = R>, const ROW: usize, const SERIES: bool>(
        &mut self,
        simd: V,
    ) -> bool {
        let row = self.group.rows[ROW];
        let series = row.series.unwrap_or_default();
        let mut farthest = simd.constant(0.0);
        for tile in 0..self.tiles {
            for part in 0..V::PARTS {
                let z = self.predictors(simd, &row, ROW, (tile, part));
                let slope = if SERIES {
                    farthest = simd.max(simd.abs(z), farthest);
                    simd.polynomial(&series, z)
                } else {
                    self.loss.evaluate(simd, z, &row, false)[0]
                };
                let weight = self.picked_weights(simd, &row, ROW, (tile, part));
                let length = simd.mul_add(weight, slope, simd.splat(row.shift));
                *self.lengths[ROW].vector_mut::<V>((tile, part)) = length;
            }
        }
        !SERIES || simd.greatest(farthest).widened() <= SERIES_REACH
    }

    /// Any case. A replica within reach of the row's series gets the bits that it would in the
    /// usual case, so that it does not depend on its neighbours.
    #[inline(always)]
    fn any<V: Vectors<Real = R>>(&mut self, simd: V, index: usize) {
        let (row, mut drawn) = (self.group.rows[index], PerReplica::<R>::default());
        if let Some(scale) = row.drawn_scale {
            let weights = &mut [0.0; PANEL_WORDS * WORD][..self.tiles * R::LANES];
            self.multipliers
                .fill_from(row.seed, self.first_replica, weights);
            for (drawn, weight) in cast_slice_mut(&mut drawn.0).iter_mut().zip(weights) {
                *drawn = R::rounded(*weight * scale);
            }
        }
        let (shift, leverage) = (simd.splat(row.shift), self.group.gram[index][index]);
        for vector in 0..self.tiles * V::PARTS {
            let place = (vector / V::PARTS, vector % V::PARTS);
            let z = self.predictors(simd, &row, index, place);
            let weight = match row.drawn_scale {
                Some(_) => drawn.vector::<V>(place),
                None => self.picked_weights(simd, &row, index, place),
            };
            let [slope, stiffness] = self.loss.evaluate(simd, z, &row, row.damped);
            let mut length = simd.mul_add(weight, slope, shift);
            if row.damped {
                let overshoot = simd.mul(simd.mul(weight, simd.splat(leverage)), stiffness);
                length = simd.div(length, simd.max(overshoot, simd.constant(1.0)));
            }
            if const { R::IS_SINGLE && K::HAS_SERIES }
                && let Some(series) = &row.series
            {
                let near = simd.mul_add(weight, simd.polynomial(series, z), shift);
                length = simd.if_less(simd.constant(SERIES_REACH), simd.abs(z), [length, near]);
            }
            *self.lengths[index].vector_mut::<V>(place) = length;
        }
    }

    /// Row `index`'s predictors, after the steps of the rows before it. In single precision they
    /// are distances from the origin's.
    #[inline(always)]
    fn predictors<V: Vectors<Real = R>>(
        &self,
        simd: V,
        row: &Row<R>,
        index: usize,
        place: (usize, usize),
    ) -> V::Vector {
        let mut z = self.dots[index].vector::<V>(place);
        if !R::IS_SINGLE {
            z = simd.add(z, simd.splat(row.offset));
        }
        for earlier in 0..index.min(GROUP_ROWS - 1) {
            let gram = simd.splat(self.group.gram[earlier][index]);
            z = simd.negate_mul_add(self.lengths[earlier].vector::<V>(place), gram, z);
        }
        z
    }

    /// α·a·w under the default law.
    #[inline(always)]
    fn picked_weights<V: Vectors<Real = R>>(
        &self,
        simd: V,
        row: &Row<R>,
        index: usize,
        (tile, part): (usize, usize),
    ) -> V::Vector {
        let ([min, max], first) = (row.scaled_weights, tile * R::LANES);
        let bits = self.high[first / WORD][index] >> (first % WORD);
        simd.by_bits(bits, part, [simd.splat(min), simd.splat(max)])
    }
}

/// The rarer cases of one row, which are compiled once for all four.
struct AnyRow<'a, R: Real, K>(Lengths<'a, R, K>, usize);

impl<R: Real, K: VectorLoss> pulp::WithSimd for AnyRow<'_, R, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        self.0.any(R::on(simd), self.1);
    }
}

impl<R: Real> PerReplica<R> {
    #[inline(always)]
    fn vector<V: Vectors>(&self, (tile, part): (usize, usize)) -> V::Vector {
        cast_slice(&self.0)[tile * V::PARTS + part]
    }

    #[inline(always)]
    fn vector_mut<V: Vectors>(&mut self, (tile, part): (usize, usize)) -> &mut V::Vector {
        &mut cast_slice_mut(&mut self.0)[tile * V::PARTS + part]
    }
}
