//! The driver's side of a partitioned fit: all the arithmetic between the rounds.

use std::fmt;

use polyak_table::{Counts, Design, Survey};

use super::message::{Findings, Summary, Task, Work, out_of_turn};
use crate::batch::Batch;
use crate::closing::Closing;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::pilot::Pilot;
use crate::progress::Stage;
use crate::result::Fit;
use crate::solution::{Problem, Solution};
use crate::term::Trail;
use crate::view::View;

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

enum State {
    Levels,
    Moments(Box<Design>),
    Sample(Box<Problem>),
    Closing(Box<Problem>, Box<Pilot>, Box<Closing>),
    Replicas(Box<Problem>, Box<Solution>, Trail),
    Ended,
}

fn ended() -> Error {
    Error::usage("the partitioned fit has ended; a new one needs a new driver")
}

impl Driver {
    /// Starts a fit of this many partitions.
    ///
    /// # Errors
    /// If there are none, or the options ask for a plain fit, which is one pass in order.
    pub fn new(options: &Options, partitions: usize) -> Result<Self> {
        if partitions == 0 {
            return Err(Error::usage("partitions is 0, but must be at least 1"));
        }
        if options.plain.is_some() {
            return Err(Error::usage(
                "a plain fit takes its rows one after another, so it cannot run on partitions",
            ));
        }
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
        match self.state {
            State::Levels => Stage::Reading,
            State::Moments(_) => Stage::Scaling,
            State::Sample(_) => Stage::Pilot,
            State::Closing(..) => Stage::Closing,
            State::Replicas(..) | State::Ended => Stage::Replicas,
        }
    }

    /// The current round's task, to be given to [`run`](super::run) with every partition.
    ///
    /// # Errors
    /// If the fit has ended.
    pub fn task(&self) -> Result<Vec<u8>> {
        let work = match &self.state {
            State::Levels => Work::Levels,
            State::Moments(design) => Work::Moments(Design::clone(design)),
            State::Sample(problem) => Work::Sample(problem.design.clone(), problem.columns.clone()),
            State::Closing(problem, _, closing) => Work::Closing(
                problem.design.clone(),
                problem.columns.scaling.clone(),
                closing.probe().clone(),
            ),
            State::Replicas(problem, solution, _) => Work::Replicas(
                problem.design.clone(),
                problem.columns.clone(),
                Box::new(solution.plan.clone()),
            ),
            State::Ended => return Err(ended()),
        };
        let task = Task {
            options: self.options.clone(),
            threads: self.options.threads,
            temp_dir: self.options.temp_dir.clone(),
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
            options.install(|| state.advance(summary.findings, summary.counts, options))??;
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
        findings: Findings,
        counts: Counts,
        options: &Options,
    ) -> Result<(Self, Option<Fit>)> {
        let next = match (self, findings) {
            (Self::Levels, Findings::Levels(surveys)) => {
                let design = Survey::design(&surveys)?;
                options.check_size(design.dim())?;
                Self::Moments(Box::new(design))
            }
            (Self::Moments(design), Findings::Moments(moments)) => {
                let columns = moments.into_columns(&design, options)?;
                Self::Sample(Box::new(Problem {
                    options: options.clone(),
                    design: *design,
                    counts,
                    columns,
                }))
            }
            (Self::Sample(problem), Findings::Sample(sample)) => Self::closing(problem, &sample)?,
            (Self::Closing(problem, pilot, mut closing), Findings::Closing(sums)) => {
                match closing.advance(sums, &problem.columns)? {
                    None => Self::Closing(problem, pilot, closing),
                    Some(closed) => {
                        let solution = Box::new(problem.solution(&pilot, closed));
                        Self::Replicas(
                            problem,
                            solution,
                            Trail {
                                points: vec![(pilot.rows, pilot.probe.point)],
                            },
                        )
                    }
                }
            }
            (Self::Replicas(problem, solution, trail), Findings::Replicas(spread)) => {
                return Ok((
                    Self::Ended,
                    Some(problem.finish(&solution, spread, &trail)?),
                ));
            }
            _ => return Err(out_of_turn()),
        };
        Ok((next, None))
    }

    /// The closing passes start from the pilot: one SGD path cannot be shared out.
    fn closing(problem: Box<Problem>, sample: &Batch) -> Result<Self> {
        let sample = View::of_batch(sample);
        let pilot = Pilot::fit(&sample, &problem.columns, &problem.options)?;
        let closing = problem.closing(&pilot, pilot.probe.point.clone(), &sample)?;
        Ok(Self::Closing(problem, Box::new(pilot), Box::new(closing)))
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
