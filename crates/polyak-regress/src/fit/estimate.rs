//! The statistics of some rows: all that a fit knows, and all that going on from it needs.

use polyak_engine::{Bootstrap, Checkpoint};
use polyak_table::{Counts, Design};

use crate::data::Scaling;
use crate::diagnose::{Diagnosis, Examiner, Withheld};
use crate::error::{Error, Result};
use crate::family::Objective;
use crate::fit::absorption::Absorption;
use crate::fit::dispersion::Dispersion;
use crate::fit::margins::Margin;
use crate::fit::receipt::Receipt;
use crate::fit::statistics::Statistics;
use crate::fit::term::{Convergence, PathPoint, Term};
use crate::linalg::{Square, add_scaled, dot};
use crate::settings::{IntervalKind, Options};
use crate::solve::Tuning;
use crate::variance::{
    ClusterCount, Correction, Deviations, EffectiveRows, Grouping, JointNoise, Persistence,
    Quantity,
};

/// The standard deviation of fewer replicas is so noisy that their number limits ν.
const FEW_REPLICAS: usize = 100;

/// What is fitted, and to how many rows.
#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub(crate) options: Options,
    pub(crate) design: Design,
    pub(crate) counts: Counts,
    /// The rows used. Inside a stream, the counts are brought up to this only for a result.
    pub(crate) rows: u64,
}

