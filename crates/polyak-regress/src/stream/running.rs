//! SGD over a stream's rows, on the estimate and its replicas side by side.

use std::ops::Range;

use polyak_table::Block;
use serde::{Deserialize, Serialize};

use super::outliers::Outliers;
use crate::batch::Batch;
use crate::descent::{Descent, Start};
use crate::error::{Error, Result};
use crate::matrix::Square;
use crate::result::{Fit, Information};
use crate::term::PathPoint;

/// Rows are stepped through this many at a time, however they arrive, because the rounding of a
/// matrix product depends on its size.
const GROUP_ROWS: usize = 512;

/// The path gains a point whenever the rows have grown by this factor, and is thinned when full.
const PATH_GROWTH: f64 = 1.1;
const PATH_POINTS: usize = 63;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Running {
    /// The fit that the descent started from, without its replicas. Its shares and path go on.
    start: Fit,
    start_rows: u64,
    descent: Descent,
    /// The latest rows, fewer than a group.
    waiting: Batch,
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
            waiting: Batch::default(),
            meat: start.sandwich.as_ref().map(|own| Square::zeros(own.dim())),
            outliers: Outliers::new(&information.gram)?,
            start_rows: rows,
            start,
        })
    }

    pub(super) fn rows(&self) -> u64 {
        self.descent.rows() + self.waiting.rows() as u64
    }

    /// Takes rows up to the first that the kept columns do not describe, and counts them.
    pub(super) fn take(&mut self, block: &Block, rows: Range<usize>) -> Result<usize> {
        let x = &block.x()[rows.start * block.dim()..rows.end * block.dim()];
        let described = self.start.scaling.rows_described(x);
        let mut left = rows.start..rows.start + described;
        while !left.is_empty() {
            let end = left.end.min(left.start + GROUP_ROWS - self.waiting.rows());
            let position = self.rows();
            self.waiting
                .append(block, left.start..end, &self.start.scaling, position);
            left.start = end;
            if self.waiting.rows() == GROUP_ROWS {
                self.step()?;
                self.extend_path()?;
            }
        }
        Ok(described)
    }

    /// Steps through the waiting rows.
    fn step(&mut self) -> Result<()> {
        let (batch, criterion) = (&self.waiting, self.start.criterion);
        let (mut directions, mut keys) = (Vec::new(), Vec::new());
        self.descent
            .preconditioner()
            .apply_rows(&batch.x, &mut directions);
        batch.keys(self.start.fingerprint(), &mut keys);
        self.outliers.watch(batch, criterion);
        self.descent
            .push(batch, &directions, &keys)
            .map_err(|error| self.failure(error))?;

        let predictors = self.descent.predictors();
        if let Some(meat) = &mut self.meat {
            let square = |(i, &z)| (batch.weight(i) * criterion.slope(z, batch.y[i])).powi(2);
            meat.add_outer(
                &batch.x,
                &predictors
                    .iter()
                    .enumerate()
                    .map(square)
                    .collect::<Vec<_>>(),
            );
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
        self.waiting.clear();
        Ok(())
    }

    fn failure(&self, error: Error) -> Error {
        error.with_note(format!(
            "the stream had come to about row {}; look for extreme values there, or fit without \
             --stream or --resume",
            self.descent.rows()
        ))
    }

    fn extend_path(&mut self) -> Result<()> {
        let (rows, start) = (self.descent.rows(), &mut self.start);
        if start
            .path
            .last()
            .is_some_and(|last| (rows as f64) < last.rows as f64 * PATH_GROWTH)
        {
            return Ok(());
        }
        let fit = self.current()?;
        let std_errors = fit.std_errors(fit.options.interval)?;
        let point: PathPoint = fit.path_point(rows, &fit.estimate, &std_errors);
        let path = &mut self.start.path;
        if path.len() >= PATH_POINTS {
            *path = path.iter().step_by(2).cloned().collect();
        }
        path.push(point);
        Ok(())
    }

    /// The fit of all the rows taken. Its counts are still those of the start.
    pub(super) fn fit(&self) -> Result<Fit> {
        if self.waiting.rows() == 0 {
            return self.current();
        }
        let mut ahead = self.clone();
        ahead.step()?;
        ahead.current()
    }

    /// The fit of the rows that have been stepped through.
    fn current(&self) -> Result<Fit> {
        let mut fit = self.start.clone();
        let growth = self.descent.rows() as f64 / self.start_rows as f64;
        let (before, hessian) = (self.start.information()?, self.descent.hessian().clone());
        fit.estimate = self.descent.average()?;
        if fit.replicas() > 0 {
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
        fit.review_single_rows();
        if let Some(warning) = self.outliers.warning(&fit) {
            fit.warn_once(warning);
        }
        Ok(fit)
    }
}
