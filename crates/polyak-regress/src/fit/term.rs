//! The plain data that a fit reports.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::settings::IntervalKind;
use crate::variance::Quantity;

/// One line of the table of coefficients. A number that a [warning](crate::Fit::warnings)
/// withholds is `None`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Term {
    /// The name, as R gives it.
    pub name: String,
    /// The coefficient.
    pub estimate: Option<f64>,
    /// The replicas' standard deviation, or the plug-in standard error for the sandwich interval.
    pub std_error: Option<f64>,
    /// The interval's lower end.
    pub lower: Option<f64>,
    /// The interval's upper end.
    pub upper: Option<f64>,
    /// One minus the level at which the interval would just reach zero.
    pub p_value: Option<f64>,
    /// The rows or clusters that effectively decide the term: one more than the degrees of freedom.
    pub effective_rows: Option<f64>,
    /// The degrees of freedom of the standard error; under 100 replicas, fewer than their number.
    /// Plain fits do not count them, and the sandwich interval counts only the clusters.
    pub degrees_of_freedom: Option<f64>,
}

impl Term {
    /// The term as an odds or rate ratio: exp of the estimate and of the interval's ends, with the
    /// delta method's standard error and the same p-value. A number that overflows is withheld.
    #[must_use]
    pub fn exponentiated(&self) -> Self {
        let finite = |value: f64| value.is_finite().then_some(value);
        let [estimate, lower, upper] =
            [self.estimate, self.lower, self.upper].map(|value| finite(value?.exp()));
        let std_error = estimate
            .zip(self.std_error)
            .and_then(|(ratio, error)| finite(ratio * error));
        Self {
            estimate,
            std_error,
            lower,
            upper,
            ..self.clone()
        }
    }

    pub(crate) fn bare(name: &str, estimate: Option<f64>) -> Self {
        Self {
            name: name.to_owned(),
            estimate,
            std_error: None,
            lower: None,
            upper: None,
            p_value: None,
            effective_rows: None,
            degrees_of_freedom: None,
        }
    }

    /// Fills in all but the name and the estimate.
    pub(crate) fn set_interval(
        &mut self,
        quantity: &Quantity<'_>,
        level: f64,
        kind: IntervalKind,
    ) -> Result<()> {
        let (lower, upper, p_value) = quantity.interval(level, kind)?;
        self.std_error = Some(quantity.std_error);
        (self.lower, self.upper, self.p_value) = (Some(lower), Some(upper), p_value);
        self.degrees_of_freedom = Some(quantity.correction.freedom).filter(|it| it.is_finite());
        self.effective_rows = self.degrees_of_freedom.map(|it| it + 1.0);
        Ok(())
    }
}

/// How near a fit came to the exact optimum.
///
/// A gap is the step to the optimum that a pass over all the rows asks for, in HC0 standard errors,
/// for the term where that is largest. Withheld terms do not count. A stream makes no such pass,
/// and estimates the step from its rows' gradients and curvatures as they went by.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Convergence {
    /// The gap at the last pass. Except under quantile loss that step was then taken, so the
    /// estimate is nearer still.
    pub gap: f64,
    /// The gap at the first pass: that of the SGD average, or of the pilot where no SGD ran.
    pub gap_before_closing: f64,
    /// The number of closing passes: none for a stream past its pilot.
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
