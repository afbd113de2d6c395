//! Sums over rows under each replica's weights, for the rows that take no step of SGD.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use polyak_engine::Multipliers;

use crate::linalg::add_scaled;

/// The weights that are drawn at a time.
const TILE_WEIGHTS: usize = 1 << 16;

pub(super) struct Reweighting<'a> {
    pub(super) multipliers: &'a Multipliers,
    pub(super) replicas: usize,
    /// The key of each row's weights, and the rows to sum.
    pub(super) keys: &'a [u64],
    pub(super) chosen: &'a [usize],
}

impl Reweighting<'_> {
    /// Adds Σ(w_ib − 1)·v_i to `totals`, which has a row for each coordinate of v and a column for
    /// each replica b. `add` adds v_i to a sum.
    pub(super) fn add_to(&self, totals: &mut [f64], add: impl Fn(usize, &mut [f64])) {
        let (keys, replicas) = (self.keys, self.replicas);
        if totals.is_empty() || self.chosen.is_empty() {
            return;
        }
        let dim = totals.len() / replicas;
        let runs: Vec<&[usize]> = self.chosen.chunk_by(|&a, &b| keys[a] == keys[b]).collect();
        let (mut total, mut weights) = (vec![0.0; dim], Vec::new());
        for tile in runs.chunks((TILE_WEIGHTS / replicas).max(8)) {
            weights.resize(tile.len() * replicas, 0.0);
            let mut values = vec![0.0; tile.len() * dim];
            let places = weights
                .chunks_exact_mut(replicas)
                .zip(values.chunks_exact_mut(dim));
            for (run, (weights, value)) in tile.iter().zip(places) {
                self.multipliers.fill(keys[run[0]], weights);
                run.iter().for_each(|&i| add(i, value));
                add_scaled(&mut total, 1.0, value);
            }
            matmul(
                MatMut::from_column_major_slice_mut(totals, replicas, dim),
                Accum::Add,
                MatRef::from_column_major_slice(&weights, replicas, tile.len()),
                MatRef::from_row_major_slice(&values, tile.len(), dim),
                1.0,
                Par::Seq,
            );
        }
        for (sums, total) in totals.chunks_exact_mut(replicas).zip(total) {
            sums.iter_mut().for_each(|sum| *sum -= total);
        }
    }
}
