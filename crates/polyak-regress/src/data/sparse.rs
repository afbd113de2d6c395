//! Rows of a wide design, kept as their few entries that are not zero.
//!
//! Centring would fill them in, so the columns of factors are only scaled.

use polyak_table::{Design, Entries};

use crate::data::scaling::Scaling;
use crate::linalg::Square;

/// A design is wide from this many terms, if they are this many times its entries a row.
const FEWEST_TERMS: usize = 50;
const TERMS_TO_AN_ENTRY: usize = 4;

/// For each term of a wide design, whether it is zero in most rows. None for other designs.
pub(crate) fn sparse_columns(design: &Design) -> Option<Vec<bool>> {
    let least = FEWEST_TERMS.max(TERMS_TO_AN_ENTRY * design.entries_per_row());
    (design.dim() >= least).then(|| design.sparse_columns())
}

/// A scaling as it acts on one entry: each term's place, centre and factor.
pub(crate) struct EntryScaling {
    terms: Vec<(u32, f64, f64)>,
    pub(super) dim: usize,
}

impl EntryScaling {
    /// None if the scaling would fill in the zeros of the `sparse` columns.
    pub(crate) fn new(scaling: &Scaling, sparse: &[bool]) -> Option<Self> {
        let places = 0..scaling.dim();
        let keeps_zeros = |j: usize| !sparse[scaling.kept[j]] || scaling.centre[j] == 0.0;
        let of_place = |j: usize| (j as u32, scaling.centre[j], scaling.scale[j].recip());
        (scaling.shears.is_empty() && places.clone().all(keeps_zeros)).then(|| Self {
            terms: scaling.spread(&places.map(of_place).collect::<Vec<_>>(), (0, 0.0, 0.0)),
            dim: scaling.dim(),
        })
    }
}

/// The same number of entries for each row. A column that comes twice in a row has their sum.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Sparse {
    per_row: usize,
    entries: Vec<(u32, f64)>,
}

impl Sparse {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.per_row = 0;
        self.entries.clear();
    }

    /// Empty if there are no sparse rows.
    #[inline(always)]
    pub(super) fn row(&self, i: usize) -> &[(u32, f64)] {
        &self.entries[i * self.per_row..][..self.per_row]
    }

    pub(super) fn append(&mut self, rows: &Entries, scaling: &EntryScaling) {
        self.per_row = rows.per_row();
        let scaled = |(&term, value): (&u32, &f64)| {
            let (place, centre, factor) = scaling.terms[term as usize];
            (place, (value - centre) * factor)
        };
        self.entries
            .extend(rows.columns().iter().zip(rows.values()).map(scaled));
    }
}

#[inline(always)]
pub(super) fn dot(row: &[(u32, f64)], vector: &[f64]) -> f64 {
    row.iter()
        .map(|&(j, value)| value * vector[j as usize])
        .sum()
}

/// Adds weight·xxᵀ to the lower triangle.
#[inline(always)]
pub(super) fn add_lower(matrix: &mut Square, row: &[(u32, f64)], weight: f64) {
    for &(i, value) in row {
        let (sums, factor) = (matrix.row_mut(i as usize), weight * value);
        for &(j, other) in row.iter().filter(|&&(j, _)| j <= i) {
            sums[j as usize] += factor * other;
        }
    }
}
