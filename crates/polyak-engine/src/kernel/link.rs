//! A loss's slope and stiffness, for a vector of predictors at once.
//!
//! All of it is forced inline: one call that is not loses the instruction set, and 30-fold speed.

use polyak_oracle::LinearLoss;
use pulp::Simd;

/// The vector form of a [`LinearLoss`].
pub(super) trait Link: Copy {
    /// The slope, and the stiffness if `damped`.
    fn evaluate<S: Simd>(self, simd: S, z: S::f64s, y: f64, damped: bool) -> (S::f64s, S::f64s);
}

#[derive(Clone, Copy)]
pub(super) struct Squared;

impl Link for Squared {
    #[inline(always)]
    fn evaluate<S: Simd>(self, simd: S, z: S::f64s, y: f64, _: bool) -> (S::f64s, S::f64s) {
        (simd.sub_f64s(z, simd.splat_f64s(y)), simd.splat_f64s(1.0))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Logistic;

impl Link for Logistic {
    #[inline(always)]
    fn evaluate<S: Simd>(self, simd: S, z: S::f64s, y: f64, _: bool) -> (S::f64s, S::f64s) {
        let (event, other) = exp_as_ratio(simd, z);
        let mean = simd.div_f64s(event, simd.add_f64s(event, other));
        let slope = simd.sub_f64s(mean, simd.splat_f64s(y));
        let curvature = simd.negate_mul_add_f64s(mean, mean, mean);
        (slope, simd.max_f64s(curvature, simd.abs_f64s(slope)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Poisson;

impl Link for Poisson {
    #[inline(always)]
    fn evaluate<S: Simd>(self, simd: S, z: S::f64s, y: f64, _: bool) -> (S::f64s, S::f64s) {
        let (numerator, denominator) = exp_as_ratio(simd, z);
        let mean = simd.div_f64s(numerator, denominator);
        let slope = simd.sub_f64s(mean, simd.splat_f64s(y));
        (slope, simd.max_f64s(mean, simd.abs_f64s(slope)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Quantile(pub(super) f64);

impl Link for Quantile {
    #[inline(always)]
    fn evaluate<S: Simd>(self, simd: S, z: S::f64s, y: f64, _: bool) -> (S::f64s, S::f64s) {
        let above = simd.less_than_f64s(simd.splat_f64s(y), z);
        let slope = simd.select_f64s(
            above,
            simd.splat_f64s(1.0 - self.0),
            simd.splat_f64s(-self.0),
        );
        (slope, simd.splat_f64s(0.0))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Huber(pub(super) f64);

impl Link for Huber {
    #[inline(always)]
    fn evaluate<S: Simd>(self, simd: S, z: S::f64s, y: f64, _: bool) -> (S::f64s, S::f64s) {
        let residual = simd.sub_f64s(z, simd.splat_f64s(y));
        let slope = clamp(simd, residual, self.0);
        let inside = simd.equal_f64s(slope, residual);
        (
            slope,
            simd.select_f64s(inside, simd.splat_f64s(1.0), simd.splat_f64s(0.0)),
        )
    }
}

/// A user's loss, lane by lane.
impl Link for &(dyn LinearLoss + Sync) {
    #[inline(always)]
    fn evaluate<S: Simd>(self, _: S, z: S::f64s, y: f64, damped: bool) -> (S::f64s, S::f64s) {
        let (mut slopes, mut stiffnesses) = ([z], [z]);
        for lane in bytemuck::cast_slice_mut::<_, f64>(&mut slopes) {
            *lane = self.slope(*lane, y);
        }
        if damped {
            for lane in bytemuck::cast_slice_mut::<_, f64>(&mut stiffnesses) {
                *lane = self.stiffness(*lane, y);
            }
        }
        (slopes[0], stiffnesses[0])
    }
}

#[inline(always)]
fn clamp<S: Simd>(simd: S, value: S::f64s, limit: f64) -> S::f64s {
    simd.min_f64s(
        simd.max_f64s(value, simd.splat_f64s(-limit)),
        simd.splat_f64s(limit),
    )
}

/// eᶻ as a numerator and a denominator, so that the sigmoid needs just one division.
///
/// With z = k·ln 2 + r, eʳ is its [6/6] Padé approximant, whose error is under 10⁻¹⁸. Beyond
/// |z| = 600 the value stays put, which is still far enough to make a wild path diverge.
#[inline(always)]
fn exp_as_ratio<S: Simd>(simd: S, z: S::f64s) -> (S::f64s, S::f64s) {
    // Adding this rounds to a whole number, and leaves k + 1023 in the lowest bits.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64 + 1023.0;
    const LN_2_REMAINDER: f64 = 2.319_046_813_846_299_6e-17;

    let z = clamp(simd, z, 600.0);
    let rounded = simd.mul_add_f64s(
        z,
        simd.splat_f64s(std::f64::consts::LOG2_E),
        simd.splat_f64s(ROUNDER),
    );
    let k = simd.sub_f64s(rounded, simd.splat_f64s(ROUNDER));
    let r = simd.mul_add_f64s(k, simd.splat_f64s(-std::f64::consts::LN_2), z);
    let r = simd.mul_add_f64s(k, simd.splat_f64s(-LN_2_REMAINDER), r);
    let power_of_two = simd.transmute_f64s_u64s(
        simd.mul_u64s(simd.transmute_u64s_f64s(rounded), simd.splat_u64s(1 << 52)),
    );

    let square = simd.mul_f64s(r, r);
    let even = simd.add_f64s(square, simd.splat_f64s(840.0));
    let even = simd.mul_add_f64s(even, square, simd.splat_f64s(75_600.0));
    let even = simd.mul_add_f64s(even, square, simd.splat_f64s(665_280.0));
    let odd = simd.mul_add_f64s(square, simd.splat_f64s(42.0), simd.splat_f64s(10_080.0));
    let odd = simd.mul_add_f64s(odd, square, simd.splat_f64s(332_640.0));
    (
        simd.mul_f64s(simd.mul_add_f64s(odd, r, even), power_of_two),
        simd.negate_mul_add_f64s(odd, r, even),
    )
}
