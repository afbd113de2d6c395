//! A finished fit.

use faer::Mat;
use polyak_engine::{Bootstrap, Checkpoint};
use polyak_oracle::Loss;
use polyak_table::{Counts, Design};
use serde::{Deserialize, Serialize};

use crate::choice::IntervalKind;
use crate::clusters::ClusterCount;
use crate::criterion::Criterion;
use crate::error::{Error, Result};
use crate::interval::{self, Quantity};
use crate::matrix::{Square, all_finite};
use crate::options::Options;
use crate::scaling::Scaling;
use crate::shares::Shares;
use crate::term::{Convergence, PathPoint, Term, Withheld};
use crate::warning::Warning;

/// The standard deviation of fewer replicas is so noisy that their number limits ν.
const FEW_REPLICAS: usize = 100;

/// A fitted regression: the estimate, its bootstrap replicas and its diagnoses. It holds no rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fit {
    pub(crate) options: Options,
    pub(crate) design: Design,
    pub(crate) counts: Counts,
    pub(crate) scaling: Scaling,
    pub(crate) criterion: Criterion,
    /// Standardised, like the replicas and the matrices.
    pub(crate) estimate: Vec<f64>,
    pub(crate) replicas: Vec<f64>,
    /// What a self-tuned fit goes on from.
    pub(crate) information: Option<Information>,
    /// What a plain fit goes on from.
    pub(crate) recursion: Option<Checkpoint>,
    pub(crate) shares: Shares,
    /// The HC0 covariance, where a pass over all the rows measured it.
    pub(crate) sandwich: Option<Square>,
    /// One entry a term.
    pub(crate) withheld: Vec<Withheld>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) convergence: Option<Convergence>,
    pub(crate) path: Vec<PathPoint>,
    /// One for each shard in the fit.
    pub(crate) fingerprints: Vec<u64>,
}

/// Sums over all the rows of a fit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Information {
    pub(crate) hessian: Square,
    /// XᵀX, with weights and exposures.
    pub(crate) gram: Square,
}

impl Information {
    /// The Hessian of one average row, h̄·XᵀX/n.
    pub(crate) fn floor(&self, rows: u64) -> Square {
        self.gram
            .scaled(self.hessian.trace() / self.gram.trace() / rows as f64)
    }
}

impl Fit {
    /// The settings that made the fit.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// How rows become terms: the levels, the groups of columns and the outcome's labels.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The terms' names, as R gives them.
    pub fn names(&self) -> &[String] {
        self.design.names()
    }

    /// The value of a binary outcome whose log odds were fitted.
    pub fn event(&self) -> Option<&str> {
        self.design.event()
    }

    /// The rows behind the fit.
    pub fn rows_used(&self) -> u64 {
        self.counts.used()
    }

    /// The rows left out for a missing value or a weight of zero.
    pub fn rows_dropped(&self) -> u64 {
        self.counts.dropped()
    }

    /// The columns to blame for dropped rows, each with its count.
    pub fn dropped_by(&self) -> &[(String, u64)] {
        self.counts.dropped_by()
    }

    /// The number of bootstrap replicas.
    pub fn replica_count(&self) -> usize {
        self.options.replicas
    }

    /// The number of clusters, in a clustered fit.
    pub fn clusters(&self) -> Option<ClusterCount> {
        self.shares.clusters()
    }

    /// The threshold that a Huber fit used.
    pub fn threshold(&self) -> Option<f64> {
        match self.criterion.loss {
            Loss::Huber { threshold, .. } => Some(threshold),
            _ => None,
        }
    }

    /// The reasons to distrust part of the fit. A clean fit has none.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// How near the fit came to the exact optimum. Plain, streamed, resumed and merged fits do
    /// not measure it.
    pub fn convergence(&self) -> Option<Convergence> {
        self.convergence
    }

    /// The [`gap`](Convergence::gap), where it was measured.
    pub fn gap(&self) -> Option<f64> {
        self.convergence.map(|convergence| convergence.gap)
    }

    /// The estimate as the rows came in, ending with the final one.
    pub fn path(&self) -> &[PathPoint] {
        &self.path
    }

    /// The table of coefficients, with the level and interval of the fit's options.
    pub fn terms(&self) -> Vec<Term> {
        // The options were checked, so only a damaged fit could come to bare estimates.
        self.terms_at(self.options.level, self.options.interval)
            .unwrap_or_else(|_| self.bare_terms())
    }

    /// The table of coefficients with another level or kind of interval.
    ///
    /// # Errors
    /// If the level is not between 0 and 1, or needs more replicas than the fit has. The sandwich
    /// interval needs a fit of independent rows that was not streamed or merged.
    pub fn terms_at(&self, level: f64, kind: IntervalKind) -> Result<Vec<Term>> {
        let std_errors = self.std_errors(kind)?;
        interval::check(level, kind, self.replica_count())?;
        let replicas = self.original_replicas();
        let effective_rows = self.effective_rows_for(kind);
        let mut terms = self.bare_terms();
        for (j, term) in terms.iter_mut().enumerate() {
            let (Withheld::Nothing, Some(estimate)) = (self.withheld[j], term.estimate) else {
                continue;
            };
            let own: Vec<f64> = replicas
                .chunks_exact(self.scaling.terms)
                .map(|r| r[j])
                .collect();
            let quantity = Quantity {
                estimate,
                std_error: std_errors[j],
                replicas: &own,
                effective_rows: effective_rows[j],
            };
            term.set_interval(&quantity, level, kind)?;
        }
        Ok(terms)
    }

