//! One step of all paths: gradients, weights, the step rule, and then the move.
//!
//! Whatever can fail works in buffers, so a failed step leaves the run as it was.

use polyak_oracle::Oracle;
use polyak_schedule::Schedule;

use super::{OracleState, Sgd};
use crate::checks::{Checks, GradientSums};
use crate::paths::Paths;
use crate::rivals::PlugIn;
use crate::{Error, RunError};

#[derive(Debug, Clone)]
pub(super) struct Buffers {
    /// The iterates, and then the further points that an anchor or the plug-in needs.
    points: Vec<f64>,
    /// One for each of those points.
    gradients: Vec<f64>,
    /// One for each replica.
    weights: Vec<f64>,
    /// The step rule's directions and next states. Plain steps need neither.
    directions: Vec<f64>,
    states: Vec<f64>,
    /// The paths after the step. If it succeeds they change places with the run's.
    next: Paths,
    /// Whether a step rule, a block or another interval must be told of each step.
    has_followers: bool,
    /// The checks need no gradient and no record before this step.
    next_check: u64,
}

impl Buffers {
    pub(super) fn new(paths: &Paths, state: &OracleState) -> Self {
        let further = match (&state.dependence, &state.rivals.plug_in) {
            (Some(_), _) => 1,
            (None, Some(_)) => paths.dim,
            (None, None) => 0,
        };
        let directions = usize::from(!state.optimizer.is_plain()) * paths.iterates.len();
        Self {
            points: Vec::new(),
            gradients: vec![0.0; (paths.count() + further) * paths.dim],
            weights: vec![0.0; paths.count() - 1],
            directions: vec![0.0; directions],
            states: state.optimizer_states.clone(),
            next: paths.clone(),
            has_followers: directions + further > 0
                || state.rivals.random_scaling.is_some()
                || state.rivals.batch_means.is_some(),
            next_check: 0,
        }
    }

    /// Finds the step rule's directions and next states, and tells whether those are finite.
    fn direct(&mut self, state: &OracleState, step: u64) -> bool {
        let (dim, gradients) = (self.next.dim, &self.gradients[..self.directions.len()]);
        self.states.copy_from_slice(&state.optimizer_states);
        let (next, out) = (&mut self.states, &mut self.directions);
        state.optimizer.direct(step, dim, gradients, next, out);
        next.iter().fold(true, |all, it| all & it.is_finite())
    }
}

impl<O: Oracle, S: Schedule> Sgd<O, S> {
    /// Takes one step on `sample`, with weights of its own: its key is the step's number. For
    /// [dependent](crate::Settings::dependent) samples the weights are those of its block.
    ///
    /// # Errors
    /// If the oracle fails, the step size is not positive, or a path diverges. The run is then as
    /// it was before the call.
    #[inline]
    pub fn push(&mut self, sample: &O::Sample) -> Result<(), RunError<O::Error>> {
        let key = match &self.state.dependence {
            Some(dependence) => dependence.block.start(),
            None => self.steps().wrapping_add(1),
        };
        self.step(sample, key)
    }

    /// Takes one step on `sample`, with the weights of `key`.
    ///
    /// Samples with one key share their weights. That is right for a row that comes back in each
    /// epoch, and for a cluster that is short or is scattered over the run. It is not for a time
    /// series, which needs [`Settings::dependent`](crate::Settings::dependent). It goes beyond the
    /// paper's theorems.
    ///
    /// # Errors
    /// As for [`push`](Self::push), and if the samples were declared dependent.
    #[inline]
    pub fn push_keyed(&mut self, sample: &O::Sample, key: u64) -> Result<(), RunError<O::Error>> {
        self.require_independent()?;
        self.step(sample, key)
    }

    #[inline]
    pub(super) fn require_independent(&self) -> Result<(), Error> {
        match self.state.dependence {
            None => Ok(()),
            Some(_) => Err(Error::Unavailable {
                what: "keying samples by cluster or by row",
                why: "`dependent` is on, so they take their weights from blocks in time",
            }),
        }
    }

    #[inline]
    fn step(&mut self, sample: &O::Sample, key: u64) -> Result<(), RunError<O::Error>> {
        let (time, averaging_weight) = self.run.clock.after(self.run.clock.now)?;
        self.take_gradients(sample).map_err(RunError::Oracle)?;
        if !self.buffers.weights.is_empty() {
            self.weigh_replicas(time.steps, key);
        }
        let (mut directions, mut sound) = (&self.buffers.gradients, true);
        if !self.buffers.directions.is_empty() {
            sound = self.buffers.direct(&self.state, time.steps);
            directions = &self.buffers.directions;
        }
        let (paths, next) = (&mut self.run.paths, &mut self.buffers.next);
        if !(sound && paths.step_into(next, time.step, averaging_weight, directions)) {
            return Err(Error::Diverged { step: time.steps }.into());
        }

        std::mem::swap(&mut paths.iterates, &mut next.iterates);
        std::mem::swap(&mut paths.sums, &mut next.sums);
        self.run.clock.now = time;
        if self.buffers.has_followers {
            self.tell_followers();
        }
        if let Some(checks) = &mut self.run.checks {
            let new_key = checks.keys.note(key);
            if time.steps >= self.buffers.next_check {
                self.tell_checks(new_key);
            }
        }
        Ok(())
    }

