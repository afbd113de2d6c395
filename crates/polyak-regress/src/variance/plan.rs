//! What the closing passes decide about the replica pass.

use std::ops::Range;

use polyak_table::Design;
use serde::{Deserialize, Serialize};

use crate::data::{Columns, View};
use crate::error::Result;
use crate::family::{Objective, Shape};
use crate::linalg::Square;
use crate::settings::Options;
use crate::solve::{Evaluation, Nuisance, Optimum};
use crate::variance::grouping::Grouping;
use crate::variance::joint::SMALL_LEVERAGE;
use crate::variance::precision::single_is_enough;

/// Of more rows, the degrees of freedom are counted on a sample of about half this many, or of 200
/// to a term. It has every row that could make them few.
const COUNTED_ROWS: u64 = 100_000;
/// The noise of the loss's parameter is left out if it moves θ by less than the root of this, in
/// standard errors.
const NEGLIGIBLE_NOISE: f64 = 1e-3;

/// With fewer events, or rows beyond a quantile, to each term, even a fit with no replicas reads
/// its rows once more, to tell whether they are too few.
const FEW_EVENTS: f64 = 300.0;

/// What every partition's replica pass shares.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ReplicaPlan {
    pub(crate) objective: Objective,
    /// Where `hessian` was taken: the estimate, or one step before it.
    pub(crate) last_point: Vec<f64>,
    pub(crate) estimate: Vec<f64>,
    pub(crate) hessian: Square,
    pub(crate) inverse: Square,
    pub(crate) rows: u64,
    pub(crate) pilot_rows: u64,
    /// Those that the pass runs: none if they are drawn from the errors' covariance.
    pub(crate) replicas: usize,
    pub(crate) seed: u64,
    pub(crate) grouping: Grouping,
    /// The runs of kept columns that are likely to be tested together.
    pub(super) runs: Vec<Range<usize>>,
    pub(super) nuisance: Option<Nuisance>,
    pub(super) dispersion: f64,
    needs_every_row: bool,
    pub(crate) fingerprint: u64,
    pub(crate) single_precision: bool,
}

impl ReplicaPlan {
    pub(crate) fn new(
        optimum: &Optimum,
        columns: &Columns,
        design: &Design,
        options: &Options,
        pilot_rows: u64,
        is_linearised: bool,
    ) -> Self {
        let last = &optimum.last;
        let replicas = if is_linearised { 0 } else { options.replicas() };
        let descends = replicas > 0 && pilot_rows < columns.rows;
        let (sums, dim, grouping) = (&last.sums, columns.scaling.dim(), Grouping::of(options));
        let events = match optimum.objective.shape {
            Shape::Quadratic | Shape::Clipped => f64::INFINITY,
            Shape::Linked => sums.curvature / sums.dispersion(),
            Shape::Kinked => sums.nearby[0] * columns.rows as f64 / sums.mass,
        };
        let place = |term: usize| columns.scaling.kept.partition_point(|&kept| kept < term);
        let groups = design
            .groups()
            .into_iter()
            .map(|it| place(it.columns().start)..place(it.columns().end));
        // The error of a dispersion is reported, and with clusters only the replicas or scores give it.
        let is_reported = last.parameter_variance.is_some() && grouping.is_grouped();
        let matters = |it: &Nuisance| {
            is_reported || it.noise(&sums.hessian) > NEGLIGIBLE_NOISE * sums.dispersion()
        };
        Self {
            objective: optimum.objective.clone(),
            last_point: last.evaluation.point.clone(),
            estimate: optimum.estimate.clone(),
            hessian: last.sums.hessian.clone(),
            inverse: last.inverse.clone(),
            rows: columns.rows,
            pilot_rows,
            replicas,
            seed: options.seed(),
            grouping,
            runs: groups
                .chain((!grouping.is_grouped()).then_some(0..dim))
                .filter(|it| it.len() > 1)
                .collect(),
            nuisance: last.nuisance.clone().filter(matters),
            dispersion: sums.dispersion(),
            needs_every_row: options.replicas() > 0
                || grouping.is_grouped()
                || events < FEW_EVENTS * dim as f64,
            fingerprint: columns.fingerprint,
            single_precision: descends && single_is_enough(last, columns.rows),
        }
    }

    pub(crate) fn hessian_of(&self, rows: &View<'_>) -> Result<Square> {
        Evaluation::new(self.objective.clone(), self.last_point.clone()).hessian_of(rows)
    }

    /// The leverage under which rows are sampled. A kink's few rows are all needed, and a cluster's are
    /// unless they are sparse, when their effects cost far more than the rest of the fit.
    pub(super) fn sampled_under(&self, is_sparse: bool) -> f64 {
        if self.rows <= COUNTED_ROWS
            || self.objective.tau().is_some()
            || (self.grouping.is_grouped() && !is_sparse)
        {
            return 0.0;
        }
        SMALL_LEVERAGE.min(2.0 * self.inverse.dim() as f64 / COUNTED_ROWS as f64)
    }

    /// Otherwise the pass reads only the pilot.
    pub(super) fn sees_every_row(&self) -> bool {
        self.needs_every_row || self.pilot_rows >= self.rows
    }
}
