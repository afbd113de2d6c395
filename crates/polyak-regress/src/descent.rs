//! Preconditioned SGD with the efficient average, going on from a fit of m rows.

use polyak_engine::{Bootstrap, Checkpoint, LinearSgd, Settings};
use polyak_schedule::{Averaging, Polynomial};
use serde::{Deserialize, Serialize, Serializer, ser};

use crate::batch::Batch;
use crate::criterion::Criterion;
use crate::error::{Error, Result};
use crate::matrix::Square;

const GAMMA: f64 = 0.75;

/// The share of the preconditioner that comes from XᵀX, and so cannot miss a rare direction.
const FLOOR_SHARE: f64 = 0.1;

pub(crate) type Kernel = LinearSgd<Polynomial>;

/// α = (m/k)^¾/m at row k, counting the m rows behind the start.
fn schedule(rows_before: u64) -> Result<Polynomial> {
    let m = rows_before as f64;
    Ok(Polynomial::new(m.powf(GAMMA - 1.0), m, GAMMA)?)
}

/// The settings of a run that goes on from a fit of `rows_before` rows.
pub(crate) fn settings(rows_before: u64, seed: u64) -> Result<Settings<Polynomial>> {
    let settings = Settings::new(schedule(rows_before)?);
    Ok(settings
        .averaging(Averaging::efficient(rows_before))
        .seed(seed))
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

/// Everything in a descent but its paths.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Tuning {
    criterion: Criterion,
    rows_before: u64,
    hessian: Square,
    floor: Square,
    preconditioner: Square,
    refresh_at: u64,
}

impl Tuning {
    fn refresh(&mut self, rows: u64) -> Result<()> {
        let mut mean = self.hessian.scaled((1.0 - FLOOR_SHARE) / rows as f64);
        mean.add_scaled(FLOOR_SHARE, &self.floor);
        self.preconditioner = mean.inverse()?;
        self.refresh_at = rows.saturating_mul(2);
        Ok(())
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "SavedDescent")]
pub(crate) struct Descent {
    kernel: Kernel,
    tuning: Tuning,
}

#[derive(Serialize, Deserialize)]
struct SavedDescent {
    checkpoint: Checkpoint,
    tuning: Tuning,
}

impl Descent {
    pub(crate) fn new(criterion: Criterion, start: Start<'_>) -> Result<Self> {
        let dim = start.estimate.len();
        let mut settings = settings(start.rows, start.seed)?
            .start(start.estimate)
            .replicas(start.replicas.len() / dim);
        if !start.replicas.is_empty() {
            settings = settings.replica_starts(start.replicas);
        }
        let mut tuning = Tuning {
            criterion,
            rows_before: start.rows,
            hessian: start.hessian,
            floor: start.floor,
            preconditioner: Square::default(),
            refresh_at: 0,
        };
        tuning.refresh(start.rows)?;
        let kernel = LinearSgd::new(criterion.loss, dim, settings)?.damped();
        Ok(Self { kernel, tuning })
    }

    /// The matrix that turns a row into its direction.
    pub(crate) fn preconditioner(&self) -> &Square {
        &self.tuning.preconditioner
    }

    /// The preconditioner is renewed by the push that completes this many more rows.
    pub(crate) fn rows_until_refresh(&self) -> u64 {
        self.tuning.refresh_at - self.rows()
    }

    /// Steps through the rows and adds their curvature, along the main path, to the Hessian.
    pub(crate) fn push(&mut self, batch: &Batch, directions: &[f64], keys: &[u64]) -> Result<()> {
        self.push_frozen(batch, directions, keys)?;
        self.add_curvature(batch, Square::add_outer)
    }

    /// Adds the curvature of the rows that were last stepped through, with `add_outer`.
    pub(crate) fn add_curvature(
        &mut self,
        batch: &Batch,
        add_outer: fn(&mut Square, &[f64], &[f64]),
    ) -> Result<()> {
        let criterion = self.tuning.criterion;
        let curvature = |(i, &z)| batch.weight(i) * criterion.curvature(z, batch.y[i]);
        let curvatures: Vec<f64> = self
            .predictors()
            .iter()
            .enumerate()
            .map(curvature)
            .collect();
        add_outer(&mut self.tuning.hessian, &batch.x, &curvatures);
        if self.rows() >= self.tuning.refresh_at {
            self.tuning.refresh(self.rows())?;
        }
        Ok(())
    }

    /// Only steps: for the last rows, whose curvature no refresh would use.
    pub(crate) fn push_frozen(
        &mut self,
        batch: &Batch,
        directions: &[f64],
        keys: &[u64],
    ) -> Result<()> {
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
        self.tuning.rows_before + self.kernel.steps()
    }

    pub(crate) fn hessian(&self) -> &Square {
        &self.tuning.hessian
    }

    pub(crate) fn average(&self) -> Result<Vec<f64>> {
        Ok(self.kernel.average()?)
    }

    pub(crate) fn bootstrap(&self) -> Result<Bootstrap> {
        Ok(self.kernel.bootstrap()?)
    }
}

impl Serialize for Descent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let checkpoint = self.kernel.checkpoint().map_err(ser::Error::custom)?;
        let tuning = self.tuning.clone();
        SavedDescent { checkpoint, tuning }.serialize(serializer)
    }
}

impl TryFrom<SavedDescent> for Descent {
    type Error = Error;

    fn try_from(SavedDescent { checkpoint, tuning }: SavedDescent) -> Result<Self> {
        let kernel = LinearSgd::resume(
            tuning.criterion.loss,
            schedule(tuning.rows_before)?,
            checkpoint,
        )?;
        Ok(Self { kernel, tuning })
    }
}
