//! What the driver and the partitions send one another.

use std::ops::Range;
use std::path::PathBuf;

use polyak_engine::save::Format;
use polyak_table::{Counts, Design, Stash, Survey};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::data::{Batch, Moments};
use crate::error::{Error, Result};
use crate::run::stages::Task;
use crate::settings::Options;
use crate::solve::LossSums;
use crate::variance::ReplicaSums;

const TASK: Format = Format::new(*b"polyakTK", "polyak task", 2);
const SUMMARY: Format = Format::new(*b"polyakSM", "polyak summary", 2);
const STASH: Format = Format::new(*b"polyakSH", "polyak stash", 2);

/// Messages are working types, which any release may change. So each starts with its release.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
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
    Pass(Design, Box<Task>),
}

/// What neighbouring partitions found in one round.
#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    pub(super) round: usize,
    pub(super) partitions: Range<usize>,
    pub(super) counts: Counts,
    pub(super) reply: Reply,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Levels(Vec<Survey>),
    Moments(Moments),
    Sample(Batch),
    Closing(Box<LossSums>),
    Replicas(Box<ReplicaSums>),
}

fn decode<T: DeserializeOwned>(format: &Format, bytes: &[u8]) -> Result<T> {
    let contents = format.open(bytes)?;
    let sender: String = match contents.version() {
        1 => "0.1.0".into(),
        _ => contents.decode()?,
    };
    if contents.version() == 1 || sender != RELEASE {
        return Err(Error::state(format!(
            "this is polyak {RELEASE}, and the message comes from polyak {sender}; the driver and \
             every worker need the same release"
        )));
    }
    Ok(contents.decode::<(String, T)>()?.1)
}

pub(super) fn stash_to_bytes(stash: &Stash) -> Result<Vec<u8>> {
    Ok(STASH.encode(&(RELEASE, stash))?)
}

pub(super) fn stash_from_bytes(bytes: &[u8]) -> Result<Stash> {
    decode(&STASH, bytes)
}

pub(super) fn out_of_turn() -> Error {
    Error::state("the summaries must answer the current task, one for each partition, in order")
}

impl Request {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(TASK.encode(&(RELEASE, self))?)
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut task: Self = decode(&TASK, bytes)?;
        task.options.settings.threads = task.threads;
        task.options.settings.temp_dir = task.temp_dir.take();
        Ok(task)
    }
}

impl Summary {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(SUMMARY.encode(&(RELEASE, self))?)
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
        match (&mut self.reply, next.reply) {
            (Reply::Levels(ours), Reply::Levels(theirs)) => ours.extend(theirs),
            (Reply::Moments(ours), Reply::Moments(theirs)) => ours.absorb(theirs),
            (Reply::Sample(ours), Reply::Sample(theirs)) => {
                ours.extend_from(&theirs, 0..theirs.rows())
            }
            (Reply::Closing(ours), Reply::Closing(theirs)) => ours.absorb(*theirs),
            (Reply::Replicas(ours), Reply::Replicas(theirs)) => ours.absorb(&theirs)?,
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
