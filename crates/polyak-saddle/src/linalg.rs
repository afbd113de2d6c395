//! The little linear algebra that the crate needs, on slices.

use faer::{Mat, MatRef, Side};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::error::{self, Error};

/// Σ term(aᵢ, bᵢ). Eight partial sums, in a fixed order, let the compiler use SIMD.
#[inline]
fn sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    if a.is_empty() {
        return rest;
    }
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += term(a[lane], b[lane]));
    }
    sums.iter().sum::<f64>() + rest
}

#[inline]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |a, b| a * b)
}

#[inline]
pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |a, b| (a - b) * (a - b)).sqrt()
}

pub(crate) fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

/// `target += factor * other`
#[inline]
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, other: &[f64]) {
    for (target, other) in target.iter_mut().zip(other) {
        *target += factor * other;
    }
}

#[inline]
pub(crate) fn scale(target: &mut [f64], factor: f64) {
    target.iter_mut().for_each(|value| *value *= factor);
}

/// Multiplies each entry by its own factor.
#[inline]
pub(crate) fn multiply(target: &mut [f64], factors: &[f64]) {
    for (target, factor) in target.iter_mut().zip(factors) {
        *target *= factor;
    }
}

/// Writes `values` over `out`, as far as both reach.
#[inline]
pub(crate) fn assign(out: &mut [f64], values: impl IntoIterator<Item = f64>) {
    for (out, value) in out.iter_mut().zip(values) {
        *out = value;
    }
}

/// `from + distance * direction`
#[inline]
pub(crate) fn moved(from: &[f64], distance: f64, direction: &[f64]) -> impl Iterator<Item = f64> {
    let pairs = from.iter().zip(direction);
    pairs.map(move |(from, direction)| from + distance * direction)
}

/// Removes from `target` its components along the orthonormal vectors `basis`.
pub(crate) fn project_out<'a>(target: &mut [f64], basis: impl IntoIterator<Item = &'a Vec<f64>>) {
    for vector in basis {
        add_scaled(target, -dot(target, vector), vector);
    }
}

pub(crate) fn normal<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rng.sample(StandardNormal)
}

/// A uniform unit vector orthogonal to `excluded`, which must not span the space.
pub(crate) fn random_unit(dim: usize, excluded: &[Vec<f64>], rng: &mut impl Rng) -> Vec<f64> {
    let mut vector: Vec<f64> = (0..dim).map(|_| normal(rng)).collect();
    project_out(&mut vector, excluded);
    let length = norm(&vector);
    scale(&mut vector, length.recip());
    vector
}

/// Checks that `matrix` is finite, symmetric and of order `dim`.
pub(crate) fn check_symmetric(
    name: &'static str,
    matrix: MatRef<'_, f64>,
    dim: usize,
) -> Result<(), Error> {
    error::sized(name, matrix.nrows(), error::at_least_one("dim", dim)?)?;
    error::sized(name, matrix.ncols(), dim)?;
    let tolerance = 1e-8 * matrix.norm_max();
    for (i, j) in (0..dim).flat_map(|i| (0..dim).map(move |j| (i, j))) {
        let mirrored = (matrix[(i, j)] - matrix[(j, i)]).abs() <= tolerance;
        let allowed = "finite and symmetric in every entry";
        error::require(name, matrix[(i, j)], mirrored, allowed)?;
    }
    Ok(())
}

/// The eigendecomposition of a symmetric matrix, with the eigenvalues ascending.
#[derive(Debug, Clone)]
pub(crate) struct Eigen {
    pub(crate) values: Vec<f64>,
    pub(crate) vectors: Mat<f64>,
}

impl Eigen {
    pub(crate) fn new(name: &'static str, matrix: MatRef<'_, f64>) -> Result<Self, Error> {
        check_symmetric(name, matrix, matrix.nrows())?;
        let eigen = matrix
            .self_adjoint_eigen(Side::Lower)
            .map_err(|_| Error::NotConverged { name })?;
        Ok(Self {
            values: eigen.S().column_vector().iter().copied().collect(),
            vectors: eigen.U().to_owned(),
        })
    }

    /// As [`new`](Self::new), for a matrix that must have no negative eigenvalue.
    pub(crate) fn of_covariance(
        name: &'static str,
        matrix: MatRef<'_, f64>,
    ) -> Result<Self, Error> {
        let mut eigen = Self::new(name, matrix)?;
        let lowest = eigen.values[0];
        let allowed = "at least 0 in every eigenvalue";
        error::require(name, lowest, lowest >= -1e-8 * matrix.norm_max(), allowed)?;
        eigen
            .values
            .iter_mut()
            .for_each(|value| *value = value.max(0.0));
        Ok(eigen)
    }

    pub(crate) fn vector(&self, index: usize) -> &[f64] {
        self.vectors.col_as_slice(index)
    }
}

/// The point between `inside` and `outside` at which `holds` stops being true.
pub(crate) fn bisect(mut inside: f64, mut outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..100 {
        let middle = inside.midpoint(outside);
        if holds(middle) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    outside
}
