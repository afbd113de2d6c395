use polyak_oracle::{Draw, HessianProduct};

use super::differences::Differences;
use super::{Diagnosis, Probe};
use crate::NoiseBound;
use crate::error::{self, Error, RunError};

/// The most samples, or Lanczos steps, that a setting may ask to be held in memory.
const MAX_BATCH: usize = 10_000_000;
const MAX_LANCZOS_STEPS: usize = 2000;

/// Diagnoses points of your own problem, from its stochastic gradients alone.
///
/// No matrix is formed: memory is one batch of samples and one vector for each Lanczos step.
/// The constants of the paper are replaced by estimates at the point, so a verdict is a
/// statistical statement about that point, not one of the paper's theorems.
#[derive(Debug, Clone, PartialEq)]
pub struct Diagnoser {
    pub(crate) step: f64,
    pub(crate) seed: u64,
    pub(super) tau: Option<f64>,
    pub(super) failure_prob: f64,
    pub(super) level: f64,
    pub(super) batch: Option<usize>,
    pub(super) samples: Option<usize>,
    pub(super) lanczos_steps: usize,
    pub(super) gradient_threshold: Option<f64>,
    pub(super) radius: Option<f64>,
    difference_step: f64,
}

/// The settings of a [`Diagnoser`], before they are checked.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct DiagnoserBuilder(Diagnoser);

impl Diagnoser {
    /// The defaults, for SGD with the constant step size `step`.
    ///
    /// # Errors
    /// Unless `step` is positive.
    pub fn new(step: f64) -> Result<Self, Error> {
        Self::builder(step).build()
    }

    /// Begins with the defaults, for SGD with the constant step size `step`.
    pub fn builder(step: f64) -> DiagnoserBuilder {
        DiagnoserBuilder(Self {
            step,
            seed: 0,
            tau: None,
            failure_prob: 0.1,
            level: 0.999,
            batch: None,
            samples: None,
            lanczos_steps: 100,
            gradient_threshold: None,
            radius: None,
            difference_step: 6e-6,
        })
    }

    /// Diagnoses `point`. Curvature comes from differences of gradients on the same sample.
    ///
    /// # Errors
    /// The oracle's own; or if `point` does not fit it; or if a gradient is not finite, or is not
    /// the same each time for one point and sample.
    pub fn diagnose<O: Draw>(
        &self,
        oracle: &O,
        point: &[f64],
    ) -> Result<Diagnosis, RunError<O::Error>> {
        self.diagnose_with_hessian(&self.differences(oracle), point)
    }

    /// Diagnoses `point` with the oracle's own Hessian products.
    ///
    /// # Errors
    /// As for [`diagnose`](Self::diagnose).
    pub fn diagnose_with_hessian<O: Draw + HessianProduct>(
        &self,
        oracle: &O,
        point: &[f64],
    ) -> Result<Diagnosis, RunError<O::Error>> {
        Probe::new(self, oracle, point, self.seed)?.diagnose()
    }

    /// Estimates β and σ² of (16) within the distance `reach` of `point`.
    ///
    /// One point cannot tell them apart. So this measures nine along a random line, and fits the
    /// lowest bound β⁴‖∇J‖⁴ + σ⁴ above the upper confidence limits of their fourth moments.
    /// `reach` should be far enough for the gradient to grow as large as the noise.
    ///
    /// # Errors
    /// As for [`diagnose`](Self::diagnose); or unless `reach` is positive.
    pub fn fit_noise<O: Draw>(
        &self,
        oracle: &O,
        point: &[f64],
        reach: f64,
    ) -> Result<NoiseBound, RunError<O::Error>> {
        Probe::new(self, oracle, point, self.seed)?.fit_noise(error::positive("reach", reach)?)
    }

    pub(crate) fn differences<'a, O>(&self, oracle: &'a O) -> Differences<'a, O> {
        Differences::new(oracle, self.difference_step)
    }
}

impl DiagnoserBuilder {
    /// τ: a curvature of −τ or below makes a saddle strict (23). The default is a hundredth of
    /// the largest curvature at the point.
    pub fn tau(mut self, tau: f64) -> Self {
        self.0.tau = Some(tau);
        self
    }

    /// π in the threshold (21). The default is 0.1.
    pub fn failure_prob(mut self, failure_prob: f64) -> Self {
        self.0.failure_prob = failure_prob;
        self
    }

    /// The confidence level of each one-sided limit behind a verdict. The default is 0.999.
    pub fn level(mut self, level: f64) -> Self {
        self.0.level = level;
        self
    }

    /// The seed of all samples. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.seed = seed;
        self
    }

    /// How many samples are held in memory to search for the lowest curvature.
    ///
    /// The default is 256. While the curvature is undecided it grows to 1024 and 4096, as long
    /// as the batch times the dimension stays within 2²².
    pub fn batch(mut self, batch: usize) -> Self {
        self.0.batch = Some(batch);
        self
    }

    /// How many fresh samples measure the gradient, and how many confirm the curvature.
    ///
    /// The default is 2000, or the batch if that is larger. A small step lowers the threshold
    /// (21), and then the gradient gets as many as it needs, up to 200 000.
    pub fn samples(mut self, samples: usize) -> Self {
        self.0.samples = Some(samples);
        self
    }

    /// The most Lanczos steps, each of which is one pass over the batch. The default is 100.
    pub fn lanczos_steps(mut self, lanczos_steps: usize) -> Self {
        self.0.lanczos_steps = lanczos_steps;
        self
    }

    /// The value of ‖∇J‖² at which G begins, in place of (21) with local constants.
    ///
    /// Set it when the noise vanishes at stationary points, as for exact gradients, or to use
    /// [known constants](crate::Guarantees::gradient_threshold).
    pub fn gradient_threshold(mut self, gradient_threshold: f64) -> Self {
        self.0.gradient_threshold = Some(gradient_threshold);
        self
    }

    /// The distance from a saddle that counts as having left it. The default is the distance
    /// over which the gradient stays within a fifth of linear, and at most 1 + ‖w‖.
    pub fn radius(mut self, radius: f64) -> Self {
        self.0.radius = Some(radius);
        self
    }

    /// Central differences move by this times 1 + ‖w‖. The default of 6e-6 suits `f64`; take
    /// 5e-3 for gradients computed in `f32`.
    pub fn difference_step(mut self, difference_step: f64) -> Self {
        self.0.difference_step = difference_step;
        self
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// Names the first one that is out of range.
    pub fn build(self) -> Result<Diagnoser, Error> {
        let it = self.0;
        for (name, value) in [
            ("step", Some(it.step)),
            ("tau", it.tau),
            ("gradient_threshold", it.gradient_threshold),
            ("radius", it.radius),
            ("difference_step", Some(it.difference_step)),
        ] {
            value
                .map(|value| error::positive(name, value))
                .transpose()?;
        }
        error::probability("failure_prob", it.failure_prob)?;
        let usable = (0.8..=0.999_999).contains(&it.level);
        error::require("level", it.level, usable, "between 0.8 and 0.999999")?;
        for (name, count, range, allowed) in [
            ("batch", it.batch, 2..=MAX_BATCH, "between 2 and 10 million"),
            ("samples", it.samples, 4..=usize::MAX, "at least 4"),
            (
                "lanczos_steps",
                Some(it.lanczos_steps),
                1..=MAX_LANCZOS_STEPS,
                "between 1 and 2000",
            ),
        ] {
            if let Some(count) = count {
                error::require(name, count as f64, range.contains(&count), allowed)?;
            }
        }
        Ok(it)
    }
}
