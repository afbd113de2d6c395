//! Products and powers of columns far from zero, such as a cubic in the year.
//!
//! Such a column differs from a combination of earlier ones only in its last digits, which XᵀX
//! loses. So that combination is taken off each row before anything is summed.

use serde::{Deserialize, Serialize};

/// One column less multiples of earlier ones, in their own units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shear {
    pub(crate) column: usize,
    pub(crate) parts: Vec<(usize, f64)>,
}

impl Shear {
    /// The same shear with its columns numbered anew, if all of them are still there.
    pub(crate) fn renumbered(&self, place: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let column = place(self.column)?;
        let part = |&(old, factor)| Some((place(old).filter(|&new| new < column)?, factor));
        Some(Self {
            column,
            parts: self.parts.iter().map(part).collect::<Option<_>>()?,
        })
    }

    /// Adds `sign` times the parts to the column of a row.
    fn add_to_row(&self, row: &mut [f64], sign: f64) {
        let parts: f64 = self.parts.iter().map(|&(k, factor)| factor * row[k]).sum();
        row[self.column] += sign * parts;
    }

    /// The transpose of that, which acts on coefficients.
    fn add_to_coefficients(&self, theta: &mut [f64], sign: f64) {
        for &(k, factor) in &self.parts {
            theta[k] += sign * factor * theta[self.column];
        }
    }
}

/// Shears in the order of their columns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shears(pub(crate) Vec<Shear>);

impl Shears {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn of_column(&self, column: usize) -> Option<&Shear> {
        self.0.iter().find(|shear| shear.column == column)
    }

    /// Those whose columns are all still there.
    pub(crate) fn renumbered(&self, place: impl Fn(usize) -> Option<usize>) -> Self {
        Self(
            self.0
                .iter()
                .filter_map(|it| it.renumbered(&place))
                .collect(),
        )
    }

    pub(crate) fn apply_to_row(&self, row: &mut [f64]) {
        self.0.iter().rev().for_each(|it| it.add_to_row(row, -1.0));
    }

    pub(crate) fn undo_in_row(&self, row: &mut [f64]) {
        self.0.iter().for_each(|it| it.add_to_row(row, 1.0));
    }

    pub(crate) fn apply_to_coefficients(&self, theta: &mut [f64]) {
        self.0
            .iter()
            .rev()
            .for_each(|it| it.add_to_coefficients(theta, 1.0));
    }

    pub(crate) fn undo_in_coefficients(&self, theta: &mut [f64]) {
        self.0
            .iter()
            .for_each(|it| it.add_to_coefficients(theta, -1.0));
    }
}
