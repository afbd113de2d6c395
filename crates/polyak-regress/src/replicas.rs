//! The replica pass.
//!
//! Replica b is θ̂ + H⁻¹[R(θ̄_b − θ̂) − Σ(w_ib − 1)·g_i·x_i]. The average θ̄_b comes from SGD over
//! the rows outside the pilot, whose Hessian is about R, and the sum is over the pilot's rows and
//! the influential ones. Partitions add their brackets.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use polyak_engine::{LinearSgd, Multipliers, Rows, WeightLaw};
use serde::{Deserialize, Serialize};

use crate::batch::Batch;
use crate::criterion::Criterion;
use crate::descent;
use crate::error::Result;
use crate::lone::{self, ClusterMeans, FULL_LEVERAGE};
use crate::matrix::{Square, add_scaled, dot};
use crate::scaling::Scaling;
use crate::shares::Shares;
use crate::split::high_leverage;
use crate::view::View;

/// The share of R that comes from all the rows, and so cannot miss a direction.
const WHOLE_SHARE: f64 = 0.01;

/// Rows with less than this share of the usual curvature, such as a partition of outliers under
/// Huber's loss, would carry the paths too far from θ̂. They are summed exactly.
const LEAST_CURVATURE: f64 = 0.25;

/// The weights that are drawn at a time for an exact sum.
const TILE_WEIGHTS: usize = 1 << 16;

/// What every partition's replica pass shares.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) criterion: Criterion,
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
pub(crate) struct Spread {
    /// The bracket of each replica.
    pub(crate) brackets: Vec<f64>,
    pub(crate) shares: Shares,
    /// For each term, the share of its model-based variance that rows of full leverage supply.
    pub(crate) lone_shares: Vec<f64>,
    pub(crate) cluster_means: ClusterMeans,
}

impl Spread {
    pub(crate) fn absorb(&mut self, other: &Self) {
        add_scaled(&mut self.brackets, 1.0, &other.brackets);
        self.shares.absorb(&other.shares);
        self.cluster_means.absorb(&other.cluster_means);
        add_scaled(&mut self.lone_shares, 1.0, &other.lone_shares);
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
    lone_shares: Vec<f64>,
    /// The exact rows' part of the brackets; empty if there are none.
    brackets: Vec<f64>,
    directions: Vec<f64>,
}

struct Pass<'a> {
    plan: &'a Plan,
    scaling: &'a Scaling,
    /// The terms' model-based standard errors.
    units: Vec<f64>,
    multipliers: Multipliers,
}

impl Plan {
    /// Runs one partition, given the Hessian of its rows outside the pilot.
    pub(crate) fn run(
        &self,
        scaling: &Scaling,
        pilot: &View<'_>,
        rest: &View<'_>,
        rest_hessian: &Square,
    ) -> Result<Spread> {
        let pass = Pass {
            plan: self,
            scaling,
            units: scaling.std_errors(&self.inverse),
            multipliers: Multipliers::new(WeightLaw::default(), self.seed),
        };
        let mut spread = Spread {
            brackets: vec![0.0; self.replicas * scaling.dim()],
            shares: Shares::new(pass.units.clone(), self.clustered),
            lone_shares: vec![0.0; scaling.dim()],
            cluster_means: ClusterMeans::default(),
        };
        pass.sum(pilot, &mut spread)?;
        if rest.rows() > 0 && self.replicas > 0 {
            if self.relative_curvature(rest_hessian, rest.rows()) < LEAST_CURVATURE {
                pass.sum(rest, &mut spread)?;
            } else {
                pass.descend(rest, rest_hessian, &mut spread)?;
            }
        }
        Ok(spread)
    }

    /// The curvature of some rows, averaged over them and over directions, where all rows have 1.
    fn relative_curvature(&self, hessian: &Square, rows: u64) -> f64 {
        let dim = hessian.dim();
        let trace: f64 = (0..dim)
            .map(|i| dot(self.inverse.row(i), hessian.row(i)))
            .sum();
        trace / dim as f64 * self.rows as f64 / rows as f64
    }

    pub(crate) fn replicas(&self, spread: &Spread) -> Vec<f64> {
        let mut replicas = Vec::new();
        self.inverse.apply_rows(&spread.brackets, &mut replicas);
        for replica in replicas.chunks_exact_mut(self.estimate.len()) {
            add_scaled(replica, 1.0, &self.estimate);
        }
        replicas
    }
}

