//! The self-tuned fit on one machine.

use std::ops::ControlFlow;
use std::sync::Arc;

use polyak_table::{Block, Counts, Design, Source, Spool};

use crate::closing::Closed;
use crate::criterion::Criterion;
use crate::descent::{Descent, Start};
use crate::error::Result;
use crate::matrix::Square;
use crate::moments::Moments;
use crate::options::Options;
use crate::pilot::Pilot;
use crate::plain;
use crate::progress::{Monitor, Progress, Stage};
use crate::result::Fit;
use crate::scaling::Scaling;
use crate::solution::Problem;
use crate::split::{Split, pilot_rows};
use crate::term::Trail;
use crate::view::{Store, View};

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
        if options.plain.is_some() {
            return plain::fit(source, options, monitor);
        }
        let spool = Spool::build(source, &options.model, &options.spool())?;
        let (design, counts) = (spool.design().clone(), spool.counts().clone());
        let head = pilot_rows(spool.rows(), design.dim(), options.tau);
        // Inside the pool, the passes' many small joins do not each wait for a thread to wake.
        rayon::scope(|_| solve(Raw::Spool(&spool), head, options, design, counts, monitor))
    })?
}

/// The exact fit of rows in memory, all of which form the pilot.
pub(crate) fn fit_block(
    options: &Options,
    design: Design,
    counts: Counts,
    block: &Block,
) -> Result<Fit> {
    let head = block.rows() as u64;
    solve(
        Raw::Block(block),
        head,
        options,
        design,
        counts,
        &Monitor::default(),
    )
}

#[derive(Clone, Copy)]
enum Raw<'a> {
    Spool(&'a Spool),
    Block(&'a Block),
}

impl<'a> Raw<'a> {
    fn view(self, scaling: &'a Scaling, monitor: &'a Monitor) -> View<'a> {
        let store = match self {
            Self::Spool(spool) => Store::Spool(spool, scaling),
            Self::Block(block) => Store::Block(block, scaling),
        };
        View::new(store).monitored(monitor)
    }
}

/// The whole fit, with the first `head` rows in the pilot.
fn solve(
    raw: Raw<'_>,
    head: u64,
    options: &Options,
    design: Design,
    counts: Counts,
    monitor: &Monitor,
) -> Result<Fit> {
    options.check_size(design.dim())?;
    let criterion = Criterion::new(options.loss()?);
    monitor.begin(Stage::Scaling, Some(counts.used()));
    let moments = Moments::of(
        &raw.view(&Scaling::identity(design.dim()), monitor),
        criterion,
    )?;
    let columns = moments.into_columns(&design, options)?;
    let problem = Problem {
        options: options.clone(),
        design,
        counts,
        columns,
    };
    let columns = &problem.columns;
    let rows = raw.view(&columns.scaling, monitor);

    monitor.begin(Stage::Pilot, None);
    let split = Split::new(&rows, head, columns, criterion)?;
    let pilot = Pilot::fit(&split.pilot(), columns, options)?;

    monitor.begin(Stage::Descent, Some(split.rest().rows()));
    let (average, trail) = descend(&pilot, split.rest())?;
    let solution = problem.solution(&pilot, close(&problem, &pilot, average, &rows, monitor)?);

    let mut rest_hessian = Square::default();
    if pilot.rows < columns.rows && options.replicas > 0 {
        rest_hessian = solution.plan.hessian.clone();
        rest_hessian.add_scaled(
            -1.0,
            &solution.closed.last.probe.hessian_of(&split.pilot())?,
        );
    }
    monitor.begin(Stage::Replicas, Some(columns.rows));
    let spread = solution.plan.run(
        &columns.scaling,
        &split.pilot(),
        &split.rest(),
        &rest_hessian,
    )?;
    problem.finish(&solution, spread, &trail)
}

/// The average of one SGD path from the pilot through the other rows.
fn descend(pilot: &Pilot, mut rest: View<'_>) -> Result<(Vec<f64>, Trail)> {
    let mut trail = Trail::default();
    if rest.rows() == 0 {
        return Ok((pilot.probe.point.clone(), trail));
    }
    let total = pilot.rows + rest.rows();
    trail.points.push((pilot.rows, pilot.probe.point.clone()));
    let start = Start {
        estimate: &pilot.probe.point,
        replicas: &[],
        seed: 0,
        rows: pilot.rows,
        hessian: pilot.hessian.clone(),
        floor: pilot.floor.clone(),
    };
    let mut descent = Descent::new(pilot.probe.criterion, start)?;
    while rest.rows() > 0 {
        let (epoch, later) = rest.split_at(descent.rows_until_refresh());
        let is_last = later.rows() == 0;
        let preconditioner = descent.preconditioner().clone();
        epoch.pipeline(
            |batch, directions| preconditioner.apply_rows(&batch.x, directions),
            |batch, directions: &Vec<f64>| {
                match is_last {
                    true => descent.push_frozen(batch, directions, &batch.positions)?,
                    false => descent.push(batch, directions, &batch.positions)?,
                }
                if trail.is_due(descent.rows(), total) {
                    trail.points.push((descent.rows(), descent.average()?));
                }
                Ok(())
            },
        )?;
        rest = later;
    }
    Ok((descent.average()?, trail))
}

fn close(
    problem: &Problem,
    pilot: &Pilot,
    from: Vec<f64>,
    rows: &View<'_>,
    monitor: &Monitor,
) -> Result<Closed> {
    let mut closing = problem.closing(pilot, from, rows)?;
    loop {
        monitor.begin(Stage::Closing, Some(rows.rows()));
        let sums = closing.probe().run(rows)?;
        if let Some(closed) = closing.advance(sums, &problem.columns)? {
            return Ok(closed);
        }
    }
}
