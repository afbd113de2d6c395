//! The standardised columns.

use serde::{Deserialize, Serialize};

use crate::data::outcomes::Outcomes;
use crate::data::scaling::Scaling;
use crate::linalg::Square;

/// What the first pass tells the later ones.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Columns {
    pub(crate) rows: u64,
    pub(crate) outcomes: Outcomes,
    pub(crate) scaling: Scaling,
    /// The standardised XᵀX.
    pub(crate) gram: Square,
    /// The largest size of each standardised column.
    pub(crate) largest: Vec<f64>,
    /// The sum and the largest of the rows' weights in `gram`.
    pub(crate) mass: f64,
    pub(crate) heaviest: f64,
    /// Where the intercept starts, if the design has one: at the fit with no other term.
    pub(crate) intercept: Option<f64>,
    /// A hash of the rows. It keys their bootstrap weights, so that other shards' are independent.
    pub(crate) fingerprint: u64,
}

impl Columns {
    /// A bound on |x·θ| over the rows.
    pub(crate) fn largest_predictor(&self, theta: &[f64]) -> f64 {
        theta
            .iter()
            .zip(&self.largest)
            .map(|(value, largest)| value.abs() * largest)
            .sum()
    }
}
