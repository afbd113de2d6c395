use polyak_schedule::Schedule;

use super::{Clock, Linearisation, finite_vector};
use crate::error::{Result, require_finite, require_vector};

impl<S: Schedule> Linearisation<S> {
    /// W, Wᵇ or a part of their remainders, for vectors that you push as SGD runs.
    pub fn statistic(&self) -> LinearStatistic<'_, S> {
        let zero = vec![0.0; self.dim()];
        LinearStatistic {
            linearisation: self,
            clock: Clock::default(),
            iterate: zero.clone(),
            sum: zero.clone(),
            rotated: zero,
        }
    }

    /// The recursion from x₀, whose value is the [`mean`](Self::mean) if it is only ever left to
    /// [`coast`](LinearStatistic::coast).
    pub(super) fn trace_of_start(&self) -> LinearStatistic<'_, S> {
        LinearStatistic {
            iterate: self.start.clone(),
            ..self.statistic()
        }
    }
}

/// −n^(−½) Σ Qᵢvᵢ, for every n in turn and in O(d) memory. Made by [`Linearisation::statistic`].
///
/// | vᵢ | Statistic |
/// |---|---|
/// | η(ξᵢ) | W (21) |
/// | (wᵢ − 1)η(ξᵢ) | Wᵇ (30) |
/// | H(θᵢ₋₁) | the part of D that curvature leaves (67) |
/// | g(θᵢ₋₁, ξᵢ) | the part of D that multiplicative noise leaves (67) |
///
/// A step costs O(d²), or O(d) if G is diagonal.
#[derive(Debug, Clone)]
pub struct LinearStatistic<'a, S> {
    linearisation: &'a Linearisation<S>,
    clock: Clock,
    iterate: Vec<f64>,
    sum: Vec<f64>,
    rotated: Vec<f64>,
}

impl<S: Schedule> LinearStatistic<'_, S> {
    /// Takes the next step's vector.
    ///
    /// # Errors
    /// If `vector` has the wrong length or is not finite. Nothing changes then.
    pub fn push(&mut self, vector: &[f64]) -> Result<()> {
        self.push_scaled(1.0, vector)
    }

    /// Takes `factor` times `vector`. For Wᵇ the factor is the bootstrap weight less one.
    ///
    /// # Errors
    /// As for [`push`](Self::push), and if `factor` is not finite.
    pub fn push_scaled(&mut self, factor: f64, vector: &[f64]) -> Result<()> {
        require_finite("the factor", &[factor])?;
        require_vector("the vector", vector, self.sum.len())?;
        (self.linearisation.drift).rotate_into(vector, &mut self.rotated);
        self.step(factor);
        Ok(())
    }

    /// Takes a step with no noise.
    pub(super) fn coast(&mut self) {
        self.step(0.0);
    }

    #[inline]
    fn step(&mut self, factor: f64) {
        let (weight, step) = self.clock.tick(self.linearisation);
        for (sum, x) in self.sum.iter_mut().zip(&self.iterate) {
            *sum += weight * x;
        }
        (self.linearisation.drift).step(&mut self.iterate, step, -step * factor, &self.rotated);
    }

    /// One more than the number of vectors pushed.
    pub fn n(&self) -> u64 {
        self.clock.n()
    }

    /// The statistic at that n.
    ///
    /// # Errors
    /// If the recursion has overflowed.
    pub fn value(&self) -> Result<Vec<f64>> {
        let (last, total) = self.clock.weights(self.linearisation);
        let state = self.sum.iter().zip(&self.iterate);
        let rotated: Vec<f64> = state.map(|(s, x)| (s + last * x) / total.sqrt()).collect();
        finite_vector(self.linearisation.drift.restore(&rotated), self.n())
    }

    /// √n(`average` − `centre`) less the statistic: D (21) for θ̄ₙ, θ* and W, and Dᵇ (30) for θ̄ₙᵇ,
    /// θ̄ₙ and Wᵇ.
    ///
    /// # Errors
    /// If a vector has the wrong length or is not finite, or the recursion has overflowed.
    pub fn remainder(&self, average: &[f64], centre: &[f64]) -> Result<Vec<f64>> {
        require_vector("the average", average, self.sum.len())?;
        require_vector("the centre", centre, self.sum.len())?;
        let scale = self.clock.weights(self.linearisation).1.sqrt();
        let parts = average.iter().zip(centre).zip(self.value()?);
        let remainder = parts.map(|((x, centre), linear)| scale * (x - centre) - linear);
        finite_vector(remainder.collect(), self.n())
    }
}