impl Problem {
    pub(crate) fn new(options: &Options, design: &Design, counts: &Counts) -> Self {
        Self {
            options: options.clone(),
            design: design.clone(),
            counts: counts.clone(),
            rows: counts.used(),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Estimate {
    pub(crate) problem: Problem,
    pub(crate) scaling: Scaling,
    pub(crate) objective: Objective,
    pub(crate) tuning: Tuning,
    /// Standardised, like the replicas and the matrices.
    pub(crate) theta: Vec<f64>,
    pub(crate) replicas: Vec<f64>,
    /// What a self-tuned fit goes on from.
    pub(crate) information: Option<Information>,
    /// What a plain fit goes on from.
    pub(crate) recursion: Option<Checkpoint>,
    pub(crate) effective: EffectiveRows,
    pub(crate) joint: Vec<JointNoise>,
    /// For rows in time order.
    pub(crate) persistence: Option<Persistence>,
    /// The plug-in covariance, where a pass over all the rows measured it.
    pub(crate) sandwich: Option<Square>,
    pub(crate) diagnosis: Diagnosis,
    pub(crate) convergence: Option<Convergence>,
    pub(crate) path: Vec<PathPoint>,
    /// One for each shard in the fit.
    pub(crate) fingerprints: Vec<u64>,
    /// The files whose rows it has.
    pub(crate) receipts: Vec<Receipt>,
    /// Whether the replicas come from the rows' scores, with no SGD.
    pub(crate) is_linearised: bool,
    pub(crate) second_way: Option<SecondWay>,
    pub(crate) absorption: Option<Absorption>,
    pub(crate) dispersion: Option<Dispersion>,
    pub(crate) statistics: Statistics,
    pub(crate) margins: Vec<Margin>,
}

/// What a second kind of clusters adds.
#[derive(Debug, Clone)]
pub(crate) struct SecondWay {
    pub(crate) clusters: ClusterCount,
    /// The kept terms'. The replicas have a covariance that is never smaller.
    pub(crate) std_errors: Vec<f64>,
}

/// Sums over all the rows of a fit.
#[derive(Debug, Clone)]
pub(crate) struct Information {
    pub(crate) hessian: Square,
    /// XᵀX, with weights and exposures.
    pub(crate) gram: Square,
    /// The loss's gradient at the estimate, as far as it is known: 0 for an exact fit.
    pub(crate) gradient: Option<Vec<f64>>,
    /// ½Σa·h′·(xᵀH⁻¹x)·x, which stands for the loss's third derivative.
    pub(crate) skew: Vec<f64>,
}

impl Information {
    /// The δᵀHδ/d that the skew is multiplied by, to give what the Hessian leaves out of the
    /// gradient a step δ away. That is exact on average over the directions of δ.
    pub(crate) fn distance(&self, step: &[f64]) -> f64 {
        dot(step, &self.hessian.apply(step)) / step.len() as f64
    }

    /// The Hessian of one average row, h̄·XᵀX/n.
    pub(crate) fn floor(&self, rows: u64) -> Square {
        self.gram
            .scaled(self.hessian.trace() / self.gram.trace() / rows as f64)
    }
}

impl Estimate {
    /// An estimate with no error yet, to which each part of the rows adds its own. `units` holds
    /// the typical size of each kept term's error.
    pub(crate) fn new(
        problem: Problem,
        scaling: Scaling,
        objective: Objective,
        theta: Vec<f64>,
        units: Vec<f64>,
    ) -> Self {
        let clustered = Grouping::of(&problem.options).is_grouped();
        Self {
            tuning: Tuning::usual(&objective),
            objective,
            joint: Vec::new(),
            persistence: None,
            receipts: Vec::new(),
            replicas: theta.repeat(problem.options.replicas()),
            theta,
            information: None,
            recursion: None,
            effective: EffectiveRows::new(units, clustered),
            sandwich: None,
            diagnosis: Diagnosis::new(problem.design.names(), &scaling),
            convergence: None,
            path: Vec::new(),
            fingerprints: Vec::new(),
            is_linearised: false,
            second_way: None,
            absorption: None,
            dispersion: None,
            statistics: Statistics::default(),
            margins: Vec::new(),
            problem,
            scaling,
        }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.problem.options
    }

    pub(crate) fn names(&self) -> &[String] {
        self.problem.design.names()
    }

    pub(crate) fn rows(&self) -> u64 {
        self.problem.rows
    }

    /// The estimate in the columns' own units.
    pub(crate) fn coefficients(&self) -> Vec<f64> {
        self.scaling.to_original(&self.theta)
    }

    pub(crate) fn information(&self) -> Result<&Information> {
        self.information.as_ref().ok_or_else(|| {
            Error::state("a plain fit cannot be merged, since it keeps no Hessian to weigh it by")
        })
    }

    /// What keys the weights of rows that are added to the fit. Their positions are past those of
    /// every shard in it, so any shard's fingerprint will do.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprints.first().copied().unwrap_or_default()
    }

    pub(crate) fn add_deviations(&mut self, deviations: &Deviations) {
        add_scaled(&mut self.replicas, 1.0, &deviations.coefficients);
        // Independent rows have given it exactly.
        if Grouping::of(self.options()).is_grouped() {
            self.set_dispersion_variance(deviations.parameter_variance);
        }
    }

    pub(crate) fn set_dispersion_variance(&mut self, variance: Option<f64>) {
        if let Some(dispersion) = &mut self.dispersion {
            dispersion.variance = variance.or(dispersion.variance);
        }
    }

    pub(crate) fn examiner(&mut self) -> Examiner<'_> {
        Examiner {
            diagnosis: &mut self.diagnosis,
            names: self.problem.design.names(),
            scaling: &self.scaling,
        }
    }

    pub(super) fn terms(&self, level: f64, kind: IntervalKind) -> Result<Vec<Term>> {
        let std_errors = self.std_errors(kind)?;
        kind.check(level, self.options().replicas())?;
        let replicas = self.original_replicas();
        let corrections = self.corrections_for(kind);
        let mut terms = self.bare_terms();
        for (j, term) in terms.iter_mut().enumerate() {
            let (Withheld::Nothing, Some(estimate)) = (self.diagnosis.withheld[j], term.estimate)
            else {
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
                correction: corrections[j],
                rows: self.rows(),
            };
            term.set_interval(&quantity, level, kind)?;
        }
        Ok(terms)
    }

    fn bare_terms(&self) -> Vec<Term> {
        let estimates = self.coefficients();
        let term = |j: usize| {
            let estimate = (self.diagnosis.withheld[j] != Withheld::All).then_some(estimates[j]);
            Term::bare(&self.names()[j], estimate)
        };
        (0..estimates.len()).map(term).collect()
    }

    pub(crate) fn bootstrap(&self) -> Result<Bootstrap> {
        if self.replicas.is_empty() {
            return Err(Error::usage(
                "the fit was made with the sandwich interval, so it has no replicas; \
                 fit again with another interval",
            ));
        }
        let estimate = self.coefficients();
        Ok(Bootstrap::new(estimate, self.original_replicas())?)
    }

    pub(crate) fn sandwich(&self) -> Result<&Square> {
        self.sandwich.as_ref().ok_or_else(|| {
            Error::usage(
                "this fit has no sandwich interval, which needs a pass over all the rows at the \
                 final estimate; use the normal, basic or percentile interval, or ask for the \
                 sandwich when fitting",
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
        if let Some(second) = &self.second_way {
            return Ok(self.scaling.spread(&second.std_errors, 0.0));
        }
        if kind == IntervalKind::Sandwich {
            return Ok(self
                .scaling
                .spread(&self.scaling.std_errors(self.sandwich()?), 0.0));
        }
        Ok(self.bootstrap()?.std_errors()?)
    }

    /// One a term. A plain fit's intervals are not corrected.
    pub(crate) fn corrections(&self) -> Vec<Correction> {
        let (mut kept, replicas) = (self.effective.corrections(), self.options().replicas());
        if self.options().plain().is_some() {
            kept.fill(Correction::NONE);
        } else if (2..FEW_REPLICAS).contains(&replicas) {
            kept.iter_mut().for_each(|it| *it = it.at_most(replicas));
        }
        self.scaling.spread(&kept, Correction::NONE)
    }

    /// The number of clusters of each kind, with its column.
    pub(crate) fn cluster_counts(&self) -> impl Iterator<Item = (ClusterCount, &str)> {
        let second = self.second_way.as_ref().map(|it| it.clusters);
        let options = self.options();
        self.effective
            .clusters()
            .zip(options.cluster())
            .into_iter()
            .chain(second.zip(options.second_cluster()))
    }

    /// Student's t with one degree of freedom less than there are clusters, of the scarcer kind.
    pub(crate) fn correction_for_clusters(&self) -> Correction {
        let counts = self.cluster_counts().map(|(it, _)| it.count as f64);
        Correction {
            freedom: counts.fold(f64::INFINITY, f64::min) - 1.0,
            ..Correction::NONE
        }
    }

    /// The same as [`corrections`](Self::corrections), but the sandwich interval only counts the clusters.
    pub(crate) fn corrections_for(&self, kind: IntervalKind) -> Vec<Correction> {
        match kind {
            IntervalKind::Sandwich => vec![self.correction_for_clusters(); self.scaling.terms],
            _ => self.corrections(),
        }
    }

    /// A point of the path, from a standardised estimate and the terms' standard errors.
    pub(crate) fn path_point(&self, rows: u64, theta: &[f64], std_errors: &[f64]) -> PathPoint {
        let shown = |values: &[f64], hidden_from: Withheld| -> Vec<f64> {
            let pairs = values.iter().zip(&self.diagnosis.withheld);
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

    /// Ends the path with the estimate, after the `earlier` ones that led to it.
    pub(crate) fn extend_path(&mut self, earlier: &[(u64, Vec<f64>)]) -> Result<()> {
        let (rows, std_errors) = (self.rows(), self.std_errors(self.options().interval())?);
        let point = |at: u64, theta: &[f64]| {
            let growth = (rows as f64 / at as f64).sqrt();
            let std_errors: Vec<f64> = std_errors.iter().map(|error| growth * error).collect();
            self.path_point(at, theta, &std_errors)
        };
        let earlier = earlier.iter().filter(|(at, _)| (1..rows).contains(at));
        let points: Vec<_> = earlier
            .map(|(at, theta)| point(*at, theta))
            .chain([point(rows, &self.theta)])
            .collect();
        self.path.retain(|point| point.rows < rows);
        self.path.extend(points);
        Ok(())
    }
}
