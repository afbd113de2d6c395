use polyak_oracle::{Draw, HessianProduct, Oracle};

use super::budget::Observer;
use super::{Diagnoser, Diagnosis, Probe, Progress};
use crate::error::RunError;

type Product<O> =
    fn(&O, &[f64], &<O as Oracle>::Sample, &[f64], &mut [f64]) -> Result<(), <O as Oracle>::Error>;
type Pool<'a, S, E> = &'a dyn Fn(&[S]) -> Result<S, E>;
type Stepper<'a, E> = &'a dyn Fn(u64, &mut [f64]) -> Result<(), E>;

/// An oracle to diagnose, with whatever else you can supply. [`Diagnoser::examine`] makes one.
#[must_use]
pub struct Examination<'a, O: Oracle> {
    pub(crate) settings: &'a Diagnoser,
    pub(crate) oracle: &'a O,
    pub(super) exact: Option<Product<O>>,
    pub(super) pool: Option<Pool<'a, O::Sample, O::Error>>,
    pub(super) stepper: Option<Stepper<'a, O::Error>>,
    pub(super) observer: Option<Observer<'a, O::Error>>,
}

impl<O: Oracle> Clone for Examination<'_, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O: Oracle> Copy for Examination<'_, O> {}

impl<'a, O: Draw> Examination<'a, O> {
    pub(super) fn new(settings: &'a Diagnoser, oracle: &'a O) -> Self {
        Self {
            settings,
            oracle,
            exact: None,
            pool: None,
            stepper: None,
            observer: None,
        }
    }

    /// Takes the oracle's own Hessian products, in place of differences.
    pub fn exact_products(mut self) -> Self
    where
        O: HessianProduct,
    {
        self.exact = Some(O::hessian_product);
        self
    }

    /// Lets the oracle be asked a batch at a time. `pool` joins samples into one whose gradient
    /// is the mean of theirs, as joining mini-batches of one size does.
    pub fn pool(mut self, pool: &'a impl Fn(&[O::Sample]) -> Result<O::Sample, O::Error>) -> Self {
        self.pool = Some(pool);
        self
    }

    /// Makes the trial runs with a training loop of your own. `step(k, theta)` takes step k of a
    /// run, and writes the iterate into `theta`. Step 0 begins a new run at the diagnosed point.
    pub fn training_step(
        mut self,
        step: &'a impl Fn(u64, &mut [f64]) -> Result<(), O::Error>,
    ) -> Self {
        self.stepper = Some(step);
        self
    }

    /// Calls `observer` as each stage begins, and about five times a second. An error of its own
    /// ends the diagnosis.
    pub fn progress(mut self, observer: &'a impl Fn(Progress) -> Result<(), O::Error>) -> Self {
        self.observer = Some(observer);
        self
    }

    /// Diagnoses `point`.
    ///
    /// # Errors
    /// As for [`Diagnoser::diagnose`].
    pub fn at(self, point: &[f64]) -> Result<Diagnosis, RunError<O::Error>> {
        Probe::new(self, point, self.settings.seed)?.diagnose()
    }
}
