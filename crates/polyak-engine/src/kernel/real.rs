//! One set of operations for vectors of `f64` and of `f32`, so that the kernel is written once.
//!
//! The arithmetic is forced inline. A function that is not inlined is compiled without the vector
//! instructions, and the kernel then runs 30 times slower.

use std::fmt::Debug;
use std::ops::{Index, IndexMut};

use bytemuck::Pod;
use pulp::Simd;

/// Runs `task` in a function of its own, which is compiled once however many loops call it.
#[inline(never)]
pub(super) fn apart<S: Simd>(simd: S, task: impl pulp::WithSimd<Output = ()>) {
    simd.vectorize(task);
}

/// The type in which the replicas step.
pub(super) trait Real: Pod + Debug + Default + Send + Sync {
    /// The replicas in a tile: two vectors of the widest instruction set.
    const LANES: usize;
    const IS_SINGLE: bool = size_of::<Self>() == size_of::<f32>();
    /// One number for each replica of a tile.
    type Lanes: Pod + Debug + Default + Send + Index<usize, Output = Self> + IndexMut<usize>;
    type On<S: Simd>: Vectors<Real = Self>;

    fn on<S: Simd>(simd: S) -> Self::On<S>;
    fn rounded(value: f64) -> Self;
    fn widened(self) -> f64;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
}

/// An instruction set's arithmetic on vectors of one [`Real`].
pub(super) trait Vectors: Copy {
    type Real: Real;
    type Vector: Pod;
    /// The vectors in a tile.
    const PARTS: usize = size_of::<<Self::Real as Real>::Lanes>() / size_of::<Self::Vector>();

    fn splat(self, value: Self::Real) -> Self::Vector;
    fn abs(self, a: Self::Vector) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn div(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// c + a·b, rounded once.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// c − a·b, rounded once.
    fn negate_mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// The greatest of the lanes.
    fn greatest(self, a: Self::Vector) -> Self::Real;
    /// The first choice in the lanes where a < b, and the second elsewhere.
    fn if_less(self, a: Self::Vector, b: Self::Vector, choices: [Self::Vector; 2]) -> Self::Vector;
    /// For each lane of a tile's vector `part`, the choice that its bit names.
    fn by_bits(self, bits: u64, part: usize, choices: [Self::Vector; 2]) -> Self::Vector;
    /// The numbers whose exponent fields are the lowest bits of `a`.
    fn bits_to_exponent(self, a: Self::Vector) -> Self::Vector;

    #[inline(always)]
    fn constant(self, value: f64) -> Self::Vector {
        self.splat(Self::Real::rounded(value))
    }

    /// By Horner's rule, with the constant term first among the `coefficients`.
    #[inline(always)]
    fn polynomial(self, coefficients: &[Self::Real; 6], a: Self::Vector) -> Self::Vector {
        let mut value = self.splat(coefficients[5]);
        for &coefficient in coefficients[..5].iter().rev() {
            value = self.mul_add(value, a, self.splat(coefficient));
        }
        value
    }

    #[inline(always)]
    fn clamp(self, a: Self::Vector, limit: f64) -> Self::Vector {
        self.min(self.max(a, self.constant(-limit)), self.constant(limit))
    }
}

macro_rules! real {
    (
        $real:ident, $name:ident, $vector:ident, $bits:ident, $lanes:literal,
        { $($method:ident($($argument:ident),*) = $pulp:ident),* },
        $splat:ident, $greatest:ident, $less:ident, $select:ident,
        $splat_bits:ident, $and_bits:ident, $equal_bits:ident, $mul_bits:ident
    ) => {
        #[derive(Clone, Copy)]
        pub(super) struct $name<S>(S);

        impl Real for $real {
            const LANES: usize = $lanes;
            type Lanes = [$real; $lanes];
            type On<S: Simd> = $name<S>;

            #[inline(always)]
            fn on<S: Simd>(simd: S) -> $name<S> {
                $name(simd)
            }

            #[inline(always)]
            fn rounded(value: f64) -> Self {
                value as $real
            }

            #[inline(always)]
            fn widened(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                $real::mul_add(self, factor, addend)
            }
        }

        impl<S: Simd> Vectors for $name<S> {
            type Real = $real;
            type Vector = S::$vector;

            $(
                #[inline(always)]
                fn $method(self, $($argument: Self::Vector),*) -> Self::Vector {
                    self.0.$pulp($($argument),*)
                }
            )*

            #[inline(always)]
            fn splat(self, value: $real) -> Self::Vector {
                self.0.$splat(value)
            }

            #[inline(always)]
            fn greatest(self, a: Self::Vector) -> $real {
                self.0.$greatest(a)
            }

            #[inline(always)]
            fn if_less(
                self,
                a: Self::Vector,
                b: Self::Vector,
                [less, other]: [Self::Vector; 2],
            ) -> Self::Vector {
                self.0.$select(self.0.$less(a, b), less, other)
            }

            #[inline(always)]
            fn by_bits(self, bits: u64, part: usize, [clear, set]: [Self::Vector; 2]) -> Self::Vector {
                const LANE_BITS: [$bits; $lanes] = {
                    let (mut bits, mut lane) = ([0; $lanes], 0);
                    while lane < $lanes {
                        bits[lane] = 1 << lane;
                        lane += 1;
                    }
                    bits
                };
                let simd = self.0;
                let own = bytemuck::pod_read_unaligned(bytemuck::cast_slice(
                    &LANE_BITS[part * $lanes / Self::PARTS..][..$lanes / Self::PARTS],
                ));
                let bit = simd.$and_bits(simd.$splat_bits(bits as $bits), own);
                simd.$select(simd.$equal_bits(bit, simd.$splat_bits(0)), clear, set)
            }

            #[inline(always)]
            fn bits_to_exponent(self, a: Self::Vector) -> Self::Vector {
                let shift = self.0.$splat_bits(1 << ($real::MANTISSA_DIGITS - 1));
                bytemuck::cast(self.0.$mul_bits(bytemuck::cast(a), shift))
            }
        }
    };
}

real!(
    f64, Double, f64s, u64, 16,
    {
        abs(a) = abs_f64s, add(a, b) = add_f64s, sub(a, b) = sub_f64s, mul(a, b) = mul_f64s,
        div(a, b) = div_f64s, min(a, b) = min_f64s, max(a, b) = max_f64s,
        mul_add(a, b, c) = mul_add_f64s, negate_mul_add(a, b, c) = negate_mul_add_f64s
    },
    splat_f64s, reduce_max_f64s, less_than_f64s, select_f64s, splat_u64s, and_u64s, equal_u64s, mul_u64s
);

real!(
    f32, Single, f32s, u32, 32,
    {
        abs(a) = abs_f32s, add(a, b) = add_f32s, sub(a, b) = sub_f32s, mul(a, b) = mul_f32s,
        div(a, b) = div_f32s, min(a, b) = min_f32s, max(a, b) = max_f32s,
        mul_add(a, b, c) = mul_add_f32s, negate_mul_add(a, b, c) = negate_mul_add_f32s
    },
    splat_f32s, reduce_max_f32s, less_than_f32s, select_f32s, splat_u32s, and_u32s, equal_u32s, mul_u32s
);
