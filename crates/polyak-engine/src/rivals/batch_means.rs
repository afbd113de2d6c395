use super::Scaled;
use super::scatter::{Scatter, add_to_mean};
use crate::confidence::normal_multiplier;
use crate::error::{require, require_iterate};
use crate::{Error, Interval, IntervalKind};

/// How [`BatchMeans`] cuts the iterates into batches.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Batches(pub(crate) Lengths);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Lengths {
    Growing { gamma: f64 },
    Equal { length: u64 },
}

impl Batches {
    /// Zhu, Chen and Wu's online batches (2023), for steps that fall like k^(−γ). Batch m begins
    /// with iterate ⌊m^(2/(1−γ))⌋, and counts at each of its lengths on the way.
    ///
    /// # Errors
    /// Unless 0 ≤ γ < 1.
    pub fn growing(gamma: f64) -> Result<Self, Error> {
        let holds = (0.0..1.0).contains(&gamma);
        require("the batches' gamma", gamma, holds, "at least 0 and below 1")?;
        Ok(Self(Lengths::Growing { gamma }))
    }

    /// Batches of one length, such as √n, which count once they are whole.
    ///
    /// # Errors
    /// If `length` is zero.
    pub fn equal(length: u64) -> Result<Self, Error> {
        require(
            "the batches' length",
            length as f64,
            length > 0,
            "at least 1",
        )?;
        Ok(Self(Lengths::Equal { length }))
    }

    /// The number of iterates in the first `batches`.
    fn iterates_in(self, batches: u64) -> u64 {
        match self.0 {
            Lengths::Equal { length } => batches.saturating_mul(length),
            Lengths::Growing { gamma } => {
                // The nudge keeps a whole power from being rounded down to the number before it.
                let next = (batches as f64 + 1.0).powf(2.0 / (1.0 - gamma)) * (1.0 + 1e-13);
                next as u64 - 1
            }
        }
    }
}

/// Batch means, from any optimiser's iterates, in O(d) a step.
///
/// A batch of l iterates with mean m adds l²(m − θ̄)² to a sum, which is divided by the sum of the
/// l to estimate Σ∞. The interval is θ̄ ± z·√(Σ∞/n). It covers too seldom unless the batches are
/// both many, and much longer than the steps' memory.
#[derive(Debug, Clone)]
pub struct BatchMeans {
    pub(crate) batches: Batches,
    pub(crate) count: u64,
    pub(crate) mean: Vec<f64>,
    /// The number of whole batches, and the counts at which the current one began and will end.
    pub(crate) finished: u64,
    bounds: [u64; 2],
    pub(crate) batch_mean: Vec<f64>,
    /// Of the batches' means, with weights l².
    pub(crate) scatter: Scatter,
    pub(crate) total_length: f64,
}

impl BatchMeans {
    /// For iterates with `dim` coordinates.
    pub fn new(dim: usize, batches: Batches) -> Self {
        Self {
            batches,
            count: 0,
            mean: vec![0.0; dim],
            finished: 0,
            bounds: [0, batches.iterates_in(1)],
            batch_mean: vec![0.0; dim],
            scatter: Scatter::new(dim),
            total_length: 0.0,
        }
    }

    /// Takes the next iterate, or any function of it. Leave out those of a burn-in.
    ///
    /// # Errors
    /// If it has the wrong length or is not finite. Nothing then changes.
    pub fn push(&mut self, iterate: &[f64]) -> Result<(), Error> {
        require_iterate(iterate, self.mean.len()).map(|()| self.add(iterate))
    }

    #[inline]
    pub(super) fn add(&mut self, iterate: &[f64]) {
        self.count = self.count.saturating_add(1);
        let length = self.count.saturating_sub(self.bounds[0]).max(1);
        add_to_mean(&mut self.mean, self.count, iterate);
        add_to_mean(&mut self.batch_mean, length, iterate);
        let whole = self.count >= self.bounds[1];
        if whole || matches!(self.batches.0, Lengths::Growing { .. }) {
            self.scatter.add((length as f64).powi(2), &self.batch_mean);
            self.total_length += length as f64;
        }
        if whole {
            self.batch_mean.fill(0.0);
            self.begin_batch(self.finished.saturating_add(1));
        }
    }

    pub(crate) fn begin_batch(&mut self, finished: u64) {
        self.finished = finished;
        self.bounds = [finished, finished.saturating_add(1)].map(|it| self.batches.iterates_in(it));
    }

    /// The mean of the iterates.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// An interval for each coordinate, about the mean.
    ///
    /// # Errors
    /// Unless 0 < `level` < 1, or with fewer than two whole batches.
    pub fn intervals(&self, level: f64) -> Result<Vec<Interval>, Error> {
        Ok(self.scaled()?.intervals(normal_multiplier(level)?))
    }

    pub(super) fn scaled(&self) -> Result<Scaled, Error> {
        if self.finished < 2 {
            let why = "it needs two whole batches, and so more iterates or shorter batches";
            return Err(IntervalKind::BatchMeans.unavailable(why));
        }
        let divisor = self.total_length * self.count as f64;
        Ok(Scaled {
            centres: self.mean.clone(),
            scales: self.scatter.root_about(&self.mean, divisor),
        })
    }
}
