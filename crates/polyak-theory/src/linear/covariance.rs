//! Σₙ and Σₙᵇ by one forward recursion, which never forms a Qᵢ.

use faer::Mat;
use polyak_schedule::Schedule;

use super::{Clock, Linearisation, finite_matrix};
use crate::error::{Result, require, require_n, require_vector};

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
        SigmaPath(Moments::new(self))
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
pub struct SigmaPath<'a, S>(Moments<'a, S>);

impl<S: Schedule> SigmaPath<'_, S> {
    /// Moves on to `n`, at O(d²) a step.
    ///
    /// # Errors
    /// If the path is already beyond `n`.
    pub fn advance_to(&mut self, n: u64) -> Result<&mut Self> {
        let allowed = "at least 1, and at least the n before it";
        require("n", n as f64, n >= self.n(), allowed)?;
        for _ in self.n()..n {
            self.0.step(|entry| entry.noise);
        }
        Ok(self)
    }

    /// The n that has been reached.
    pub fn n(&self) -> u64 {
        self.0.clock.n()
    }

    /// Σₙ at that n.
    ///
    /// # Errors
    /// If n < 2, or the recursion has overflowed.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        self.0.covariance()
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
        moments.linearisation.hessian.rotate_into(noise, rotated);
        moments.step(|entry| rotated[entry.index[0]] * rotated[entry.index[1]]);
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

/// The second moments of the iterate x and of the weighted sum s of the iterates before it.
#[derive(Debug, Clone)]
struct Moments<'a, S> {
    linearisation: &'a Linearisation<S>,
    clock: Clock,
    upper_triangle: Vec<Entry>,
}

/// The moments of one pair (a, b) of coordinates, which depend on no other pair.
#[derive(Debug, Clone, Default)]
struct Entry {
    index: [usize; 2],
    curvature: [f64; 2],
    noise: f64,
    /// Cov(x_a, x_b).
    iterate: f64,
    /// Cov(x_a, s_b) and Cov(s_a, x_b).
    cross: [f64; 2],
    /// Cov(s_a, s_b), with what rounding has added to it: Σₙ − Σ∞ is a small difference.
    sum: f64,
    excess: f64,
}

impl Entry {
    /// What Cov(s_a, s_b) gains when the iterate joins the sum with this weight.
    #[inline]
    fn gain(&self, weight: f64) -> f64 {
        weight * (self.cross[0] + self.cross[1] + weight * self.iterate) - self.excess
    }

    #[inline]
    fn step(&mut self, weight: f64, step: f64, noise: f64) {
        let gain = self.gain(weight);
        let sum = self.sum + gain;
        (self.sum, self.excess) = (sum, (sum - self.sum) - gain);

        // 1 − αλ is never formed, since it would round a small step away.
        let [a, b] = self.curvature.map(|curvature| step * curvature);
        for (cross, shrink) in self.cross.iter_mut().zip([a, b]) {
            let joined = *cross + weight * self.iterate;
            *cross = joined - shrink * joined;
        }
        self.iterate += step * step * noise - (a + b - a * b) * self.iterate;
    }
}

impl<'a, S: Schedule> Moments<'a, S> {
    fn new(linearisation: &'a Linearisation<S>) -> Self {
        let pairs = (0..linearisation.dim()).flat_map(|b| (0..=b).map(move |a| [a, b]));
        let entries = pairs.map(|index| Entry {
            index,
            curvature: index.map(|a| linearisation.hessian.values[a]),
            noise: linearisation.noise[(index[0], index[1])],
            ..Entry::default()
        });
        Self {
            linearisation,
            clock: Clock::default(),
            upper_triangle: entries.collect(),
        }
    }

    #[inline]
    fn step(&mut self, noise: impl Fn(&Entry) -> f64) {
        let (weight, step) = self.clock.tick(self.linearisation);
        for entry in &mut self.upper_triangle {
            entry.step(weight, step, noise(entry));
        }
    }

    fn covariance(&self) -> Result<Mat<f64>> {
        let (n, dim) = (self.clock.n(), self.linearisation.dim());
        require_n(n)?;
        let (last, total) = self.clock.weights(self.linearisation);
        let mut rotated = Mat::zeros(dim, dim);
        for entry in &self.upper_triangle {
            let ([a, b], value) = (entry.index, (entry.sum + entry.gain(last)) / total);
            (rotated[(a, b)], rotated[(b, a)]) = (value, value);
        }
        finite_matrix(self.linearisation.hessian.restore_matrix(rotated), n)
    }
}
