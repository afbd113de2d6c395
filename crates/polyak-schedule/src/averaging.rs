use crate::Schedule;

/// How the iterates θ₀, θ₁, … are weighed in their average.
///
/// After N steps the average is the weighted mean of θ₀ … θ_N, in which θ_N has
/// [`last_weight`](Self::last_weight) and each earlier iterate has [`weight`](Self::weight).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Averaging(Rule);

// Users' serialised values may hold the variants by position: add new ones at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Rule {
    Equal { burn_in: u64 },
    Efficient { samples_before: u64 },
}

impl Default for Averaging {
    fn default() -> Self {
        Self::equal()
    }
}

impl Averaging {
    /// Equal weights: the bootstrap paper's (3), whose n is the number of steps plus one.
    pub fn equal() -> Self {
        Self::burn_in(0)
    }

    /// Equal weights from θ_`first` on. Until then the average is the latest iterate.
    ///
    /// Burn-in lies outside the paper's theorems.
    pub fn burn_in(first: u64) -> Self {
        Self(Rule::Equal { burn_in: first })
    }

    /// The weights that give every sample the same share when the Hessian is the identity, as it
    /// is after preconditioning. Then Σₙ = Σ∞ at every n, without Lemma 1's n^(γ−1) term.
    ///
    /// θ₀ counts as an estimate from m = `samples_before` samples, and weighs 1 + m − 1/α₁.
    /// A later θₖ weighs 1 − (1/αₖ₊₁ − 1/αₖ), and the last, θ_N, weighs 1/α_N. They sum to m + N,
    /// and some may be negative. These weights lie outside the paper's theorems.
    pub fn efficient(samples_before: u64) -> Self {
        Self(Rule::Efficient { samples_before })
    }

    /// The number of early iterates that are left out.
    pub fn left_out(&self) -> u64 {
        match self.0 {
            Rule::Equal { burn_in } => burn_in,
            Rule::Efficient { .. } => 0,
        }
    }

    /// The samples behind θ₀, if the weights are the [`efficient`](Self::efficient) ones.
    pub fn samples_before(&self) -> Option<u64> {
        match self.0 {
            Rule::Equal { .. } => None,
            Rule::Efficient { samples_before } => Some(samples_before),
        }
    }

    /// The weight of θₖ once step k + 1 has been taken.
    #[inline]
    pub fn weight(&self, k: u64, schedule: &(impl Schedule + ?Sized)) -> f64 {
        match self.0 {
            Rule::Equal { burn_in } => f64::from(k >= burn_in),
            Rule::Efficient { samples_before } => {
                let before = match k {
                    0 => samples_before as f64,
                    _ => schedule.step(k).recip(),
                };
                1.0 - (schedule.step(k.saturating_add(1)).recip() - before)
            }
        }
    }

    /// The weight of θₖ while it is the latest iterate.
    pub fn last_weight(&self, k: u64, schedule: &(impl Schedule + ?Sized)) -> f64 {
        match self.0 {
            Rule::Equal { .. } => 1.0,
            Rule::Efficient { samples_before } if k == 0 => samples_before.max(1) as f64,
            Rule::Efficient { .. } => schedule.step(k).recip(),
        }
    }
}
