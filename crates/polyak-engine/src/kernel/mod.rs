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
//!
//! `docs/architecture.md` draws them. The update is written twice here. `main_path` spreads one
//! path's coordinates over the lanes, and `panel` spreads the replicas. Property tests hold both to
//! [`Sgd`](crate::Sgd).

mod instructions;
mod main_path;
mod panel;
mod parallel;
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
use main_path::MainPath;
use recursion::Recursion;
use replicas::Replicas;
pub use rows::Rows;
use rows::ScheduledRows;
pub(crate) use rows::{Step, WaitingRows};

use crate::checkpoint::{Driver, KernelState};
use crate::checks::Checks;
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
            None => Ok(Self::assemble(loss, run, WaitingRows::default())),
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
        let Driver::Kernel(KernelState {
            damped,
            single_precision,
            waiting,
        }) = driver
        else {
            return Err(Error::Checkpoint("it was made by Sgd"));
        };
        let run = Self {
            damped,
            ..Self::assemble(loss, run, waiting)
        };
        Ok(if single_precision {
            run.single_precision()
        } else {
            run
        })
    }

    fn assemble(loss: L, mut run: Run<S>, waiting: WaitingRows) -> Self {
        let replicas = Replicas::new(&run.paths.split_off_replicas(), waiting);
        let instructions = InstructionSet::best();
        Self {
            loss,
            damped: false,
            thinned: false,
            instructions,
            run,
            replicas,
            predictors: Vec::new(),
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

    /// Takes the replicas' steps in `f32`, nearly twice as fast. The main path and the replicas'
    /// long sums stay in `f64`.
    ///
    /// Seven digits are enough where the columns are standardised and not nearly collinear, and the
    /// paths are distances from a fit whose predictors go in as [offsets](Rows::offsets). The
    /// replicas then take up to a few thousand rows at a time, so their divergence shows that late.
    #[must_use]
    pub fn single_precision(mut self) -> Self {
        self.replicas.use_single_precision();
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
        self.predictors.clear();
        for time in stops {
            let count = time.steps - self.steps();
            self.advance_to(time, batch.part(self.predictors.len(), count as usize));
        }
        self.diverged = !all_bounded(&self.run.paths.iterates) || !self.replicas.all_bounded();
        self.require_converging()
    }

    /// Steps through `batch`, which ends at `time` and passes no milestone of the checks before it.
    fn advance_to(&mut self, time: Time, batch: ScheduledRows<'_>) {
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
        let (done, before) = (self.predictors.len(), clock.now.steps);
        advance(
            recursion,
            batch,
            paths,
            &mut self.replicas,
            &mut self.predictors,
        );
        clock.now = time;
        let Some(checks) = checks else { return };
        let rows = batch.steps.iter().zip(batch.u.chunks_exact(batch.dim));
        for (index, ((step, u), &z)) in rows.zip(&self.predictors[done..]).enumerate() {
            let kept = (before + index as u64 + 1).saturating_sub(clock.averaging.left_out());
            let slope = || step.prior_weight * self.loss.slope(z, step.y) - step.centre;
            checks.observe(kept, step.key, slope, u);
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
        let (replicas, waiting) = self.replicas.parts();
        let kernel = KernelState {
            damped: self.damped,
            single_precision: self.replicas.is_single_precision(),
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

    /// The steps of `rows`, and the times at which to stop: the checks' milestones, and the end.
    fn schedule_steps(&self, rows: &Rows<'_>) -> Result<(Vec<Step>, Vec<Time>), Error> {
        let (clock, count) = (&self.run.clock, rows.y.len());
        let (mut time, mut steps, mut stops) = (clock.now, Vec::with_capacity(count), Vec::new());
        for index in 0..count {
            let averaging_weight;
            (time, averaging_weight) = clock.after(time)?;
            steps.push(rows.step(index, time.steps, time.step, averaging_weight));
            let kept = time.steps.saturating_sub(clock.averaging.left_out());
            if index + 1 == count || (Checks::is_milestone(kept) && self.run.checks.is_some()) {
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
    predictors: &mut Vec<f64>,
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
    };
    parallel::join(
        large,
        || replicas.advance(recursion, batch),
        || instructions.arch.dispatch(main),
    );
}
