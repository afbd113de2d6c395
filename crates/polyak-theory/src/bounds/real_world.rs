//! The Gaussian approximation of √n(θ̄ₙ − θ*) (Appendix B).

use std::f64::consts::SQRT_2;

use super::{Bounds, Lemma6, Lemma7, Lemma12, RateBound, big};
use crate::LogValue;

constants! {
    /// Lemma 17: ‖H(θ)‖ ≤ L_H‖θ − θ*‖², where H is what G leaves of the gradient.
    Lemma17 {
        /// L_H = max(L₃, 2L₁/β).
        l_h,
    }
}

constants! {
    /// Lemma 4: the root mean square of the normalised remainder Dₙ.
    Lemma4 {
        /// T₁(μc₀/4) (83).
        t1,
        /// M₁,₁ (85).
        m11,
        /// M₁,₂ (85).
        m12,
        /// M₁,₃ (85).
        m13,
    }
}

constants! {
    /// Lemma 5: how much Dₙ changes when single samples are drawn anew.
    ///
    /// Its step (105) is false, and so is the lemma. In either reading these are its formulas,
    /// and they are unproven.
    Lemma5 {
        /// T₁(μc₀/8) (83).
        t1,
        /// T₂(μc₀/(1 − γ)) (83).
        t2,
        /// M₂,₁ (95).
        m21,
        /// M₂,₂ (95).
        m22,
        /// M₂,₃ (95). The corrected reading has the √c₀ that (104) drops.
        m23,
    }
}

constants! {
    /// Theorem 2: the convex distance from √n(θ̄ₙ − θ*) to N(0, Σₙ).
    ///
    /// The corrected reading doubles Lemma 5's terms, as (77) does. C₄ and C₆ rest on that lemma,
    /// and are unproven.
    Theorem2 {
        /// M₃,₁ (81).
        m31,
        /// M₃,₂ (81).
        m32,
        /// M₃,₃ (81).
        m33,
        /// M₃,₄ (81).
        m34,
        /// C₄ (82), of n^(−½).
        c4,
        /// C₅ (82), of n^(½−γ).
        c5,
        /// C₆ (82), of n^(−γ/2).
        c6,
    }
}

impl Bounds {
    /// The constant of Lemma 17.
    pub fn lemma17(&self) -> Lemma17 {
        let far = big(self.problem.l1) * 2.0 / self.problem.beta;
        let l_h = big(self.problem.l3).max(far);
        Lemma17 { l_h }
    }

    /// The constants of Lemma 4.
    pub fn lemma4(&self) -> Lemma4 {
        let (second, fourth) = (self.lemma12(), self.corollary4());
        let (scale, l_h, l2) = (self.normalised_share(), self.lemma17().l_h, self.problem.l2);
        let t1 = self.t1(self.mixing() / 4.0);
        let transient = t1 * (l_h + l2) * fourth.c41.max(second.c1).sqrt();
        Lemma4 {
            t1,
            m11: scale * (transient + self.inverse_first_step()),
            m12: scale * l_h * fourth.c42.sqrt() * self.c0 * self.horizon(),
            m13: scale * l2 * (second.c2 * self.c0 * self.horizon()).sqrt(),
        }
    }

    /// Lemma 4's bound (84) on E^½‖Dₙ‖², where Dₙ = Σₙ^(−½)D.
    pub fn lemma4_bound(&self) -> RateBound {
        let Lemma4 { m11, m12, m13, .. } = self.lemma4();
        self.remainder_bound([m11, m12, m13], -self.gamma / 2.0)
    }

