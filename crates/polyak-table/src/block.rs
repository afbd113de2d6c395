//! Dense rows of the model matrix.

use crate::rows::Layout;

/// Consecutive rows of a model matrix, with their outcomes. Reading into a block replaces its
/// rows and reuses its memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    rows: usize,
    dim: usize,
    x: Vec<f64>,
    y: Vec<f64>,
    offsets: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
    clusters: Option<Vec<u64>>,
    second_clusters: Option<Vec<u64>>,
    frequencies: Option<Vec<f64>>,
    codes: Vec<Vec<u32>>,
    carried: Vec<Vec<String>>,
    gaps: Vec<Gap>,
}

/// A row that cannot be predicted. Its place in the [`Block`] holds zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    row: usize,
    unseen: Option<String>,
}

impl Gap {
    /// The row's position in its block.
    pub fn row(&self) -> usize {
        self.row
    }

    /// If the row has a level that the design lacks, a message that names it and its place.
    /// Otherwise the row misses a value.
    pub fn unseen(&self) -> Option<&str> {
        self.unseen.as_deref()
    }
}

impl Block {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The number of columns.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The model matrix, row after row. It includes the intercept's column of ones.
    pub fn x(&self) -> &[f64] {
        &self.x
    }

    /// The model matrix, to be changed in place.
    pub fn x_mut(&mut self) -> &mut [f64] {
        &mut self.x
    }

    /// Exchanges the model matrix for `spare`, which saves a copy. The block must be read into again.
    #[doc(hidden)]
    pub fn swap_x(&mut self, spare: &mut Vec<f64>) {
        std::mem::swap(&mut self.x, spare);
    }

    /// The outcomes. Rows read for prediction have them only [if asked](crate::Reader::with_outcomes),
    /// and then with NaN for one that is missing or in a gap.
    pub fn y(&self) -> &[f64] {
        &self.y
    }

    /// The sum of each row's offsets, if the formula has any.
    pub fn offsets(&self) -> Option<&[f64]> {
        self.offsets.as_deref()
    }

    /// The weights, all positive, if the model has them.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// A 63-bit hash of each row's cluster label, if the model has clusters.
    ///
    /// The hash is of the label's canonical text and never changes: `7` and `7.0` in a text file
    /// and the integer 7 in Parquet are one cluster, in every shard and every version.
    pub fn clusters(&self) -> Option<&[u64]> {
        self.clusters.as_deref()
    }

    /// As [`clusters`](Self::clusters), for the model's second kind.
    pub fn second_clusters(&self) -> Option<&[u64]> {
        self.second_clusters.as_deref()
    }

    /// How many observations each row stands for, if the model [says](crate::Model::has_frequencies).
    /// They are whole and positive, and are not part of the weights.
    pub fn frequencies(&self) -> Option<&[f64]> {
        self.frequencies.as_deref()
    }

    /// Each row's code among the [`Levels`](crate::Levels) of an absorbed factor. There are none if
    /// there is no such factor.
    pub fn codes(&self, factor: usize) -> &[u32] {
        self.codes.get(factor).map_or(&[], Vec::as_slice)
    }

    /// The cells of each column that prediction [carries](crate::Reader::carrying).
    pub fn carried(&self) -> &[Vec<String>] {
        &self.carried
    }

    /// The rows that cannot be predicted, in order. Rows read for a fit have no gaps.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    pub(crate) fn reset(&mut self, dim: usize, layout: Option<&Layout>) {
        fn emptied<T>(column: &mut Option<Vec<T>>, slot: Option<usize>) {
            let mut kept = column.take().unwrap_or_default();
            kept.clear();
            *column = slot.map(|_| kept);
        }
        (self.rows, self.dim) = (0, dim);
        self.x.clear();
        self.y.clear();
        self.gaps.clear();
        emptied(&mut self.offsets, layout.and_then(|layout| layout.offset));
        emptied(&mut self.weights, layout.and_then(|layout| layout.weight));
        emptied(&mut self.clusters, layout.and_then(|layout| layout.cluster));
        emptied(
            &mut self.second_clusters,
            layout.and_then(|layout| layout.second_cluster),
        );
        emptied(
            &mut self.frequencies,
            layout.and_then(|layout| layout.frequency),
        );
        self.codes
            .resize(layout.map_or(0, |layout| layout.codes().len()), Vec::new());
        self.codes.iter_mut().for_each(Vec::clear);
        self.carried.clear();
    }

    pub(crate) fn reserve(&mut self, rows: usize) {
        self.x.reserve_exact(rows * self.dim);
        self.y.reserve_exact(rows);
    }

    /// Adds compact rows but for their outcomes and `x`.
    pub(crate) fn extend(&mut self, rows: &[f64], layout: &Layout) {
        let rows = rows.chunks_exact(layout.width);
        for (column, slot) in [
            (&mut self.offsets, layout.offset),
            (&mut self.weights, layout.weight),
            (&mut self.frequencies, layout.frequency),
        ] {
            if let (Some(column), Some(slot)) = (column, slot) {
                column.extend(rows.clone().map(|row| row[slot]));
            }
        }
        for (keys, slot) in [
            (&mut self.clusters, layout.cluster),
            (&mut self.second_clusters, layout.second_cluster),
        ] {
            if let (Some(keys), Some(slot)) = (keys, slot) {
                keys.extend(rows.clone().map(|row| row[slot].to_bits()));
            }
        }
        for (codes, slot) in self.codes.iter_mut().zip(layout.codes()) {
            codes.extend(rows.clone().map(|row| row[slot] as u32));
        }
        self.rows += rows.len();
    }

    /// The part of `x` for the rows that lack one, zeroed.
    pub(crate) fn grow_x(&mut self) -> &mut [f64] {
        let start = self.x.len();
        self.x.resize(self.rows * self.dim, 0.0);
        &mut self.x[start..]
    }

    pub(crate) fn expect_carried(&mut self, columns: usize) {
        self.carried.resize(columns, Vec::new());
    }

    pub(crate) fn push_carried(&mut self, cells: Vec<String>) {
        self.carried
            .iter_mut()
            .zip(cells)
            .for_each(|(column, cell)| column.push(cell));
    }

    pub(crate) fn extend_outcomes(&mut self, outcomes: impl Iterator<Item = f64>) {
        self.y.extend(outcomes);
    }

    pub(crate) fn push_gap(&mut self, layout: &Layout, unseen: Option<String>) {
        self.gaps.push(Gap {
            row: self.rows,
            unseen,
        });
        self.extend(&vec![0.0; layout.width], layout);
        self.grow_x();
    }
}
