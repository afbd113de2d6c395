//! The replica pass.
//!
//! Replica b is θ̂ + H⁻¹[R(θ̄_b − θ̂) − Σ(w_ib − 1)·g_i·x_i]. The average θ̄_b comes from SGD over
//! the rows outside the pilot, whose Hessian is about R, and the sum is over the pilot's rows and
//! the influential ones. The part in square brackets is the replica's score, which partitions add.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use polyak_engine::{LinearSgd, Multipliers, Rows, WeightLaw};

use crate::data::{Batch, Scaling, View, high_leverage};
use crate::error::Result;
use crate::linalg::{Square, add_scaled, dot};
use crate::solve::Tuning;
use crate::variance::grouping::Grouping;
use crate::variance::influence::{Frame, Influences};
use crate::variance::joint::Partials;
use crate::variance::persistence::Persistence;
use crate::variance::plan::ReplicaPlan;
use crate::variance::reweighting::Reweighting;
use crate::variance::sums::ReplicaSums;

/// The share of R that comes from all the rows, and so cannot miss a direction.
const WHOLE_SHARE: f64 = 0.01;

/// Rows with less than this share of the usual curvature, such as a partition of outliers under
/// Huber's loss, would carry the paths too far from θ̂. They are summed exactly.
const LEAST_CURVATURE: f64 = 0.25;

/// One piece's rows at θ̂.
#[derive(Default)]
struct Assessed {
    rows: Influences,
    /// y − z, where the loss depends on nothing else.
    residuals: Vec<f64>,
    keys: Vec<u64>,
    /// The rows that enter the exact sum, and step with weight 1 if at all.
    exact: Vec<bool>,
    directions: Vec<f64>,
    /// The piece's part of the sums that can be added in any order. Sparse rows are too cheap to
    /// repay dense sums of their own.
    sums: Option<ReplicaSums>,
}

struct Pass<'a> {
    plan: &'a ReplicaPlan,
    frame: Frame<'a>,
    partials: Partials,
    multipliers: Multipliers,
}

impl ReplicaPlan {
    /// Runs one partition, given the means to find the Hessian of its rows outside the pilot.
    pub(crate) fn run(
        &self,
        scaling: &Scaling,
        pilot: &View<'_>,
        rest: &View<'_>,
        rest_hessian: impl FnOnce() -> Result<Square>,
    ) -> Result<ReplicaSums> {
        let frame = Frame {
            sampled_under: self.sampled_under(pilot.is_sparse()),
            by_observation: !self.grouping.is_grouped(),
            ..Frame::new(scaling, &self.inverse)
        };
        let mut sums = ReplicaSums::new(self, &frame);
        sums.persistence =
            (self.grouping == Grouping::Blocks).then(|| Persistence::new(scaling.dim()));
        let of_rows = self.sees_every_row() && !self.grouping.is_grouped();
        let runs = if of_rows { &self.runs[..] } else { &[] };
        let pass = Pass {
            plan: self,
            partials: match pilot.is_sparse() {
                true => Partials::even(runs),
                false => Partials::new(runs, &frame),
            },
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
            |batch, assessed| self.add(sums, batch, assessed),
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
        let mut kernel = LinearSgd::new(plan.objective.loss, rest.dim(), settings)?
            .damped()
            .thinned();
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
                self.add(sums, batch, assessed)?;
                Ok(kernel.push(assessed.for_kernel(batch))?)
            },
        )?;
        let (dim, averages) = (rest.dim(), kernel.bootstrap()?);
        sums.scores.resize(plan.replicas * dim, 0.0);
        matmul(
            MatMut::from_row_major_slice_mut(&mut sums.scores, dim, plan.replicas),
            Accum::Add,
            curvature.view(),
            MatRef::from_column_major_slice(averages.replicas(), dim, plan.replicas),
            1.0,
            Par::Seq,
        );
        Ok(())
    }

    /// Rows whose leverage, by their stiffness, exceeds `exact_over` enter the exact sum.
    fn assess(&self, batch: &Batch, exact_over: f64, out: &mut Assessed) {
        let (plan, rows) = (self.plan, &mut out.rows);

        rows.measure(batch, &plan.objective, &plan.estimate, &self.frame);
        plan.grouping.keys(batch, plan.fingerprint, &mut out.keys);
        if batch.is_sparse() {
            return;
        }
        let sums = out.sums.insert(ReplicaSums::new(plan, &self.frame));
        self.tally(sums, batch, rows);
        out.residuals.clear();
        if !plan.objective.has_link() {
            let pairs = batch.y.iter().zip(&rows.predictors);
            out.residuals.extend(pairs.map(|(y, z)| y - z));
        }
        let leverages = rows.stiffnesses.iter().zip(&rows.variances);
        out.exact = leverages
            .map(|(stiffness, variance)| stiffness * variance > exact_over)
            .collect();
        let exact: Vec<usize> = (0..batch.rows()).filter(|&i| out.exact[i]).collect();
        let reweighting = Reweighting {
            multipliers: &self.multipliers,
            replicas: plan.replicas,
            keys: &out.keys,
            chosen: &exact,
        };
        if !exact.is_empty() && plan.replicas > 0 {
            sums.scores.resize(plan.replicas * batch.dim, 0.0);
            reweighting.add_to(&mut sums.scores, |i, sum| {
                add_scaled(sum, -rows.slopes[i], batch.row(i))
            });
        }
        if let Some(nuisance) = &plan.nuisance {
            let all: Vec<usize> = (0..batch.rows()).collect();
            Reweighting {
                chosen: &all,
                ..reweighting
            }
            .add_to(&mut sums.nuisances, |i, sum| {
                sum[0] += nuisance.influence(batch.weight(i), rows.predictors[i], batch.y[i])
            });
        }
    }

    fn tally(&self, sums: &mut ReplicaSums, batch: &Batch, rows: &Influences) {
        sums.rows.add(batch, rows, &self.plan.objective);
        sums.add_joint(&self.partials.of(rows, batch.dim));
        if !self.plan.grouping.is_grouped() {
            sums.effective.add_measured(rows, &[]);
        }
    }

    /// Adds a piece, in its turn.
    fn add(&self, sums: &mut ReplicaSums, batch: &Batch, piece: &Assessed) -> Result<()> {
        if self.plan.grouping.is_grouped() {
            sums.effective.add_measured(&piece.rows, &piece.keys);
            sums.clusters.add(batch, &piece.keys, &piece.rows);
        }
        if let Some(persistence) = &mut sums.persistence {
            persistence.add(batch, &piece.rows.slopes, &piece.rows.effects);
        }
        match &piece.sums {
            Some(own) => sums.absorb(own)?,
            None => self.tally(sums, batch, &piece.rows),
        }
        Ok(())
    }
}

impl Assessed {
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
