//! The replica pass.
//!
//! Replica b is θ̂ + H⁻¹[R(θ̄_b − θ̂) − Σ(w_ib − 1)·g_i·x_i]. The average θ̄_b comes from SGD over
//! the rows outside the pilot, whose Hessian is about R, and the sum is over the pilot's rows and
//! the influential ones. The part in square brackets is the replica's score, which partitions add.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use polyak_engine::{LinearSgd, Multipliers, Rows, WeightLaw};
use polyak_table::Design;
use serde::{Deserialize, Serialize};

use crate::data::{Batch, Columns, Scaling, View, high_leverage};
use crate::error::Result;
use crate::family::{Objective, Shape};
use crate::linalg::{Square, add_scaled, dot};
use crate::settings::Options;
use crate::solve::{Evaluation, Optimum, Threshold, Tuning};
use crate::variance::clusters::ClusterSums;
use crate::variance::effective_rows::EffectiveRows;
use crate::variance::grouping::Grouping;
use crate::variance::influence::{Frame, Influences};
use crate::variance::joint::{JointNoise, Partials};
use crate::variance::noise::RowSums;
use crate::variance::persistence::Persistence;
use crate::variance::precision::single_is_enough;
use crate::variance::sums::ReplicaSums;

/// The share of R that comes from all the rows, and so cannot miss a direction.
const WHOLE_SHARE: f64 = 0.01;

/// Rows with less than this share of the usual curvature, such as a partition of outliers under
/// Huber's loss, would carry the paths too far from θ̂. They are summed exactly.
const LEAST_CURVATURE: f64 = 0.25;

/// The weights that are drawn at a time for an exact sum.
const TILE_WEIGHTS: usize = 1 << 16;

/// The noise of Huber's threshold is left out if it moves θ by less than the root of this, in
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
    pub(crate) replicas: usize,
    pub(crate) seed: u64,
    pub(crate) grouping: Grouping,
    /// The runs of kept columns that are likely to be tested together.
    pub(super) runs: Vec<Range<usize>>,
    pub(super) threshold: Option<Threshold>,
    pub(super) dispersion: f64,
    has_few_events: bool,
    pub(crate) fingerprint: u64,
    pub(crate) single_precision: bool,
}

/// One piece's rows at θ̂.
#[derive(Default)]
struct Assessed {
    rows: Influences,
    /// y − z, where the loss depends on nothing else.
    residuals: Vec<f64>,
    keys: Vec<u64>,
    /// The rows that enter the exact sum, and step with weight 1 if at all.
    exact: Vec<bool>,
    /// On each term, in its own units, if each row's noise is what the model expects.
    influences: Vec<f64>,
    directions: Vec<f64>,
    /// The piece's parts of the [`ReplicaSums`].
    scores: Vec<f64>,
    thresholds: Vec<f64>,
    sums: Option<RowSums>,
    joint: Vec<JointNoise>,
}

struct Pass<'a> {
    plan: &'a ReplicaPlan,
    frame: Frame<'a>,
    partials: Partials,
    multipliers: Multipliers,
}

impl ReplicaPlan {
    pub(crate) fn new(
        optimum: &Optimum,
        columns: &Columns,
        design: &Design,
        options: &Options,
        pilot_rows: u64,
    ) -> Self {
        let last = &optimum.last;
        let descends = options.replicas() > 0 && pilot_rows < columns.rows;
        let (sums, dim, grouping) = (&last.sums, columns.scaling.dim(), Grouping::of(options));
        let events = match optimum.objective.family.shape() {
            Shape::Quadratic | Shape::Clipped => f64::INFINITY,
            Shape::Linked => sums.curvature / sums.dispersion(),
            Shape::Kinked => sums.nearby[0] * columns.rows as f64 / sums.mass,
        };
        let place = |term: usize| columns.scaling.kept.partition_point(|&kept| kept < term);
        let groups = design
            .groups()
            .into_iter()
            .map(|it| place(it.columns().start)..place(it.columns().end));
        let matters =
            |it: &Threshold| it.noise(&sums.hessian) > NEGLIGIBLE_NOISE * sums.dispersion();
        Self {
            objective: optimum.objective.clone(),
            last_point: last.evaluation.point.clone(),
            estimate: optimum.estimate.clone(),
            hessian: last.sums.hessian.clone(),
            inverse: last.inverse.clone(),
            rows: columns.rows,
            pilot_rows,
            replicas: options.replicas(),
            seed: options.seed(),
            grouping,
            runs: groups
                .chain((!grouping.is_grouped()).then_some(0..dim))
                .filter(|it| it.len() > 1)
                .collect(),
            threshold: last.threshold.clone().filter(matters),
            dispersion: sums.dispersion(),
            has_few_events: events < FEW_EVENTS * dim as f64,
            fingerprint: columns.fingerprint,
            single_precision: descends && single_is_enough(last, columns.rows),
        }
    }

