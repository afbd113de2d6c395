//! The replica pass.
//!
//! Replica b is θ̂ + H⁻¹[R(θ̄_b − θ̂) − Σ(w_ib − 1)·g_i·x_i]. The average θ̄_b comes from SGD over
//! the rows outside the pilot, whose Hessian is about R, and the sum is over the pilot's rows and
//! the influential ones. The part in square brackets is the replica's score, which partitions add.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use polyak_engine::{LinearSgd, Multipliers, Rows, WeightLaw};
use serde::{Deserialize, Serialize};

use crate::data::{Batch, Columns, Scaling, View, high_leverage};
use crate::error::Result;
use crate::family::Objective;
use crate::linalg::{Square, add_scaled, dot};
use crate::settings::Options;
use crate::solve::{Evaluation, Optimum, Tuning};
use crate::variance::effective_rows::EffectiveRows;
use crate::variance::leverage::{ClusterMeans, FULL_LEVERAGE, add_share};
use crate::variance::precision::single_is_enough;

/// The share of R that comes from all the rows, and so cannot miss a direction.
const WHOLE_SHARE: f64 = 0.01;

/// Rows with less than this share of the usual curvature, such as a partition of outliers under
/// Huber's loss, would carry the paths too far from θ̂. They are summed exactly.
const LEAST_CURVATURE: f64 = 0.25;

/// The weights that are drawn at a time for an exact sum.
const TILE_WEIGHTS: usize = 1 << 16;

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
    pub(crate) clustered: bool,
    pub(crate) fingerprint: u64,
    pub(crate) single_precision: bool,
}

/// What a replica pass finds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ReplicaSums {
    /// Each replica's score.
    pub(crate) scores: Vec<f64>,
    pub(crate) effective: EffectiveRows,
    /// For each term, the share of its model-based variance that rows of full leverage supply.
    pub(crate) full_leverage_shares: Vec<f64>,
    pub(crate) cluster_means: ClusterMeans,
}

impl ReplicaSums {
    pub(crate) fn absorb(&mut self, other: &Self) -> Result<()> {
        add_scaled(&mut self.scores, 1.0, &other.scores);
        self.cluster_means.absorb(&other.cluster_means);
        add_scaled(
            &mut self.full_leverage_shares,
            1.0,
            &other.full_leverage_shares,
        );
        self.effective.absorb(&other.effective)
    }
}

/// One piece's rows at θ̂.
#[derive(Default)]
struct Assessed {
    predictors: Vec<f64>,
    /// y − z, where the loss depends on nothing else.
    residuals: Vec<f64>,
    /// a·g and a·h.
    slopes: Vec<f64>,
    curvatures: Vec<f64>,
    keys: Vec<u64>,
    /// The rows that enter the exact sum, and step with weight 1 if at all.
    exact: Vec<bool>,
    /// On each term, in its own units.
    influences: Vec<f64>,
    full_leverage_shares: Vec<f64>,
    /// The exact rows' part of the scores; empty if there are none.
    scores: Vec<f64>,
    directions: Vec<f64>,
}

struct Pass<'a> {
    plan: &'a ReplicaPlan,
    scaling: &'a Scaling,
    /// The terms' model-based standard errors.
    units: Vec<f64>,
    multipliers: Multipliers,
}

impl ReplicaPlan {
    pub(crate) fn new(
        optimum: &Optimum,
        columns: &Columns,
        options: &Options,
        pilot_rows: u64,
    ) -> Self {
        let last = &optimum.last;
        let descends = options.replicas() > 0 && pilot_rows < columns.rows;
        Self {
            objective: last.evaluation.objective,
            last_point: last.evaluation.point.clone(),
            estimate: optimum.estimate.clone(),
            hessian: last.sums.hessian.clone(),
            inverse: last.inverse.clone(),
            rows: columns.rows,
            pilot_rows,
            replicas: options.replicas(),
            seed: options.seed(),
            clustered: options.cluster().is_some(),
            fingerprint: columns.fingerprint,
            single_precision: descends && single_is_enough(last, columns.rows),
        }
    }

    pub(crate) fn hessian_of(&self, rows: &View<'_>) -> Result<Square> {
        Evaluation::new(self.objective, self.last_point.clone()).hessian_of(rows)
    }

