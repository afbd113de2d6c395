//! The plain data that a fit reports.

use serde::{Deserialize, Serialize};

/// One line of the table of coefficients. A number that a [warning](crate::Fit::warnings)
/// withholds is `None`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Term {
    /// The name, as R gives it.
    pub name: String,
    /// The coefficient.
    pub estimate: Option<f64>,
    /// The replicas' standard deviation, or the HC0 standard error for the sandwich interval.
    pub std_error: Option<f64>,
    /// The interval's lower end.
    pub lower: Option<f64>,
    /// The interval's upper end.
    pub upper: Option<f64>,
    /// One minus the level at which the interval would just reach zero.
    pub p_value: Option<f64>,
    /// ν, the number of rows or clusters that effectively decide the term; under 100
    /// replicas, at most their number. Plain fits and the sandwich interval do not count it.
    pub effective_rows: Option<f64>,
}

impl Term {
    pub(crate) fn bare(name: &str, estimate: Option<f64>) -> Self {
        Self {
            name: name.to_owned(),
            estimate,
            std_error: None,
            lower: None,
            upper: None,
            p_value: None,
            effective_rows: None,
        }
    }
}

/// Which of a term's numbers cannot be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Withheld {
    Nothing,
    Interval,
    All,
}

/// How near a fit came to the exact optimum.
///
/// A gap is the Newton step that a pass over all the rows asks for, in HC0 standard errors, for
/// the term where that is largest. Withheld terms do not count.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Convergence {
    /// The gap at the last pass. Except under quantile loss that step was then taken, so the
    /// estimate is nearer still.
    pub gap: f64,
    /// The gap at the first pass: that of the SGD average, or of the pilot where no SGD ran.
    pub gap_before_closing: f64,
    /// The number of closing passes.
    pub passes: usize,
    /// The number of rows in the pilot.
    pub pilot_rows: u64,
}

/// The estimate after some of the rows, with one value a term and 0 for a withheld number.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PathPoint {
    /// The rows so far.
    pub rows: u64,
    /// The estimate from those rows.
    pub estimate: Vec<f64>,
    /// Its standard errors. A spooled fit scales the final ones by √(all rows/rows so far).
    pub std_error: Vec<f64>,
}

/// Estimates at geometrically spaced rows, for a fit's path.
#[derive(Debug, Default)]
pub(crate) struct Trail {
    pub(crate) points: Vec<(u64, Vec<f64>)>,
}

impl Trail {
    const POINTS: f64 = 48.0;

    /// Whether a run of `total` rows has gone far enough, at `rows`, for another point.
    pub(crate) fn is_due(&self, rows: u64, total: u64) -> bool {
        let (Some((first, _)), Some((last, _))) = (self.points.first(), self.points.last()) else {
            return true;
        };
        let growth = (total as f64 / *first as f64).powf(Self::POINTS.recip());
        rows as f64 > *last as f64 * growth
    }
}
