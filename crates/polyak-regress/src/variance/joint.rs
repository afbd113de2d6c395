//! How noisy the covariance of several terms is, as Pustejovsky and Tipton (2018) measure it.
//!
//! In units where the true covariance is the identity, a row has some leverage ℓ on those terms,
//! and the variances of the estimated covariance's entries add up to 2Σℓ². No coding of a factor
//! changes that.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::linalg::{Square, dot};
use crate::variance::influence::{FULL_LEVERAGE, Frame, Influences};

/// A row of less leverage is taken to spread it evenly over the terms, since it matters little.
pub(super) const SMALL_LEVERAGE: f64 = 1.0 / 200.0;

/// For a run of kept columns: those of one term of the formula, or all.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct JointNoise {
    pub(crate) columns: Range<usize>,
    /// The sum of the entries' variances.
    pub(crate) variance: f64,
    pub(crate) shortfall: f64,
}

/// Measures independent rows for each run of columns.
pub(super) struct Partials {
    /// The inverse of the columns' model-based correlation, unless they are all the columns.
    runs: Vec<(Range<usize>, Option<Square>)>,
}

impl Partials {
    /// Takes every row to spread its leverage evenly, where the runs are too long to do better.
    pub(super) fn even(runs: &[Range<usize>]) -> Self {
        Self {
            runs: runs.iter().map(|it| (it.clone(), None)).collect(),
        }
    }

    /// Leaves out a run whose correlation is singular.
    pub(super) fn new(runs: &[Range<usize>], frame: &Frame<'_>) -> Self {
        let (dim, units) = (frame.units.len(), &frame.units);
        let covariance = runs
            .iter()
            .any(|it| it.len() < dim)
            .then(|| frame.scaling.readout().sandwich(frame.inverse));
        let run = |columns: &Range<usize>| {
            let Some(covariance) = covariance.as_ref().filter(|_| columns.len() < dim) else {
                return Some((columns.clone(), None));
            };
            let entry = |i: usize, j: usize| covariance.get(i, j) / units[i] / units[j];
            let correlation = Square::from_fn(columns.len(), |i, j| {
                entry(columns.start + i, columns.start + j)
            });
            Some((
                columns.clone(),
                Some(correlation.approximate_inverse().ok()?),
            ))
        };
        Self {
            runs: runs.iter().filter_map(run).collect(),
        }
    }

    pub(super) fn of(&self, rows: &Influences, dim: usize) -> Vec<JointNoise> {
        let of_run = |(columns, inverse): &(Range<usize>, Option<Square>)| {
            let (mut variance, mut shortfall) = (0.0, 0.0);
            for (i, count, effects) in rows.each() {
                let leverage = rows.leverage(i);
                let partial = match inverse {
                    Some(inverse) if leverage > SMALL_LEVERAGE => {
                        let effects = &effects[columns.clone()];
                        rows.curvatures[i] * dot(effects, &inverse.apply(effects))
                    }
                    _ => leverage * columns.len() as f64 / dim as f64,
                };
                variance += 2.0 * count * partial * partial / (1.0 - leverage.min(FULL_LEVERAGE));
                shortfall += count * partial * leverage / columns.len() as f64;
            }
            JointNoise {
                columns: columns.clone(),
                variance,
                shortfall,
            }
        };
        self.runs.iter().map(of_run).collect()
    }
}

impl JointNoise {
    /// The degrees of freedom of the Wishart law that is as noisy, for `tested` of the columns.
    /// Fewer columns have less variance, so this errs low for them.
    pub(crate) fn freedom(&self, tested: usize) -> f64 {
        (tested * (tested + 1)) as f64 / self.variance
    }
}