    /// Runs one partition, given the means to find the Hessian of its rows outside the pilot.
    pub(crate) fn run(
        &self,
        scaling: &Scaling,
        pilot: &View<'_>,
        rest: &View<'_>,
        rest_hessian: impl FnOnce() -> Result<Square>,
    ) -> Result<ReplicaSums> {
        let pass = Pass {
            plan: self,
            scaling,
            units: scaling.std_errors(&self.inverse),
            multipliers: Multipliers::new(WeightLaw::default(), self.seed),
        };
        let mut sums = ReplicaSums {
            scores: vec![0.0; self.replicas * scaling.dim()],
            effective: EffectiveRows::new(pass.units.clone(), self.clustered),
            full_leverage_shares: vec![0.0; scaling.dim()],
            cluster_means: ClusterMeans::default(),
        };
        pass.sum(pilot, &mut sums)?;
        if rest.rows() > 0 && self.replicas > 0 {
            let rest_hessian = &rest_hessian()?;
            if self.relative_curvature(rest_hessian, rest.rows()) < LEAST_CURVATURE {
                pass.sum(rest, &mut sums)?;
            } else {
                pass.descend(rest, rest_hessian, &mut sums)?;
            }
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
                assessed.add_to(sums, batch);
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

        let settings = Tuning::USUAL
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
                assessed.add_to(sums, batch);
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
        let plan = self.plan;
        batch.predictors(&plan.estimate, &mut out.predictors);
        batch.keys(plan.fingerprint, &mut out.keys);
        plan.inverse.apply_rows(&batch.x, &mut out.influences);
        out.residuals.clear();
        if !plan.objective.has_link() {
            let pairs = batch.y.iter().zip(&out.predictors);
            out.residuals.extend(pairs.map(|(y, z)| y - z));
        }
        out.slopes.clear();
        out.curvatures.clear();
        out.exact.clear();
        out.full_leverage_shares = vec![0.0; batch.dim];
        for (i, solved) in out.influences.chunks_exact_mut(batch.dim).enumerate() {
            let (a, local) = (
                batch.weight(i),
                plan.objective.at(out.predictors[i], batch.y[i]),
            );
            let unit_leverage = a * dot(batch.row(i), solved);
            out.slopes.push(a * local.slope);
            out.curvatures.push(a * local.curvature);
            out.exact.push(unit_leverage * local.stiffness > exact_over);
            if unit_leverage * local.curvature > FULL_LEVERAGE {
                add_share(
                    &mut out.full_leverage_shares,
                    solved,
                    a * local.curvature,
                    self.scaling,
                    &self.units,
                );
            }
            let factor = a * plan.objective.expected_noise(local.curvature);
            solved.iter_mut().for_each(|value| *value *= factor);
        }
        self.scaling.unscale(&mut out.influences);

        out.scores.clear();
        let exact: Vec<usize> = (0..batch.rows()).filter(|&i| out.exact[i]).collect();
        if !exact.is_empty() && plan.replicas > 0 {
            out.scores.resize(plan.replicas * batch.dim, 0.0);
            subtract_noise(
                &self.multipliers,
                batch,
                &exact,
                &out.slopes,
                &out.keys,
                &mut out.scores,
            );
        }
    }
}

impl Assessed {
    fn add_to(&self, sums: &mut ReplicaSums, batch: &Batch) {
        sums.effective.add(&self.influences, &batch.clusters);
        sums.cluster_means.add(batch, &self.curvatures);
        add_scaled(&mut sums.scores, 1.0, &self.scores);
        add_scaled(
            &mut sums.full_leverage_shares,
            1.0,
            &self.full_leverage_shares,
        );
    }

    fn for_kernel<'a>(&'a self, batch: &'a Batch) -> Rows<'a> {
        let rows = match self.residuals.is_empty() {
            true => Rows::new(&batch.x, &batch.y).offsets(&self.predictors),
            false => Rows::new(&batch.x, &self.residuals),
        };
        batch
            .weigh(rows)
            .centres(&self.slopes)
            .directions(&self.directions)
            .keys(&self.keys)
            .unweighted(&self.exact)
    }
}

/// Subtracts Σ(w_ib − 1)·slope_i·x_i, over the chosen rows, from each replica's row of `totals`.
fn subtract_noise(
    multipliers: &Multipliers,
    batch: &Batch,
    chosen: &[usize],
    slopes: &[f64],
    keys: &[u64],
    totals: &mut [f64],
) {
    let (dim, replicas) = (batch.dim, totals.len() / batch.dim);
    if replicas == 0 {
        return;
    }
    let (mut weights, mut gradients, mut gradient) = (Vec::new(), Vec::new(), vec![0.0; dim]);
    for tile in chosen.chunks((TILE_WEIGHTS / replicas).max(8)) {
        weights.resize(tile.len() * replicas, 0.0);
        gradients.clear();
        for (&i, weights) in tile.iter().zip(weights.chunks_exact_mut(replicas)) {
            multipliers.fill(keys[i], weights);
            gradients.extend(batch.row(i).iter().map(|value| slopes[i] * value));
            add_scaled(&mut gradient, slopes[i], batch.row(i));
        }
        matmul(
            MatMut::from_row_major_slice_mut(totals, replicas, dim),
            Accum::Add,
            MatRef::from_column_major_slice(&weights, replicas, tile.len()),
            MatRef::from_row_major_slice(&gradients, tile.len(), dim),
            -1.0,
            Par::Seq,
        );
    }
    totals
        .chunks_exact_mut(dim)
        .for_each(|total| add_scaled(total, 1.0, &gradient));
}