    pub(crate) fn hessian_of(&self, rows: &View<'_>) -> Result<Square> {
        Evaluation::new(self.objective.clone(), self.last_point.clone()).hessian_of(rows)
    }

    /// Otherwise the pass reads only the pilot.
    pub(super) fn sees_every_row(&self) -> bool {
        self.replicas > 0 || self.has_few_events || self.pilot_rows >= self.rows
    }

    /// Runs one partition, given the means to find the Hessian of its rows outside the pilot.
    pub(crate) fn run(
        &self,
        scaling: &Scaling,
        pilot: &View<'_>,
        rest: &View<'_>,
        rest_hessian: impl FnOnce() -> Result<Square>,
    ) -> Result<ReplicaSums> {
        let (frame, dim) = (Frame::new(scaling, &self.inverse), scaling.dim());
        let mut sums = ReplicaSums {
            scores: vec![0.0; self.replicas * dim],
            thresholds: vec![0.0; self.threshold.as_ref().map_or(0, |_| self.replicas)],
            effective: EffectiveRows::new(frame.units.clone(), self.grouping.is_grouped()),
            rows: RowSums::new(dim, &self.objective),
            joint: Vec::new(),
            clusters: ClusterSums::default(),
            persistence: (self.grouping == Grouping::Blocks).then(|| Persistence::new(dim)),
        };
        let of_rows = self.sees_every_row() && !self.grouping.is_grouped();
        let pass = Pass {
            plan: self,
            partials: Partials::new(if of_rows { &self.runs } else { &[] }, &frame),
            frame,
            multipliers: Multipliers::new(WeightLaw::default(), self.seed),
        };
        pass.sum(pilot, &mut sums)?;
        if rest.rows() == 0 || !self.sees_every_row() {
            return Ok(sums);
        }
        let is_curved = |it: &Square| self.relative_curvature(it, rest.rows()) >= LEAST_CURVATURE;
        match (self.replicas > 0)
            .then(rest_hessian)
            .transpose()?
            .filter(is_curved)
        {
            Some(rest_hessian) => pass.descend(rest, &rest_hessian, &mut sums)?,
            None => pass.sum(rest, &mut sums)?,
        }
        Ok(sums)
    }

    /// The curvature of some rows, averaged over them and over directions, where all rows have 1.
    fn relative_curvature(&self, hessian: &Square, rows: u64) -> f64 {
        let dim = hessian.dim();
        let trace: f64 = (0..dim)
            .map(|i| dot(self.inverse.row(i), hessian.row(i)))
            .sum();
        trace / dim as f64 * self.rows as f64 / rows as f64
    }
}

