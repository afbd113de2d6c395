//! A fit of samples that are read once.
//!
//! The first samples are held, and fitted exactly. That pilot gives a start, a basis in which θ's
//! units do not matter, and a Jacobian, with which the engine goes on by preconditioned SGD.

pub(crate) mod descent;
pub(crate) mod frame;
pub(crate) mod pilot;
mod result;
pub(crate) mod tally;

use polyak_engine::oracle::Oracle;

use self::descent::Descent;
use self::pilot::Pilot;
use crate::Solution;
use crate::error::{Error, RunError, require, require_vector};
use crate::estimator::{MAX_DENSE, require_replicas};

/// The few choices in a [`Stream`]. None of them is a step size.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct StreamSettings {
    pub(crate) replicas: usize,
    pub(crate) seed: u64,
    pub(crate) dependent: bool,
}

impl Default for StreamSettings {
    fn default() -> Self {
        Self::new()
    }
}

impl StreamSettings {
    /// Independent samples, 1000 replicas, and seed 0.
    pub fn new() -> Self {
        Self {
            replicas: 1000,
            seed: 0,
            dependent: false,
        }
    }

    /// The number of replicas, at least 2. Each costs one gradient a sample.
    pub fn replicas(self, replicas: usize) -> Self {
        Self { replicas, ..self }
    }

    /// The seed of the replicas' weights.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Declares that the samples come in time order, and may depend on their neighbours.
    pub fn dependent(self) -> Self {
        Self {
            dependent: true,
            ..self
        }
    }

    pub(crate) fn check(&self, start: &[f64], dim: usize) -> Result<(), Error> {
        require_vector("the start", start, dim)?;
        let allowed = "at most 1000 in a stream that tunes itself";
        require(
            "the number of parameters",
            dim as f64,
            dim <= MAX_DENSE,
            allowed,
        )?;
        require_replicas(self.replicas, dim)
    }
}

/// SGD with bootstrap replicas that tunes itself, for samples that are read once.
///
/// It holds its first 1000 samples, or 20 for each parameter, and up to 16 times as many if those
/// do not settle every direction. From then on its memory is O(d² + Bd), and a sample costs
/// B + 2d + 2 gradients. The samples must come in random order, or be
/// [dependent](StreamSettings::dependent) and stationary.
pub struct Stream<O: Oracle> {
    pub(crate) oracle: O,
    pub(crate) settings: StreamSettings,
    pub(crate) phase: Phase<O::Sample>,
}

pub(crate) enum Phase<S> {
    Pilot(Pilot<S>),
    Descent(Box<Descent>),
}

impl<O: Oracle> Stream<O> {
    /// A stream that has had no sample. It will find the minimum that `start` leads to.
    ///
    /// # Errors
    /// If the start has the wrong length or is not finite, there are more than [`MAX_DENSE`]
    /// parameters, or there are too few or too many replicas.
    pub fn new(oracle: O, start: &[f64], settings: StreamSettings) -> Result<Self, Error> {
        settings.check(start, oracle.dim())?;
        Ok(Self {
            oracle,
            settings,
            phase: Phase::Pilot(Pilot::new(start)),
        })
    }

    /// Takes one sample.
    ///
    /// # Errors
    /// The oracle's own; one for a gradient that is not finite; or, at the sample that fills the
    /// pilot, any of [`Estimator::fit`](crate::Estimator::fit). The stream is then as it was.
    pub fn push(&mut self, sample: O::Sample) -> Result<(), RunError<O::Error>> {
        self.take(sample, None)
    }

    /// Takes one sample of a cluster. The errors allow for dependence within clusters that are
    /// short, or scattered over the stream.
    ///
    /// # Errors
    /// As for [`push`](Self::push), and if the samples were declared dependent.
    pub fn push_keyed(
        &mut self,
        sample: O::Sample,
        cluster: u64,
    ) -> Result<(), RunError<O::Error>> {
        match self.settings.dependent {
            true => Err(Error::DependentClusters.into()),
            false => self.take(sample, Some(cluster)),
        }
    }

    fn take(&mut self, sample: O::Sample, cluster: Option<u64>) -> Result<(), RunError<O::Error>> {
        match &mut self.phase {
            Phase::Pilot(pilot) => {
                if let Some(descent) = pilot.push(&self.oracle, sample, cluster, self.settings)? {
                    self.phase = Phase::Descent(Box::new(descent));
                }
            }
            Phase::Descent(descent) => {
                let points = descent.points();
                let mut gradients = vec![0.0; points.len()];
                (self.oracle.gradients(&points, &sample, &mut gradients))
                    .map_err(RunError::Oracle)?;
                descent.step(&gradients, cluster)?;
            }
        }
        Ok(())
    }

    /// The number of samples taken.
    pub fn samples(&self) -> u64 {
        match &self.phase {
            Phase::Pilot(pilot) => pilot.samples.len() as u64,
            Phase::Descent(descent) => descent.sgd.steps(),
        }
    }

    /// Whether the samples are still being held for the pilot.
    pub fn is_holding(&self) -> bool {
        matches!(self.phase, Phase::Pilot(_))
    }

    /// The main path's latest iterate, or while the samples are held, where their fit will start.
    pub fn iterate(&self) -> Vec<f64> {
        match &self.phase {
            Phase::Pilot(pilot) => pilot.start.clone(),
            Phase::Descent(descent) => descent.frame.theta(descent.sgd.iterate()),
        }
    }

    /// The oracle.
    pub fn oracle(&self) -> &O {
        &self.oracle
    }

    /// The result so far. Asking for it changes nothing, but fits the samples if they are still held.
    ///
    /// # Errors
    /// While they are held, any of [`Estimator::fit`](crate::Estimator::fit).
    pub fn solution(&self) -> Result<Solution, RunError<O::Error>> {
        Ok(match &self.phase {
            Phase::Pilot(pilot) => pilot.fit(&self.oracle, self.settings)?.0.solution()?,
            Phase::Descent(descent) => descent.solution()?,
        })
    }
}