impl Pass<'_> {
    /// Puts every row in the exact sum.
    fn sum(&self, rows: &View<'_>, spread: &mut Spread) -> Result<()> {
        rows.pipeline(
            |batch, assessed| self.assess(batch, f64::NEG_INFINITY, assessed),
            |batch, assessed| {
                assessed.add_to(spread, batch);
                Ok(())
            },
        )
    }

    /// The paths are kept as distances from θ̂, whose predictors go in as offsets or come off the
    /// outcomes, so that a large θ̂ costs them no digits.
    fn descend(&self, rest: &View<'_>, rest_hessian: &Square, spread: &mut Spread) -> Result<()> {
        let plan = self.plan;
        let steps = (plan.pilot_rows + rest.rows()) as f64;
        let mut curvature = rest_hessian.scaled((1.0 - WHOLE_SHARE) * steps / rest.rows() as f64);
        curvature.add_scaled(WHOLE_SHARE * steps / plan.rows as f64, &plan.hessian);
        let preconditioner = curvature.inverse()?.scaled(steps);

        let settings = descent::settings(plan.pilot_rows, plan.seed)?.replicas(plan.replicas);
        let mut kernel = LinearSgd::new(plan.criterion.loss, rest.dim(), settings)?.damped();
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
                assessed.add_to(spread, batch);
                Ok(kernel.push(assessed.for_kernel(batch))?)
            },
        )?;
        let mut brackets = Vec::new();
        curvature.apply_rows(kernel.bootstrap()?.replicas(), &mut brackets);
        add_scaled(&mut spread.brackets, 1.0, &brackets);
        Ok(())
    }

    /// Rows whose leverage, by their stiffness, exceeds `exact_over` enter the exact sum.
    fn assess(&self, batch: &Batch, exact_over: f64, out: &mut Assessed) {
        let plan = self.plan;
        batch.predictors(&plan.estimate, &mut out.predictors);
        batch.keys(plan.fingerprint, &mut out.keys);
        plan.inverse.apply_rows(&batch.x, &mut out.influences);
        out.residuals.clear();
        if !plan.criterion.has_link() {
            let pairs = batch.y.iter().zip(&out.predictors);
            out.residuals.extend(pairs.map(|(y, z)| y - z));
        }
        out.slopes.clear();
        out.curvatures.clear();
        out.exact.clear();
        out.lone_shares = vec![0.0; batch.dim];
        for (i, solved) in out.influences.chunks_exact_mut(batch.dim).enumerate() {
            let (a, local) = (
                batch.weight(i),
                plan.criterion.at(out.predictors[i], batch.y[i]),
            );
            let reach = a * dot(batch.row(i), solved);
            out.slopes.push(a * local.slope);
            out.curvatures.push(a * local.curvature);
            out.exact.push(reach * local.stiffness > exact_over);
            if reach * local.curvature > FULL_LEVERAGE {
                lone::add_share(
                    &mut out.lone_shares,
                    solved,
                    a * local.curvature,
                    self.scaling,
                    &self.units,
                );
            }
            let factor = a * plan.criterion.share_of(local.curvature);
            solved.iter_mut().for_each(|value| *value *= factor);
        }
        self.scaling.unscale(&mut out.influences);

        out.brackets.clear();
        let exact: Vec<usize> = (0..batch.rows()).filter(|&i| out.exact[i]).collect();
        if !exact.is_empty() && plan.replicas > 0 {
            out.brackets.resize(plan.replicas * batch.dim, 0.0);
            subtract_noise(
                &self.multipliers,
                batch,
                &exact,
                &out.slopes,
                &out.keys,
                &mut out.brackets,
            );
        }
    }
}

impl Assessed {
    fn add_to(&self, spread: &mut Spread, batch: &Batch) {
        spread.shares.add(&self.influences, &batch.clusters);
        spread.cluster_means.add(batch, &self.curvatures);
        add_scaled(&mut spread.brackets, 1.0, &self.brackets);
        add_scaled(&mut spread.lone_shares, 1.0, &self.lone_shares);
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
pub(crate) fn subtract_noise(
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
