//! Runs that choose their own samples: by drawing them, along a chain, or in epochs over rows.

use std::ops::ControlFlow;

use polyak_oracle::{Draw, Markov, Oracle};
use polyak_schedule::Schedule;
use rand::seq::SliceRandom;

use super::Sgd;
use crate::RunError;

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
    /// If the intervals decide when to stop, take [`Anytime`](crate::IntervalKind::Anytime) ones.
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
            .draw(&mut self.state.sampler)
            .map_err(RunError::Oracle)?;
        let mut taken = 0;
        loop {
            self.push(&sample)?;
            taken += 1;
            if observer(self).is_break() || taken == steps {
                return Ok(taken);
            }
            self.oracle
                .redraw(&mut self.state.sampler, &mut sample)
                .map_err(RunError::Oracle)?;
        }
    }
}

impl<O: Markov, S: Schedule> Sgd<O, S> {
    /// Takes `steps` more steps along the oracle's chain, whose state the run keeps and saves.
    /// Such samples usually need [`Settings::dependent`](crate::Settings::dependent).
    ///
    /// # Errors
    /// As for [`push`](Self::push). The chain then stands where it did before the failed step.
    pub fn run_chain(&mut self, steps: u64) -> Result<(), RunError<O::Error>> {
        self.run_chain_observed(steps, |_| ControlFlow::Continue(()))
            .map(drop)
    }

    /// [`run_observed`](Self::run_observed) for a chain.
    ///
    /// # Errors
    /// As for [`run_chain`](Self::run_chain).
    pub fn run_chain_observed(
        &mut self,
        steps: u64,
        mut observer: impl FnMut(&Self) -> ControlFlow<()>,
    ) -> Result<u64, RunError<O::Error>> {
        let mut sampler = self.state.sampler.clone();
        let mut state = match &self.state.chain {
            Some(state) => state.clone(),
            None => self
                .oracle
                .initial_state(&mut sampler)
                .map_err(RunError::Oracle)?,
        };
        for taken in 1..=steps {
            let sample = self.oracle.transition(&mut sampler, &mut state);
            self.push(&sample.map_err(RunError::Oracle)?)?;
            self.state.sampler.clone_from(&sampler);
            self.state.chain.get_or_insert_default().clone_from(&state);
            if observer(self).is_break() {
                return Ok(taken);
            }
        }
        Ok(steps)
    }
}

impl<O: Oracle, S: Schedule> Sgd<O, S> {
    /// Makes `epochs` passes over `rows`, each in a new random order.
    ///
    /// A row has the same weights in every pass, keyed by its place in `rows`. So the intervals keep
    /// the data's uncertainty, where fresh weights would shrink them with each pass.
    ///
    /// # Errors
    /// As for [`push_keyed`](Self::push_keyed). The steps before the failed one stand.
    pub fn run_epochs(
        &mut self,
        rows: &[O::Sample],
        epochs: u64,
    ) -> Result<(), RunError<O::Error>> {
        self.require_independent()?;
        for _ in (0..epochs).take_while(|_| !rows.is_empty()) {
            for row in self.shuffled(rows.len()) {
                self.push_keyed(&rows[row], row as u64)?;
            }
        }
        Ok(())
    }

    /// The numbers below `count` in a new random order, from the run's seed. With
    /// [`push_keyed`](Self::push_keyed) it makes an epoch of your own, as over clustered rows.
    pub fn shuffled(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        order.shuffle(&mut self.state.sampler);
        order
    }
}
