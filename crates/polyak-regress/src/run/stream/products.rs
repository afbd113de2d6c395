//! Matrix products whose bits do not depend on how the rows were cut into batches.
//!
//! A library's product rounds differently for different numbers of rows. These let a stream take
//! each row as it comes, and keep none back to fill a batch.

use crate::data::Batch;
use crate::linalg::{Square, add_scaled};

const TILE_ROWS: usize = 128;

/// Applies the matrix to each row. Every product has one size, and a row's place in it follows
/// from its position.
pub(super) fn apply_by_position(matrix: &Square, batch: &Batch) -> Vec<f64> {
    let dim = batch.dim;
    let mut all = Vec::with_capacity(batch.x.len());
    let (mut tile, mut product) = (vec![0.0; TILE_ROWS * dim], Vec::new());
    while all.len() < batch.x.len() {
        let first = (batch.positions[all.len() / dim] % TILE_ROWS as u64) as usize * dim;
        let length = (tile.len() - first).min(batch.x.len() - all.len());
        tile[first..][..length].copy_from_slice(&batch.x[all.len()..][..length]);
        matrix.apply_rows(&tile, &mut product);
        all.extend_from_slice(&product[first..][..length]);
    }
    all
}

/// Adds Σ weight·xxᵀ to a symmetric matrix, rounding as if one row were added at a time.
pub(super) fn add_outer_in_order(matrix: &mut Square, x: &[f64], weights: &[f64]) {
    let dim = matrix.dim();
    let (fours, rest) = weights.as_chunks::<4>();
    for (x, weights) in x.chunks_exact(4 * dim).zip(fours) {
        let rows: [&[f64]; 4] = std::array::from_fn(|row| &x[row * dim..][..dim]);
        for i in 0..dim {
            let [p, q, r, s]: [f64; 4] = std::array::from_fn(|row| weights[row] * rows[row][i]);
            let sums = &mut matrix.row_mut(i)[..=i];
            let [a, b, c, d] = rows.map(|row| &row[..sums.len()]);
            for (j, sum) in sums.iter_mut().enumerate() {
                *sum = *sum + p * a[j] + q * b[j] + r * c[j] + s * d[j];
            }
        }
    }
    for (x, weight) in x[fours.len() * 4 * dim..].chunks_exact(dim).zip(rest) {
        for i in 0..dim {
            add_scaled(&mut matrix.row_mut(i)[..=i], weight * x[i], x);
        }
    }
    matrix.mirror();
}
