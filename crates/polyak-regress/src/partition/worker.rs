//! One partition's part in a round.

use polyak_table::{Counts, Design, Source, Spool, Survey};

use super::message::{Findings, Summary, Task, Work};
use crate::batch::Batch;
use crate::clusters::scramble;
use crate::criterion::Criterion;
use crate::error::{Error, Result};
use crate::moments::{Columns, Moments};
use crate::options::Options;
use crate::replicas::{Plan, Spread};
use crate::scaling::Scaling;
use crate::split::{Split, pilot_rows};
use crate::sums::Probe;
use crate::view::{Store, View};

/// Does a [`Driver`](super::Driver)'s task on the partition numbered `index`, and returns its
/// summary. It keeps nothing between calls, so it can be retried anywhere.
///
/// A partition must give the same rows in the same order in every round.
///
/// # Errors
/// If the task is damaged, the index is past the last partition, or the rows cannot be read.
pub fn run(task: &[u8], index: usize, source: Source) -> Result<Vec<u8>> {
    let Task {
        options,
        round,
        partitions,
        work,
        ..
    } = Task::from_bytes(task)?;
    if index >= partitions {
        return Err(Error::usage(format!(
            "the partition's index is {index}, but must be below {partitions}"
        )));
    }
    let worker = Worker {
        options: &options,
        salt: scramble(index as u64 + 1),
    };
    let (counts, findings) = options.install(|| worker.answer(work, source))??;
    let partitions = index..index + 1;
    Summary {
        round,
        partitions,
        counts,
        findings,
    }
    .to_bytes()
}

struct Worker<'a> {
    options: &'a Options,
    /// Sets this partition's shuffle and bootstrap weights apart from the others'.
    salt: u64,
}

impl Worker<'_> {
    fn answer(&self, work: Work, source: Source) -> Result<(Counts, Findings)> {
        let in_order = self.options.spool().file_order();
        let shuffled = self.options.spool().seed(self.options.seed ^ self.salt);
        let with = |source, design: &Design, order, find: &dyn Fn(&Spool) -> Result<Findings>| {
            let spool = Spool::with_design(source, design, order)?;
            Ok((spool.counts().clone(), find(&spool)?))
        };
        match &work {
            Work::Levels => {
                let survey = Survey::of(source, &self.options.model)?;
                Ok((survey.counts().clone(), Findings::Levels(vec![survey])))
            }
            Work::Moments(design) => with(source, design, &in_order, &|spool| {
                let raw = Scaling::identity(design.dim());
                Moments::of(&View::new(Store::Spool(spool, &raw)), self.criterion()?)
                    .map(Findings::Moments)
            }),
            Work::Sample(design, columns) => with(source, design, &shuffled, &|spool| {
                self.sample(spool, columns).map(Findings::Sample)
            }),
            Work::Closing(design, scaling, probe) => with(source, design, &in_order, &|spool| {
                probe
                    .run(&View::new(Store::Spool(spool, scaling)))
                    .map(Findings::Closing)
            }),
            Work::Replicas(design, columns, plan) => with(source, design, &shuffled, &|spool| {
                self.replicas(spool, columns, plan).map(Findings::Replicas)
            }),
        }
    }

    fn criterion(&self) -> Result<Criterion> {
        Ok(Criterion::new(self.options.loss()?))
    }

    /// This partition gives the pilot its share of rows, rounded up. The driver holds them all,
    /// so they are also limited to a quarter of the memory.
    fn split<'s>(&self, spool: &'s Spool, columns: &'s Columns) -> Result<Split<'s>> {
        let dim = columns.scaling.dim();
        let affordable = (self.options.memory / 4 / (8 * (dim + 5)))
            .max(2000)
            .max(2 * dim);
        let pilot = pilot_rows(columns.rows, dim, self.options.tau).min(affordable as u64);
        let head =
            (u128::from(pilot) * u128::from(spool.rows())).div_ceil(u128::from(columns.rows));
        let rows = View::new(Store::Spool(spool, &columns.scaling));
        Split::new(&rows, head as u64, columns, self.criterion()?)
    }

    fn sample(&self, spool: &Spool, columns: &Columns) -> Result<Batch> {
        let mut sample = Batch::default();
        let append = |to: &mut Batch, batch: &Batch| to.extend_from(batch, 0..batch.rows());
        self.split(spool, columns)?
            .pilot()
            .fold(0, Batch::default, append, |part| append(&mut sample, &part))?;
        sample.clusters.clear();
        Ok(sample)
    }

    /// Each partition is preconditioned by its own Hessian, since it may be unlike the others.
    fn replicas(&self, spool: &Spool, columns: &Columns, plan: &Plan) -> Result<Spread> {
        let split = self.split(spool, columns)?;
        let hessian =
            Probe::new(plan.criterion, plan.estimate.clone()).hessian_of(&split.rest())?;
        let plan = Plan {
            fingerprint: plan.fingerprint ^ self.salt,
            ..plan.clone()
        };
        plan.run(&columns.scaling, &split.pilot(), &split.rest(), &hessian)
    }
}
