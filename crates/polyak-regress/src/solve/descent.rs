//! Preconditioned SGD with the efficient average, going on from a fit of m rows.

use polyak_engine::{Bootstrap, Checkpoint, LinearSgd, Settings};
use polyak_schedule::{Averaging, Polynomial};

use crate::data::{Batch, View};
use crate::error::Result;
use crate::family::{Loss, Objective};
use crate::linalg::Square;
use crate::solve::pilot::Pilot;

pub(crate) type Kernel = LinearSgd<Polynomial, Loss>;

/// The constants of a descent. A fit keeps them, so that it goes on as it began.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tuning {
    pub(crate) gamma: f64,
    /// The share of the preconditioner that comes from XᵀX, and so cannot miss a rare direction.
    pub(crate) floor_share: f64,
}

impl Tuning {
    /// A larger floor would slow the steps wherever the curvature is far below its mean, as beside
    /// a strong logistic predictor. No damping guards a step over a kink, so there it is larger.
    pub(crate) fn usual(objective: &Objective) -> Self {
        Self {
            gamma: polyak_estimate::common::GAMMA,
            floor_share: if objective.tau().is_some() {
                0.01
            } else {
                0.001
            },
        }
    }

    /// α = (m/k)^γ/m at row k, counting the m rows behind the start.
    fn schedule(&self, rows_before: u64) -> Result<Polynomial> {
        let m = rows_before as f64;
        Ok(Polynomial::new(m.powf(self.gamma - 1.0), m, self.gamma)?)
    }

    /// The settings of a run that goes on from a fit of `rows_before` rows.
    pub(crate) fn settings(&self, rows_before: u64, seed: u64) -> Result<Settings<Polynomial>> {
        let settings = Settings::new(self.schedule(rows_before)?).unchecked();
        Ok(settings
            .averaging(Averaging::efficient(rows_before))
            .seed(seed))
    }
}

/// The fit that a descent goes on from.
pub(crate) struct Start<'a> {
    pub(crate) estimate: &'a [f64],
    /// One row a replica. Without any, only the main path runs.
    pub(crate) replicas: &'a [f64],
    pub(crate) seed: u64,
    pub(crate) rows: u64,
    pub(crate) hessian: Square,
    /// The Hessian of one average row, h̄·XᵀX/n.
    pub(crate) floor: Square,
}

/// The Hessian so far, and the inverse of its mean when the rows last doubled.
#[derive(Debug, Clone)]
pub(crate) struct Preconditioner {
    pub(crate) hessian: Square,
    pub(crate) floor: Square,
    pub(crate) matrix: Square,
    pub(crate) refresh_at: u64,
}

#[derive(Debug, Clone)]
pub(crate) struct Descent {
    pub(crate) kernel: Kernel,
    pub(crate) preconditioner: Preconditioner,
    objective: Objective,
    tuning: Tuning,
    rows_before: u64,
}

impl Descent {
    pub(crate) fn new(objective: Objective, tuning: Tuning, start: Start<'_>) -> Result<Self> {
        let dim = start.estimate.len();
        let mut settings = tuning
            .settings(start.rows, start.seed)?
            .start(start.estimate)
            .replicas(start.replicas.len() / dim);
        if !start.replicas.is_empty() {
            settings = settings.replica_starts(start.replicas);
        }
        let preconditioner = Preconditioner {
            hessian: start.hessian,
            floor: start.floor,
            matrix: Square::default(),
            refresh_at: 0,
        };
        let kernel = LinearSgd::new(objective.loss, dim, settings)?
            .damped()
            .thinned();
        let mut descent = Self {
            kernel,
            preconditioner,
            objective,
            tuning,
            rows_before: start.rows,
        };
        descent.refresh()?;
        Ok(descent)
    }

    /// Steps the replicas in `f32` from here on.
    pub(crate) fn use_single_precision(&mut self) {
        self.kernel = self.kernel.clone().single_precision();
    }

    pub(crate) fn resume(
        objective: Objective,
        tuning: Tuning,
        rows_before: u64,
        checkpoint: Checkpoint,
        preconditioner: Preconditioner,
    ) -> Result<Self> {
        let kernel = LinearSgd::resume(objective.loss, tuning.schedule(rows_before)?, checkpoint)?;
        Ok(Self {
            kernel,
            preconditioner,
            objective,
            tuning,
            rows_before,
        })
    }

