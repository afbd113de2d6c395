//! Small dense matrices, and their products with blocks of rows.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
pub(crate) use polyak_estimate::common::{add_scaled, all_finite, dot, moved};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Rows to a product in [`Square::add_lower`]: their weighted copy stays in the cache.
const TILE_ROWS: usize = 256;

/// Shares of its diagonal that are added, in turn, to a matrix that rounding has left indefinite.
const JITTERS: [f64; 5] = [0.0, 1e-14, 1e-12, 1e-10, 1e-8];

/// Runs `work` with the widest vector instructions that the machine has. They change no bit, since
/// Rust never fuses or reorders arithmetic. Only what is inlined into `work` gains.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// A square matrix, row-major.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Square {
    pub(crate) dim: usize,
    pub(crate) values: Vec<f64>,
}

impl Square {
    pub(crate) fn zeros(dim: usize) -> Self {
        let values = vec![0.0; dim * dim];
        Self { dim, values }
    }

    pub(crate) fn from_fn(dim: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Self {
        let values = (0..dim * dim).map(|at| entry(at / dim, at % dim)).collect();
        Self { dim, values }
    }

    pub(crate) fn from_mat(matrix: MatRef<'_, f64>) -> Self {
        Self::from_fn(matrix.nrows(), |i, j| matrix[(i, j)])
    }

    /// The given rows and columns.
    pub(crate) fn select(&self, kept: &[usize]) -> Self {
        Self::from_fn(kept.len(), |i, j| self.get(kept[i], kept[j]))
    }

    pub(crate) fn dim(&self) -> usize {
        self.dim
    }

    pub(crate) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.dim, self.dim)
    }

    pub(crate) fn get(&self, i: usize, j: usize) -> f64 {
        self.values[i * self.dim + j]
    }

    pub(crate) fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.dim..][..self.dim]
    }

    pub(crate) fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.values[i * self.dim..][..self.dim]
    }

    pub(crate) fn diagonal(&self) -> impl Iterator<Item = f64> {
        (0..self.dim).map(|i| self.get(i, i))
    }

    pub(crate) fn trace(&self) -> f64 {
        self.diagonal().sum()
    }

    pub(crate) fn is_finite(&self) -> bool {
        all_finite(&self.values)
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        let values = self.values.iter().map(|value| factor * value).collect();
        Self { values, ..*self }
    }

    pub(crate) fn add_scaled(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.values, factor, &other.values);
    }

    /// The inverse of a symmetric positive definite matrix, and the share of its diagonal that had
    /// to be added first. Unless that is 0, errors that rest on the inverse may be too small.
    pub(crate) fn inverse(&self) -> Result<(Self, f64)> {
        let attempt = |jitter: f64| {
            let mut matrix = self.view().to_owned();
            (0..self.dim).for_each(|i| matrix[(i, i)] *= 1.0 + jitter);
            let inverse = Self::from_mat(matrix.llt(Side::Lower).ok()?.inverse().as_ref());
            inverse.is_finite().then_some((inverse, jitter))
        };
        JITTERS.into_iter().find_map(attempt).ok_or_else(|| {
            Error::fit(
                "the Hessian is singular, so the rows do not determine every term; \
                 look for extreme values, or fit fewer terms",
            )
        })
    }

    /// For steps and preconditioners, where a jitter changes no result.
    pub(crate) fn approximate_inverse(&self) -> Result<Self> {
        Ok(self.inverse()?.0)
    }

    /// A function of a symmetric matrix, applied to its eigenvalues.
    pub(crate) fn spectral(&self, function: impl Fn(f64) -> f64) -> Result<Self> {
        let eigen = self
            .view()
            .self_adjoint_eigen(Side::Lower)
            .map_err(|_| Error::overflow())?;
        let (vectors, values) = (eigen.U(), eigen.S().column_vector());
        let scaled = Mat::from_fn(self.dim, self.dim, |i, j| {
            vectors[(i, j)] * function(values[j])
        });
        Ok(Self::from_mat((scaled * vectors.transpose()).as_ref()))
    }

    /// Some R with RRᵀ equal to this covariance, which may be singular.
    pub(crate) fn root(&self) -> Result<Self> {
        match self.view().llt(Side::Lower) {
            Ok(factor) => Ok(Self::from_mat(factor.L())),
            Err(_) => self.spectral(|value| value.max(0.0).sqrt()),
        }
    }

    pub(crate) fn apply(&self, vector: &[f64]) -> Vec<f64> {
        (0..self.dim).map(|i| dot(self.row(i), vector)).collect()
    }

    /// Applies the matrix to each row of `x`.
    pub(crate) fn apply_rows(&self, x: &[f64], out: &mut Vec<f64>) {
        out.resize(x.len(), 0.0);
        let rows = x.len() / self.dim;
        // The transpose, stored by columns, is the layout that faer multiplies fastest.
        let out = MatMut::from_column_major_slice_mut(out, self.dim, rows);
        let x = MatRef::from_column_major_slice(x, self.dim, rows);
        matmul(out, Accum::Replace, self.view(), x, 1.0, Par::Seq);
    }

    /// self·middle·selfᵀ.
    pub(crate) fn sandwich(&self, middle: &Self) -> Self {
        Self::from_mat((self.view() * middle.view() * self.view().transpose()).as_ref())
    }

    /// Adds Σ weight·xxᵀ over the rows of `x` to a symmetric matrix.
    pub(crate) fn add_outer(&mut self, x: &[f64], weights: &[f64]) {
        self.add_lower(x, weights);
        self.mirror();
    }

    /// [`add_outer`](Self::add_outer) for the lower triangle alone, until [`mirror`](Self::mirror).
    pub(crate) fn add_lower(&mut self, x: &[f64], weights: &[f64]) {
        let dim = self.dim;
        let mut copy = Vec::new();
        for (x, weights) in x.chunks(dim * TILE_ROWS).zip(weights.chunks(TILE_ROWS)) {
            let weighted = if weights.iter().all(|&weight| weight == 1.0) {
                x
            } else {
                copy.resize(x.len(), 0.0);
                vectorised(
                    #[inline(always)]
                    || {
                        let rows = copy.chunks_exact_mut(dim).zip(x.chunks_exact(dim));
                        for ((to, from), &weight) in rows.zip(weights) {
                            to.iter_mut()
                                .zip(from)
                                .for_each(|(to, from)| *to = weight * from);
                        }
                    },
                );
                &copy
            };
            triangular::matmul(
                MatMut::from_column_major_slice_mut(&mut self.values, dim, dim),
                BlockStructure::TriangularUpper,
                Accum::Add,
                MatRef::from_column_major_slice(weighted, dim, weights.len()),
                BlockStructure::Rectangular,
                MatRef::from_row_major_slice(x, weights.len(), dim),
                BlockStructure::Rectangular,
                1.0,
                Par::Seq,
            );
        }
    }

    /// Copies the lower triangle onto the upper.
    pub(crate) fn mirror(&mut self) {
        for i in 0..self.dim {
            for j in 0..i {
                self.values[j * self.dim + i] = self.values[i * self.dim + j];
            }
        }
    }
}
