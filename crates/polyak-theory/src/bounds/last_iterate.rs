//! Moments of the last iterate (Appendix F.1).

use std::f64::consts::E;

use super::{Bounds, big, exp};
use crate::LogValue;
use crate::error::{Result, require};

/// The induction of Proposition 3 takes one round for each order.
const HIGHEST_ORDER: u32 = 1000;

constants! {
    /// Lemma 12: E‖xₖ‖² is C₂σ₂²αₖ and a transient.
    Lemma12 {
        /// C₁ (214). The corrected reading omits L₂⁻² when L₂ = 0, as the sum behind it is empty.
        c1,
        /// C₂ (214).
        c2,
    }
}

constants! {
    /// Corollary 2: E‖xₖ‖² ≤ D₁(δ² + σ₂²)αₖ.
    Corollary2 {
        /// D₁ (243), which is the D₂ of (245).
        d1,
    }
}

constants! {
    /// Proposition 3: E‖xₖ‖²ᵖ is C₂ₚ,₂σ₂ₚ²ᵖαₖᵖ and a transient.
    Proposition3 {
        /// C₂ₚ,₁ (245).
        c1,
        /// C₂ₚ,₂ (246).
        c2,
        /// c₄ (247). The corrected reading has the c₀² of Lemma 15(a) in its exponent.
        c4,
        /// c₅ (281).
        c5,
    }
}

constants! {
    /// Corollary 3: E‖xₖ‖²ᵖ ≤ D₂ₚ(δ²ᵖ + σ₂ₚ²ᵖ)αₖᵖ.
    Corollary3 {
        /// The least C with exp(−pμc₀t^(1−γ)/4) ≤ C·t^(−pγ). The printed one has a p too many.
        c5,
        /// D₂ₚ (300).
        d,
    }
}

constants! {
    /// Corollary 4, which is Proposition 3 for the fourth moment.
    Corollary4 {
        /// C₄,₁ (302).
        c41,
        /// C₄,₂ (303).
        c42,
        /// c₂,₄ (304), corrected as [`Proposition3::c4`] is.
        c24,
        /// c₂,₅ (305).
        c25,
    }
}

impl Bounds {
    /// The constants of Lemma 12.
    pub fn lemma12(&self) -> Lemma12 {
        let l2 = big(self.problem.l2);
        let inverse = if l2.is_zero() { l2 } else { l2.powf(-2.0) };
        let squares = big(self.c0).powf(2.0) * self.square_sum();
        let growth = exp((squares * l2.powf(2.0) * 6.0).value());
        Lemma12 {
            c1: exp(0.75 * self.time_before_start()) * ((inverse + 1.0) * growth + squares * 2.0),
            c2: big(2.0).powf(1.0 + self.gamma) / self.problem.mu,
        }
    }

    /// Lemma 12's bound (213) on E‖xₖ‖².
    pub fn lemma12_bound(&self, k: u64) -> LogValue {
        let Lemma12 { c1, c2 } = self.lemma12();
        self.moment_bound([c1, c2], 1.0, self.problem.sigma2, k, self.k0)
    }

    /// The constant of Corollary 2.
    pub fn corollary2(&self) -> Corollary2 {
        let Lemma12 { c1, c2 } = self.lemma12();
        let d1 = self.absorb_transient(c1, c2, 1.0).d;
        Corollary2 { d1 }
    }

    /// The constants of Proposition 3 for the moment of order 2p.
    ///
    /// # Errors
    /// Unless 2 ≤ p ≤ 1000.
    pub fn proposition3(&self, p: u32) -> Result<Proposition3> {
        Ok(self.moment_constants(require_half_order(p)?).0)
    }

    /// Proposition 3's bound (244) on E‖xₖ‖²ᵖ, where `sigma` is σ₂ₚ of A7.
    ///
    /// # Errors
    /// Unless 2 ≤ p ≤ 1000 and `sigma` ≥ 0.
    pub fn proposition3_bound(&self, p: u32, sigma: f64, k: u64) -> Result<LogValue> {
        require("sigma", sigma, sigma >= 0.0, "at least 0")?;
        let Proposition3 { c1, c2, .. } = self.proposition3(p)?;
        Ok(self.moment_bound([c1, c2], p.into(), sigma, k, self.k0))
    }

