//! The fast kernel, for losses ℓ(x·θ, y).
//!
//! Like a matrix product, it is blocked in both directions, for the registers and for the cache:
//!
//! | Block | Of | Size |
//! |---|---|---|
//! | tile | replicas | one to a SIMD lane: 16 in `f64`, 32 in `f32` |
//! | panel | tiles | up to four: one thread's task |
//! | group | rows | four, applied in one pass over a tile |
//! | slab | groups | a few hundred rows, interleaved once for all panels |
//! | round | slabs | four: the rows in the cache at one time |
//! | lap | rows | 2048, in single precision: the rows measured from one origin |
//!
//! `docs/architecture.md` draws them. The update is written twice here. `main_path` spreads one
//! path's coordinates over the lanes, and `panel` spreads the replicas. Property tests hold both to
//! [`Sgd`](crate::Sgd).

mod instructions;
mod lap;
mod lengths;
mod main_path;
mod panel;
mod parallel;
mod pass;
mod real;
mod recursion;
mod replicas;
mod rows;
mod slab;
mod tile;
mod vector_loss;

use polyak_oracle::{LinearLoss, Loss};
use polyak_schedule::Schedule;

pub use instructions::InstructionSet;
pub(crate) use lap::OpenLap;
use main_path::MainPath;
use recursion::Recursion;
use replicas::Replicas;
pub use rows::Rows;
use rows::ScheduledRows;
pub(crate) use rows::{Step, WaitingRows};

use crate::checkpoint::{Driver, KernelState};
use crate::checks::{Checks, GradientSums};
use crate::clock::Time;
use crate::error::all_bounded;
use crate::paths::Paths;
use crate::run::Run;
use crate::{Bootstrap, Checkpoint, Error, Settings};

/// [`Sgd`](crate::Sgd) for a loss ℓ(x·θ, y), with the replicas across SIMD lanes and threads.
///
/// With g the loss's slope and w the bootstrap weight, which is 1 on the main path, a row moves θ by
///
/// −α·(w·a·g(x·θ + o) − c)·u.
///
/// [`Rows`] supplies u, o, a and c. Their defaults give the paper's (2) and (6), and anything else
/// goes beyond its theorems. The bits depend on neither the batches nor the threads. With the
/// `threads` feature the work is shared among those of rayon's current pool.
#[derive(Debug, Clone)]
pub struct LinearSgd<S, L = Loss> {
    loss: L,
    damped: bool,
    thinned: bool,
    instructions: InstructionSet,
    run: Run<S>,
    replicas: Replicas,
    predictors: Vec<f64>,
    /// The main path's a·g − c for each row of the latest batch.
    slopes: Vec<f64>,
    diverged: bool,
}

impl<S: Schedule, L: LinearLoss + Sync> LinearSgd<S, L> {
    /// A run with `dim` coefficients that has taken no step.
    ///
    /// # Errors
    /// If a start has the wrong length or is not finite, there are too many replicas, or a
    /// setting is one that only [`Sgd`](crate::Sgd) takes.
    pub fn new(loss: L, dim: usize, settings: Settings<S>) -> Result<Self, Error> {
        let (run, methods) = settings.begin(dim)?;
        match methods.any() {
            None => Ok(Self::assemble(loss, run, WaitingRows::default(), None)),
            Some(what) => Err(Error::Unavailable {
                what,
                why: "LinearSgd does not take it: use Sgd with a LinearModel",
            }),
        }
    }

    /// Goes on from a [`checkpoint`](Self::checkpoint), with the bits of an unbroken run.
    ///
    /// # Errors
    /// If the checkpoint comes from another schedule, or from an `Sgd`.
    pub fn resume(loss: L, schedule: S, checkpoint: Checkpoint) -> Result<Self, Error> {
        let (run, driver) = checkpoint.open(schedule)?;
        let Driver::Kernel(state) = driver else {
            return Err(Error::Checkpoint("it was made by Sgd"));
        };
        let mut sgd = Self {
            damped: state.damped,
            thinned: state.thinned,
            ..Self::assemble(loss, run, state.waiting, state.lap)
        };
        sgd.replicas.take_waiting(Recursion {
            loss: &sgd.loss,
            damped: sgd.damped,
            thinned: sgd.thinned,
            multipliers: &sgd.run.multipliers,
            instructions: sgd.instructions,
        });
        sgd.note_divergence();
        Ok(if state.single_precision {
            sgd.single_precision()
        } else {
            sgd
        })
    }

