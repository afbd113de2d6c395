//! SGD over a stream's rows, on the estimate and its replicas side by side.

use std::ops::Range;

use polyak_table::Block;

use crate::data::Batch;
use crate::diagnose::Remedy;
use crate::error::{Error, Result};
use crate::fit::{Estimate, Information};
use crate::linalg::Square;
use crate::run::stream::outliers::Outliers;
use crate::run::stream::products::{add_outer_in_order, apply_by_position};
use crate::solve::{Descent, Start};

/// The values that are stepped through at a time, so that they stay in the cache.
const BATCH_VALUES: usize = 1 << 15;
const LEAST_BATCH_ROWS: usize = 256;

/// The path gains a point whenever the rows have grown by one part in this many, and is thinned when full.
const PATH_GROWTH: u64 = 10;
const PATH_POINTS: usize = 63;

#[derive(Debug, Clone)]
pub(crate) struct Running {
    /// The fit that the descent started from, without its replicas. Its effective rows and path go on.
    pub(crate) start: Estimate,
    pub(crate) descent: Descent,
    /// Σ(a·g)²xxᵀ along the main path, if the start has a sandwich to add it to.
    pub(crate) meat: Option<Square>,
    pub(crate) outliers: Outliers,
}

impl Running {
    pub(super) fn new(mut start: Estimate) -> Result<Self> {
        let rows = start.rows();
        let replicas = std::mem::take(&mut start.replicas);
        let information = start.information()?;
        let from = Start {
            estimate: &start.theta,
            replicas: &replicas,
            seed: start.options().seed(),
            rows,
            hessian: information.hessian.clone(),
            floor: information.floor(rows),
        };
        Ok(Self {
            descent: Descent::new(start.objective, start.tuning, from)?,
            meat: start.sandwich.as_ref().map(|own| Square::zeros(own.dim())),
            outliers: Outliers::new(&information.gram)?,
            start,
        })
    }

    pub(super) fn rows(&self) -> u64 {
        self.descent.rows()
    }

    /// Takes rows up to the first that the kept columns do not describe, and counts them.
    pub(super) fn take(&mut self, block: &Block, rows: Range<usize>) -> Result<usize> {
        let x = &block.x()[rows.start * block.dim()..rows.end * block.dim()];
        let described = self.start.scaling.rows_described(x);
        let mut left = rows.start..rows.start + described;
        let most = (BATCH_VALUES / block.dim()).max(LEAST_BATCH_ROWS) as u64;
        let mut batch = Batch::default();
        while !left.is_empty() {
            let until_point = self.next_point().saturating_sub(self.rows()).max(1);
            let length = most.min(until_point).min(self.descent.rows_until_refresh());
            let end = left.end.min(left.start + length as usize);
            batch.clear();
            batch.append(block, left.start..end, &self.start.scaling, self.rows());
            left.start = end;
            self.step(&batch)?;
            self.extend_path()?;
        }
        Ok(described)
    }

    fn step(&mut self, batch: &Batch) -> Result<()> {
        let objective = self.start.objective;
        let directions = apply_by_position(self.descent.preconditioner(), batch);
        let mut keys = Vec::new();
        batch.keys(self.start.fingerprint(), &mut keys);
        self.outliers.watch(batch, objective);
        let stepped = self.descent.push(batch, &directions, &keys);
        stepped
            .and_then(|()| self.descent.add_curvature(batch, add_outer_in_order))
            .map_err(|error| self.failure(error))?;

        let predictors = self.descent.predictors();
        if let Some(meat) = &mut self.meat {
            let square = |(i, &z)| (batch.weight(i) * objective.at(z, batch.y[i]).slope).powi(2);
            let squares: Vec<f64> = predictors.iter().enumerate().map(square).collect();
            add_outer_in_order(meat, &batch.x, &squares);
        }
        // A row's influence is P·x/n. Until n is known, the rows at the start stand in for it.
        let mut influences = directions;
        self.start.scaling.unscale(&mut influences);
        for (i, row) in influences.chunks_exact_mut(batch.dim).enumerate() {
            let curvature = objective.at(predictors[i], batch.y[i]).curvature;
            let noise = batch.weight(i) * objective.expected_noise(curvature);
            let factor = noise / self.start.rows() as f64;
            row.iter_mut().for_each(|influence| *influence *= factor);
        }
        self.start.effective.add(&influences, &batch.clusters);
        Ok(())
    }

    fn failure(&self, error: Error) -> Error {
        error.with_note(|notation| {
            format!(
                "the stream had come to used row {}; look for extreme values up to there, or fit {}",
                self.rows(),
                Remedy::FitWithoutStream.worded(notation),
            )
        })
    }

    /// The rows at which the path gains its next point.
    fn next_point(&self) -> u64 {
        let last = self.start.path.last().map_or(0, |point| point.rows);
        last.saturating_add(last / PATH_GROWTH)
    }

    fn extend_path(&mut self) -> Result<()> {
        if self.rows() < self.next_point() {
            return Ok(());
        }
        let fit = self.fit()?;
        let std_errors = fit.std_errors(fit.options().interval())?;
        let point = fit.path_point(self.rows(), &fit.theta, &std_errors);
        let path = &mut self.start.path;
        if path.len() >= PATH_POINTS {
            *path = path.iter().step_by(2).cloned().collect();
        }
        path.push(point);
        Ok(())
    }

    /// The fit of all the rows taken.
    pub(super) fn fit(&self) -> Result<Estimate> {
        let mut fit = self.start.clone();
        let growth = self.descent.rows() as f64 / self.start.rows() as f64;
        let (before, hessian) = (self.start.information()?, self.descent.hessian().clone());
        fit.problem.rows = self.rows();
        fit.theta = self.descent.average()?;
        if fit.options().replicas() > 0 {
            fit.replicas = self.descent.bootstrap()?.replicas().to_vec();
        }
        if let (Some(meat), Some(sandwich)) = (&self.meat, &mut fit.sandwich) {
            let (inverse, jitter) = hessian.inverse()?;
            fit.diagnosis.note_jitter(jitter);
            let weight = Square::from_mat((inverse.view() * before.hessian.view()).as_ref());
            *sandwich = weight.sandwich(sandwich);
            sandwich.add_scaled(1.0, &inverse.sandwich(meat));
        }
        let shrunk: Vec<_> = (0..hessian.dim())
            .map(|j| Some((j, growth.recip())))
            .collect();
        fit.effective = fit.effective.remap(&shrunk);
        fit.information = Some(Information {
            hessian,
            gram: before.gram.scaled(growth),
        });
        fit.restore_intervals();
        if let Some(finding) = self.outliers.finding(&fit) {
            fit.diagnosis.note(finding);
        }
        Ok(fit)
    }
}
