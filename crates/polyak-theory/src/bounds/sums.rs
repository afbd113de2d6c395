//! Sums of steps, and of exponentials of their sums (Appendix G).

use super::{Bounds, big, exp, require_order};
use crate::LogValue;
use crate::error::{Result, require_positive};

impl Bounds {
    /// Lemma 15(a): the upper bound c₀ᵖ/(pγ − 1) on Σᵢ₌₁ᵏ αᵢᵖ, for any k (330).
    ///
    /// # Errors
    /// Unless p ≥ 2.
    pub fn lemma15_upper_bound(&self, p: f64) -> Result<LogValue> {
        Ok(big(self.c0).powf(require_order(p)?) / (p * self.gamma - 1.0))
    }

    /// Lemma 15(b): the lower bound on αₘ₊₁ + … + αₖ (331). It is zero unless m < k.
    pub fn lemma15_lower_bound(&self, m: u64, k: u64) -> LogValue {
        let (from, power) = (m as f64 + self.k0, 1.0 - self.gamma);
        // (k + k₀)^(1−γ) − (m + k₀)^(1−γ), in a form that survives a large k₀.
        let growth = (power * (k.saturating_sub(m) as f64 / from).ln_1p()).exp_m1();
        big(from).powf(power) * growth * self.c0 * self.horizon() / 2.0
    }

    /// Lemma 16: the bound on Σⱼ₌ᵢⁿ⁻¹ exp(−A(j^(1−γ) − i^(1−γ))), for any n and A = `rate` (334).
    ///
    /// # Errors
    /// Unless `rate` is positive and finite.
    pub fn lemma16_bound(&self, rate: f64, i: u64) -> Result<LogValue> {
        require_positive("the rate", rate)?;
        let from = i as f64;
        Ok(if i == 0 {
            self.t1(rate)
        } else if rate * from.powf(1.0 - self.gamma) <= self.horizon() {
            self.early_sum(rate) + 1.0
        } else {
            self.late_sum(rate) * from.powf(self.gamma) + 1.0
        })
    }

    /// T₁(A) of (83).
    pub(super) fn t1(&self, rate: f64) -> LogValue {
        self.gamma_integral(rate) * self.horizon() + 1.0
    }

    /// T₂(A) of (83).
    pub(super) fn t2(&self, rate: f64) -> LogValue {
        self.early_sum(rate).max(self.late_sum(rate)) + 1.0
    }

    /// Γ(h)/Aʰ, where h = 1/(1 − γ).
    pub(super) fn gamma_integral(&self, rate: f64) -> LogValue {
        exp(libm::lgamma(self.horizon())) / big(rate).powf(self.horizon())
    }

    fn early_sum(&self, rate: f64) -> LogValue {
        exp(self.horizon()) * self.gamma_integral(rate) * self.horizon()
    }

    fn late_sum(&self, rate: f64) -> LogValue {
        big(self.horizon()).powf(2.0) / rate
    }
}
