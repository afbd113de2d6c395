//! The columns that a fit dropped as collinear, and the rows in which they no longer are.

use faer::Mat;

use crate::data::scaling::Scaling;
use crate::linalg::dot;

/// A dropped column may stray from its alias by this share of its own spread, which is ten times
/// the most that it strayed on average when it was dropped, and by this share of its level.
const SPREAD_SLACK: f64 = 1e-4;
const LEVEL_SLACK: f64 = 1e-11;

impl Scaling {
    /// Each dropped term, with the coefficients that give its column from the standardised ones.
    pub(crate) fn dropped(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let terms = (0..self.terms).filter(|term| self.kept.binary_search(term).is_err());
        self.aliases
            .chunks_exact(self.dim())
            .zip(terms)
            .map(|(alias, term)| (term, alias))
    }

    /// The matrix that turns a standardised row back into the design's.
    pub(crate) fn restoration(&self) -> Mat<f64> {
        let mut matrix = Mat::zeros(self.terms, self.dim());
        for (j, &term) in self.kept.iter().enumerate() {
            matrix[(term, 0)] = self.centre[j];
            matrix[(term, j)] += self.scale[j];
        }
        let shears = self.shears_of_terms();
        (0..self.dim()).for_each(|j| shears.undo_in_row(matrix.col_as_slice_mut(j)));
        for (term, alias) in self.dropped() {
            alias
                .iter()
                .enumerate()
                .for_each(|(j, &value)| matrix[(term, j)] = value);
        }
        matrix
    }

    /// A dropped term whose value in this row is not the one that the kept columns imply.
    pub(crate) fn undescribed(&self, original: &[f64], standardised: &[f64]) -> Option<usize> {
        let strays = |&(term, alias): &(usize, &[f64])| {
            let spread = dot(&alias[1..], &alias[1..]).sqrt();
            let slack =
                SPREAD_SLACK * spread + LEVEL_SLACK * (alias[0].abs() + original[term].abs());
            (original[term] - dot(alias, standardised)).abs() > slack
        };
        self.dropped().find(strays).map(|(term, _)| term)
    }

    /// How many of the design's rows `x` come before the first with such a term.
    pub(crate) fn rows_described(&self, x: &[f64]) -> usize {
        if self.aliases.is_empty() {
            return x.len() / self.terms;
        }
        let mut standardised = Vec::new();
        self.standardise(x, &mut standardised);
        let rows = x
            .chunks_exact(self.terms)
            .zip(standardised.chunks_exact(self.dim()));
        rows.take_while(|(original, standardised)| {
            self.undescribed(original, standardised).is_none()
        })
        .count()
    }
}
