//! SGD that watches itself: escape, and then infer.

mod escape;
mod inference;
mod search;
mod strays;

use polyak_oracle::{Draw, HessianProduct};

pub use escape::Escape;
pub use inference::Inference;
use search::Search;

use crate::error::{Error, RunError, require};
use crate::{Diagnoser, Examination};

/// Runs constant-step SGD until a [`Diagnoser`] certifies a second-order point.
///
/// The step size and the seed are the diagnoser's. Noise is injected only where a diagnosis
/// finds SGD stuck, only along the direction that it names, and only until the next one.
#[derive(Debug, Clone, PartialEq)]
pub struct Driver {
    diagnoser: Diagnoser,
    max_steps: u64,
    check_every: Option<u64>,
}

impl Driver {
    /// A driver that judges points with `diagnoser`. It times no exits by trial runs, since its
    /// own run goes on anyway.
    pub fn new(mut diagnoser: Diagnoser) -> Self {
        diagnoser.runs = 0;
        Self {
            diagnoser,
            max_steps: 1_000_000,
            check_every: None,
        }
    }

    /// The steps after which the search gives up. The default is a million.
    #[must_use]
    pub fn max_steps(mut self, max_steps: u64) -> Self {
        self.max_steps = max_steps;
        self
    }

    /// The steps between diagnoses.
    ///
    /// The default is 10/(μδ) for the local δ, or a tenth of the steps so far if that is more.
    ///
    /// # Errors
    /// If `steps` is zero.
    pub fn check_every(mut self, steps: u64) -> Result<Self, Error> {
        require("check_every", steps as f64, steps > 0, "at least 1")?;
        self.check_every = Some(steps);
        Ok(self)
    }

    /// Runs from `start` until the verdict is M, or the steps are used up.
    ///
    /// # Errors
    /// As for [`Diagnoser::diagnose`]; or if SGD diverges, or the diagnoser is not for plain SGD.
    pub fn escape<O: Draw>(&self, oracle: &O, start: &[f64]) -> Result<Escape, RunError<O::Error>> {
        self.escape_with(self.diagnoser.examine(oracle), start)
    }

    /// As [`escape`](Self::escape), with the oracle's own Hessian products.
    ///
    /// # Errors
    /// As for [`escape`](Self::escape).
    pub fn escape_with_hessian<O: Draw + HessianProduct>(
        &self,
        oracle: &O,
        start: &[f64],
    ) -> Result<Escape, RunError<O::Error>> {
        self.escape_with(self.diagnoser.examine(oracle).exact_products(), start)
    }

    fn escape_with<O: Draw>(
        &self,
        given: Examination<'_, O>,
        start: &[f64],
    ) -> Result<Escape, RunError<O::Error>> {
        let mut search = Search::new(self, given, start)?;
        search.reach_second_order()?;
        Ok(search.escape)
    }

    /// Escapes from `start`, settles in a basin, and only then restarts the average and forks
    /// `replicas` bootstrap replicas, for `steps` steps of decaying size.
    ///
    /// This joins the two papers beyond their theorems: the bootstrap is proved for strongly
    /// convex risks, and a basin is only locally so. The intervals concern that basin's minimiser.
    ///
    /// # Errors
    /// As for [`escape`](Self::escape); [`Error::NoBasin`] if the search runs out of steps or the
    /// estimate ends at a saddle; or if `steps` is zero, or the engine refuses `replicas`.
    pub fn infer<O: Draw>(
        &self,
        oracle: &O,
        start: &[f64],
        steps: u64,
        replicas: usize,
    ) -> Result<Inference, RunError<O::Error>> {
        self.infer_with(self.diagnoser.examine(oracle), start, steps, replicas)
    }

    /// As [`infer`](Self::infer), with the oracle's own Hessian products.
    ///
    /// # Errors
    /// As for [`infer`](Self::infer).
    pub fn infer_with_hessian<O: Draw + HessianProduct>(
        &self,
        oracle: &O,
        start: &[f64],
        steps: u64,
        replicas: usize,
    ) -> Result<Inference, RunError<O::Error>> {
        let given = self.diagnoser.examine(oracle).exact_products();
        self.infer_with(given, start, steps, replicas)
    }

    fn infer_with<O: Draw>(
        &self,
        given: Examination<'_, O>,
        start: &[f64],
        steps: u64,
        replicas: usize,
    ) -> Result<Inference, RunError<O::Error>> {
        require("steps", steps as f64, steps > 0, "at least 1")?;
        require("replicas", replicas as f64, replicas >= 2, "at least 2")?;
        let mut search = Search::new(self, given, start)?;
        search.settle()?;
        search.infer(steps, replicas)
    }
}
