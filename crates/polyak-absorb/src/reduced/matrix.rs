//! The reduced matrix in memory: products with it, and approximate inverses of it.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::matmul;
use faer::sparse::linalg::cholesky::{LltRef, SymbolicCholesky, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMat, SymbolicSparseColMat};
use faer::{Accum, Conj, Mat, MatMut, MatRef, Par, Side};

use super::assembly::{Assembly, Entries, SparseRow, row_start};
use crate::frame::add_scaled;

/// S is singular, so its inverses are those of S plus this share of each slot's Σh.
const RIDGE: f64 = 1e-10;

#[derive(Default)]
pub(super) struct Matrix {
    entries: Stored,
    /// With the ridge.
    diagonal: Vec<f64>,
    factor: Option<Factor>,
}

#[derive(Default)]
enum Stored {
    Dense(Mat<f64>),
    /// The upper triangle. Each column ends with its diagonal entry.
    Sparse(SparseColMat<usize, f64>),
    #[default]
    Unknown,
}

enum Factor {
    Dense(Mat<f64>),
    Sparse(Box<SymbolicCholesky<usize>>, Vec<f64>),
}

impl Matrix {
    pub(super) fn new(assembly: Assembly) -> Self {
        let Assembly {
            masses,
            diagonal,
            entries,
            ..
        } = assembly;
        let n = diagonal.len();
        let entries = match entries {
            Entries::Dense(lower) => Stored::Dense(Mat::from_fn(n, n, |i, j| {
                if i == j {
                    diagonal[i]
                } else {
                    lower[row_start(i.max(j)) + i.min(j)]
                }
            })),
            Entries::Sparse(lower, _) => Stored::Sparse(upper_triangle(lower, &diagonal)),
            Entries::Unknown => Stored::Unknown,
        };
        let ridge = masses
            .iter()
            .map(|mass| (RIDGE * mass).max(f64::MIN_POSITIVE));
        let diagonal = diagonal
            .iter()
            .zip(ridge)
            .map(|(entry, ridge)| entry + ridge)
            .collect();
        Self {
            entries,
            diagonal,
            factor: None,
        }
    }

    pub(super) fn is_known(&self) -> bool {
        !matches!(self.entries, Stored::Unknown)
    }

    pub(super) fn is_factored(&self) -> bool {
        self.factor.is_some()
    }

    /// S times a row-major table, unless the entries are unknown.
    pub(super) fn times(&self, table: &[f64], width: usize) -> Option<Vec<f64>> {
        let (n, mut product) = (self.diagonal.len(), vec![0.0; table.len()]);
        match &self.entries {
            Stored::Dense(matrix) => {
                let table = MatRef::from_row_major_slice(table, n, width).to_owned();
                let mut columns = Mat::zeros(n, width);
                matmul(&mut columns, Accum::Replace, matrix, table, 1.0, Par::Seq);
                MatMut::from_row_major_slice_mut(&mut product, n, width).copy_from(columns);
            }
            Stored::Sparse(upper) => {
                let mut add = |i: usize, value, j: usize| {
                    add_scaled(
                        &mut product[i * width..][..width],
                        value,
                        &table[j * width..][..width],
                    );
                };
                for j in 0..n {
                    for (i, &value) in upper.row_idx_of_col(j).zip(upper.val_of_col(j)) {
                        add(i, value, j);
                        if i != j {
                            add(j, value, i);
                        }
                    }
                }
            }
            Stored::Unknown => return None,
        }
        Some(product)
    }

    /// Finds a Cholesky factor, if there is one with at most `fill` entries.
    pub(super) fn factorise(&mut self, fill: usize) {
        self.factor = match &self.entries {
            Stored::Dense(matrix) => self.dense_factor(matrix.clone()),
            Stored::Sparse(upper) => self.sparse_factor(upper.clone(), fill),
            Stored::Unknown => None,
        };
    }

    fn dense_factor(&self, mut lower: Mat<f64>) -> Option<Factor> {
        for (i, &entry) in self.diagonal.iter().enumerate() {
            lower[(i, i)] = entry;
        }
        let scratch = llt::factor::cholesky_in_place_scratch::<f64>(
            lower.nrows(),
            Par::Seq,
            Default::default(),
        );
        let mut scratch = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut scratch);
        llt::factor::cholesky_in_place(
            lower.as_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .ok()?;
        Some(Factor::Dense(lower))
    }

    fn sparse_factor(&self, mut upper: SparseColMat<usize, f64>, fill: usize) -> Option<Factor> {
        let pattern = factorize_symbolic_cholesky(
            upper.symbolic(),
            Side::Upper,
            Default::default(),
            Default::default(),
        );
        let pattern = pattern.ok().filter(|pattern| pattern.len_val() <= fill)?;
        for (j, &entry) in self.diagonal.iter().enumerate() {
            let last = upper.col_ptr()[j + 1] - 1;
            upper.val_mut()[last] = entry;
        }
        let mut values = vec![0.0; pattern.len_val()];
        let mut scratch = MemBuffer::new(
            pattern.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()),
        );
        let stack = MemStack::new(&mut scratch);
        pattern
            .factorize_numeric_llt(
                &mut values,
                upper.as_ref(),
                Side::Upper,
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .ok()?;
        Some(Factor::Sparse(Box::new(pattern), values))
    }

    /// Solves roughly with S, for a row-major table: by its factor, or else by its diagonal.
    pub(super) fn precondition(&self, table: &[f64], width: usize) -> Vec<f64> {
        let (n, mut solution) = (self.diagonal.len(), table.to_vec());
        let Some(factor) = &self.factor else {
            for (row, entry) in solution.chunks_exact_mut(width).zip(&self.diagonal) {
                row.iter_mut().for_each(|value| *value /= entry);
            }
            return solution;
        };
        let mut columns = MatRef::from_row_major_slice(table, n, width).to_owned();
        match factor {
            Factor::Dense(lower) => {
                llt::solve::solve_in_place(
                    lower.as_ref(),
                    columns.as_mut(),
                    Par::Seq,
                    MemStack::new(&mut []),
                );
            }
            Factor::Sparse(pattern, values) => {
                let mut scratch =
                    MemBuffer::new(pattern.solve_in_place_scratch::<f64>(width, Par::Seq));
                let stack = MemStack::new(&mut scratch);
                LltRef::new(pattern, values).solve_in_place_with_conj(
                    Conj::No,
                    columns.as_mut(),
                    Par::Seq,
                    stack,
                );
            }
        }
        MatMut::from_row_major_slice_mut(&mut solution, n, width).copy_from(columns);
        solution
    }
}

/// The rows of the lower triangle are the columns of the upper.
fn upper_triangle(lower: Vec<SparseRow>, diagonal: &[f64]) -> SparseColMat<usize, f64> {
    let (n, mut starts) = (diagonal.len(), vec![0]);
    let count = n + lower.iter().map(SparseRow::len).sum::<usize>();
    let mut entries = (Vec::with_capacity(count), Vec::with_capacity(count));
    for (i, row) in lower.into_iter().enumerate() {
        let mut column = Vec::from_iter(row.into_iter().map(|(j, value)| (j as usize, value)));
        column.sort_unstable_by_key(|&(j, _)| j);
        entries.extend(column.into_iter().chain([(i, diagonal[i])]));
        starts.push(entries.0.len());
    }
    let pattern = SymbolicSparseColMat::new_checked(n, n, starts, None, entries.0);
    SparseColMat::new(pattern, entries.1)
}
