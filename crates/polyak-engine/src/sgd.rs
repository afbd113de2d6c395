use std::ops::ControlFlow;

use polyak_oracle::{Draw, Oracle};
use polyak_schedule::Schedule;
use rand::SeedableRng;
use rand_pcg::Pcg64Dxsm;

use crate::checkpoint::Driver;
use crate::clock::Clock;
use crate::error::{all_bounded, require_length};
use crate::paths::Paths;
use crate::{Bootstrap, Checkpoint, Error, Multipliers, RunError, Settings};

/// Averaged SGD on any oracle, with its bootstrap replicas beside it, in O(Bd) memory.
///
/// The main path is the paper's (2), θₖ = θₖ₋₁ − αₖF(θₖ₋₁, ξₖ), and its average is (3). Replica b
/// is (6): it sees the same samples, and multiplies each gradient by a random weight.
///
/// For a loss of the form ℓ(x·θ, y), [`LinearSgd`](crate::LinearSgd) gives the same much sooner.
#[derive(Debug, Clone)]
pub struct Sgd<O, S> {
    oracle: O,
    clock: Clock<S>,
    multipliers: Multipliers,
    paths: Paths,
    sampler: Pcg64Dxsm,
    /// The gradients, which become the next iterates.
    next: Vec<f64>,
    /// One weight for each path. The main path's stays 1.
    weights: Vec<f64>,
}

impl<O: Oracle, S: Schedule> Sgd<O, S> {
    /// A run that has taken no step.
    ///
    /// # Errors
    /// If a start has the wrong length or is not finite, or there are too many replicas.
    pub fn new(oracle: O, settings: Settings<S>) -> Result<Self, Error> {
        let (clock, multipliers, paths) = settings.begin(oracle.dim())?;
        let sampler = Pcg64Dxsm::seed_from_u64(multipliers.seed());
        Ok(Self::assemble(oracle, clock, multipliers, paths, sampler))
    }

    /// Goes on from a [`checkpoint`](Self::checkpoint), with the bits of an unbroken run.
    ///
    /// # Errors
    /// If the checkpoint comes from another dimension or schedule, or from a `LinearSgd`.
    pub fn resume(oracle: O, schedule: S, checkpoint: Checkpoint) -> Result<Self, Error> {
        let (clock, multipliers, paths, driver) = checkpoint.open(schedule)?;
        require_length("the checkpoint's iterate", paths.dim, oracle.dim())?;
        let Driver::Oracle { state, stream } = driver else {
            return Err(Error::Checkpoint("it was made by LinearSgd"));
        };
        Ok(Self::assemble(
            oracle,
            clock,
            multipliers,
            paths,
            Pcg64Dxsm::from_state(state, stream),
        ))
    }

    fn assemble(
        oracle: O,
        clock: Clock<S>,
        multipliers: Multipliers,
        paths: Paths,
        sampler: Pcg64Dxsm,
    ) -> Self {
        let (next, weights) = (vec![0.0; paths.iterates.len()], vec![1.0; paths.count()]);
        Self {
            oracle,
            clock,
            multipliers,
            paths,
            sampler,
            next,
            weights,
        }
    }

    /// Takes one step on `sample`, with weights of its own: its key is the step's number.
    ///
    /// # Errors
    /// If the oracle fails, the step size is not positive, or a path diverges. The run is then as
    /// it was before the call.
    #[inline]
    pub fn push(&mut self, sample: &O::Sample) -> Result<(), RunError<O::Error>> {
        self.push_keyed(sample, self.steps().wrapping_add(1))
    }

