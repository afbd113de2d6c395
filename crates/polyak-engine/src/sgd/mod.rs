mod sampling;
mod step;

use polyak_oracle::Oracle;
use polyak_schedule::Schedule;
use rand::SeedableRng;
use rand_pcg::Pcg64Dxsm;

use crate::checkpoint::Driver;
use crate::checks::Keys;
use crate::dependent::{Dependence, block_freedom};
use crate::error::{require, require_length};
use crate::rivals::{PlugIn, Rivals};
use crate::run::Run;
use crate::{BatchMeans, Bootstrap, Checkpoint, Error, Optimizer, RandomScaling, Settings};

/// Averaged SGD on any oracle, with its bootstrap replicas beside it, in O(Bd) memory.
///
/// The main path is the paper's (2), θₖ = θₖ₋₁ − αₖF(θₖ₋₁, ξₖ), and its average is (3). Replica b
/// is (6): it sees the same samples, and multiplies each gradient by a random weight.
///
/// For a loss of the form ℓ(x·θ, y), [`LinearSgd`](crate::LinearSgd) gives the same much sooner.
#[derive(Debug, Clone)]
pub struct Sgd<O, S> {
    oracle: O,
    run: Run<S>,
    state: OracleState,
    buffers: step::Buffers,
}

/// What a run on an oracle keeps beside its paths.
#[derive(Debug, Clone)]
pub(crate) struct OracleState {
    pub(crate) sampler: Pcg64Dxsm,
    /// The state of the oracle's Markov chain, once it has run.
    pub(crate) chain: Option<Vec<f64>>,
    pub(crate) optimizer: Optimizer,
    /// Its state for each path, one after another.
    pub(crate) optimizer_states: Vec<f64>,
    pub(crate) dependence: Option<Dependence>,
    pub(crate) rivals: Rivals,
}

impl<O: Oracle, S: Schedule> Sgd<O, S> {
    /// A run that has taken no step.
    ///
    /// # Errors
    /// If a start has the wrong length or is not finite, there are too many replicas, or two
    /// settings conflict.
    pub fn new(oracle: O, settings: Settings<S>) -> Result<Self, Error> {
        let (run, methods) = settings.begin(oracle.dim())?;
        let (dim, averaging) = (run.paths.dim, run.clock.averaging);
        if methods.plug_in {
            require(
                "the plug-in's dimension",
                dim as f64,
                dim <= 4096,
                "at most 4096",
            )?;
            if methods.dependent {
                let why = "it holds for independent samples only, but `dependent` is on";
                return Err(crate::IntervalKind::PlugIn.unavailable(why));
            }
        }
        let start = &run.paths.iterates[..dim];
        let mut rivals = Rivals {
            random_scaling: methods.random_scaling.then(|| RandomScaling::new(dim)),
            batch_means: methods.batches.map(|batches| BatchMeans::new(dim, batches)),
            plug_in: methods.plug_in.then(|| PlugIn::new(dim)),
        };
        if averaging.left_out() == 0 {
            rivals.add(start);
        }
        let state = OracleState {
            sampler: Pcg64Dxsm::seed_from_u64(run.multipliers.seed()),
            chain: None,
            optimizer_states: methods
                .optimizer
                .initial_state(dim)?
                .repeat(run.paths.count()),
            optimizer: methods.optimizer,
            dependence: methods.dependent.then(|| Dependence::new(start, averaging)),
            rivals,
        };
        Ok(Self::assemble(oracle, run, state))
    }

    /// Goes on from a [`checkpoint`](Self::checkpoint), with the bits of an unbroken run.
    ///
    /// # Errors
    /// If the checkpoint comes from another dimension or schedule or from a `LinearSgd`, or if it
    /// lacks [its step rule](Checkpoint::with_step_rule).
    pub fn resume(oracle: O, schedule: S, checkpoint: Checkpoint) -> Result<Self, Error> {
        let (run, driver) = checkpoint.open(schedule)?;
        require_length("the checkpoint's iterate", run.paths.dim, oracle.dim())?;
        let Driver::Oracle(state) = driver else {
            return Err(Error::Checkpoint("it was made by LinearSgd"));
        };
        let length = state.optimizer.initial_state(run.paths.dim)?.len() * run.paths.count();
        require_length(
            "the step rule's saved state",
            state.optimizer_states.len(),
            length,
        )?;
        Ok(Self::assemble(oracle, run, *state))
    }

    fn assemble(oracle: O, run: Run<S>, state: OracleState) -> Self {
        Self {
            buffers: step::Buffers::new(&run.paths, &state),
            oracle,
            run,
            state,
        }
    }

    /// The number of steps taken. The paper's n is one more.
    pub fn steps(&self) -> u64 {
        self.run.clock.now.steps
    }

    /// The oracle.
    pub fn oracle(&self) -> &O {
        &self.oracle
    }

    /// The main path's latest iterate.
    pub fn iterate(&self) -> &[f64] {
        &self.run.paths.iterates[..self.run.paths.dim]
    }

    /// The replicas' latest iterates, one after another.
    pub fn replica_iterates(&self) -> &[f64] {
        &self.run.paths.iterates[self.run.paths.dim..]
    }

    /// The main path's average (3), which is the estimate.
    pub fn average(&self) -> Vec<f64> {
        self.run
            .clock
            .averages(self.iterate(), &self.run.paths.sums)
    }

    /// The result so far: the estimate, its confidence sets, and the run's warnings.
    pub fn bootstrap(&self) -> Bootstrap {
        let run = &self.run;
        let mut result = Bootstrap::of_run(run, &run.paths, Some(&self.state));
        let averaging = run.clock.averaging;
        if self.state.dependence.is_some() {
            result.data_freedom = block_freedom(averaging, run.clock.kept());
        }
        result.rivals = self.state.rivals.results(
            result.estimate(),
            averaging.samples_before().unwrap_or(0),
            run.checks.as_ref().map_or(&Keys::default(), |it| &it.keys),
        );
        result
    }

    /// All that is needed to [`resume`](Self::resume), apart from the oracle and the schedule.
    pub fn checkpoint(&self) -> Checkpoint {
        let driver = Driver::Oracle(Box::new(self.state.clone()));
        Checkpoint::new(&self.run, self.run.paths.clone(), driver)
    }
}
