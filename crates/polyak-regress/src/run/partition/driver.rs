//! The driver's side of a partitioned fit: all the arithmetic between the rounds.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};

use polyak_table::{Counts, Survey};

use crate::data::View;
use crate::error::{Error, Result};
use crate::fit::{Fit, Problem};
use crate::progress::{Monitor, Stage};
use crate::run::partition::message::{Reply, Request, Summary, Work, out_of_turn};
use crate::run::stages::{Answer, Next, Stages};
use crate::settings::{Method, Options};

/// Leads a partitioned fit through its rounds: the levels, the columns' moments, the pilot's
/// sample, a few closing passes and the replicas.
pub struct Driver {
    options: Options,
    partitions: usize,
    round: usize,
    /// The rows that the first round found.
    rows: u64,
    state: State,
}

// A panic leaves a driver ended or as it was. The compiler cannot tell that through the stages.
impl UnwindSafe for Driver {}
impl RefUnwindSafe for Driver {}

enum State {
    Levels,
    Passes(Box<Stages>),
    Ended,
}

fn ended() -> Error {
    Error::usage("the partitioned fit has ended; a new one needs a new driver")
}

impl Driver {
    /// Starts a fit of this many partitions.
    ///
    /// # Errors
    /// If there are none, or the options ask for a plain fit or dependent rows, which need one order.
    pub fn new(options: &Options, partitions: usize) -> Result<Self> {
        if partitions == 0 {
            return Err(Error::usage("partitions is 0, but must be at least 1"));
        }
        if options.dependent() {
            return Err(Error::usage(
                "dependent rows are one series in time order, so they cannot be fitted in \
                 partitions; fit them on one machine, or as a stream",
            ));
        }
        if options.plain().is_some() {
            return Err(Error::usage(
                "a plain fit takes its rows one after another, so it cannot run on partitions",
            ));
        }
        options.check_method(Method::Partitions)?;
        let options = options.clone();
        Ok(Self {
            options,
            partitions,
            round: 0,
            rows: 0,
            state: State::Levels,
        })
    }

    /// What the current round is for.
    pub fn stage(&self) -> Stage {
        match &self.state {
            State::Levels => Stage::Reading,
            State::Passes(stages) => stages.task().stage(),
            State::Ended => Stage::Replicas,
        }
    }

    /// The current round's task, to be given to [`run`](super::run) with every partition.
    ///
    /// # Errors
    /// If the fit has ended.
    pub fn task(&self) -> Result<Vec<u8>> {
        let work = match &self.state {
            State::Levels => Work::Levels,
            State::Passes(stages) => {
                Work::Pass(stages.problem().design.clone(), Box::new(stages.task()))
            }
            State::Ended => return Err(ended()),
        };
        let task = Request {
            options: self.options.clone(),
            threads: self.options.threads(),
            temp_dir: self.options.settings.temp_dir.clone(),
            round: self.round,
            partitions: self.partitions,
            work,
        };
        task.to_bytes()
    }

    /// Takes the round's summaries, in the partitions' order and [combined](super::combine) or
    /// not. Returns the fit after the last round.
    ///
    /// # Errors
    /// If the summaries are damaged, incomplete or out of order, in which case the round can be
    /// tried again. If the rows cannot support the model, as for [`fit`](crate::fit), the fit ends.
    pub fn advance(&mut self, summaries: &[impl AsRef<[u8]>]) -> Result<Option<Fit>> {
        let summary = Summary::join(summaries)?;
        self.check(&summary)?;
        self.round += 1;
        self.rows = summary.counts.used();
        let (state, options) = (
            std::mem::replace(&mut self.state, State::Ended),
            &self.options,
        );
        let (state, fit) =
            options.install(|| state.advance(summary.reply, summary.counts, options))??;
        self.state = state;
        Ok(fit)
    }

    fn check(&self, summary: &Summary) -> Result<()> {
        if matches!(self.state, State::Ended) {
            return Err(ended());
        }
        if summary.round != self.round || summary.partitions != (0..self.partitions) {
            return Err(out_of_turn());
        }
        if self.round > 0 && summary.counts.used() != self.rows {
            return Err(Error::data(format!(
                "the partitions gave {} rows in one round and {} in the next; they must give the \
                 same rows every time they are read",
                self.rows,
                summary.counts.used()
            )));
        }
        Ok(())
    }
}

impl State {
    fn advance(
        self,
        reply: Reply,
        counts: Counts,
        options: &Options,
    ) -> Result<(Self, Option<Fit>)> {
        let monitor = &Monitor::default();
        let next = match (self, reply) {
            (Self::Levels, Reply::Levels(surveys)) => {
                let problem = Problem::new(options, &Survey::design(&surveys)?, &counts);
                Next::Task(Stages::new(problem, None)?)
            }
            (Self::Passes(stages), Reply::Moments(sums)) => {
                stages.advance(Answer::Moments(sums), monitor)?
            }
            (Self::Passes(stages), Reply::Sample(rows)) => {
                // One SGD path cannot be shared out, so the closing passes start from the pilot.
                let sample = View::of_batch(&rows);
                let (pilot, rest) = sample.split_at(u64::MAX);
                stages.advance(
                    Answer::Pilot {
                        pilot,
                        rest,
                        sample,
                    },
                    monitor,
                )?
            }
            (Self::Passes(stages), Reply::Closing(sums)) => {
                stages.advance(Answer::Closing(*sums), monitor)?
            }
            (Self::Passes(stages), Reply::Replicas(sums)) => {
                stages.advance(Answer::Replicas(*sums), monitor)?
            }
            _ => return Err(out_of_turn()),
        };
        Ok(match next {
            Next::Task(stages) => (Self::Passes(stages), None),
            Next::Done(done) => (Self::Ended, Some(Fit::new(done.finish()?)?)),
        })
    }
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut driver = f.debug_struct("Driver");
        driver
            .field("partitions", &self.partitions)
            .field("round", &self.round);
        driver.field("stage", &self.stage()).finish_non_exhaustive()
    }
}