    /// Takes one step on `sample`, with the weights of `key`.
    ///
    /// Samples with one key share their weights, so a cluster's number as key gives intervals that
    /// allow for dependence within clusters. That goes beyond the paper's theorems.
    ///
    /// # Errors
    /// As for [`push`](Self::push).
    #[inline]
    pub fn push_keyed(&mut self, sample: &O::Sample, key: u64) -> Result<(), RunError<O::Error>> {
        let (time, averaging_weight) = self.clock.after(self.clock.now)?;
        let Paths {
            dim,
            iterates,
            sums,
        } = &mut self.paths;
        self.oracle
            .gradients(iterates, sample, &mut self.next)
            .map_err(RunError::Oracle)?;
        if self.weights.len() > 1 {
            self.multipliers.fill(key, &mut self.weights[1..]);
            weigh(&mut self.next, &self.weights, *dim);
        }
        for (next, iterate) in self.next.iter_mut().zip(&*iterates) {
            *next = iterate - time.step * *next;
        }
        if !all_bounded(&self.next) {
            return Err(Error::Diverged { step: time.steps }.into());
        }
        sums.iter_mut()
            .zip(&*iterates)
            .for_each(|(sum, iterate)| *sum += averaging_weight * iterate);
        std::mem::swap(iterates, &mut self.next);
        self.clock.now = time;
        Ok(())
    }

    /// The number of steps taken. The paper's n is one more.
    pub fn steps(&self) -> u64 {
        self.clock.now.steps
    }

    /// The oracle.
    pub fn oracle(&self) -> &O {
        &self.oracle
    }

    /// The main path's latest iterate.
    pub fn iterate(&self) -> &[f64] {
        &self.paths.iterates[..self.paths.dim]
    }

    /// The replicas' latest iterates, one after another.
    pub fn replica_iterates(&self) -> &[f64] {
        &self.paths.iterates[self.paths.dim..]
    }

    /// The main path's average (3), which is the estimate.
    pub fn average(&self) -> Vec<f64> {
        self.clock.averages(self.iterate(), &self.paths.sums)
    }

    /// The estimate and the replicas' averages so far, from which confidence sets are made.
    pub fn bootstrap(&self) -> Bootstrap {
        Bootstrap::of_paths(&self.clock, &self.paths)
    }

    /// All that is needed to [`resume`](Self::resume), apart from the oracle and the schedule.
    pub fn checkpoint(&self) -> Checkpoint {
        let sampler = Driver::Oracle {
            state: self.sampler.state(),
            stream: self.sampler.stream(),
        };
        Checkpoint::new(&self.clock, &self.multipliers, self.paths.clone(), sampler)
    }
}

impl<O: Draw, S: Schedule> Sgd<O, S> {
    /// Takes `steps` more steps, on samples that the oracle draws.
    ///
    /// # Errors
    /// As for [`push`](Self::push). The steps before the failed one stand.
    pub fn run(&mut self, steps: u64) -> Result<(), RunError<O::Error>> {
        self.run_observed(steps, |_| ControlFlow::Continue(()))
            .map(drop)
    }

    /// Like [`run`](Self::run), but shows the run to `observer` after each step, and stops early if
    /// it breaks. Returns the number of steps taken.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_observed(
        &mut self,
        steps: u64,
        mut observer: impl FnMut(&Self) -> ControlFlow<()>,
    ) -> Result<u64, RunError<O::Error>> {
        if steps == 0 {
            return Ok(0);
        }
        let mut sample = self
            .oracle
            .draw(&mut self.sampler)
            .map_err(RunError::Oracle)?;
        let mut taken = 0;
        loop {
            self.push(&sample)?;
            taken += 1;
            if observer(self).is_break() || taken == steps {
                return Ok(taken);
            }
            self.oracle
                .redraw(&mut self.sampler, &mut sample)
                .map_err(RunError::Oracle)?;
        }
    }
}

/// Multiplies each path's gradient by its weight.
fn weigh(gradients: &mut [f64], weights: &[f64], dim: usize) {
    if dim == 1 {
        gradients
            .iter_mut()
            .zip(weights)
            .for_each(|(gradient, weight)| *gradient *= weight);
        return;
    }
    for (gradient, weight) in gradients.chunks_exact_mut(dim).zip(weights) {
        gradient.iter_mut().for_each(|entry| *entry *= weight);
    }
}