    fn assemble(loss: L, mut run: Run<S>, waiting: WaitingRows, lap: Option<OpenLap>) -> Self {
        let replicas = Replicas::new(&run.paths.split_off_replicas(), waiting, lap);
        let instructions = InstructionSet::best();
        Self {
            loss,
            damped: false,
            thinned: false,
            instructions,
            run,
            replicas,
            predictors: Vec::new(),
            slopes: Vec::new(),
            diverged: false,
        }
    }

    /// Divides each step by max(1, α·w·a·(x·u)·κ), where κ is the loss's stiffness, so that no row
    /// overshoots its own minimum.
    #[must_use]
    pub fn damped(self) -> Self {
        Self {
            damped: true,
            ..self
        }
    }

    /// Takes the replicas' steps in `f32`, about twice as fast. They are measured from a recent
    /// iterate of the main path, which stays in `f64`, as do their long sums. A loss that gives
    /// its [slope's series](LinearLoss::slope_series) gains more.
    ///
    /// Seven digits are enough where the columns are standardised and not nearly collinear. From a
    /// row with a number beyond 10¹², or a residual below 10⁻²⁴, the run goes on in `f64`.
    #[must_use]
    pub fn single_precision(mut self) -> Self {
        if !self.replicas.is_single_precision() {
            self.replicas.begin_lap(&self.run.paths.iterates);
        }
        self
    }

    /// Lets each replica's average take one iterate in four, with the weight of all four, which
    /// saves a quarter of the arithmetic. The iterates and the estimate do not change.
    ///
    /// A replica's average moves by a share of its standard error that is about the step size times
    /// the curvature. So use it where the steps are small.
    #[must_use]
    pub fn thinned(self) -> Self {
        Self {
            thinned: true,
            ..self
        }
    }

    /// Runs on `instructions` and not on the fastest set, to test or to compare them.
    #[must_use]
    pub fn instruction_set(self, instructions: InstructionSet) -> Self {
        Self {
            instructions,
            ..self
        }
    }

    /// Takes one step on each row, in order. Batches of a thousand rows or more run fastest.
    ///
    /// # Errors
    /// If a slice has the wrong length, a number is not finite or a step size is not positive,
    /// nothing changes. If a path diverges, this and all later calls give that error.
    pub fn push(&mut self, rows: Rows<'_>) -> Result<(), Error> {
        self.require_converging()?;
        let dim = self.run.paths.dim;
        rows.check(dim)?;
        let (steps, stops) = self.schedule_steps(&rows)?;
        let batch = ScheduledRows {
            dim,
            steps: &steps,
            x: rows.x,
            u: rows.directions.unwrap_or(rows.x),
        };
        self.predictors.resize(steps.len(), 0.0);
        self.slopes.resize(steps.len(), 0.0);
        let mut done = 0;
        for time in stops {
            let count = (time.steps - self.steps()) as usize;
            self.advance_to(time, batch.part(done, count), done);
            done += count;
        }
        self.note_divergence();
        self.require_converging()
    }

    fn note_divergence(&mut self) {
        self.diverged =
            !all_bounded(&self.run.paths.iterates) || !self.replicas.all_bounded(self.instructions);
    }

    /// Steps through `batch`, which follows `done` rows of the same call. It ends at `time`, and
    /// passes no milestone of the checks and no lap's end before it.
    fn advance_to(&mut self, time: Time, batch: ScheduledRows<'_>, done: usize) {
        let Run {
            clock,
            multipliers,
            paths,
            checks,
        } = &mut self.run;
        let recursion = Recursion {
            loss: &self.loss,
            damped: self.damped,
            thinned: self.thinned,
            multipliers,
            instructions: self.instructions,
        };
        let (before, slopes) = (clock.now.steps, &mut self.slopes[done..]);
        let met = [&mut self.predictors[done..], slopes];
        advance(recursion, batch, paths, &mut self.replicas, met);
        clock.now = time;
        if lap::ends_lap(time.steps) && self.replicas.is_single_precision() {
            self.replicas.begin_lap(&paths.iterates);
        }
        let Some(checks) = checks else { return };
        let rows = batch.steps.iter().zip(batch.u.chunks_exact(batch.dim));
        for (index, ((step, u), &slope)) in rows.zip(&self.slopes[done..]).enumerate() {
            let kept = (before + index as u64 + 1).saturating_sub(clock.averaging.left_out());
            let new_key = checks.keys.note(step.key);
            if GradientSums::unwatched(kept) == 0 {
                checks.gradients.add(kept, new_key, slope, u);
            }
        }
        if Checks::is_milestone(clock.kept()) {
            checks.record(
                clock,
                &paths.followed_by(&self.replicas.caught_up(recursion)),
            );
        }
    }

