//! Intervals for any function of the coefficients.

use polyak_engine::Bootstrap;
use polyak_table::Expression;

use crate::diagnose::Withheld;
use crate::error::{Error, Result};
use crate::fit::result::Fit;
use crate::fit::term::Term;
use crate::linalg::{all_finite, dot, moved};
use crate::settings::IntervalKind;
use crate::variance::{Correction, Quantity};

/// The step of a central difference, in standard errors.
const STEP: f64 = 1e-3;

impl Fit {
    /// The estimate and interval of an expression of the coefficients, such as the turning point
    /// `-age / (2 * I(age^2))`.
    ///
    /// Terms are written as the table names them, or in backquotes. The expression is evaluated on
    /// every replica, or linearised for the sandwich interval. The normal interval is corrected for
    /// the term in it that the fewest rows decide. Where the replicas are far from normal, as for a
    /// ratio whose denominator may be near zero, prefer the percentile interval.
    ///
    /// # Errors
    /// If the expression cannot be parsed, uses a withheld term or is not finite, or as
    /// [`terms_at`](Self::terms_at).
    pub fn estimate(&self, expression: &str, level: f64, kind: IntervalKind) -> Result<Term> {
        let parsed = Expression::parse(expression, self.names())?;
        let mut function = |theta: &[f64]| parsed.evaluate(theta);
        self.estimate_of(
            expression.trim(),
            &mut function,
            &parsed.uses(),
            level,
            kind,
        )
    }

    /// As [`estimate`](Self::estimate), for any function that takes one coefficient a term. The
    /// result has the given name.
    ///
    /// # Errors
    /// If the function depends on a withheld term or is not finite, or as
    /// [`terms_at`](Self::terms_at).
    pub fn estimate_with(
        &self,
        name: &str,
        mut function: impl FnMut(&[f64]) -> f64,
        level: f64,
        kind: IntervalKind,
    ) -> Result<Term> {
        kind.check(level, self.replica_count())?;
        let estimate = self.inner.coefficients();
        let (value, std_errors) = (function(&estimate), self.inner.std_errors(kind)?);
        let matters = |&term: &usize| {
            let mut theta = estimate.clone();
            theta[term] += if std_errors[term] > 0.0 {
                std_errors[term]
            } else {
                1.0
            };
            function(&theta).to_bits() != value.to_bits()
        };
        let uses: Vec<usize> = (0..estimate.len()).filter(matters).collect();
        self.estimate_of(name, &mut function, &uses, level, kind)
    }

    fn estimate_of(
        &self,
        name: &str,
        function: &mut dyn FnMut(&[f64]) -> f64,
        uses: &[usize],
        level: f64,
        kind: IntervalKind,
    ) -> Result<Term> {
        kind.check(level, self.replica_count())?;
        if let Some(&term) = uses
            .iter()
            .find(|&&term| self.inner.diagnosis.withheld[term] == Withheld::All)
        {
            return Err(self.withheld_error(name, term));
        }
        let mut at = |theta: &[f64]| function(&self.inner.scaling.to_original(theta));
        let estimate = at(&self.inner.theta);
        if !estimate.is_finite() {
            return Err(Error::data(format!(
                "{name} is {estimate} at the estimated coefficients"
            )));
        }
        let mut term = Term::bare(name, Some(estimate));
        if uses
            .iter()
            .any(|&term| self.inner.diagnosis.withheld[term] == Withheld::Interval)
        {
            return Ok(term);
        }
        let (replicas, std_error) = match kind {
            IntervalKind::Sandwich => (Vec::new(), self.linearised_error(&mut at)?),
            _ => self.replicated(estimate, &mut at)?,
        };
        if !std_error.is_finite() {
            return Err(Error::data(format!(
                "{name} has no interval, since it is not finite for some coefficients within \
                 their errors"
            )));
        }
        let corrections = self.inner.corrections_for(kind);
        let correction = uses
            .iter()
            .map(|&term| corrections[term])
            .fold(Correction::NONE, Correction::worst);
        term.set_interval(
            &Quantity {
                estimate,
                std_error,
                replicas: &replicas,
                correction,
                rows: self.rows_used(),
            },
            level,
            kind,
        )?;
        Ok(term)
    }

    /// The function's value at each replica, and their standard deviation.
    fn replicated(
        &self,
        estimate: f64,
        at: &mut dyn FnMut(&[f64]) -> f64,
    ) -> Result<(Vec<f64>, f64)> {
        let values: Vec<f64> = self
            .inner
            .replicas
            .chunks_exact(self.inner.scaling.dim())
            .map(at)
            .collect();
        if !all_finite(&values) {
            return Ok((values, f64::NAN));
        }
        let std_error = Bootstrap::new(vec![estimate], values.clone())?.std_errors()?[0];
        Ok((values, std_error))
    }

    /// The delta method, with the gradient from central differences.
    fn linearised_error(&self, at: &mut dyn FnMut(&[f64]) -> f64) -> Result<f64> {
        let covariance = self.inner.sandwich()?;
        let slope = |(j, variance): (usize, f64)| {
            let mut step = vec![0.0; covariance.dim()];
            step[j] = STEP * variance.sqrt();
            let rise = at(&moved(&self.inner.theta, 1.0, &step))
                - at(&moved(&self.inner.theta, -1.0, &step));
            if step[j] > 0.0 {
                rise / (2.0 * step[j])
            } else {
                0.0
            }
        };
        let gradient: Vec<f64> = covariance.diagonal().enumerate().map(slope).collect();
        Ok(dot(&gradient, &covariance.apply(&gradient)).abs().sqrt())
    }
}
