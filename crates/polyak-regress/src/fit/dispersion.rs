//! The negative binomial's dispersion, as a row of the table.

use crate::error::Result;
use crate::fit::result::Fit;
use crate::fit::term::Term;
use crate::settings::IntervalKind;
use crate::solve::Optimum;
use crate::variance::Quantity;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Dispersion {
    pub(crate) estimate: f64,
    /// None at 0, where the estimate is not normal.
    pub(crate) variance: Option<f64>,
}

impl Dispersion {
    pub(crate) fn of(optimum: &Optimum) -> Option<Self> {
        let (alpha, last) = (optimum.objective.dispersion()?, &optimum.last);
        let is_zero = last.sums.of_dispersion.as_ref()?.is_at_zero(alpha);
        Some(Self {
            estimate: if is_zero { 0.0 } else { alpha },
            variance: last.parameter_variance,
        })
    }
}

impl Fit {
    /// In a negative binomial fit, the α of the variance μ + αμ². It is 0, with no interval, where the
    /// counts vary no more than Poisson's. It has no p-value, since 0 is the edge of its range.
    pub fn dispersion(&self) -> Option<Term> {
        self.dispersion_at(self.options().level(), self.options().interval())
            .ok()?
    }

    /// The same at another level. The interval is symmetric for every `kind`, but stops at 0.
    ///
    /// # Errors
    /// As [`terms_at`](Self::terms_at).
    pub fn dispersion_at(&self, level: f64, kind: IntervalKind) -> Result<Option<Term>> {
        kind.check(level, self.replica_count())?;
        let Some(Dispersion { estimate, variance }) = self.inner.dispersion else {
            return Ok(None);
        };
        let mut term = Term::bare("dispersion", Some(estimate));
        if let Some(variance) = variance {
            let quantity = Quantity {
                estimate,
                std_error: variance.sqrt(),
                replicas: &[],
                correction: self.inner.correction_for_clusters(),
                rows: self.rows_used(),
            };
            let kind = if kind.is_corrected() {
                kind
            } else {
                IntervalKind::Normal
            };
            term.set_interval(&quantity, level, kind)?;
            (term.lower, term.p_value) = (term.lower.map(|it| it.max(0.0)), None);
        }
        Ok(Some(term))
    }
}
