//! The self-tuned fit on one machine.

use std::ops::ControlFlow;
use std::sync::Arc;

use polyak_table::{Source, Spool};

use crate::data::{Raw, pilot_rows, sparse_columns};
use crate::error::Result;
use crate::fit::{Estimate, Fit, Problem};
use crate::progress::{Monitor, Progress};
use crate::run::earlier::Earlier;
use crate::run::passes::Rows;
use crate::run::stages::Stages;
use crate::run::{absorbed, clustered, margins, plain};
use crate::settings::Options;

/// Fits a regression, reading the source once.
///
/// The same rows, options and seed give the same bits, whatever the number of threads.
///
/// # Errors
/// If the rows cannot be read, or cannot support the model: there are no more rows than terms,
/// the outcome is constant, or there is one cluster. A plain fit can also diverge. Trouble with
/// single terms is a [warning](Fit::warnings), not an error.
pub fn fit(source: Source, options: &Options) -> Result<Fit> {
    run(source, options, &Monitor::default())
}

/// As [`fit`], and calls `observer` on the calling thread, at the start and then about ten times
/// a second. It replaces any watcher that the source has.
///
/// # Errors
/// As [`fit`], and of kind [`Cancelled`](crate::ErrorKind::Cancelled) once the observer breaks.
pub fn fit_observed(
    source: Source,
    options: &Options,
    observer: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Fit> {
    let monitor = Arc::new(Monitor::default());
    let source = monitor.watch(source);
    monitor.observe(|| run(source, options, &monitor), observer)
}

fn run(source: Source, options: &Options, monitor: &Monitor) -> Result<Fit> {
    options.install(|| {
        if options.plain().is_some() {
            return plain::fit(source, options, monitor);
        }
        let spool = Spool::build(source, &options.model, &options.spool())?;

        // Inside the pool, the passes' many small joins do not each wait for a thread to wake.
        Fit::new(rayon::scope(|_| match options.absorbs() {
            true => absorbed::fit(spool, options, monitor),
            false => fit_spooled(&spool, options, monitor),
        })?)
    })?
}

fn fit_spooled(spool: &Spool, options: &Options, monitor: &Monitor) -> Result<Estimate> {
    let design = spool.design();
    let mut stages = Stages::new(Problem::new(options, design, spool.counts()), None)?;
    // A kink needs each row whole, and a series needs a score for each of its blocks.
    let may_be_sparse = options.family().shape().is_smooth() && !options.dependent();
    let sparse = sparse_columns(design).filter(|_| may_be_sparse);
    let rows = match &sparse {
        Some(sparse) => {
            stages.linearise();
            Rows::Wide(spool, sparse)
        }
        None => Rows::Dense(Raw::Spool(spool)),
    };
    let mut done = rows.solve(
        stages,
        pilot_rows(spool.rows(), design.dim(), options.tau()),
        monitor,
    )?;
    clustered::measure(&mut done, rows, 0, monitor)?;
    margins::measure(&mut done, rows, spool, monitor)?;
    done.finish()
}

/// The exact fit of a few rows, all of which form the pilot, and of any `earlier` ones.
pub(super) fn fit_held(
    problem: Problem,
    earlier: Option<Earlier>,
    rows: Raw<'_>,
) -> Result<Estimate> {
    Rows::Dense(rows)
        .solve(
            Stages::new(problem, earlier)?,
            u64::MAX,
            &Monitor::default(),
        )?
        .finish()
}
