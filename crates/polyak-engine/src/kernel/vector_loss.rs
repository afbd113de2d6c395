//! A loss's derivative (its slope) and the bound on its curvature that damping uses (its
//! stiffness), for a vector of predictors at once.

use bytemuck::cast_slice_mut;
use polyak_oracle::LinearLoss;

use super::real::{Real, Vectors};
use super::slab::Row;

/// How far from its centre a [slope's series](LinearLoss::slope_series) holds.
pub(super) const SERIES_REACH: f64 = 0.25;

/// The vector form of a [`LinearLoss`].
pub(super) trait VectorLoss: Copy {
    /// Whether the loss may give its slope's series.
    const HAS_SERIES: bool = false;

    /// The slope, and the stiffness if `damped`. In single precision `z` is the distance from the
    /// origin's predictor, and the results are not used where it is within the row's series' reach.
    fn evaluate<V: Vectors>(
        self,
        simd: V,
        z: V::Vector,
        row: &Row<V::Real>,
        damped: bool,
    ) -> [V::Vector; 2];
}

#[derive(Clone, Copy)]
pub(super) struct Squared;

impl VectorLoss for Squared {
    #[inline(always)]
    fn evaluate<V: Vectors>(
        self,
        simd: V,
        z: V::Vector,
        row: &Row<V::Real>,
        _: bool,
    ) -> [V::Vector; 2] {
        [simd.sub(z, simd.splat(row.y)), simd.constant(1.0)]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Logistic;

impl VectorLoss for Logistic {
    const HAS_SERIES: bool = true;

    #[inline(always)]
    fn evaluate<V: Vectors>(
        self,
        simd: V,
        z: V::Vector,
        row: &Row<V::Real>,
        _: bool,
    ) -> [V::Vector; 2] {
        let (event, other) = exp_as_ratio(simd, whole(simd, z, row));
        let mean = simd.div(event, simd.add(event, other));
        let slope = simd.sub(mean, simd.splat(row.y));
        let curvature = simd.negate_mul_add(mean, mean, mean);
        [slope, simd.max(curvature, simd.abs(slope))]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Poisson;

impl VectorLoss for Poisson {
    const HAS_SERIES: bool = true;

    #[inline(always)]
    fn evaluate<V: Vectors>(
        self,
        simd: V,
        z: V::Vector,
        row: &Row<V::Real>,
        _: bool,
    ) -> [V::Vector; 2] {
        let (numerator, denominator) = exp_as_ratio(simd, whole(simd, z, row));
        let mean = simd.div(numerator, denominator);
        let slope = simd.sub(mean, simd.splat(row.y));
        [slope, simd.max(mean, simd.abs(slope))]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Quantile(pub(super) f64);

impl VectorLoss for Quantile {
    #[inline(always)]
    fn evaluate<V: Vectors>(
        self,
        simd: V,
        z: V::Vector,
        row: &Row<V::Real>,
        _: bool,
    ) -> [V::Vector; 2] {
        let slopes = [simd.constant(1.0 - self.0), simd.constant(-self.0)];
        [
            simd.if_less(simd.splat(row.y), z, slopes),
            simd.constant(0.0),
        ]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Huber(pub(super) f64);

impl VectorLoss for Huber {
    #[inline(always)]
    fn evaluate<V: Vectors>(
        self,
        simd: V,
        z: V::Vector,
        row: &Row<V::Real>,
        _: bool,
    ) -> [V::Vector; 2] {
        let residual = simd.sub(z, simd.splat(row.y));
        let stiffnesses = [simd.constant(0.0), simd.constant(1.0)];
        [
            simd.clamp(residual, self.0),
            simd.if_less(simd.constant(self.0), simd.abs(residual), stiffnesses),
        ]
    }
}

/// A user's loss, lane by lane.
impl VectorLoss for &(dyn LinearLoss + Sync) {
    const HAS_SERIES: bool = true;

    #[inline(always)]
    fn evaluate<V: Vectors>(
        self,
        _: V,
        z: V::Vector,
        row: &Row<V::Real>,
        damped: bool,
    ) -> [V::Vector; 2] {
        let (mut slopes, mut stiffnesses) = ([z], [z]);
        let (slope, stiffness) = (
            cast_slice_mut(&mut slopes),
            cast_slice_mut(&mut stiffnesses),
        );
        lane_by_lane(self, row, damped, slope, stiffness);
        [slopes[0], stiffnesses[0]]
    }
}

/// Replaces the predictors in `slopes` by the slopes there.
#[inline(never)]
fn lane_by_lane<R: Real>(
    loss: &(dyn LinearLoss + Sync),
    row: &Row<R>,
    damped: bool,
    slopes: &mut [R],
    stiffnesses: &mut [R],
) {
    for (slope, stiffness) in slopes.iter_mut().zip(stiffnesses) {
        if row.series.is_some() && slope.widened().abs() <= SERIES_REACH {
            continue;
        }
        let (z, y) = (row.exact.origin + slope.widened(), row.exact.y);
        let mut values = [loss.slope(z, y), 0.0];
        if damped {
            values[1] = loss.stiffness(z, y);
        }
        // A step this stiff depends only on the ratio of the two, which `f32` can still hold.
        if R::IS_SINGLE && values[1] > 1e20 {
            values = [values[0] / values[1] * 1e20, 1e20];
        }
        [*slope, *stiffness] = values.map(R::rounded);
    }
}

/// The predictor itself, where `z` may be its distance from the origin's.
#[inline(always)]
fn whole<V: Vectors>(simd: V, z: V::Vector, row: &Row<V::Real>) -> V::Vector {
    if V::Real::IS_SINGLE {
        simd.add(z, simd.splat(row.offset))
    } else {
        z
    }
}

/// eᶻ as a numerator and a denominator, so that the sigmoid needs just one division.
///
/// With z = k·ln 2 + r, eʳ is a Padé approximant: [6/6] with an error under 10⁻¹⁸, or in single
/// precision [3/3] with one under 10⁻⁸. Beyond |z| = 600, or 80, the value stays put, which is
/// still far enough to make a wild path diverge.
#[inline(always)]
fn exp_as_ratio<V: Vectors>(simd: V, z: V::Vector) -> (V::Vector, V::Vector) {
    use std::f64::consts::{LN_2, LOG2_E};

    let is_double = !V::Real::IS_SINGLE;
    // Adding `rounder` rounds to a whole number, and leaves the exponent of 2ᵏ in the lowest bits.
    let (limit, rounder, ln_2_remainder) = if is_double {
        let remainder = 2.319_046_813_846_299_6e-17;
        (600.0, 1.5 * (1_u64 << 52) as f64 + 1023.0, remainder)
    } else {
        let remainder = LN_2 - f64::from(LN_2 as f32);
        (80.0, 1.5 * f64::from(1 << 23) + 127.0, remainder)
    };
    let z = simd.clamp(z, limit);
    let rounded = simd.mul_add(z, simd.constant(LOG2_E), simd.constant(rounder));
    let k = simd.sub(rounded, simd.constant(rounder));
    let r = simd.mul_add(k, simd.constant(-LN_2), z);
    let r = simd.mul_add(k, simd.constant(-ln_2_remainder), r);

    let square = simd.mul(r, r);
    let (even, odd) = if is_double {
        let even = simd.add(square, simd.constant(840.0));
        let even = simd.mul_add(even, square, simd.constant(75_600.0));
        let odd = simd.mul_add(square, simd.constant(42.0), simd.constant(10_080.0));
        (
            simd.mul_add(even, square, simd.constant(665_280.0)),
            simd.mul_add(odd, square, simd.constant(332_640.0)),
        )
    } else {
        (
            simd.mul_add(square, simd.constant(12.0), simd.constant(120.0)),
            simd.add(square, simd.constant(60.0)),
        )
    };
    (
        simd.mul(simd.mul_add(odd, r, even), simd.bits_to_exponent(rounded)),
        simd.negate_mul_add(odd, r, even),
    )
}
