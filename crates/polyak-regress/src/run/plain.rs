//! The bootstrap paper's algorithm with nothing added: its (2), (3) and (6) on the raw rows.

use polyak_engine::{LinearSgd, Rows, Settings};
use polyak_schedule::Polynomial;
use polyak_table::{Block, Source, Spool};

use crate::data::{Raw, Scaling};
use crate::error::{Error, ErrorKind, Result};
use crate::fit::{Estimate, Fit, Problem};
use crate::progress::{Monitor, Stage};
use crate::settings::{IntervalKind, Options};
use crate::solve::{DENSITY_RATE, Evaluation, Kernel, Residuals, Snapshots};
use crate::variance::EffectiveRows;

#[derive(Debug, Clone)]
pub(crate) struct Plain {
    kernel: Kernel,
    pub(crate) problem: Problem,
    /// Only counts the clusters.
    effective: EffectiveRows,
}

fn not_plain() -> Error {
    Error::state("the fit is not a plain one")
}

fn schedule(options: &Options) -> Result<Polynomial> {
    options.schedule()?.ok_or_else(not_plain)
}

/// Says what to do about divergence.
fn advise(error: impl Into<Error>) -> Error {
    let error = error.into();
    match error.kind() {
        ErrorKind::Fit => Error::fit(format!(
            "{error}. Plain SGD needs steps that suit the columns' scale: lower c0 or raise k0, \
             or leave out plain for a fit that tunes itself"
        )),
        _ => error,
    }
}

impl Plain {
    pub(crate) fn new(problem: Problem) -> Result<Self> {
        let (options, dim) = (&problem.options, problem.design.dim());
        options.check_size(dim)?;
        let settings = Settings::new(schedule(options)?)
            .unchecked()
            .replicas(options.replicas())
            .seed(options.seed());
        Ok(Self {
            kernel: LinearSgd::new(options.objective()?.loss, dim, settings)?,
            effective: EffectiveRows::new(vec![1.0; dim], options.cluster().is_some()),
            problem,
        })
    }

    pub(crate) fn resume(fit: Estimate) -> Result<Self> {
        let (schedule, checkpoint) = (
            schedule(fit.options())?,
            fit.recursion.ok_or_else(not_plain)?,
        );
        let kernel = LinearSgd::resume(fit.objective.loss, schedule, checkpoint)?;
        Ok(Self {
            kernel,
            problem: fit.problem,
            effective: fit.effective,
        })
    }

    pub(crate) fn push(&mut self, block: &Block) -> Result<()> {
        let mut rows = Rows::new(block.x(), block.y());
        if let Some(offsets) = block.offsets() {
            rows = rows.offsets(offsets);
        }
        if let Some(clusters) = block.clusters() {
            rows = rows.keys(clusters);
            self.effective.count(clusters);
        }
        self.kernel.push(rows).map_err(advise)
    }

    pub(crate) fn estimate(&self) -> Result<Estimate> {
        let (problem, theta) = (self.problem.clone(), self.kernel.average().map_err(advise)?);
        let (scaling, objective) = (Scaling::identity(theta.len()), problem.options.objective()?);
        let mut fit = Estimate::new(problem, scaling, objective, theta, Vec::new());
        if !fit.replicas.is_empty() {
            fit.replicas = self.kernel.bootstrap().map_err(advise)?.replicas().to_vec();
        }
        fit.recursion = Some(self.kernel.checkpoint().map_err(advise)?);
        fit.effective = self.effective.clone();
        Ok(fit)
    }
}

/// The rows are spooled, in their own order, because the levels must be known before a step.
pub(crate) fn fit(source: Source, options: &Options, monitor: &Monitor) -> Result<Fit> {
    let spool = Spool::build(source, &options.model, &options.spool().file_order())?;
    let mut plain = Plain::new(Problem::new(options, spool.design(), spool.counts()))?;
    let (mut block, mut snapshots) = (Block::default(), Snapshots::default());
    monitor.begin(Stage::Descent, Some(spool.rows()));
    for index in 0..spool.blocks() {
        spool.read(index, &mut block)?;
        plain.push(&block)?;
        if snapshots.is_due(plain.kernel.steps(), spool.rows()) {
            snapshots.points.push((
                plain.kernel.steps(),
                plain.kernel.average().map_err(advise)?,
            ));
        }
        monitor.advance(block.rows() as u64)?;
    }
    let mut fit = plain.estimate()?;
    if options.interval() == IntervalKind::Sandwich {
        let rows = Raw::Spool(&spool).view(&fit.scaling).monitored(monitor);
        let mut pass = Evaluation::new(fit.objective.clone(), fit.theta.clone()).with_matrices();
        if let Some(tau) = options.tau() {
            pass.objective.bandwidth = Residuals::of(&rows, &fit.objective, &fit.theta)?.bandwidth(
                tau,
                rows.rows(),
                DENSITY_RATE,
            );
        }
        let sums = pass.run(&rows)?;
        let (inverse, jitter) = sums.hessian.inverse()?;
        fit.sandwich = Some(inverse.sandwich(&sums.meat));
        fit.diagnosis.note_jitter(jitter);
    }
    fit.extend_path(&snapshots.points).map_err(advise)?;
    Fit::new(fit).map_err(advise)
}
