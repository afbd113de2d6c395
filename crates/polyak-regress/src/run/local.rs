//! The self-tuned fit on one machine.

use std::ops::ControlFlow;
use std::sync::Arc;

use polyak_table::{Source, Spool};

use crate::data::{Batch, Moments, Raw, Split, View, pilot_rows};
use crate::error::Result;
use crate::fit::{Estimate, Fit, Problem};
use crate::progress::{Monitor, Progress, Stage};
use crate::run::earlier::Earlier;
use crate::run::plain;
use crate::run::stages::{Answer, Next, Stages, Task};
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
        let head = pilot_rows(spool.rows(), spool.design().dim(), options.tau());
        let stages = Stages::new(Problem::new(options, spool.design(), spool.counts()), None)?;
        // Inside the pool, the passes' many small joins do not each wait for a thread to wake.
        Fit::new(rayon::scope(|_| {
            solve(stages, Raw::Spool(&spool), head, monitor)
        })?)
    })?
}

/// The exact fit of a few rows, all of which form the pilot, and of any `earlier` ones.
pub(super) fn fit_held(
    problem: Problem,
    earlier: Option<Earlier>,
    rows: Raw<'_>,
) -> Result<Estimate> {
    solve(
        Stages::new(problem, earlier)?,
        rows,
        u64::MAX,
        &Monitor::default(),
    )
}

/// Answers every task, with the first `head` rows in the pilot.
fn solve(mut stages: Box<Stages>, raw: Raw<'_>, head: u64, monitor: &Monitor) -> Result<Estimate> {
    let Problem { options, rows, .. } = stages.problem().clone();
    let (objective, keeps_order) = (&options.objective()?, options.keeps_order());
    let (mut split, no_rows) = (Split::default(), Batch::default());
    loop {
        let task = stages.task();
        let stage = task.stage();
        monitor.begin(stage, (stage != Stage::Pilot).then_some(rows));
        let view = |scaling| raw.view(scaling).monitored(monitor);
        let answer = match &task {
            Task::Moments(scaling) => Answer::Moments(Moments::of(&view(scaling), objective)?),
            Task::Pilot(columns) => {
                let sample = view(&columns.scaling);
                split = Split::new(&sample, head, keeps_order, columns, objective)?;
                let (pilot, rest) = split.of(&sample);
                // SGD needs its rows in random order, so other rows are closed from the pilot.
                let (rest, sample) = if keeps_order {
                    (View::of_batch(&no_rows), pilot.clone())
                } else {
                    (rest, sample)
                };
                Answer::Pilot {
                    pilot,
                    rest,
                    sample,
                }
            }
            Task::Closing(scaling, evaluation) => Answer::Closing(evaluation.run(&view(scaling))?),
            Task::Replicas(columns, plan) => {
                let all = view(&columns.scaling);
                let (pilot, rest) = if options.dependent() {
                    (all, View::of_batch(&no_rows))
                } else {
                    split.of(&all)
                };
                let rest_hessian = || {
                    let mut hessian = plan.hessian.clone();
                    hessian.add_scaled(-1.0, &plan.hessian_of(&pilot)?);
                    Ok(hessian)
                };
                Answer::Replicas(plan.run(&columns.scaling, &pilot, &rest, rest_hessian)?)
            }
        };
        match stages.advance(answer, monitor)? {
            Next::Task(next) => stages = next,
            Next::Done(estimate) => return Ok(*estimate),
        }
    }
}
