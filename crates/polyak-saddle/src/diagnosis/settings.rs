use std::time::Duration;

use polyak_oracle::{Draw, HessianProduct};

use super::budget::Budget;
use super::optimizer::Optimizer;
use super::{Adam, Diagnosis, Examination, Probe};
use crate::NoiseBound;
use crate::error::{self, Error, RunError};

/// The most samples, or Lanczos steps, that a setting may ask to be held in memory.
const MAX_BATCH: usize = 10_000_000;
const MAX_LANCZOS_STEPS: usize = 2000;
/// A smaller budget would not pay for the least that each stage does.
const MIN_GRADIENTS: u64 = 1000;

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
    pub(super) lanczos_steps: Option<usize>,
    pub(super) gradient_threshold: Option<f64>,
    pub(super) radius: Option<f64>,
    pub(super) difference_step: f64,
    pub(crate) runs: usize,
    pub(crate) optimizer: Optimizer,
    pub(super) budget: Budget,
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
            lanczos_steps: None,
            gradient_threshold: None,
            radius: None,
            difference_step: 6e-6,
            runs: 99,
            optimizer: Optimizer::default(),
            budget: Budget::default(),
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
        self.examine(oracle).at(point)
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
        self.examine(oracle).exact_products().at(point)
    }

    /// Begins a diagnosis that can also pool samples, use your training loop, or show progress.
    pub fn examine<'a, O: Draw>(&'a self, oracle: &'a O) -> Examination<'a, O> {
        Examination::new(self, oracle)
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
        let probe = Probe::new(self.examine(oracle), point, self.seed)?;
        probe.fit_noise(error::positive("reach", reach)?)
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

    /// The most Lanczos steps, each of which is one pass over the batch. The default is 100, or
    /// as many as have their vectors fit in 512 MiB, but at least 20.
    pub fn lanczos_steps(mut self, lanczos_steps: usize) -> Self {
        self.0.lanczos_steps = Some(lanczos_steps);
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
    /// over which the gradient stays within a fifth of linear, and at most 1 + ‖w‖. Among kinks
    /// it is half the distance to the steepest slope.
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

    /// The most trial runs that time the exit. The default is 99, and none begins after 100 000
    /// steps in all. With 0, the time is that of the law along one direction.
    pub fn runs(mut self, runs: usize) -> Self {
        self.0.runs = runs;
        self
    }

    /// The momentum β of your SGD, as PyTorch has it: v ← βv + g, θ ← θ − μv. Runs begin at rest.
    pub fn momentum(mut self, momentum: f64) -> Self {
        self.0.optimizer.momentum = momentum;
        self
    }

    /// Whether the momentum is Nesterov's: θ ← θ − μ(g + βv).
    pub fn nesterov(mut self, nesterov: bool) -> Self {
        self.0.optimizer.nesterov = nesterov;
        self
    }

    /// Your optimiser is Adam, and the step size its learning rate.
    ///
    /// Its state sets the [`step_scales`](Self::step_scales), and the trial runs go on from it.
    /// Without a state, the scales are those of its first steps.
    pub fn adam(mut self, adam: Adam) -> Self {
        self.0.optimizer.adam = Some(adam);
        self
    }

    /// A factor P on the step size for each coordinate. The curvatures are then those of P^½HP^½,
    /// and the gradient and its noise those of P^½g. Directions and distances stay in θ.
    pub fn step_scales(mut self, step_scales: &[f64]) -> Self {
        self.0.optimizer.step_scales = Some(step_scales.to_vec());
        self
    }

    /// The most gradients of single samples to spend, from 1000 up. An exact product counts as two.
    ///
    /// Each stage has a share, and uses fewer samples if it must. The diagnosis then says what is
    /// [still undecided](Diagnosis::undecided).
    pub fn max_gradients(mut self, max_gradients: u64) -> Self {
        self.0.budget.gradients = Some(max_gradients);
        self
    }

    /// The time to spend, shared out as [`max_gradients`](Self::max_gradients) are. Once it binds,
    /// the seed no longer fixes the result. A diagnosis takes about 200 gradients at the least.
    pub fn max_time(mut self, max_time: Duration) -> Self {
        self.0.budget.time = Some(max_time);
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
        it.optimizer.check()?;
        if let Some(count) = it.budget.gradients {
            let enough = count >= MIN_GRADIENTS;
            error::require("max_gradients", count as f64, enough, "at least 1000")?;
        }
        error::probability("failure_prob", it.failure_prob)?;
        let usable = (0.8..=0.999_999).contains(&it.level);
        error::require("level", it.level, usable, "between 0.8 and 0.999999")?;
        for (name, count, range, allowed) in [
            ("batch", it.batch, 2..=MAX_BATCH, "between 2 and 10 million"),
            ("samples", it.samples, 4..=usize::MAX, "at least 4"),
            (
                "lanczos_steps",
                it.lanczos_steps,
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
