//! Standardised rows in memory.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, ColMut, ColRef, MatRef, Par};
use polyak_engine::Rows;
use polyak_table::Block;
use serde::{Deserialize, Serialize};

use crate::data::scaling::Scaling;
use crate::data::sparse::{self, Sparse};
use crate::linalg::{Square, add_scaled, dot, vectorised};

/// Standardised rows. A list is empty where the model has no such thing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub(crate) dim: usize,
    /// Empty if the rows are `sparse`, which only a fit on one machine reads.
    pub(crate) x: Vec<f64>,
    #[serde(skip)]
    pub(crate) sparse: Sparse,
    pub(crate) y: Vec<f64>,
    pub(crate) offsets: Vec<f64>,
    /// The analytic weight times the frequency.
    pub(crate) weights: Vec<f64>,
    pub(crate) frequencies: Vec<f64>,
    pub(crate) clusters: Vec<u64>,
    pub(crate) second_clusters: Vec<u64>,
    /// Each row's place in the order of the fit.
    pub(crate) positions: Vec<u64>,
}

/// SplitMix64's finaliser: a bijection whose output looks uniform.
pub(crate) fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

fn extend<T: Copy>(to: &mut Vec<T>, optional: &[T], rows: &Range<usize>) {
    to.extend_from_slice(optional.get(rows.clone()).unwrap_or_default());
}

impl Batch {
    pub(crate) fn rows(&self) -> usize {
        self.positions.len()
    }

    pub(crate) fn is_sparse(&self) -> bool {
        !self.sparse.is_empty()
    }

    /// Empty for a sparse row. Only smooth losses have those, and they never ask for a whole row.
    #[inline(always)]
    pub(crate) fn row(&self, i: usize) -> &[f64] {
        self.x
            .get(i * self.dim..(i + 1) * self.dim)
            .unwrap_or_default()
    }

    /// A row's places and values, without the zeros of a sparse one.
    pub(crate) fn entries(&self, i: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let sparse = self.sparse.row(i).iter();
        self.row(i)
            .iter()
            .copied()
            .enumerate()
            .chain(sparse.map(|&(j, value)| (j as usize, value)))
    }

    #[inline(always)]
    pub(crate) fn frequency(&self, i: usize) -> f64 {
        self.frequencies.get(i).copied().unwrap_or(1.0)
    }

    #[inline(always)]
    pub(crate) fn weight(&self, i: usize) -> f64 {
        self.weights.get(i).copied().unwrap_or(1.0)
    }

    #[inline(always)]
    pub(crate) fn offset(&self, i: usize) -> f64 {
        self.offsets.get(i).copied().unwrap_or(0.0)
    }

    pub(crate) fn clear(&mut self) {
        self.x.clear();
        self.y.clear();
        self.offsets.clear();
        self.weights.clear();
        self.clusters.clear();
        self.second_clusters.clear();
        self.frequencies.clear();
        self.sparse.clear();
        self.positions.clear();
    }

    /// Appends some of a block's rows, of which the first has the given position.
    pub(crate) fn append(
        &mut self,
        block: &Block,
        rows: Range<usize>,
        scaling: &Scaling,
        first: u64,
    ) {
        let x = &block.x()[rows.start * scaling.terms..rows.end * scaling.terms];
        scaling.standardise(x, &mut self.x);
        self.append_beside_x(block, rows, scaling.dim(), first);
    }

    /// Appends all of a block's rows, and takes its memory if that saves a copy.
    pub(crate) fn take(&mut self, block: &mut Block, scaling: &Scaling, first: u64) {
        if !self.x.is_empty() || scaling.dim() < scaling.terms {
            return self.append(block, 0..block.rows(), scaling, first);
        }
        block.swap_x(&mut self.x);
        scaling.standardise_kept(&mut self.x);
        self.append_beside_x(block, 0..block.rows(), scaling.dim(), first);
    }

    pub(super) fn append_beside_x(
        &mut self,
        block: &Block,
        rows: Range<usize>,
        dim: usize,
        first: u64,
    ) {
        self.dim = dim;
        extend(&mut self.y, block.y(), &rows);
        extend(
            &mut self.offsets,
            block.offsets().unwrap_or_default(),
            &rows,
        );
        extend(
            &mut self.frequencies,
            block.frequencies().unwrap_or_default(),
            &rows,
        );
        match (block.weights(), block.frequencies()) {
            (Some(weights), Some(frequencies)) => self
                .weights
                .extend(rows.clone().map(|i| weights[i] * frequencies[i])),
            (weights, frequencies) => extend(
                &mut self.weights,
                weights.or(frequencies).unwrap_or_default(),
                &rows,
            ),
        }
        extend(
            &mut self.clusters,
            block.clusters().unwrap_or_default(),
            &rows,
        );
        extend(
            &mut self.second_clusters,
            block.second_clusters().unwrap_or_default(),
            &rows,
        );
        self.positions.extend(first..first + rows.len() as u64);
    }

