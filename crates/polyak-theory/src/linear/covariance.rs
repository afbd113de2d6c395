//! Σₙ and Σₙᵇ by one forward recursion, which never forms a Qᵢ.

use faer::Mat;
use polyak_schedule::Schedule;

use super::moments::Moments;
use super::{LinearStatistic, Linearisation};
use crate::error::{Result, require, require_n, require_vector};

/// A search over n looks at n + 1 + n/RESOLUTION after n.
const RESOLUTION: u64 = 100;

impl<S: Schedule> Linearisation<S> {
    /// Σₙ = n⁻¹ Σ QᵢΣ_ξQᵢᵀ (22), in O(nd²) time and O(d²) memory.
    ///
    /// # Errors
    /// If n < 2, or the recursion overflows.
    pub fn sigma_n(&self, n: u64) -> Result<Mat<f64>> {
        require_n(n)?;
        self.sigma_path().advance_to(n)?.covariance()
    }

    /// Σₙ for each n of `grid`, in one pass.
    ///
    /// # Errors
    /// As for [`sigma_n`](Self::sigma_n), and if `grid` ever decreases.
    pub fn sigma_at(&self, grid: &[u64]) -> Result<Vec<Mat<f64>>> {
        let mut path = self.sigma_path();
        let covariances = grid.iter().map(|&n| path.advance_to(n)?.covariance());
        covariances.collect()
    }

    /// Σₙ for as many n as you like, in one pass from n = 1.
    pub fn sigma_path(&self) -> SigmaPath<'_, S> {
        let offset = self.start.iter().any(|&x| x != 0.0);
        SigmaPath {
            moments: Moments::new(self),
            start: offset.then(|| self.trace_of_start()),
        }
    }

    /// Σₙᵇ for a sequence of noise vectors that you push one by one.
    pub fn bootstrap_covariance(&self) -> BootstrapCovariance<'_, S> {
        BootstrapCovariance {
            moments: Moments::new(self),
            rotated: vec![0.0; self.dim()],
        }
    }
}

/// Σₙ as n grows. Made by [`Linearisation::sigma_path`].
#[derive(Debug, Clone)]
pub struct SigmaPath<'a, S> {
    moments: Moments<'a, S>,
    /// What is left of a start other than θ*.
    start: Option<LinearStatistic<'a, S>>,
}

impl<S: Schedule> SigmaPath<'_, S> {
    /// Moves on to `n`, at O(d²) a step.
    ///
    /// # Errors
    /// If the path is already beyond `n`.
    pub fn advance_to(&mut self, n: u64) -> Result<&mut Self> {
        let allowed = "at least 1, and at least the n before it";
        require("n", n as f64, n >= self.n(), allowed)?;
        let noise = &self.moments.linearisation.noise;
        for _ in self.n()..n {
            self.moments.step(|a, b| noise[(a, b)]);
            self.start.iter_mut().for_each(LinearStatistic::coast);
        }
        Ok(self)
    }

    /// The n that has been reached.
    pub fn n(&self) -> u64 {
        self.moments.clock.n()
    }

    /// Σₙ at that n.
    ///
    /// # Errors
    /// If n < 2, or the recursion has overflowed.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        self.moments.covariance()
    }

    /// [`Linearisation::mean`] at that n.
    pub(super) fn mean(&self) -> Result<Vec<f64>> {
        let none = || Ok(vec![0.0; self.moments.linearisation.dim()]);
        self.start
            .as_ref()
            .map_or_else(none, LinearStatistic::value)
    }

    /// The sum of the averaging weights, which is n if they are equal.
    pub(super) fn total_weight(&self) -> f64 {
        self.moments.clock.weights(self.moments.linearisation).1
    }

    /// The next n for a search to look at.
    pub(super) fn next_look(&self, last_n: u64) -> u64 {
        last_n.min(self.n().saturating_add(1 + self.n() / RESOLUTION))
    }
}

/// Σₙᵇ = n⁻¹ Σ QᵢηᵢηᵢᵀQᵢᵀ (31), the covariance of Wᵇ given the data, in O(d²) memory.
/// Made by [`Linearisation::bootstrap_covariance`].
#[derive(Debug, Clone)]
pub struct BootstrapCovariance<'a, S> {
    moments: Moments<'a, S>,
    rotated: Vec<f64>,
}

impl<S: Schedule> BootstrapCovariance<'_, S> {
    /// Takes the next step's noise η(ξₖ), which is its gradient at θ*.
    ///
    /// # Errors
    /// If `noise` has the wrong length or is not finite. Nothing changes then.
    pub fn push(&mut self, noise: &[f64]) -> Result<()> {
        let Self { moments, rotated } = self;
        require_vector("the noise", noise, rotated.len())?;
        moments.linearisation.drift.rotate_into(noise, rotated);
        moments.step(|a, b| rotated[a] * rotated[b]);
        Ok(())
    }

    /// One more than the number of vectors pushed.
    pub fn n(&self) -> u64 {
        self.moments.clock.n()
    }

    /// Σₙᵇ at that n.
    ///
    /// # Errors
    /// If nothing has been pushed, or the recursion has overflowed.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        self.moments.covariance()
    }
}
