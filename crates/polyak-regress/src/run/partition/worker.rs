//! One partition's part in a round.

use polyak_table::{Counts, Source, Spool, Stash, Survey};

use crate::data::{Batch, Columns, Moments, Raw, Split, View, pilot_rows, scramble};
use crate::error::{Error, Result};
use crate::run::partition::message::{
    Reply, Request, Summary, Work, stash_from_bytes, stash_to_bytes,
};
use crate::run::stages::Task;
use crate::settings::Options;

/// Does a [`Driver`](super::Driver)'s task on the partition numbered `index`, and returns its
/// summary. It keeps nothing between calls, so it can be retried anywhere.
///
/// A partition must give the same rows in the same order in every round.
///
/// # Errors
/// If the task is damaged, the index is past the last partition, or the rows cannot be read.
pub fn run(task: &[u8], index: usize, source: Source) -> Result<Vec<u8>> {
    run_on(task, index, Input::Source(Box::new(source)))
}

/// Reads a partition once, into bytes that [`run_stashed`] takes in its place in every round. They
/// are about eight for each row and variable, and only this release reads them.
///
/// # Errors
/// If the task, which may be any round's, is damaged, or the rows cannot be read.
pub fn stash(task: &[u8], source: Source) -> Result<Vec<u8>> {
    let options = Request::from_bytes(task)?.options;
    stash_to_bytes(&options.install(|| Stash::of(source, &options.model))??)
}

/// As [`run`], and to the same bits, from what [`stash`] made of the partition.
///
/// # Errors
/// If the task or the stash is damaged, or the index is past the last partition.
pub fn run_stashed(task: &[u8], index: usize, stash: &[u8]) -> Result<Vec<u8>> {
    run_on(
        task,
        index,
        Input::Stash(Box::new(stash_from_bytes(stash)?)),
    )
}

enum Input {
    Source(Box<Source>),
    Stash(Box<Stash>),
}

fn run_on(task: &[u8], index: usize, input: Input) -> Result<Vec<u8>> {
    let Request {
        options,
        round,
        partitions,
        work,
        ..
    } = Request::from_bytes(task)?;
    if index >= partitions {
        return Err(Error::usage(format!(
            "the partition's index is {index}, but must be below {partitions}"
        )));
    }
    let worker = Worker {
        options: &options,
        salt: scramble(index as u64 + 1),
    };
    let (counts, reply) = options.install(|| worker.answer(work, input))??;
    let partitions = index..index + 1;
    Summary {
        round,
        partitions,
        counts,
        reply,
    }
    .to_bytes()
}

struct Worker<'a> {
    options: &'a Options,
    /// Sets this partition's shuffle and bootstrap weights apart from the others'.
    salt: u64,
}

impl Worker<'_> {
    fn answer(&self, work: Work, input: Input) -> Result<(Counts, Reply)> {
        let Work::Pass(design, task) = work else {
            let survey = match input {
                Input::Source(source) => Survey::of(*source, &self.options.model)?,
                Input::Stash(stash) => stash.survey().clone(),
            };
            return Ok((survey.counts().clone(), Reply::Levels(vec![survey])));
        };
        let order = match *task {
            Task::Moments(_) | Task::Closing(..) => self.options.spool().file_order(),
            Task::Pilot(_) | Task::Replicas(..) => self
                .options
                .shuffled_spool()
                .seed(self.options.seed() ^ self.salt),
        };
        let spool = match input {
            Input::Source(source) => Spool::with_design(*source, &design, &order)?,
            Input::Stash(stash) => Spool::unstash(&stash, &design, &order)?,
        };
        let raw = Raw::Spool(&spool);
        let reply = match *task {
            Task::Moments(scaling) => Reply::Moments(Moments::of(
                &raw.view(&scaling),
                &self.options.objective()?,
            )?),
            Task::Pilot(columns) => {
                Reply::Sample(self.sample(&raw.view(&columns.scaling), &columns)?)
            }
            Task::Closing(scaling, evaluation) => {
                Reply::Closing(evaluation.run(&raw.view(&scaling))?.into())
            }
            Task::Replicas(columns, mut plan) => {
                let rows = raw.view(&columns.scaling);
                let split = self.split(&rows, &columns)?;
                let (pilot, rest) = split.of(&rows);
                plan.fingerprint ^= self.salt;
                // Each partition is preconditioned by its own Hessian: it may be unlike the others.
                Reply::Replicas(
                    plan.run(&columns.scaling, &pilot, &rest, || plan.hessian_of(&rest))?
                        .into(),
                )
            }
        };
        Ok((spool.counts().clone(), reply))
    }

    /// This partition gives the pilot its share of rows, rounded up. The driver holds them all,
    /// so they are also limited to a quarter of the memory.
    fn split(&self, rows: &View<'_>, columns: &Columns) -> Result<Split> {
        let dim = columns.scaling.dim();
        let affordable = (self.options.memory() / 4 / (8 * (dim + 5)))
            .max(2000)
            .max(2 * dim);
        let pilot = pilot_rows(columns.rows, dim, self.options.tau()).min(affordable as u64);
        let head = (u128::from(pilot) * u128::from(rows.rows())).div_ceil(u128::from(columns.rows));
        Split::new(
            rows,
            head as u64,
            false,
            columns,
            &self.options.objective()?,
        )
    }

    fn sample(&self, rows: &View<'_>, columns: &Columns) -> Result<Batch> {
        let (mut sample, split) = (Batch::default(), self.split(rows, columns)?);
        let append = |to: &mut Batch, batch: &Batch| to.extend_from(batch, 0..batch.rows());
        let (pilot, _) = split.of(rows);
        pilot.fold(0, Batch::default, append, |part| append(&mut sample, &part))?;
        sample.clusters.clear();
        Ok(sample)
    }
}
