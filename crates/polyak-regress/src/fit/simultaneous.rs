//! Intervals that hold for all the terms at once.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::error::Result;
use crate::fit::result::Fit;
use crate::fit::term::Term;
use crate::settings::IntervalKind;

impl Fit {
    /// The table with intervals that all hold together with probability `level`, and p-values that
    /// are adjusted to match.
    ///
    /// Each is the term's normal interval at a higher level: the one at which that share of the
    /// replicas is within all of them. Correlated terms thus get narrower intervals than by
    /// Bonferroni's rule, which is the limit, and the rule for a fit without replicas.
    ///
    /// # Errors
    /// As [`terms_at`](Self::terms_at).
    pub fn simultaneous(&self, level: f64) -> Result<Vec<Term>> {
        let kind = match self.replica_count() {
            0 => IntervalKind::Sandwich,
            _ => IntervalKind::Normal,
        };
        kind.check(level, self.replica_count())?;
        let pointwise = self.terms_at(level, kind)?;
        let family = Multiplicity::of(self, &pointwise);
        let mut terms = self.terms_at(1.0 - family.each_for(1.0 - level), kind)?;
        for term in &mut terms {
            term.p_value = term.p_value.map(|each| family.any_for(each));
        }
        Ok(terms)
    }
}

/// How often any of the terms misses, given how often each does.
struct Multiplicity {
    terms: f64,
    /// For each replica, the normal p-value of its furthest term. In rising order.
    least_p_values: Vec<f64>,
}

impl Multiplicity {
    fn of(fit: &Fit, table: &[Term]) -> Self {
        let measured = |(j, term): (usize, &Term)| {
            Some((
                j,
                term.estimate?,
                term.std_error.filter(|&error| error > 0.0)?,
            ))
        };
        let measured: Vec<(usize, f64, f64)> =
            table.iter().enumerate().filter_map(measured).collect();
        let least_p_value = |replica: &[f64]| {
            let replica = fit.inner.scaling.to_original(replica);
            let distances = measured
                .iter()
                .map(|&(j, estimate, error)| (replica[j] - estimate).abs() / error);
            2.0 * Normal::standard().sf(distances.fold(0.0, f64::max))
        };
        let replicas = fit.inner.replicas.chunks_exact(fit.inner.scaling.dim());
        let mut least_p_values: Vec<f64> = replicas.map(least_p_value).collect();
        least_p_values.sort_by(f64::total_cmp);
        Self {
            terms: measured.len().max(1) as f64,
            least_p_values,
        }
    }

    fn any_for(&self, each: f64) -> f64 {
        let beyond = self.least_p_values.partition_point(|&p| p <= each);
        let share = (beyond + 1) as f64 / (self.least_p_values.len() + 1) as f64;
        share.min(self.terms * each).max(each)
    }

    /// The inverse of [`any_for`](Self::any_for).
    fn each_for(&self, any: f64) -> f64 {
        let rank = (any * (self.least_p_values.len() + 1) as f64) as usize;
        let measured = rank
            .checked_sub(1)
            .and_then(|index| self.least_p_values.get(index));
        measured.map_or(0.0, |&p| p).max(any / self.terms).min(any)
    }
}
