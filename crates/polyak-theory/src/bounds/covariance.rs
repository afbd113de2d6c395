//! How large Qᵢ and Σₙ are, and how fast Σₙ tends to Σ∞.

use std::f64::consts::{E, SQRT_2, TAU};

use super::{Bounds, RateBound, big, exp};
use crate::LogValue;

constants! {
    /// Lemma 3: λ_max(Qᵢ) ≤ C_Q and ‖Σₙ^(−½)‖ ≤ C_Σ.
    Lemma3 {
        /// C_Q (341).
        c_q,
        /// C_Σ (344). The corrected reading drops μ from the exponent; with it the bound is false.
        c_sigma,
    }
}

constants! {
    /// Lemma 11: ‖Sᵢ‖ ≤ C_S(i + k₀)^(γ−1).
    Lemma11 {
        /// C_S (171).
        c_s,
    }
}

constants! {
    /// Lemma 1: Σₙ approaches Σ∞ as n^(γ−1).
    Lemma1 {
        /// C′∞ (202), for ‖Σₙ − Σ∞‖. The corrected reading counts D₂₄ as well as D₂₃.
        c_infinity_prime,
        /// C∞ (203), for the convex distance.
        c_infinity,
    }
}

constants! {
    /// Theorem 5, for f = θ²/2 with standard normal noise and k₀ = 1: for n large enough,
    /// |σ²ₙ − 1| > C₁n^(γ−1), and the convex distance to N(0, 1) exceeds C₂n^(γ−1).
    Theorem5 {
        /// C₁, the leading coefficient of (212).
        c1,
        /// C₂. The paper gives no value: this is C₁ times φ(1), the slope of the distance in σ².
        c2,
        /// The limit 1/(2c₀) of n^(1−γ)(σ²ₙ − 1). It follows from (205), and is not in the paper.
        limit,
    }
}

impl Bounds {
    /// The constants of Lemma 3.
    pub fn lemma3(&self) -> Lemma3 {
        let (mu, l1) = (self.problem.mu, self.problem.l1);
        let exponent = self.read(mu, 1.0) * self.c0 * l1 / (2.0 * (self.k0 + 1.0));
        Lemma3 {
            c_q: self.t2(self.mixing() * self.horizon() / 2.0) * self.c0,
            c_sigma: big(SQRT_2 * l1) / -(-exponent).exp_m1() / self.instance.noise_min.sqrt(),
        }
    }

    /// Lemma 3's lower bound (343) on λ_min(Qᵢ): (1 − (1 − αᵢL₁)^(n−i))/L₁. The paper calls it a
    /// constant, but it tends to zero at i = n − 1. It is zero if αᵢL₁ > 1, which A8 excludes.
    pub fn lemma3_lower_bound(&self, i: u64, n: u64) -> LogValue {
        let shrink = (self.step(i) * self.problem.l1).value();
        if shrink > 1.0 || i >= n {
            return LogValue::ZERO;
        }
        big(-((n - i) as f64 * (-shrink).ln_1p()).exp_m1()) / self.problem.l1
    }

    /// The constant of Lemma 11.
    pub fn lemma11(&self) -> Lemma11 {
        let mixing = self.mixing();
        let integral = big(2.0).powf(self.gamma * self.horizon()) / mixing;
        let scale = exp(mixing / self.k0.powf(self.gamma)) * 2.0 * self.c0;
        let c_s = scale * (integral + self.gamma_integral(mixing));
        Lemma11 { c_s }
    }

    /// Lemma 11's three bounds: on ‖Sᵢ‖ (171), on Σⱼ‖Gⱼ‖² (172) and on ‖ΣⱼGⱼ‖ (173), where
    /// Gⱼ = ∏ₖ₌ⱼⁿ⁻¹(I − αₖG). Only the first depends on `i`, and only the others on `n`.
    pub fn lemma11_bounds(&self, i: u64, n: u64) -> [LogValue; 3] {
        let shrink = (self.step(n.saturating_sub(2)) * self.problem.mu).value();
        [
            self.lemma11().c_s * big(i as f64 + self.k0).powf(self.gamma - 1.0),
            big(1.0) / (shrink * (2.0 - shrink)),
            self.inverse_first_step() * big(n as f64).powf(self.gamma) / self.problem.mu,
        ]
    }

    /// The constants of Lemma 1.
    pub fn lemma1(&self) -> Lemma1 {
        let (Lemma3 { c_q, c_sigma }, c_s) = (self.lemma3(), self.lemma11().c_s);
        let (mu, noise) = (big(self.problem.mu), big(self.instance.noise_max));
        let limit = (self.instance.sigma_infinity_norm).map_or(noise / mu.powf(2.0), big);
        let first_order = self.inverse_first_step() * (c_q * 2.0 + mu.powf(-1.0)) + 1.0;
        let cross = c_s * big(self.k0).powf(2.0 * self.gamma - 1.0) / mu.powf(2.0) / self.c0;
        let second_order = c_s.powf(2.0) * self.square_sum() + cross * self.read(1.0, 2.0);
        let c_infinity_prime = first_order * limit + second_order * noise;
        Lemma1 {
            c_infinity_prime,
            c_infinity: c_infinity_prime * c_sigma.powf(2.0) * 1.5 * self.dim().sqrt(),
        }
    }

    /// Lemma 1's bound (37) on the convex distance between N(0, Σₙ) and N(0, Σ∞).
    pub fn lemma1_bound(&self) -> RateBound {
        RateBound::new([(self.lemma1().c_infinity, 0.0, self.gamma - 1.0)])
    }

    /// The constants of Theorem 5, which depend on γ and c₀ alone.
    pub fn theorem5(&self) -> Theorem5 {
        let c1 = exp(-8.0 * self.c0 * self.horizon()) / self.c0 / 4.0;
        Theorem5 {
            c1,
            c2: c1 / (TAU * E).sqrt(),
            limit: big(0.5) / self.c0,
        }
    }
}
