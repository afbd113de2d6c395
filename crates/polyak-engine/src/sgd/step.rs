//! One step of all paths: gradients, weights, the step rule, and then the move.
//!
//! Whatever can fail works in buffers, so a failed step leaves the run as it was.

use polyak_oracle::Oracle;
use polyak_schedule::Schedule;

use super::{OracleState, Sgd};
use crate::checks::Checks;
use crate::clock::Time;
use crate::error::is_bounded;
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
        }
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
        let (buffers, state, paths) = (&mut self.buffers, &mut self.state, &mut self.run.paths);
        let (gradients, further) = buffers.gradients.split_at(paths.iterates.len());
        let (mut directions, mut sound) = (gradients, true);
        if !state.optimizer.is_plain() {
            let (next, out) = (&mut buffers.states, &mut buffers.directions);
            next.copy_from_slice(&state.optimizer_states);
            state
                .optimizer
                .direct(time.steps, paths.dim, gradients, next, out);
            sound = next.iter().fold(true, |all, it| all & it.is_finite());
            directions = out;
        }
        if !(sound && stays_bounded(&paths.iterates, time.step, directions)) {
            return Err(Error::Diverged { step: time.steps }.into());
        }

        std::mem::swap(&mut state.optimizer_states, &mut buffers.states);
        if let Some(plug_in) = &mut state.rivals.plug_in
            && time.steps > self.run.clock.averaging.left_out()
        {
            plug_in.add(&paths.iterates[..paths.dim], gradients, further);
        }
        let coordinates = paths.iterates.iter_mut().zip(&mut paths.sums);
        for ((iterate, sum), direction) in coordinates.zip(directions) {
            *sum += averaging_weight * *iterate;
            *iterate -= time.step * direction;
        }
        self.note_step(time, key);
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

    /// Moves the clock, and shows the step to all that follows the main path.
    #[inline]
    fn note_step(&mut self, time: Time, key: u64) {
        let (run, gradients) = (&mut self.run, &self.buffers.gradients);
        run.clock.now = time;
        let (dim, averaging) = (run.paths.dim, run.clock.averaging);
        let iterate = &run.paths.iterates[..dim];
        if let Some(dependence) = &mut self.state.dependence {
            let at_anchor = &gradients[run.paths.iterates.len()..];
            dependence.advance(averaging, time.steps, at_anchor, iterate);
        }
        if time.steps >= averaging.left_out() {
            self.state.rivals.add(iterate);
        }
        if let Some(checks) = &mut run.checks {
            let kept = run.clock.kept();
            checks.observe(kept, key, || 1.0, &gradients[..dim]);
            if Checks::is_milestone(kept) {
                checks.record(&run.clock, &run.paths);
            }
        }
    }
}

#[inline]
fn stays_bounded(iterates: &[f64], step: f64, directions: &[f64]) -> bool {
    // Without an early exit the loop is vectorised.
    let mut unbounded = 0_u64;
    for (iterate, direction) in iterates.iter().zip(directions) {
        unbounded |= u64::from(!is_bounded(iterate - step * direction));
    }
    unbounded == 0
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
