//! How many rows or clusters decide each coordinate.

use crate::common::Powers;
use crate::linalg::ratio;
use crate::warning::Warning;

/// With fewer rows or clusters deciding a coordinate, no widening can be trusted.
const FEWEST: f64 = 2.5;
/// With fewer rows for each parameter, the errors are too small by more than can be allowed for.
pub(crate) const ROWS_EACH: usize = 5;

pub(crate) struct Deciding {
    /// Satterthwaite's count for each coordinate.
    pub(crate) counts: Vec<f64>,
    clustered: bool,
    rows: f64,
}

impl Deciding {
    pub(crate) fn new(powers: &Powers, clustered: bool, rows: f64) -> Self {
        // A coordinate that no row moves has nothing to be unsure of.
        let count = |(&first, &second): (&f64, &f64)| match first > 0.0 {
            true => ratio(first * first, second),
            false => rows,
        };
        Self {
            counts: powers.first.iter().zip(&powers.second).map(count).collect(),
            clustered,
            rows,
        }
    }

    /// ν for each coordinate, so that its variance has about ν − 1 degrees of freedom. A row's
    /// influence holds its own noise, so that Satterthwaite's rule gives twice the count. A cluster's
    /// is a sum of absolute values, which has little.
    pub(crate) fn effective_rows(&self) -> Vec<f64> {
        let factor = if self.clustered { 1.0 } else { 2.0 };
        self.counts
            .iter()
            .map(|count| (factor * count).min(self.rows).max(2.0))
            .collect()
    }

    /// About a fit of so many `parameters`, and the coordinates that are not `withheld` anyway.
    pub(crate) fn warning(&self, parameters: usize, withheld: &[bool]) -> Option<Warning> {
        if self.rows < (ROWS_EACH * parameters) as f64 {
            return Some(Warning::few_rows(self.rows as usize, parameters, ROWS_EACH));
        }
        let few = |&j: &usize| self.counts[j] < FEWEST && !withheld[j];
        let coordinates = Vec::from_iter((0..self.counts.len()).filter(few));
        (!coordinates.is_empty()).then(|| Warning::few_deciding(coordinates, self.clustered))
    }
}
