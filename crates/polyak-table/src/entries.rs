//! Sparse rows of the model matrix.

/// Rows as pairs of a column and a value, the same number in each. Reading into it replaces its
/// rows and reuses its memory.
///
/// A row's columns ascend, and each position belongs to one term in all rows. Where the term is
/// zero, as at a factor's baseline, the position holds a zero in one of the term's columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entries {
    per_row: usize,
    columns: Vec<u32>,
    values: Vec<f64>,
    pub(crate) offsets: Option<Vec<f64>>,
}

impl Entries {
    /// The number of entries in each row.
    pub fn per_row(&self) -> usize {
        self.per_row
    }

    /// The columns, row after row.
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// The values, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The values, to be changed in place.
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// The derivative of each row's offset, if these are [slopes](crate::Change::Slope) and it has one.
    pub fn offsets(&self) -> Option<&[f64]> {
        self.offsets.as_deref()
    }

    pub(crate) fn reset(&mut self, per_row: usize) {
        (self.per_row, self.offsets) = (per_row, None);
        self.columns.clear();
        self.values.clear();
    }

    #[inline]
    pub(crate) fn push(&mut self, column: usize, value: f64) {
        self.columns.push(column as u32);
        self.values.push(value);
    }
}
