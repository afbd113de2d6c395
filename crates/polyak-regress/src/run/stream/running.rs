//! SGD over a stream's rows, on the estimate and its replicas side by side.

use std::ops::Range;

use polyak_table::Block;

use crate::data::Batch;
use crate::diagnose::Remedy;
use crate::error::{Error, Result};
use crate::fit::{Estimate, Information, Statistics};
use crate::linalg::{Square, add_scaled, dot, moved};
use crate::run::stream::outliers::Outliers;
use crate::run::stream::products::{add_outer_in_order, apply_by_position};
use crate::solve::{Descent, Start};
use crate::variance::{Grouping, single_suits_stream};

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
    /// All the rows' gradient at the start, if the start's own is known. Each later row's is
    /// carried back from where the path met it, by its curvature there.
    pub(crate) gradient: Option<Vec<f64>>,
}

impl Running {
    pub(super) fn new(mut start: Estimate) -> Result<Self> {
        let rows = start.rows();
        let replicas = std::mem::take(&mut start.replicas);
        start.statistics = Statistics::default();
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
            descent: Descent::new(start.objective.clone(), start.tuning, from)?,
            meat: start.sandwich.as_ref().map(|own| Square::zeros(own.dim())),
            outliers: Outliers::new(&information.gram)?,
            gradient: information.gradient.clone(),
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

    /// Waits for the first row, so that a fit that gets none keeps every digit of its replicas.
    fn choose_precision(&mut self) -> Result<()> {
        if self.rows() == self.start.rows()
            && self.start.options().replicas() > 0
            && single_suits_stream(&self.start.objective, &self.descent)?
        {
            self.descent.use_single_precision();
        }
        Ok(())
    }

    fn step(&mut self, batch: &Batch) -> Result<()> {
        self.choose_precision()?;
        let (objective, grouping) = (&self.start.objective, Grouping::of(self.start.options()));
        let directions = apply_by_position(self.descent.preconditioner(), batch);
        let mut keys = Vec::new();
        grouping.keys(batch, self.start.fingerprint(), &mut keys);
        self.outliers.watch(batch, objective);
        let stepped = self.descent.push(batch, &directions, &keys);
        stepped
            .and_then(|()| self.descent.add_curvature(batch, add_outer_in_order))
            .map_err(|error| self.failure(error))?;

        // A row's influence is P·x/n. Until n is known, the rows at the start stand in for it.
        let mut influences = directions;
        self.start.scaling.unscale(&mut influences);
        let (mut slopes, mut noises) = (Vec::new(), Vec::new());
        for (i, &z) in self.descent.predictors().iter().enumerate() {
            let (a, x) = (batch.weight(i), batch.row(i));
            let local = objective.at(x, z, batch.y[i]);
            if let Some(gradient) = &mut self.gradient {
                let away = z - dot(x, &self.start.theta) - batch.offset(i);
                add_scaled(gradient, a * (local.slope - local.curvature * away), x);
            }
            slopes.push(a * local.slope);
            noises.push(a * objective.expected_noise(local.curvature));
        }
        if let Some(meat) = &mut self.meat {
            let squares: Vec<f64> = slopes.iter().map(|slope| slope * slope).collect();
            add_outer_in_order(meat, &batch.x, &squares);
        }
        let rows = self.start.rows() as f64;
        if let Some(persistence) = &mut self.start.persistence {
            let units = self.start.effective.units.iter().cycle();
            let effects: Vec<f64> = influences
                .iter()
                .zip(units)
                .map(|(it, unit)| it / (rows * unit))
                .collect();
            persistence.add(batch, &slopes, &effects);
        }
        for (row, noise) in influences.chunks_exact_mut(batch.dim).zip(noises) {
            row.iter_mut()
                .for_each(|influence| *influence *= noise / rows);
        }
        self.start
            .effective
            .add(&influences, if grouping.is_grouped() { &keys } else { &[] });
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
        // New rows spread a joint test's noise, but may fall in the same clusters.
        fit.joint.retain(|_| growth == 1.0 || self.meat.is_some());
        for joint in &mut fit.joint {
            (joint.variance, joint.shortfall) = (joint.variance / growth, joint.shortfall / growth);
        }
        let step = moved(&fit.theta, -1.0, &self.start.theta);
        let gradient = self.gradient.as_ref().map(|at_start| {
            let bent = moved(at_start, before.distance(&step), &before.skew);
            moved(&bent, 1.0, &hessian.apply(&step))
        });
        fit.information = Some(Information {
            hessian,
            gram: before.gram.scaled(growth),
            gradient,
            skew: before.skew.clone(),
        });
        fit.restore_intervals();
        if let Some(finding) = self.outliers.finding(&fit) {
            fit.diagnosis.note(finding);
        }
        Ok(fit)
    }
}
