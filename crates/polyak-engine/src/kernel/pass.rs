//! One pass over a panel's tiles, which is most of the kernel's arithmetic.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use pulp::Simd;

use super::panel::PerGroup;
use super::real::{Real, Vectors};
use super::slab::{GROUP_ROWS, PerRow, THINNED_ROW};
use super::tile::Coordinate;

/// Moves the tiles by four steps along `u`, adds the iterates to their sums, and takes the dot
/// products with the next four rows `x`.
pub(super) struct Pass<'a, R: Real> {
    pub(super) coordinates: &'a mut [Coordinate<R>],
    pub(super) lengths: &'a PerGroup<R>,
    pub(super) u: &'a [PerRow<R>],
    pub(super) averaging_weights: &'a PerRow<R>,
    pub(super) thinned: bool,
    pub(super) x: &'a [PerRow<R>],
    pub(super) dots: &'a mut PerGroup<R>,
}

impl<R: Real> pulp::WithSimd for &mut Pass<'_, R> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Stepping and multiplying in one loop needs 22 registers.
        match (const { S::REGISTER_COUNT >= 32 }, self.thinned) {
            (true, false) => self.run::<_, true, false>(R::on(simd)),
            (true, true) => self.run::<_, true, true>(R::on(simd)),
            (false, false) => self.run::<_, false, false>(R::on(simd)),
            (false, true) => self.run::<_, false, true>(R::on(simd)),
        }
    }
}

/// The vectors that share each load of a row's entry.
const WIDTH: usize = 2;

/// Those for each row of a group.
type Registers<V> = [[<V as Vectors>::Vector; WIDTH]; GROUP_ROWS];

impl<R: Real> Pass<'_, R> {
    #[inline(always)]
    fn run<V: Vectors<Real = R>, const ONE_LOOP: bool, const THINNED: bool>(&mut self, simd: V)
    where
        [V::Vector; WIDTH]: Pod,
    {
        let (zero, dim) = (simd.constant(0.0), self.x.len());
        let mut averaging = [zero; GROUP_ROWS];
        for (vector, &weight) in averaging.iter_mut().zip(self.averaging_weights) {
            *vector = simd.splat(weight);
        }
        let (mut rest, mut tile) = (&mut *self.coordinates, 0);
        while let Some((coordinates, later)) = rest.split_at_mut_checked(dim) {
            for part in 0..V::PARTS / WIDTH {
                let [mut lengths, mut dots] = [[[zero; WIDTH]; GROUP_ROWS]; 2];
                for (lengths, all) in lengths.iter_mut().zip(self.lengths) {
                    *lengths = cast_slice(std::slice::from_ref(&all.0[tile]))[part];
                }
                for (coordinate, (u, x)) in coordinates.iter_mut().zip(self.u.iter().zip(self.x)) {
                    let mut iterate: [V::Vector; WIDTH] = *part_of(&mut coordinate.iterate, part);
                    let mut sum: [V::Vector; WIDTH] = *part_of(&mut coordinate.sum, part);
                    for row in 0..GROUP_ROWS {
                        let along = simd.splat(u[row]);
                        for k in 0..WIDTH {
                            if !THINNED || row == THINNED_ROW {
                                sum[k] = simd.mul_add(averaging[row], iterate[k], sum[k]);
                            }
                            iterate[k] = simd.negate_mul_add(lengths[row][k], along, iterate[k]);
                        }
                    }
                    if ONE_LOOP {
                        add_products(simd, &mut dots, x, iterate);
                    }
                    *part_of(&mut coordinate.iterate, part) = iterate;
                    *part_of(&mut coordinate.sum, part) = sum;
                }
                if !ONE_LOOP {
                    for (coordinate, x) in coordinates.iter_mut().zip(self.x) {
                        add_products(simd, &mut dots, x, *part_of(&mut coordinate.iterate, part));
                    }
                }
                for (all, dots) in self.dots.iter_mut().zip(dots) {
                    *part_of(&mut all.0[tile], part) = dots;
                }
            }
            (rest, tile) = (later, tile + 1);
        }
    }
}

#[inline(always)]
fn add_products<V: Vectors>(
    simd: V,
    dots: &mut Registers<V>,
    x: &PerRow<V::Real>,
    iterate: [V::Vector; WIDTH],
) {
    for row in 0..GROUP_ROWS {
        let entry = simd.splat(x[row]);
        for k in 0..WIDTH {
            dots[row][k] = simd.mul_add(entry, iterate[k], dots[row][k]);
        }
    }
}

#[inline(always)]
fn part_of<V: Pod>(lanes: &mut impl Pod, part: usize) -> &mut V {
    &mut cast_slice_mut(std::slice::from_mut(lanes))[part]
}