    fn bare_terms(&self) -> Vec<Term> {
        let estimates = self.scaling.to_original(&self.estimate);
        let term = |j: usize| {
            let estimate = (self.withheld[j] != Withheld::All).then_some(estimates[j]);
            Term::bare(&self.names()[j], estimate)
        };
        (0..estimates.len()).map(term).collect()
    }

    /// The estimate and its replicas, one column a term, for any question that the engine can
    /// answer. Collinear terms are 0, and withheld ones are not masked: see [`terms`](Self::terms).
    ///
    /// # Errors
    /// If the fit was made with the sandwich interval, and so has no replicas.
    pub fn bootstrap(&self) -> Result<Bootstrap> {
        if self.replicas.is_empty() {
            return Err(Error::usage(
                "the fit was made with the sandwich interval, so it has no replicas; \
                 fit again with another interval",
            ));
        }
        let estimate = self.scaling.to_original(&self.estimate);
        Ok(Bootstrap::new(estimate, self.original_replicas())?)
    }

    /// The terms' covariance matrix: that of the replicas, or HC0 for the sandwich interval.
    /// Collinear terms are 0, and withheld ones are not masked.
    ///
    /// # Errors
    /// If the fit has neither.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        if self.options.interval != IntervalKind::Sandwich {
            return Ok(self.bootstrap()?.covariance()?);
        }
        let kept = self.scaling.readout().sandwich(self.sandwich()?);
        let places: Vec<Option<usize>> = (0..kept.dim()).map(Some).collect();
        let places = self.scaling.spread(&places, None);
        Ok(Mat::from_fn(places.len(), places.len(), |i, j| {
            places[i]
                .zip(places[j])
                .map_or(0.0, |(i, j)| kept.get(i, j))
        }))
    }

    pub(crate) fn sandwich(&self) -> Result<&Square> {
        self.sandwich.as_ref().ok_or_else(|| {
            Error::usage(
                "this fit has no sandwich interval, which needs independent rows and a pass over \
                 them all at the final estimate; use the normal, basic or percentile interval",
            )
        })
    }

    fn original_replicas(&self) -> Vec<f64> {
        let replicas = self.replicas.chunks_exact(self.scaling.dim());
        replicas
            .flat_map(|theta| self.scaling.to_original(theta))
            .collect()
    }

    /// One standard error a term, withheld or not.
    pub(crate) fn std_errors(&self, kind: IntervalKind) -> Result<Vec<f64>> {
        if kind == IntervalKind::Sandwich {
            return Ok(self
                .scaling
                .spread(&self.scaling.std_errors(self.sandwich()?), 0.0));
        }
        Ok(self.bootstrap()?.std_errors()?)
    }

    /// ν for each term. A plain fit's intervals are not corrected.
    pub(crate) fn effective_rows(&self) -> Vec<f64> {
        match self.options.plain {
            Some(_) => vec![f64::INFINITY; self.scaling.terms],
            None => {
                let mut effective = self.shares.effective_rows();
                if (2..FEW_REPLICAS).contains(&self.replica_count()) {
                    effective
                        .iter_mut()
                        .for_each(|rows| *rows = rows.min(self.replica_count() as f64));
                }
                self.scaling.spread(&effective, f64::INFINITY)
            }
        }
    }

    /// ν for each term, or infinity where this kind of interval is not corrected.
    pub(crate) fn effective_rows_for(&self, kind: IntervalKind) -> Vec<f64> {
        match kind {
            IntervalKind::Sandwich => vec![f64::INFINITY; self.scaling.terms],
            _ => self.effective_rows(),
        }
    }

    /// A point of the path, from a standardised estimate and the terms' standard errors.
    pub(crate) fn path_point(&self, rows: u64, theta: &[f64], std_errors: &[f64]) -> PathPoint {
        let shown = |values: &[f64], hidden_from: Withheld| -> Vec<f64> {
            let pairs = values.iter().zip(&self.withheld);
            pairs
                .map(|(&value, &withheld)| if withheld < hidden_from { value } else { 0.0 })
                .collect()
        };
        PathPoint {
            rows,
            estimate: shown(&self.scaling.to_original(theta), Withheld::All),
            std_error: shown(std_errors, Withheld::Interval),
        }
    }

    /// The last checks on a new fit, and its path from the estimates that led to it.
    pub(crate) fn finish(mut self, earlier: &[(u64, Vec<f64>)]) -> Result<Self> {
        if let (Some(ClusterCount { count: 1, .. }), Some(column)) =
            (self.clusters(), self.options.cluster())
        {
            return Err(Error::data(format!(
                "the cluster column {column} has one value in the rows used, but errors are \
                 measured between clusters; it needs at least two, and better twenty"
            )));
        }
        let std_errors = self.std_errors(self.options.interval)?;
        if !all_finite(&std_errors) || !all_finite(&self.scaling.to_original(&self.estimate)) {
            return Err(Error::fit(
                "the fit diverged: its estimate or standard errors overflow",
            ));
        }
        let rows = self.rows_used();
        let point = |at: u64, theta: &[f64]| {
            let growth = (rows as f64 / at as f64).sqrt();
            let std_errors: Vec<f64> = std_errors.iter().map(|error| growth * error).collect();
            self.path_point(at, theta, &std_errors)
        };
        let earlier = earlier.iter().filter(|(at, _)| (1..rows).contains(at));
        self.path = earlier
            .map(|(at, theta)| point(*at, theta))
            .chain([point(rows, &self.estimate)])
            .collect();
        Ok(self)
    }
}
