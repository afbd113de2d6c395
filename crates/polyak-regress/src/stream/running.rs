//! SGD over a stream's rows, on the estimate and its replicas side by side.

use std::ops::Range;

use polyak_table::Block;
use serde::{Deserialize, Serialize};

use super::outliers::Outliers;
use super::products::{add_outer_in_order, apply_by_position};
use crate::batch::Batch;
use crate::descent::{Descent, Start};
use crate::error::{Error, Result};
use crate::matrix::Square;
use crate::result::{Fit, Information};

/// The values that are stepped through at a time, so that they stay in the cache.
const BATCH_VALUES: usize = 1 << 15;
const LEAST_BATCH_ROWS: usize = 256;

/// The path gains a point whenever the rows have grown by one part in this many, and is thinned when full.
const PATH_GROWTH: u64 = 10;
const PATH_POINTS: usize = 63;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Running {
    /// The fit that the descent started from, without its replicas. Its shares and path go on.
    start: Fit,
    start_rows: u64,
    descent: Descent,
    /// Σ(a·g)²xxᵀ along the main path, if the start has a sandwich to add it to.
    meat: Option<Square>,
    outliers: Outliers,
}

impl Running {
    pub(super) fn new(mut start: Fit, rows: u64) -> Result<Self> {
        let replicas = std::mem::take(&mut start.replicas);
        let information = start.information()?;
        let from = Start {
            estimate: &start.estimate,
            replicas: &replicas,
            seed: start.options.seed,
            rows,
            hessian: information.hessian.clone(),
            floor: information.floor(rows),
        };
        Ok(Self {
            descent: Descent::new(start.criterion, from)?,
            meat: start.sandwich.as_ref().map(|own| Square::zeros(own.dim())),
            outliers: Outliers::new(&information.gram)?,
            start_rows: rows,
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
        let criterion = self.start.criterion;
        let directions = apply_by_position(self.descent.preconditioner(), batch);
        let mut keys = Vec::new();
        batch.keys(self.start.fingerprint(), &mut keys);
        self.outliers.watch(batch, criterion);
        let stepped = self.descent.push_frozen(batch, &directions, &keys);
        stepped
            .and_then(|()| self.descent.add_curvature(batch, add_outer_in_order))
            .map_err(|error| self.failure(error))?;

        let predictors = self.descent.predictors();
        if let Some(meat) = &mut self.meat {
            let square = |(i, &z)| (batch.weight(i) * criterion.slope(z, batch.y[i])).powi(2);
            let squares: Vec<f64> = predictors.iter().enumerate().map(square).collect();
            add_outer_in_order(meat, &batch.x, &squares);
        }
        // A row's influence is P·x/n. Until n is known, the rows at the start stand in for it.
        let mut influences = directions;
        self.start.scaling.unscale(&mut influences);
        for (i, row) in influences.chunks_exact_mut(batch.dim).enumerate() {
            let share = batch.weight(i) * criterion.share(predictors[i], batch.y[i]);
            let factor = share / self.start_rows as f64;
            row.iter_mut().for_each(|influence| *influence *= factor);
        }
        self.start.shares.add(&influences, &batch.clusters);
        Ok(())
    }

    fn failure(&self, error: Error) -> Error {
        error.with_note(format!(
            "the stream had come to used row {}; look for extreme values up to there, or fit \
             without --stream or --resume",
            self.rows()
        ))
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
        let std_errors = fit.std_errors(fit.options.interval)?;
        let point = fit.path_point(self.rows(), &fit.estimate, &std_errors);
        let path = &mut self.start.path;
        if path.len() >= PATH_POINTS {
            *path = path.iter().step_by(2).cloned().collect();
        }
        path.push(point);
        Ok(())
    }

    /// The fit of all the rows taken. Its counts are still those of the start.
    pub(super) fn fit(&self) -> Result<Fit> {
        let mut fit = self.start.clone();
        let growth = self.descent.rows() as f64 / self.start_rows as f64;
        let (before, hessian) = (self.start.information()?, self.descent.hessian().clone());
        fit.estimate = self.descent.average()?;
        if fit.replica_count() > 0 {
            fit.replicas = self.descent.bootstrap()?.replicas().to_vec();
        }
        if let (Some(meat), Some(sandwich)) = (&self.meat, &mut fit.sandwich) {
            let inverse = hessian.inverse()?;
            let weight = Square::from_mat((inverse.view() * before.hessian.view()).as_ref());
            *sandwich = weight.sandwich(sandwich);
            sandwich.add_scaled(1.0, &inverse.sandwich(meat));
        }
        let shrunk: Vec<_> = (0..hessian.dim())
            .map(|j| Some((j, growth.recip())))
            .collect();
        fit.shares = fit.shares.remap(&shrunk);
        fit.information = Some(Information {
            hessian,
            gram: before.gram.scaled(growth),
        });
        fit.review_lone_terms();
        if let Some(warning) = self.outliers.warning(&fit) {
            fit.warn_once(warning);
        }
        Ok(fit)
    }
}