impl Pass<'_> {
    /// Puts every row in the exact sum.
    fn sum(&self, rows: &View<'_>, sums: &mut ReplicaSums) -> Result<()> {
        rows.pipeline(
            |batch, assessed| self.assess(batch, f64::NEG_INFINITY, assessed),
            |batch, assessed| {
                assessed.add_to(sums, batch, self.plan.grouping);
                Ok(())
            },
        )
    }

    /// The paths are kept as distances from θ̂, whose predictors go in as offsets or come off the
    /// outcomes, so that a large θ̂ costs them no digits.
    fn descend(
        &self,
        rest: &View<'_>,
        rest_hessian: &Square,
        sums: &mut ReplicaSums,
    ) -> Result<()> {
        let plan = self.plan;
        let steps = (plan.pilot_rows + rest.rows()) as f64;
        let mut curvature = rest_hessian.scaled((1.0 - WHOLE_SHARE) * steps / rest.rows() as f64);
        curvature.add_scaled(WHOLE_SHARE * steps / plan.rows as f64, &plan.hessian);
        let preconditioner = curvature.approximate_inverse()?.scaled(steps);

        let settings = Tuning::usual(&plan.objective)
            .settings(plan.pilot_rows, plan.seed)?
            .replicas(plan.replicas);
        let mut kernel = LinearSgd::new(plan.objective.loss, rest.dim(), settings)?.damped();
        if plan.single_precision {
            kernel = kernel.single_precision();
        }
        let influential = high_leverage(plan.rows, rest.dim());
        rest.pipeline(
            |batch, assessed: &mut Assessed| {
                self.assess(batch, influential, assessed);
                preconditioner.apply_rows(&batch.x, &mut assessed.directions);
            },
            |batch, assessed| {
                assessed.add_to(sums, batch, self.plan.grouping);
                Ok(kernel.push(assessed.for_kernel(batch))?)
            },
        )?;
        let mut scores = Vec::new();
        curvature.apply_rows(kernel.bootstrap()?.replicas(), &mut scores);
        add_scaled(&mut sums.scores, 1.0, &scores);
        Ok(())
    }

    /// Rows whose leverage, by their stiffness, exceeds `exact_over` enter the exact sum.
    fn assess(&self, batch: &Batch, exact_over: f64, out: &mut Assessed) {
        let (plan, rows) = (self.plan, &mut out.rows);
        rows.measure(batch, &plan.objective, &plan.estimate, &self.frame);
        plan.grouping.keys(batch, plan.fingerprint, &mut out.keys);
        out.sums
            .insert(RowSums::new(batch.dim, &plan.objective))
            .add(batch, rows, &plan.objective);
        out.joint = self.partials.of(rows, batch.dim);
        out.residuals.clear();
        if !plan.objective.has_link() {
            let pairs = batch.y.iter().zip(&rows.predictors);
            out.residuals.extend(pairs.map(|(y, z)| y - z));
        }
        out.influences.clear();
        for (effects, noise) in rows.effects.chunks_exact(batch.dim).zip(&rows.noises) {
            out.influences.extend(
                effects
                    .iter()
                    .zip(&self.frame.units)
                    .map(|(e, unit)| noise * e * unit),
            );
        }
        let leverages = rows.stiffnesses.iter().zip(&rows.variances);
        out.exact = leverages
            .map(|(stiffness, variance)| stiffness * variance > exact_over)
            .collect();

        let exact: Vec<usize> = (0..batch.rows()).filter(|&i| out.exact[i]).collect();
        let gradient = |i: usize, sum: &mut [f64]| add_scaled(sum, -rows.slopes[i], batch.row(i));
        out.scores = self.reweighted(&exact, &out.keys, batch.dim, gradient);
        if let Some(threshold) = &plan.threshold {
            let all: Vec<usize> = (0..batch.rows()).collect();
            let influence =
                |i: usize, sum: &mut [f64]| sum[0] += threshold.influence(out.residuals[i]);
            out.thresholds = self.reweighted(&all, &out.keys, 1, influence);
        }
    }

    /// Σ(w_ib − 1)·v_i over the chosen rows, for each replica b; empty if there are none. `add`
    /// adds v_i, of length `dim`, to a sum.
    fn reweighted(
        &self,
        chosen: &[usize],
        keys: &[u64],
        dim: usize,
        add: impl Fn(usize, &mut [f64]),
    ) -> Vec<f64> {
        let replicas = self.plan.replicas;
        if replicas == 0 || chosen.is_empty() {
            return Vec::new();
        }
        let runs: Vec<&[usize]> = chosen.chunk_by(|&a, &b| keys[a] == keys[b]).collect();
        let (mut totals, mut total) = (vec![0.0; replicas * dim], vec![0.0; dim]);
        let mut weights = Vec::new();
        for tile in runs.chunks((TILE_WEIGHTS / replicas).max(8)) {
            weights.resize(tile.len() * replicas, 0.0);
            let mut values = vec![0.0; tile.len() * dim];
            let places = weights
                .chunks_exact_mut(replicas)
                .zip(values.chunks_exact_mut(dim));
            for (run, (weights, value)) in tile.iter().zip(places) {
                self.multipliers.fill(keys[run[0]], weights);
                run.iter().for_each(|&i| add(i, value));
                add_scaled(&mut total, 1.0, value);
            }
            matmul(
                MatMut::from_row_major_slice_mut(&mut totals, replicas, dim),
                Accum::Add,
                MatRef::from_column_major_slice(&weights, replicas, tile.len()),
                MatRef::from_row_major_slice(&values, tile.len(), dim),
                1.0,
                Par::Seq,
            );
        }
        totals
            .chunks_exact_mut(dim)
            .for_each(|sum| add_scaled(sum, -1.0, &total));
        totals
    }
}

impl Assessed {
    fn add_to(&self, sums: &mut ReplicaSums, batch: &Batch, grouping: Grouping) {
        let labels = if grouping.is_grouped() {
            &self.keys[..]
        } else {
            &[]
        };
        sums.effective.add(&self.influences, labels);
        sums.clusters.add(batch, labels, &self.rows);
        add_scaled(&mut sums.scores, 1.0, &self.scores);
        add_scaled(&mut sums.thresholds, 1.0, &self.thresholds);
        self.sums.iter().for_each(|own| sums.rows.absorb(own));
        sums.add_joint(&self.joint);
        if let Some(persistence) = &mut sums.persistence {
            persistence.add(batch, &self.rows.slopes, &self.rows.effects);
        }
    }

    fn for_kernel<'a>(&'a self, batch: &'a Batch) -> Rows<'a> {
        let rows = match self.residuals.is_empty() {
            true => Rows::new(&batch.x, &batch.y).offsets(&self.rows.predictors),
            false => Rows::new(&batch.x, &self.residuals),
        };
        batch
            .weigh(rows)
            .centres(&self.rows.slopes)
            .directions(&self.directions)
            .keys(&self.keys)
            .unweighted(&self.exact)
    }
}