    fn refresh(&mut self) -> Result<()> {
        let (rows, share) = (self.rows(), self.tuning.floor_share);
        let mut mean = self.hessian().scaled((1.0 - share) / rows as f64);
        mean.add_scaled(share, &self.preconditioner.floor);
        self.preconditioner.matrix = mean.approximate_inverse()?;
        self.preconditioner.refresh_at = rows.saturating_mul(2);
        Ok(())
    }

    /// The matrix that turns a row into its direction.
    pub(crate) fn preconditioner(&self) -> &Square {
        &self.preconditioner.matrix
    }

    /// The preconditioner is renewed by the push that completes this many more rows.
    pub(crate) fn rows_until_refresh(&self) -> u64 {
        self.preconditioner.refresh_at - self.rows()
    }

    /// Adds the curvature of the rows that were last stepped through, with `add_outer`.
    pub(crate) fn add_curvature(
        &mut self,
        batch: &Batch,
        add_outer: fn(&mut Square, &[f64], &[f64]),
    ) -> Result<()> {
        let curvature =
            |(i, &z)| batch.weight(i) * self.objective.at(batch.row(i), z, batch.y[i]).curvature;
        let curvatures: Vec<f64> = self
            .predictors()
            .iter()
            .enumerate()
            .map(curvature)
            .collect();
        add_outer(&mut self.preconditioner.hessian, &batch.x, &curvatures);
        if self.rows() >= self.preconditioner.refresh_at {
            self.refresh()?;
        }
        Ok(())
    }

    /// Steps through the rows.
    pub(crate) fn push(&mut self, batch: &Batch, directions: &[f64], keys: &[u64]) -> Result<()> {
        Ok(self
            .kernel
            .push(batch.for_kernel().directions(directions).keys(keys))?)
    }

    /// The main path's z at each row of the last push, before its step.
    pub(crate) fn predictors(&self) -> &[f64] {
        self.kernel.predictors()
    }

    /// The rows so far, with those behind the start.
    pub(crate) fn rows(&self) -> u64 {
        self.rows_before + self.kernel.steps()
    }

    pub(crate) fn hessian(&self) -> &Square {
        &self.preconditioner.hessian
    }

    pub(crate) fn average(&self) -> Result<Vec<f64>> {
        Ok(self.kernel.average()?)
    }

    pub(crate) fn bootstrap(&self) -> Result<Bootstrap> {
        Ok(self.kernel.bootstrap()?)
    }
}

/// The average of one SGD path from the pilot through the other rows.
pub(crate) fn descend(
    pilot: &Pilot,
    mut rest: View<'_>,
    snapshots: &mut Snapshots,
) -> Result<Vec<f64>> {
    snapshots
        .points
        .push((pilot.rows, pilot.evaluation.point.clone()));
    if rest.rows() == 0 {
        return Ok(pilot.evaluation.point.clone());
    }
    let total = pilot.rows + rest.rows();
    let start = Start {
        estimate: &pilot.evaluation.point,
        replicas: &[],
        seed: 0,
        rows: pilot.rows,
        hessian: pilot.hessian.clone(),
        floor: pilot.floor.clone(),
    };
    let objective = &pilot.evaluation.objective;
    let mut descent = Descent::new(objective.clone(), Tuning::usual(objective), start)?;
    while rest.rows() > 0 {
        let (epoch, later) = rest.split_at(descent.rows_until_refresh());
        let is_last = later.rows() == 0;
        let preconditioner = descent.preconditioner().clone();
        epoch.pipeline(
            |batch, directions| preconditioner.apply_rows(&batch.x, directions),
            |batch, directions: &Vec<f64>| {
                descent.push(batch, directions, &batch.positions)?;
                // No refresh would use the last rows' curvature.
                if !is_last {
                    descent.add_curvature(batch, Square::add_outer)?;
                }
                if snapshots.is_due(descent.rows(), total) {
                    snapshots.points.push((descent.rows(), descent.average()?));
                }
                Ok(())
            },
        )?;
        rest = later;
    }
    descent.average()
}

/// Estimates at geometrically spaced rows, for a fit's path.
#[derive(Debug, Default)]
pub(crate) struct Snapshots {
    pub(crate) points: Vec<(u64, Vec<f64>)>,
}

impl Snapshots {
    const POINTS: f64 = 48.0;

    /// Whether a run of `total` rows has gone far enough, at `rows`, for another point.
    pub(crate) fn is_due(&self, rows: u64, total: u64) -> bool {
        let (Some((first, _)), Some((last, _))) = (self.points.first(), self.points.last()) else {
            return true;
        };
        let growth = (total as f64 / *first as f64).powf(Self::POINTS.recip());
        rows as f64 > *last as f64 * growth
    }
}
