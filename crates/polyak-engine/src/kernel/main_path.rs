//! The unweighted path, one row at a time, with its coordinates across the lanes.

use polyak_oracle::LinearLoss;

use super::recursion::may_overshoot;
use super::rows::ScheduledRows;
use crate::paths::Paths;

/// The main path, the rows for it to take, and what it meets at each of them.
pub(super) struct MainPath<'a> {
    pub(super) loss: &'a (dyn LinearLoss + Sync),
    pub(super) damped: bool,
    pub(super) path: &'a mut Paths,
    pub(super) batch: ScheduledRows<'a>,
    pub(super) predictors: &'a mut [f64],
    /// The gradient's multiple of u: a·g − c.
    pub(super) slopes: &'a mut [f64],
}

impl pulp::WithSimd for MainPath<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let own = self.loss;
        match own.built_in() {
            Some(loss) => self.advance(&loss),
            None => self.advance(own),
        }
    }
}

impl MainPath<'_> {
    #[inline(always)]
    fn advance(self, loss: &(impl LinearLoss + ?Sized)) {
        let Self {
            damped,
            path,
            batch,
            predictors,
            slopes,
            ..
        } = self;
        let built_in = loss.built_in();
        let rows = batch
            .x
            .chunks_exact(batch.dim)
            .zip(batch.u.chunks_exact(batch.dim));
        let met = predictors.iter_mut().zip(slopes);
        for ((step, (x, u)), (predictor, slope)) in batch.steps.iter().zip(rows).zip(met) {
            let z = dot(x, &path.iterates) + step.offset;
            *predictor = z;
            *slope = step.prior_weight * loss.slope(z, step.y) - step.centre;
            let mut length = step.size * *slope;
            let gain = if damped {
                step.size * step.prior_weight * dot(x, u)
            } else {
                0.0
            };
            if may_overshoot(built_in, gain, step.y) {
                length /= (gain * loss.stiffness(z, step.y)).max(1.0);
            }
            for ((iterate, sum), along) in path.iterates.iter_mut().zip(&mut path.sums).zip(u) {
                *sum = step.averaging_weight.mul_add(*iterate, *sum);
                *iterate = (-length).mul_add(*along, *iterate);
            }
        }
    }
}

/// Sums in a fixed order that every instruction set can vectorise.
#[inline(always)]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (mut sums, a, b) = lane_sums::<16>(a, b);
    let (short, a, b) = lane_sums::<4>(a, b);
    for lane in 0..4 {
        sums[lane] =
            (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12]) + short[lane];
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + lane_sums::<1>(a, b).0[0]
}

/// The products summed in `N` lanes, and what is left of `a` and `b`.
#[inline(always)]
fn lane_sums<'a, const N: usize>(a: &'a [f64], b: &'a [f64]) -> ([f64; N], &'a [f64], &'a [f64]) {
    let ((a_whole, a_rest), (b_whole, b_rest)) = (a.as_chunks::<N>(), b.as_chunks::<N>());
    let mut sums = [0.0; N];
    for (a, b) in a_whole.iter().zip(b_whole) {
        for lane in 0..N {
            sums[lane] = a[lane].mul_add(b[lane], sums[lane]);
        }
    }
    (sums, a_rest, b_rest)
}