    pub(crate) fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        self.dim = other.dim;
        extend(
            &mut self.x,
            &other.x,
            &(rows.start * other.dim..rows.end * other.dim),
        );
        extend(&mut self.y, &other.y, &rows);
        extend(&mut self.offsets, &other.offsets, &rows);
        extend(&mut self.weights, &other.weights, &rows);
        extend(&mut self.clusters, &other.clusters, &rows);
        extend(&mut self.second_clusters, &other.second_clusters, &rows);
        extend(&mut self.frequencies, &other.frequencies, &rows);
        extend(&mut self.positions, &other.positions, &rows);
    }

    /// Appends rows that are still in the columns' own units.
    pub(crate) fn extend_scaled(&mut self, raw: &Self, rows: Range<usize>, scaling: &Scaling) {
        let start = self.x.len();
        self.extend_from(raw, rows);
        let x = self.x.split_off(start);
        scaling.standardise(&x, &mut self.x);
        self.dim = scaling.dim();
    }

    /// Standardises rows that are in the columns' own units.
    pub(super) fn standardise(&mut self, scaling: &Scaling) {
        if scaling.dim() == scaling.terms {
            scaling.standardise_kept(&mut self.x);
        } else {
            scaling.standardise(&std::mem::take(&mut self.x), &mut self.x);
        }
        self.dim = scaling.dim();
    }

    /// z = x·θ + offset for each row.
    pub(crate) fn predictors(&self, theta: &[f64], out: &mut Vec<f64>) {
        out.resize(self.rows(), 0.0);
        if self.is_sparse() {
            return out
                .iter_mut()
                .enumerate()
                .for_each(|(i, z)| *z = sparse::dot(self.sparse.row(i), theta) + self.offset(i));
        }
        vectorised(
            #[inline(always)]
            || {
                for (i, z) in out.iter_mut().enumerate() {
                    *z = dot(self.row(i), theta) + self.offset(i);
                }
            },
        );
    }

    /// Adds factor·x of row i.
    #[inline(always)]
    pub(crate) fn add_row(&self, total: &mut [f64], factor: f64, i: usize) {
        add_scaled(total, factor, self.row(i));
        for &(j, value) in self.sparse.row(i) {
            total[j as usize] += factor * value;
        }
    }

    /// Adds Σ weight·xxᵀ over the rows to the lower triangle.
    pub(crate) fn add_lower(&self, matrix: &mut Square, weights: &[f64]) {
        if !self.is_sparse() {
            return matrix.add_lower(&self.x, weights);
        }
        for (i, &weight) in weights.iter().enumerate() {
            sparse::add_lower(matrix, self.sparse.row(i), weight);
        }
    }

    /// xᵀ·matrix·x of a sparse row.
    pub(crate) fn sparse_form(&self, matrix: &Square, i: usize) -> f64 {
        let row = self.sparse.row(i);
        row.iter()
            .map(|&(j, value)| value * sparse::dot(row, matrix.row(j as usize)))
            .sum()
    }

    /// Adds Σ factor·x over the rows.
    pub(crate) fn add_rows(&self, total: &mut [f64], factors: &[f64]) {
        if self.is_sparse() {
            return factors
                .iter()
                .enumerate()
                .for_each(|(i, &factor)| self.add_row(total, factor, i));
        }
        let x = MatRef::from_column_major_slice(&self.x, self.dim, self.rows());
        let (total, factors) = (ColMut::from_slice_mut(total), ColRef::from_slice(factors));
        matmul(total, Accum::Add, x, factors, 1.0, Par::Seq);
    }

    /// The sum of the rows' hashes, of the outcome and the columns.
    pub(crate) fn checksum(&self) -> u64 {
        let mix = |hash: u64, value: &f64| hash.rotate_left(7).wrapping_add(value.to_bits());
        let mix_entry = |hash: u64, (j, value): &(u32, f64)| mix(hash ^ u64::from(*j), value);
        let hashes = self.y.iter().enumerate().map(|(i, y)| {
            let dense = self.row(i).iter().fold(y.to_bits(), mix);
            scramble(
                self.sparse.row(i).iter().fold(dense, mix_entry)
                    ^ self.frequencies.get(i).map_or(0, |it| it.to_bits()),
            )
        });
        hashes.fold(0, u64::wrapping_add)
    }

    /// The rows as the kernel takes them.
    pub(crate) fn for_kernel(&self) -> Rows<'_> {
        let mut rows = Rows::new(&self.x, &self.y);
        if !self.offsets.is_empty() {
            rows = rows.offsets(&self.offsets);
        }
        self.weigh(rows)
    }

    /// Gives `rows` the prior weights, if there are any.
    pub(crate) fn weigh<'a>(&'a self, rows: Rows<'a>) -> Rows<'a> {
        match self.weights.is_empty() {
            true => rows,
            false => rows.prior_weights(&self.weights),
        }
    }
}
