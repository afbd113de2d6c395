//! Bounds on whole paths, which hold with high probability (Appendix F.2).

use std::f64::consts::E;

use super::{Bounds, big, require_order};
use crate::LogValue;
use crate::error::{Result, require_probability};

constants! {
    /// Lemma 13 and Corollary 5: the path of a bootstrap replica.
    Lemma13 {
        /// K₁ (307).
        k1,
    }
}

constants! {
    /// Lemma 14: the path of SGD itself.
    Lemma14 {
        /// K₂ (328). The corrected reading divides k₀^γδ² by c₀, as (307) does, and not by α₀.
        k2,
    }
}

impl Bounds {
    /// The constant of Lemma 13.
    pub fn lemma13(&self) -> Lemma13 {
        let weights = big(self.instance.weight_max).powf(2.0) / self.instance.weight_min;
        let k1 = (self.noise_level() * weights).max(self.start_level());
        Lemma13 { k1 }
    }

    /// Lemma 13's bound (306) on ‖θₖᵇ − θ*‖². It holds for all k ≤ n at once, except with
    /// probability `failure`.
    ///
    /// # Errors
    /// Unless 0 < `failure` < 1.
    pub fn lemma13_bound(&self, k: u64, n: u64, failure: f64) -> Result<LogValue> {
        self.path_bound(self.lemma13().k1, k, n, failure)
    }

    /// Corollary 5's bound (323) on E^(2/p)‖θₖᵇ − θ*‖ᵖ, for k ≤ n.
    ///
    /// # Errors
    /// Unless p ≥ 2.
    pub fn corollary5_bound(&self, p: f64, k: u64, n: u64) -> Result<LogValue> {
        self.path_moment_bound(self.lemma13().k1, p, k, n)
    }

    /// The constant of Lemma 14.
    pub fn lemma14(&self) -> Lemma14 {
        let start = self.start_level() * self.read(self.k0.powf(self.gamma), 1.0);
        let k2 = self.noise_level().max(start);
        Lemma14 { k2 }
    }

    /// Lemma 14's bound (327) on ‖θₖ − θ*‖². It holds for all k ≤ n at once, except with
    /// probability `failure`.
    ///
    /// # Errors
    /// Unless 0 < `failure` < 1.
    pub fn lemma14_bound(&self, k: u64, n: u64, failure: f64) -> Result<LogValue> {
        self.path_bound(self.lemma14().k2, k, n, failure)
    }

    /// Lemma 14's bound (329) on E^(2/p)‖θₖ − θ*‖ᵖ, for k ≤ n.
    ///
    /// # Errors
    /// Unless p ≥ 2.
    pub fn lemma14_moment_bound(&self, p: f64, k: u64, n: u64) -> Result<LogValue> {
        self.path_moment_bound(self.lemma14().k2, p, k, n)
    }

    fn noise_level(&self) -> LogValue {
        big(self.problem.c1_xi + self.problem.c2_xi).powf(2.0) * 12.0 / self.problem.mu
    }

    /// δ²/α₀.
    fn start_level(&self) -> LogValue {
        big(self.instance.start_distance).powf(2.0) * self.inverse_first_step()
    }

    fn path_bound(&self, level: LogValue, k: u64, n: u64, failure: f64) -> Result<LogValue> {
        require_probability("the probability of failure", failure)?;
        Ok(self.step(k) * level * (1.0 + (n as f64).ln() - failure.ln()))
    }

    fn path_moment_bound(&self, level: LogValue, p: f64, k: u64, n: u64) -> Result<LogValue> {
        let half = require_order(p)? / 2.0;
        Ok(self.step(k) * level * half * big(E * n as f64).powf(half.recip()))
    }
}
