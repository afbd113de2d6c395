//! A finished fit.

use std::path::Path;

use faer::Mat;
use polyak_engine::Bootstrap;
use polyak_table::{Design, Notation};

use crate::diagnose::{Warning, WarningCode};
use crate::error::{Error, Result};
use crate::fit::absorption::Absorption;
use crate::fit::estimate::{Estimate, Problem};
use crate::fit::receipt::Receipt;
use crate::fit::statistics::Statistics;
use crate::fit::term::{Convergence, PathPoint, Term};
use crate::linalg::all_finite;
use crate::settings::{IntervalKind, Options};
use crate::variance::ClusterCount;

/// A fitted regression: the estimate, its bootstrap replicas and its diagnoses. It holds no rows.
#[derive(Debug, Clone)]
pub struct Fit {
    pub(crate) inner: Estimate,
    terms: Vec<Term>,
    margins: Vec<Term>,
    warnings: Vec<Warning>,
}

impl Fit {
    /// The one way to make a fit, whether from rows or from a saved state.
    pub(crate) fn new(mut inner: Estimate) -> Result<Self> {
        let options = inner.options();
        inner
            .cluster_counts()
            .try_for_each(|(count, column)| count.check(column))?;
        if !all_finite(&inner.std_errors(options.interval())?) || !all_finite(&inner.coefficients())
        {
            return Err(Error::fit(
                "the fit diverged: its estimate or standard errors overflow",
            ));
        }
        let (level, kind) = (options.level(), options.interval());
        inner.review()?;
        let terms = inner.terms(level, kind)?;
        let mut fit = Self {
            margins: inner.margins(level, kind)?,
            inner,
            terms,
            warnings: Vec::new(),
        };
        fit.warnings = fit.warnings_in(Notation::Flags);
        Ok(fit)
    }

    /// Notes in the fit that these files, and no others, gave its rows. A stream that goes on from
    /// it then [knows them](crate::Stream::open) if they come again.
    ///
    /// # Errors
    /// If one cannot be read.
    pub fn remembering(mut self, files: &[impl AsRef<Path>]) -> Result<Self> {
        let rows = (files.len() == 1).then_some(self.rows_used());
        for file in files {
            let found = Receipt::of(file.as_ref(), &[])?;
            let finished = |(receipt, _)| Receipt {
                rows,
                is_finished: true,
                ..receipt
            };
            self.inner.receipts.extend(found.map(finished));
        }
        Ok(self)
    }

    /// The settings that made the fit.
    pub fn options(&self) -> &Options {
        self.inner.options()
    }

    /// How rows become terms: the levels, the groups of columns and the outcome's labels.
    pub fn design(&self) -> &Design {
        &self.inner.problem.design
    }

    /// The terms' names, as R gives them.
    pub fn names(&self) -> &[String] {
        self.inner.problem.design.names()
    }

    /// The value of a binary outcome whose log odds were fitted.
    pub fn event(&self) -> Option<&str> {
        self.inner.problem.design.event()
    }

    /// The rows behind the fit, without those that [absorbing](Self::absorbed) left out.
    pub fn rows_used(&self) -> u64 {
        self.inner.problem.counts.used() - self.absorbed().map_or(0, Absorption::rows_left_out)
    }

    /// The rows that did not meet the [condition](crate::OptionsBuilder::filter).
    pub fn rows_filtered(&self) -> u64 {
        self.inner.problem.counts.filtered()
    }

    /// The rows left out for a missing value or a weight of zero.
    pub fn rows_dropped(&self) -> u64 {
        self.inner.problem.counts.dropped()
    }

    /// The columns to blame for dropped rows, each with its count.
    pub fn dropped_by(&self) -> &[(String, u64)] {
        self.inner.problem.counts.dropped_by()
    }

    /// The number of bootstrap replicas.
    pub fn replica_count(&self) -> usize {
        self.options().replicas()
    }

    /// The number of clusters, in a clustered fit.
    pub fn clusters(&self) -> Option<ClusterCount> {
        self.options()
            .cluster()
            .and(self.inner.effective.clusters())
    }

    /// The number of clusters of the second kind, in a fit with two.
    pub fn second_clusters(&self) -> Option<ClusterCount> {
        self.inner.second_way.as_ref().map(|it| it.clusters)
    }