    /// The constants of Lemma 5.
    pub fn lemma5(&self) -> Lemma5 {
        let Lemma12 { c1, c2 } = self.lemma12();
        let (Lemma6 { r1, r2, r3 }, Lemma7 { r41, r42, r43 }) = (self.lemma6(), self.lemma7());
        let (scale, l_h, l2) = (self.normalised_share(), self.lemma17().l_h, self.problem.l2);
        let t1 = self.t1(self.mixing() / 8.0);
        let t2 = self.t2(self.mixing() * self.horizon());
        let early = self.step(0) * self.c0;
        let transient = ((c1 + early * r1 * r2) * 2.0)
            .sqrt()
            .max(early * (r41 * r42).sqrt());
        let stationary = ((c2 + r1 * r3 * self.c0 * t2) * self.read(1.0, self.c0)).sqrt();
        Lemma5 {
            t1,
            t2,
            m21: scale * t1 * t2 * (l_h + l2) * transient,
            m22: scale * l_h * self.c0 * (r41 * r43).sqrt() * t2 * self.horizon(),
            m23: scale * SQRT_2 * l2 * stationary / (1.0 - self.gamma / 2.0),
        }
    }

    /// The right side of (94), which Lemma 5 claims as a bound on Σᵢ E^½‖Dₙ − Dₙ⁽ⁱ⁾‖².
    /// With L₂ = 0 it decays, while the left side grows as n^((1−γ)/2).
    pub fn lemma5_bound(&self) -> RateBound {
        let Lemma5 { m21, m22, m23, .. } = self.lemma5();
        self.remainder_bound([m21, m22, m23], 0.5 - self.gamma / 2.0)
    }

    /// The constants of Theorem 2.
    pub fn theorem2(&self) -> Theorem2 {
        let (size, change, scale) = (self.lemma4(), self.lemma5(), self.normalised_share());
        let (sigma2, sigma4) = (self.problem.sigma2, big(self.problem.sigma4));
        let (root_d, swap) = (self.dim().sqrt(), scale * sigma2 * self.read(1.0, 2.0));
        let m31 = (scale * sigma4).powf(3.0) * 259.0;
        let m32 = size.m11 * 2.0 * root_d + swap * change.m21;
        let m33 = size.m12 * 2.0 * root_d * sigma4.powf(2.0);
        let m34 = (size.m13 * 2.0 * root_d + swap * change.m23) * sigma2
            + swap * change.m22 * sigma4.powf(2.0);
        Theorem2 {
            m31,
            m32,
            m33,
            m34,
            c4: m31 * root_d + m32 * self.start_and_noise(),
            c5: m33,
            c6: m34,
        }
    }

    /// Theorem 2's bound (24) on the convex distance from √n(θ̄ₙ − θ*) to N(0, Σₙ).
    pub fn theorem2_bound(&self) -> RateBound {
        let Theorem2 { c4, c5, c6, .. } = self.theorem2();
        self.three_rates([c4, c5, c6], [0.0; 3])
    }

    /// Theorem 4's bound (38) on the convex distance from √n(θ̄ₙ − θ*) to N(0, Σ∞).
    pub fn theorem4_bound(&self) -> RateBound {
        self.theorem2_bound().plus(self.lemma1_bound())
    }

    /// The terms in n^(−½), n^(½−γ) and n^(−γ/2) that Theorems 1 to 3 share.
    pub(super) fn three_rates(&self, constants: [LogValue; 3], log_powers: [f64; 3]) -> RateBound {
        let powers = [-0.5, 0.5 - self.gamma, -self.gamma / 2.0];
        RateBound::new([0, 1, 2].map(|term| (constants[term], log_powers[term], powers[term])))
    }

    /// C_Σ·C_Q, which bounds ‖Σₙ^(−½)Qᵢ‖.
    pub(super) fn normalised_share(&self) -> LogValue {
        let lemma3 = self.lemma3();
        lemma3.c_sigma * lemma3.c_q
    }

    /// δ + δ² + σ₂ + σ₄².
    fn start_and_noise(&self) -> LogValue {
        let start = big(self.instance.start_distance);
        start + start.powf(2.0) + self.problem.sigma2 + big(self.problem.sigma4).powf(2.0)
    }

    fn remainder_bound(&self, m: [LogValue; 3], last_power: f64) -> RateBound {
        let fourth = big(self.problem.sigma4).powf(2.0);
        RateBound::new([
            (m[0] * self.start_and_noise(), 0.0, -0.5),
            (m[1] * fourth, 0.0, 0.5 - self.gamma),
            (m[2] * self.problem.sigma2, 0.0, last_power),
        ])
    }
}