    /// The main path's x·θ + o for each row of the latest batch, just before its step.
    pub fn predictors(&self) -> &[f64] {
        &self.predictors
    }

    /// The number of steps taken. The paper's n is one more.
    pub fn steps(&self) -> u64 {
        self.run.clock.now.steps
    }

    /// The main path's latest iterate. After divergence it means nothing.
    pub fn iterate(&self) -> &[f64] {
        &self.run.paths.iterates
    }

    /// The main path's average (3), which is the estimate.
    ///
    /// # Errors
    /// If the run has diverged.
    pub fn average(&self) -> Result<Vec<f64>, Error> {
        self.require_converging()?;
        Ok(self
            .run
            .clock
            .averages(&self.run.paths.iterates, &self.run.paths.sums))
    }

    /// The result so far: the estimate, its confidence sets, and the run's warnings.
    ///
    /// # Errors
    /// If the run has diverged.
    pub fn bootstrap(&self) -> Result<Bootstrap, Error> {
        let recursion = Recursion {
            loss: &self.loss,
            damped: self.damped,
            thinned: self.thinned,
            multipliers: &self.run.multipliers,
            instructions: self.instructions,
        };
        let paths = self
            .run
            .paths
            .followed_by(&self.replicas.caught_up(recursion));
        if self.diverged || !all_bounded(&paths.iterates) {
            return Err(Error::Diverged { step: self.steps() });
        }
        Ok(Bootstrap::of_run(&self.run, &paths, None))
    }

    /// All that is needed to [`resume`](Self::resume), apart from the loss and the schedule.
    ///
    /// # Errors
    /// If the run has diverged.
    pub fn checkpoint(&self) -> Result<Checkpoint, Error> {
        self.require_converging()?;
        let (replicas, waiting, lap) = self.replicas.parts();
        let kernel = KernelState {
            damped: self.damped,
            thinned: self.thinned,
            single_precision: lap.is_some(),
            lap,
            waiting,
        };
        Ok(Checkpoint::new(
            &self.run,
            self.run.paths.followed_by(&replicas),
            Driver::Kernel(kernel),
        ))
    }

    fn require_converging(&self) -> Result<(), Error> {
        if self.diverged {
            Err(Error::Diverged { step: self.steps() })
        } else {
            Ok(())
        }
    }

    /// The steps of `rows`, and the times at which to stop: milestones, laps' ends, and the end.
    fn schedule_steps(&self, rows: &Rows<'_>) -> Result<(Vec<Step>, Vec<Time>), Error> {
        let (clock, count) = (&self.run.clock, rows.y.len());
        let (mut time, mut steps, mut stops) = (clock.now, Vec::with_capacity(count), Vec::new());
        for index in 0..count {
            let averaging_weight;
            (time, averaging_weight) = clock.after(time)?;
            steps.push(rows.step(index, time.steps, time.step, averaging_weight));
            let kept = time.steps.saturating_sub(clock.averaging.left_out());
            if index + 1 == count
                || (Checks::is_milestone(kept) && self.run.checks.is_some())
                || (lap::ends_lap(time.steps) && self.replicas.is_single_precision())
            {
                stops.push(time);
            }
        }
        Ok((steps, stops))
    }
}

/// Takes all paths through `batch`. It is not generic, so that the kernel is compiled only here.
fn advance(
    recursion: Recursion<'_>,
    batch: ScheduledRows<'_>,
    path: &mut Paths,
    replicas: &mut Replicas,
    [predictors, slopes]: [&mut [f64]; 2],
) {
    let large = replicas.is_large_work(batch.steps.len());
    let Recursion {
        loss,
        damped,
        instructions,
        ..
    } = recursion;
    let main = MainPath {
        loss,
        damped,
        path,
        batch,
        predictors,
        slopes,
    };
    parallel::join(
        large,
        || replicas.advance(recursion, batch),
        || instructions.arch.dispatch(main),
    );
}