    #[inline]
    fn take_gradients(&mut self, sample: &O::Sample) -> Result<(), O::Error> {
        let (
            paths,
            Buffers {
                points, gradients, ..
            },
        ) = (&self.run.paths, &mut self.buffers);
        let mut all = &paths.iterates;
        if gradients.len() > all.len() {
            points.clone_from(all);
            match &self.state.dependence {
                Some(dependence) => points.extend(&dependence.anchor),
                None => PlugIn::append_points(&all[..paths.dim], points),
            }
            all = points;
        }
        self.oracle.gradients(all, sample, gradients)
    }

    #[inline]
    fn weigh_replicas(&mut self, step: u64, key: u64) {
        let (
            paths,
            Buffers {
                gradients, weights, ..
            },
        ) = (&self.run.paths, &mut self.buffers);
        let (gradients, at_anchor) = gradients.split_at_mut(paths.iterates.len());
        let replicas = &mut gradients[paths.dim..];
        self.run.multipliers.fill(key, weights);
        if self.state.dependence.is_none() {
            multiply(replicas, weights, paths.dim);
        // The anchor trails the transient, whose large gradients would scatter the replicas.
        } else if step > self.run.clock.averaging.left_out() / 2 {
            perturb(replicas, weights, at_anchor);
        }
    }

    /// Shows the step just taken to all that follows the main path.
    fn tell_followers(&mut self) {
        let (run, state, buffers) = (&self.run, &mut self.state, &mut self.buffers);
        let (dim, averaging, steps) = (run.paths.dim, run.clock.averaging, run.clock.now.steps);
        let (gradients, further) = buffers.gradients.split_at(run.paths.iterates.len());
        let (before, iterate) = (&buffers.next.iterates[..dim], &run.paths.iterates[..dim]);
        std::mem::swap(&mut state.optimizer_states, &mut buffers.states);
        if let Some(plug_in) = &mut state.rivals.plug_in
            && steps > averaging.left_out()
        {
            plug_in.add(before, gradients, further);
        }
        if let Some(dependence) = &mut state.dependence {
            dependence.advance(averaging, steps, further, iterate);
        }
        if steps >= averaging.left_out() {
            state.rivals.add(iterate);
        }
    }

    #[inline]
    fn tell_checks(&mut self, new_key: bool) {
        let (run, buffers) = (&mut self.run, &mut self.buffers);
        let Some(checks) = &mut run.checks else {
            return;
        };
        let kept = run.clock.kept();
        match GradientSums::unwatched(kept) {
            0 => {
                let gradient = &buffers.gradients[..run.paths.dim];
                checks.gradients.add(kept, new_key, 1.0, gradient);
            }
            // A milestone is watched, or is the last of the steps that are not.
            steps => buffers.next_check = run.clock.now.steps.saturating_add(steps - 1),
        }
        if Checks::is_milestone(kept) {
            checks.record(&run.clock, &run.paths);
        }
    }
}

/// Multiplies each replica's gradient by its weight.
fn multiply(gradients: &mut [f64], weights: &[f64], dim: usize) {
    // With the length known, the compiler unrolls the short loops that would otherwise dominate.
    fn unrolled<const DIM: usize>(gradients: &mut [f64], weights: &[f64]) {
        for (gradient, weight) in gradients.as_chunks_mut::<DIM>().0.iter_mut().zip(weights) {
            *gradient = gradient.map(|entry| entry * weight);
        }
    }
    match dim {
        1 => unrolled::<1>(gradients, weights),
        2 => unrolled::<2>(gradients, weights),
        3 => unrolled::<3>(gradients, weights),
        4 => unrolled::<4>(gradients, weights),
        5 => unrolled::<5>(gradients, weights),
        _ => {
            for (gradient, weight) in gradients.chunks_exact_mut(dim).zip(weights) {
                gradient.iter_mut().for_each(|entry| *entry *= weight);
            }
        }
    }
}

/// Adds its weight less 1, times the anchor's gradient, to each replica's gradient.
fn perturb(gradients: &mut [f64], weights: &[f64], at_anchor: &[f64]) {
    for (gradient, weight) in gradients.chunks_exact_mut(at_anchor.len()).zip(weights) {
        for (entry, along) in gradient.iter_mut().zip(at_anchor) {
            *entry += (weight - 1.0) * along;
        }
    }
}
