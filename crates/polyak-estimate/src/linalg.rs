//! Dense algebra on slices and faer's matrices, any of which may be empty.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatRef, Par, Side};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Dxsm;

use crate::common::{add_scaled, dot};
use crate::error::{Obstacle, Result};

pub(crate) fn norm(x: &[f64]) -> f64 {
    dot(x, x).sqrt()
}

/// The greatest absolute value, which is 0 for none.
pub(crate) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, x| most.max(x.abs()))
}

pub(crate) fn scaled(factor: f64, x: &[f64]) -> Vec<f64> {
    x.iter().map(|x| factor * x).collect()
}

pub(crate) fn zip_with(a: &[f64], b: &[f64], join: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| join(a, b)).collect()
}

/// a/b, or 0 where b is 0: a coordinate that has no size has no say.
pub(crate) fn ratio(a: f64, b: f64) -> f64 {
    if b == 0.0 { 0.0 } else { a / b }
}

/// Standard normal numbers, the same for the same seed.
pub(crate) fn normals(seed: u64, count: usize) -> Vec<f64> {
    let draws = StandardNormal.sample_iter(Pcg64Dxsm::seed_from_u64(seed));
    draws.take(count).collect()
}

pub(crate) fn columns(matrix: &Mat<f64>) -> impl Iterator<Item = &[f64]> {
    (0..matrix.ncols()).map(|k| matrix.col_as_slice(k))
}

pub(crate) fn from_columns(rows: usize, columns: &[impl AsRef<[f64]>]) -> Mat<f64> {
    Mat::from_fn(rows, columns.len(), |j, k| columns[k].as_ref()[j])
}

/// The columns of `left`, and then those of `right`.
pub(crate) fn beside(left: &Mat<f64>, right: &Mat<f64>) -> Mat<f64> {
    from_columns(
        left.nrows(),
        &Vec::from_iter(columns(left).chain(columns(right))),
    )
}

pub(crate) fn times(matrix: &Mat<f64>, x: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; matrix.nrows()];
    columns(matrix)
        .zip(x)
        .for_each(|(column, &x)| add_scaled(&mut out, x, column));
    out
}

pub(crate) fn transposed_times(matrix: &Mat<f64>, x: &[f64]) -> Vec<f64> {
    columns(matrix).map(|column| dot(column, x)).collect()
}

/// Vectors that lie one after another, as the columns of a matrix.
pub(crate) fn as_columns(values: &[f64], dim: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, dim, values.len() / dim)
}

/// Adds Σxxᵀ over the columns x.
pub(crate) fn add_outer(total: &mut Mat<f64>, x: MatRef<'_, f64>) {
    matmul(total.as_mut(), Accum::Add, x, x.transpose(), 1.0, Par::Seq);
}

pub(crate) fn symmetrised(matrix: &Mat<f64>) -> Mat<f64> {
    let dim = matrix.nrows();
    Mat::from_fn(dim, dim, |a, b| 0.5 * (matrix[(a, b)] + matrix[(b, a)]))
}

/// diag(`factors`)·`matrix`·diag(`factors`).
pub(crate) fn rescaled(matrix: &Mat<f64>, factors: &[f64]) -> Mat<f64> {
    let dim = factors.len();
    Mat::from_fn(dim, dim, |a, b| factors[a] * matrix[(a, b)] * factors[b])
}

pub(crate) fn inverse(matrix: &Mat<f64>) -> Option<Mat<f64>> {
    let inverse = match matrix.nrows() {
        0 => matrix.clone(),
        _ => matrix.partial_piv_lu().inverse(),
    };
    inverse.is_all_finite().then_some(inverse)
}

/// A symmetric matrix's eigenvalues, ascending, with their vectors.
pub(crate) struct Eigen {
    pub(crate) values: Vec<f64>,
    pub(crate) vectors: Mat<f64>,
}

impl Eigen {
    /// A matrix that is not finite comes only from a search that has gone astray.
    pub(crate) fn new(matrix: &Mat<f64>) -> Result<Self> {
        let (dim, scale) = (matrix.nrows(), matrix.norm_max());
        if !matrix.is_all_finite() {
            return Err(Obstacle::Stalled.into());
        }
        if dim == 0 || scale == 0.0 {
            let (values, vectors) = (vec![0.0; dim], Mat::identity(dim, dim));
            return Ok(Self { values, vectors });
        }
        // The solver squares the entries.
        let bounded = Mat::from_fn(dim, dim, |a, b| matrix[(a, b)] / scale);
        let eigen = (bounded.self_adjoint_eigen(Side::Lower)).map_err(|_| Obstacle::Stalled)?;
        Ok(Self {
            values: (0..dim).map(|k| scale * eigen.S()[k]).collect(),
            vectors: eigen.U().to_owned(),
        })
    }

    /// The vectors, each multiplied by a function of its value.
    pub(crate) fn weighted(&self, weight: impl Fn(f64) -> f64) -> Mat<f64> {
        let weights = Vec::from_iter(self.values.iter().map(|&value| weight(value)));
        Mat::from_fn(weights.len(), weights.len(), |j, k| {
            self.vectors[(j, k)] * weights[k]
        })
    }
}