    /// The constants of Corollary 3 for the moment of order 2p.
    ///
    /// # Errors
    /// Unless 2 ≤ p ≤ 1000.
    pub fn corollary3(&self, p: u32) -> Result<Corollary3> {
        Ok(self.moment_constants(require_half_order(p)?).1)
    }

    /// The constants of Corollary 4.
    pub fn corollary4(&self) -> Corollary4 {
        let Proposition3 { c1, c2, c4, c5 } = self.moment_constants(2).0;
        Corollary4 {
            c41: c1,
            c42: c2,
            c24: c4,
            c25: c5,
        }
    }

    /// Corollary 4's bound (301) on E‖xₖ‖⁴.
    pub fn corollary4_bound(&self, k: u64) -> LogValue {
        let Corollary4 { c41, c42, .. } = self.corollary4();
        self.moment_bound([c41, c42], 2.0, self.problem.sigma4, k, 0.0)
    }

    /// The induction from Corollary 2 up to the moment of order 2p, for p ≥ 2.
    pub(super) fn moment_constants(&self, p: u32) -> (Proposition3, Corollary3) {
        let first = self.induction_step(self.corollary2().d1, 2.0);
        (3..=p).fold(first, |(_, lower), p| {
            self.induction_step(lower.d, p.into())
        })
    }

    fn induction_step(&self, lower: LogValue, p: f64) -> (Proposition3, Corollary3) {
        let (c0, gamma, lipschitz) = (self.c0, self.gamma, self.problem.l1 + self.problem.l2);
        let squares = self.read(1.0, c0 * c0) * self.square_sum();
        let growth = (5.0 * p * c0 * lipschitz).exp() * (2.0 * p * lipschitz).powi(2) * squares;
        let c4 =
            (exp(growth) + 1.0) * exp(p * self.time_before_start()) / (gamma * (p + 1.0) - 1.0);
        let c5 = big(2.0).powf(1.0 + gamma * p) / (p * self.mixing());

        let base = 4.0 * c0.sqrt() * (gamma / 2.0).exp2() + gamma.exp2() + 4.0 * c0;
        let (inherited, split) = (lower * big(base).powf(p), big(2.0).powf(2.0 * p - 1.0));
        let c1 = split * (inherited * big(c0).powf(p) + 1.0) * c4;
        let c2 = split * inherited * c5;
        (
            Proposition3 { c1, c2, c4, c5 },
            self.absorb_transient(c1, c2, p),
        )
    }

    /// Bounds the transient of a moment by a multiple of αₖᵖ.
    fn absorb_transient(&self, c1: LogValue, c2: LogValue, p: f64) -> Corollary3 {
        let ratio = self.gamma * self.horizon();
        let c5 = (big(4.0 * ratio / E) / self.mixing() / self.read(p, 1.0)).powf(p * ratio);
        let d = c1 * (big(self.c0).powf(-p) + c2) * c5;
        Corollary3 { c5, d }
    }

    /// μc₀k₀^(1−γ)/(1 − γ).
    fn time_before_start(&self) -> f64 {
        self.mixing() * self.horizon() * self.k0.powf(1.0 - self.gamma)
    }

    fn moment_bound(&self, c: [LogValue; 2], p: f64, sigma: f64, k: u64, offset: f64) -> LogValue {
        let stationary = (big(sigma).powf(2.0) * self.step(k)).powf(p);
        c[0] * self.faded_start(p, sigma, k as f64 + offset) + c[1] * stationary
    }
}

fn require_half_order(p: u32) -> Result<u32> {
    let allowed = (2..=HIGHEST_ORDER).contains(&p);
    require("p", p.into(), allowed, "from 2 to 1000").map(|_| p)
}
