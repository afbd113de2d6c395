//! What the driver and the partitions send one another.

use std::ops::Range;
use std::path::PathBuf;

use polyak_engine::save::Format;
use polyak_table::{Counts, Design, Survey};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::batch::Batch;
use crate::error::{Error, Result};
use crate::moments::{Columns, Moments};
use crate::options::Options;
use crate::replicas::{Plan, Spread};
use crate::scaling::Scaling;
use crate::sums::{Probe, Sums};

const TASK: Format = Format::new(*b"polyakTK", "polyak task", 1);
const SUMMARY: Format = Format::new(*b"polyakSM", "polyak summary", 1);

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub(super) options: Options,
    /// The settings that `options` does not carry when saved.
    pub(super) threads: Option<usize>,
    pub(super) temp_dir: Option<PathBuf>,
    pub(super) round: usize,
    pub(super) partitions: usize,
    pub(super) work: Work,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Work {
    Levels,
    Moments(Design),
    Sample(Design, Columns),
    Closing(Design, Scaling, Probe),
    Replicas(Design, Columns, Box<Plan>),
}

/// What neighbouring partitions found in one round.
#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    pub(super) round: usize,
    pub(super) partitions: Range<usize>,
    pub(super) counts: Counts,
    pub(super) findings: Findings,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Findings {
    Levels(Vec<Survey>),
    Moments(Moments),
    Sample(Batch),
    Closing(Sums),
    Replicas(Spread),
}

fn decode<T: DeserializeOwned>(format: &Format, bytes: &[u8]) -> Result<T> {
    Ok(format.open(bytes)?.decode()?)
}

pub(super) fn out_of_turn() -> Error {
    Error::state("the summaries must answer the current task, one for each partition, in order")
}

impl Task {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(TASK.encode(self)?)
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut task: Self = decode(&TASK, bytes)?;
        task.options.threads = task.threads;
        task.options.temp_dir = task.temp_dir.take();
        Ok(task)
    }
}

impl Summary {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(SUMMARY.encode(self)?)
    }

    pub(super) fn join(summaries: &[impl AsRef<[u8]>]) -> Result<Self> {
        let mut summaries = summaries
            .iter()
            .map(|bytes| decode::<Self>(&SUMMARY, bytes.as_ref()));
        let first = summaries.next().ok_or_else(out_of_turn)??;
        summaries.try_fold(first, |total, next| total.followed_by(next?))
    }

    fn followed_by(mut self, next: Self) -> Result<Self> {
        if next.round != self.round || next.partitions.start != self.partitions.end {
            return Err(out_of_turn());
        }
        self.partitions.end = next.partitions.end;
        self.counts.add(&next.counts);
        match (&mut self.findings, next.findings) {
            (Findings::Levels(ours), Findings::Levels(theirs)) => ours.extend(theirs),
            (Findings::Moments(ours), Findings::Moments(theirs)) => ours.absorb(theirs),
            (Findings::Sample(ours), Findings::Sample(theirs)) => {
                ours.extend_from(&theirs, 0..theirs.rows())
            }
            (Findings::Closing(ours), Findings::Closing(theirs)) => ours.absorb(&theirs),
            (Findings::Replicas(ours), Findings::Replicas(theirs)) => ours.absorb(&theirs),
            _ => return Err(out_of_turn()),
        }
        Ok(self)
    }
}

/// Joins the summaries of neighbouring partitions into one, so that a tree of workers can spare
/// the driver. The shape of the tree changes the result only by rounding.
///
/// # Errors
/// If there are no summaries, or they are damaged, out of order or from different rounds.
pub fn combine(summaries: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
    Summary::join(summaries)?.to_bytes()
}
