//! SGD linearised at its minimiser.

mod covariance;
mod coverage;
mod drift;
mod moments;
mod planning;
mod shares;
mod statistic;

use faer::{Mat, MatRef, mat};
use polyak_oracle::KnownProblem;
use polyak_schedule::{Averaging, Schedule};

pub use covariance::{BootstrapCovariance, SigmaPath};
pub use shares::QSequence;
pub use statistic::LinearStatistic;

use self::drift::Drift;
use crate::Gaussian;
use crate::error::{Error, Result, require_size, require_vector};
use crate::matrix::{Spectrum, symmetric};

const HESSIAN: &str = "the Hessian";
const NOISE: &str = "the noise covariance";

/// The recursion xₖ = (I − αₖG)xₖ₋₁ − αₖηₖ, which SGD's error θₖ − θ* follows to first order.
///
/// As in the paper, n counts the averaged iterates θ₀ … θₙ₋₁, so it is the number of steps plus
/// one. With other than equal [`averaging`](Self::averaging), the sum of the weights stands for n
/// wherever a formula divides by n or √n.
///
/// G need not be symmetric, so this is also the theory of linear stochastic approximation, such as
/// TD learning. A step then costs d times as much. The ηₖ are uncorrelated: along a Markov chain,
/// give their long-run covariance as Σ_ξ, for which Σ∞ is exact and Σₙ an approximation.
#[derive(Debug, Clone)]
pub struct Linearisation<S> {
    drift: Drift,
    /// Σ_ξ and x₀, both in the drift's coordinates.
    noise: Mat<f64>,
    start: Vec<f64>,
    schedule: S,
    averaging: Averaging,
}

impl<S: Schedule> Linearisation<S> {
    /// The recursion for G = `hessian` and Σ_ξ = `noise_covariance`, from x₀ = 0, equally averaged.
    ///
    /// # Errors
    /// Unless both are square and of one size, every eigenvalue of G has a positive real part,
    /// Σ_ξ is symmetric and positive semidefinite, and Σ∞ is finite.
    pub fn new(
        hessian: MatRef<'_, f64>,
        noise_covariance: MatRef<'_, f64>,
        schedule: S,
    ) -> Result<Self> {
        let drift = Drift::new(hessian)?;
        let noise = symmetric(NOISE, noise_covariance)?;
        require_size(NOISE, noise.nrows(), hessian.nrows())?;
        Spectrum::new(NOISE, noise.as_ref())?.semidefinite(NOISE)?;
        let linearisation = Self {
            start: vec![0.0; noise.nrows()],
            noise: drift.rotate_matrix(noise),
            drift,
            schedule,
            averaging: Averaging::equal(),
        };
        let finite = linearisation.sigma_infinity().is_all_finite();
        (finite.then_some(linearisation)).ok_or(Error::BadlyScaled { name: HESSIAN })
    }

    /// The recursion for a problem that knows its G and Σ_ξ.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn of(problem: &impl KnownProblem, schedule: S) -> Result<Self> {
        let (hessian, noise) = (problem.hessian(), problem.noise_covariance());
        Self::new(hessian.as_ref(), noise.as_ref(), schedule)
    }

    /// The recursion in one dimension.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn scalar(hessian: f64, noise_variance: f64, schedule: S) -> Result<Self> {
        let (hessian, noise) = (mat![[hessian]], mat![[noise_variance]]);
        Self::new(hessian.as_ref(), noise.as_ref(), schedule)
    }

    /// Weighs the iterates otherwise, for example with a burn-in.
    ///
    /// The start counts as fixed. Under `Averaging::efficient(m)`, Σₙ therefore leaves out the
    /// variance of the m samples behind θ₀.
    #[must_use]
    pub fn averaging(mut self, averaging: Averaging) -> Self {
        self.averaging = averaging;
        self
    }

    /// Starts from x₀ = θ₀ − θ* = `offset`. That moves the mean and no covariance.
    ///
    /// # Errors
    /// If `offset` has the wrong length or is not finite.
    pub fn start(mut self, offset: &[f64]) -> Result<Self> {
        require_vector("the start", offset, self.dim())?;
        self.drift.rotate_into(offset, &mut self.start);
        Ok(self)
    }

    /// The dimension d.
    pub fn dim(&self) -> usize {
        self.start.len()
    }

    /// Σ∞ = G⁻¹Σ_ξG⁻ᵀ (23), the covariance of the central limit theorem.
    pub fn sigma_infinity(&self) -> Mat<f64> {
        self.drift.restore_matrix(self.drift.sandwich(&self.noise))
    }

    /// N(mean, Σₙ): the law of √n(θ̄ₙ − θ*) if the problem is quadratic with Gaussian noise, and
    /// otherwise its approximation.
    ///
    /// # Errors
    /// As for [`sigma_n`](Self::sigma_n), and if Σₙ is singular.
    pub fn law(&self, n: u64) -> Result<Gaussian> {
        Gaussian::new(&self.mean(n)?, self.sigma_n(n)?.as_ref())
    }

    /// N(0, Σ∞), the limit (4).
    ///
    /// # Errors
    /// If Σ_ξ is singular.
    pub fn limit_law(&self) -> Result<Gaussian> {
        Gaussian::centred(self.sigma_infinity().as_ref())
    }
}

/// How far a forward recursion has come: it holds xₖ, and has averaged x₀ … xₖ₋₁.
#[derive(Debug, Clone, Copy, Default)]
struct Clock {
    k: u64,
    settled_weight: f64,
}

impl Clock {
    /// Takes a step. Gives the weight of the iterate that is left, and the step's size.
    #[inline]
    fn tick(&mut self, linearisation: &Linearisation<impl Schedule>) -> (f64, f64) {
        let schedule = &linearisation.schedule;
        let weight = linearisation.averaging.weight(self.k, schedule);
        self.settled_weight += weight;
        self.k += 1;
        (weight, schedule.step(self.k))
    }

    /// The weight of the latest iterate, and the sum of all weights.
    fn weights(&self, linearisation: &Linearisation<impl Schedule>) -> (f64, f64) {
        let last = (linearisation.averaging).last_weight(self.k, &linearisation.schedule);
        (last, self.settled_weight + last)
    }

    fn n(&self) -> u64 {
        self.k + 1
    }
}

fn finite_vector(vector: Vec<f64>, n: u64) -> Result<Vec<f64>> {
    let finite = vector.iter().all(|entry| entry.is_finite());
    finite.then_some(vector).ok_or(Error::Diverged { n })
}

fn finite_matrix(matrix: Mat<f64>, n: u64) -> Result<Mat<f64>> {
    let finite = matrix.is_all_finite();
    finite.then_some(matrix).ok_or(Error::Diverged { n })
}