    /// The effects of the factors after the formula's bar, if it has one.
    pub fn absorbed(&self) -> Option<&Absorption> {
        self.inner.absorption.as_ref()
    }

    /// How well the model fits its rows.
    pub fn statistics(&self) -> Statistics {
        self.inner.statistics
    }

    /// The average marginal effects, if the options [asked for them](crate::OptionsBuilder::margins).
    ///
    /// A number's is the slope of the fitted value in that column, through all its terms. A level's
    /// is the fitted value's difference from the baseline's. Both are averaged over the rows, and
    /// their errors allow for the rows being a sample too.
    pub fn margins(&self) -> Vec<Term> {
        self.margins.clone()
    }

    /// The same with another level or kind of interval.
    ///
    /// # Errors
    /// As [`terms_at`](Self::terms_at).
    pub fn margins_at(&self, level: f64, kind: IntervalKind) -> Result<Vec<Term>> {
        self.inner.margins(level, kind)
    }

    /// The threshold that a Huber fit used.
    pub fn threshold(&self) -> Option<f64> {
        self.inner.objective.threshold()
    }

    /// The reasons to distrust part of the fit. A clean fit has none.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The same, with any setting that they name written as a flag or as a keyword.
    pub fn warnings_in(&self, notation: Notation) -> Vec<Warning> {
        let Problem { design, counts, .. } = &self.inner.problem;
        let notices = design
            .notices()
            .iter()
            .chain(counts.notices())
            .map(|notice| Warning {
                code: WarningCode::Reading,
                terms: Vec::new(),
                message: notice.worded(notation),
            });
        let findings = self.inner.diagnosis.findings.iter();
        notices
            .chain(findings.map(|it| it.warning(notation)))
            .collect()
    }

    /// How near the fit came to the exact optimum. A stream estimates it, and plain and merged
    /// fits do not measure it.
    pub fn convergence(&self) -> Option<Convergence> {
        self.inner.convergence
    }

    /// The [`gap`](Convergence::gap), where it was measured.
    pub fn gap(&self) -> Option<f64> {
        self.inner.convergence.map(|convergence| convergence.gap)
    }

    /// The estimate as the rows came in, ending with the final one.
    pub fn path(&self) -> &[PathPoint] {
        &self.inner.path
    }

    /// The table of coefficients, with the level and interval of the fit's options.
    pub fn terms(&self) -> Vec<Term> {
        self.terms.clone()
    }

    /// The table of coefficients with another level or kind of interval.
    ///
    /// # Errors
    /// If the level is not between 0 and 1, or needs more replicas than the fit has. The sandwich
    /// interval of a clustered fit must be asked for when fitting.
    pub fn terms_at(&self, level: f64, kind: IntervalKind) -> Result<Vec<Term>> {
        self.inner.terms(level, kind)
    }

    /// The estimate and its replicas, one column a term, for any question that the engine can
    /// answer. Collinear terms are 0, and withheld ones are not masked: see [`terms`](Self::terms).
    ///
    /// # Errors
    /// If the fit was made with the sandwich interval, and so has no replicas.
    pub fn bootstrap(&self) -> Result<Bootstrap> {
        self.inner.bootstrap()
    }

    /// The terms' covariance matrix: that of the replicas, or the plug-in one for the sandwich interval.
    /// Collinear terms are 0, and withheld ones are not masked.
    ///
    /// # Errors
    /// If the fit has neither.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        if self.options().interval() != IntervalKind::Sandwich {
            return Ok(self.bootstrap()?.covariance()?);
        }
        let kept = self
            .inner
            .scaling
            .readout()
            .sandwich(self.inner.sandwich()?);
        let places: Vec<Option<usize>> = (0..kept.dim()).map(Some).collect();
        let places = self.inner.scaling.spread(&places, None);
        Ok(Mat::from_fn(places.len(), places.len(), |i, j| {
            places[i]
                .zip(places[j])
                .map_or(0.0, |(i, j)| kept.get(i, j))
        }))
    }

    /// The refusal of a question that needs a withheld number.
    pub(super) fn withheld_error(&self, question: &str, term: usize) -> Error {
        let name = &self.names()[term];
        let cause = self
            .warnings()
            .iter()
            .find(|warning| warning.terms.contains(name));
        let cause = cause.map_or("a".into(), |warning| format!("the {}", warning.code));
        Error::data(format!(
            "{question} needs {name}, which is withheld; see {cause} warning"
        ))
    }
}
