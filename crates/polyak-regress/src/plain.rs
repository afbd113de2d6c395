//! The bootstrap paper's algorithm with nothing added: its (2), (3) and (6) on the raw rows.

use polyak_engine::{LinearSgd, Rows, Settings};
use polyak_schedule::Polynomial;
use polyak_table::{Block, Counts, Design, Source, Spool};

use crate::choice::IntervalKind;
use crate::criterion::Criterion;
use crate::descent::Kernel;
use crate::error::{Error, ErrorKind, Result};
use crate::matrix::Square;
use crate::options::Options;
use crate::progress::{Monitor, Stage};
use crate::residuals::{DENSITY_RATE, Residuals};
use crate::result::Fit;
use crate::scaling::Scaling;
use crate::shares::Shares;
use crate::sums::Probe;
use crate::term::{Trail, Withheld};
use crate::view::{Store, View};

#[derive(Debug)]
pub(crate) struct Plain {
    kernel: Kernel,
    /// Only counts the clusters.
    shares: Shares,
}

fn schedule(options: &Options) -> Result<Polynomial> {
    options
        .plain
        .ok_or_else(|| Error::state("the fit is not a plain one"))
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
    pub(crate) fn new(options: &Options, dim: usize) -> Result<Self> {
        options.check_size(dim)?;
        let settings = Settings::new(schedule(options)?)
            .replicas(options.replicas)
            .seed(options.seed);
        Ok(Self {
            kernel: LinearSgd::new(options.loss()?, dim, settings)?,
            shares: Shares::new(vec![1.0; dim], options.cluster().is_some()),
        })
    }

    pub(crate) fn resume(fit: &Fit) -> Result<Self> {
        let checkpoint = fit
            .recursion
            .clone()
            .ok_or_else(|| Error::state("the fit is not a plain one"))?;
        Ok(Self {
            kernel: LinearSgd::resume(fit.criterion.loss, schedule(&fit.options)?, checkpoint)?,
            shares: fit.shares.clone(),
        })
    }

    pub(crate) fn push(&mut self, block: &Block) -> Result<()> {
        let mut rows = Rows::new(block.x(), block.y());
        if let Some(offsets) = block.offsets() {
            rows = rows.offsets(offsets);
        }
        if let Some(clusters) = block.clusters() {
            rows = rows.keys(clusters);
            self.shares.count(clusters);
        }
        self.kernel.push(rows).map_err(advise)
    }

    pub(crate) fn unfinished(
        &self,
        options: &Options,
        design: Design,
        counts: Counts,
    ) -> Result<Fit> {
        let replicas = match options.replicas {
            0 => Vec::new(),
            _ => self.kernel.bootstrap().map_err(advise)?.replicas().to_vec(),
        };
        Ok(Fit {
            options: options.clone(),
            scaling: Scaling::identity(design.dim()),
            withheld: vec![Withheld::Nothing; design.dim()],
            design,
            counts,
            criterion: Criterion::new(options.loss()?),
            estimate: self.kernel.average().map_err(advise)?,
            replicas,
            information: None,
            recursion: Some(self.kernel.checkpoint().map_err(advise)?),
            shares: self.shares.clone(),
            sandwich: None,
            warnings: Vec::new(),
            convergence: None,
            path: Vec::new(),
            fingerprints: Vec::new(),
        })
    }
}

/// The rows are spooled, in their own order, because the levels must be known before a step.
pub(crate) fn fit(source: Source, options: &Options, monitor: &Monitor) -> Result<Fit> {
    let spool = Spool::build(source, &options.model, &options.spool().file_order())?;
    let mut plain = Plain::new(options, spool.design().dim())?;
    let (mut block, mut trail) = (Block::default(), Trail::default());
    monitor.begin(Stage::Descent, Some(spool.rows()));
    for index in 0..spool.blocks() {
        spool.read(index, &mut block)?;
        plain.push(&block)?;
        if trail.is_due(plain.kernel.steps(), spool.rows()) {
            trail.points.push((
                plain.kernel.steps(),
                plain.kernel.average().map_err(advise)?,
            ));
        }
        monitor.advance(block.rows() as u64)?;
    }
    let mut fit = plain.unfinished(options, spool.design().clone(), spool.counts().clone())?;
    if options.interval == IntervalKind::Sandwich {
        let rows = View::new(Store::Spool(&spool, &fit.scaling)).monitored(monitor);
        fit.sandwich = Some(sandwich(&rows, fit.criterion, &fit.estimate)?);
    }
    fit.finish(&trail.points).map_err(advise)
}

/// The HC0 covariance at `point`.
fn sandwich(rows: &View<'_>, mut criterion: Criterion, point: &[f64]) -> Result<Square> {
    if let Some(tau) = criterion.tau() {
        criterion.bandwidth = Residuals::of(rows, point)?.bandwidth(tau, rows.rows(), DENSITY_RATE);
    }
    let probe = Probe::new(criterion, point.to_vec());
    let sums = Probe {
        hessian: true,
        meat: true,
        ..probe
    }
    .run(rows)?;
    Ok(sums.hessian.inverse()?.sandwich(&sums.meat))
}
