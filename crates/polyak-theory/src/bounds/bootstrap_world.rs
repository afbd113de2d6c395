//! The Gaussian approximation of the replicas, and the bootstrap's validity (Appendices A and C).

use std::f64::consts::{E, SQRT_2};

use super::{Bounds, RateBound, big, exp, require_order};
use crate::LogValue;
use crate::error::{Result, require};
use crate::special::first_where;

constants! {
    /// Lemma 2: Σₙᵇ concentrates around Σₙ.
    Lemma2 {
        /// C_Q,ξ (56).
        c_q_xi,
    }
}

constants! {
    /// Lemma 8: the martingale part D₁ᵇ of the replicas' remainder.
    Lemma8 {
        /// M₁,₁ᵇ (148).
        m11,
    }
}

constants! {
    /// Lemma 9: the part D₂ᵇ of the replicas' remainder that curvature leaves.
    Lemma9 {
        /// M₂,₁ᵇ (159).
        m21,
    }
}

constants! {
    /// Proposition 1: what a remainder adds to a convex distance.
    Proposition1 {
        /// The bound 4d^¼ on the isoperimetric constant c_d of convex sets (134).
        c_d,
    }
}

constants! {
    /// Proposition 2: the moments of the replicas' remainder Dᵇ.
    ///
    /// The corrected reading is that of Lemmas 8 and 9. The printed one has a needless k₀^(1−γ).
    Proposition2 {
        /// M₁,₁ᵇ (141).
        m11,
        /// M₂,₁ᵇ (141).
        m21,
    }
}

constants! {
    /// Theorem 3: the convex distance from √n(θ̄ₙᵇ − θ̄ₙ), given the data, to N(0, Σₙᵇ).
    ///
    /// The corrected reading keeps the powers of e that (131) loses, and raises Proposition 2's
    /// constants to 1 where (130) assumes that.
    Theorem3 {
        /// M₃,₁ᵇ (132).
        m31,
        /// M₃,₂ᵇ (132).
        m32,
        /// M₃,₃ᵇ (132).
        m33,
    }
}

constants! {
    /// Theorem 1: the convex distance between the bootstrap's law and the true one.
    /// C₁ and C₃ inherit the unproven constants of Theorem 2.
    Theorem1 {
        /// C₁ (54). The corrected reading has 1 + ln 2d for ln 2d.
        c1,
        /// C₂ (54).
        c2,
        /// C₃ (54).
        c3,
        /// (20·C_Q,ξ·C_Σ²)²/9, which A6 asks n/ln(2dn) to reach.
        a6_threshold,
    }
}

impl Bounds {
    /// The constant of Lemma 2.
    pub fn lemma2(&self) -> Lemma2 {
        let noise = big(self.problem.c1_xi).powf(2.0) + self.instance.noise_max;
        let c_q_xi = self.lemma3().c_q.powf(2.0) * noise;
        Lemma2 { c_q_xi }
    }

    /// Lemma 2's bound (55) on ‖Σₙᵇ − Σₙ‖, which holds except with probability 1/n.
    pub fn lemma2_bound(&self, n: u64) -> LogValue {
        let n = n.max(1) as f64;
        self.lemma2().c_q_xi * (10.0 / 3.0 * ((2.0 * self.dim() * n).ln() / n).sqrt())
    }

    /// Corollary 1's lower bound 1/(2C_Σ²) on λ_min(Σₙᵇ) (60).
    pub fn corollary1_bound(&self) -> LogValue {
        self.lemma3().c_sigma.powf(-2.0) / 2.0
    }

    /// The constant of Lemma 8.
    pub fn lemma8(&self) -> Lemma8 {
        let lipschitz = self.problem.l1.max(self.problem.l2);
        let m11 = self.replica_scale() * lipschitz * self.path_level().sqrt() * 4.0 / SQRT_2;
        Lemma8 { m11 }
    }

    /// Lemma 8's bound (147) on E^(1/p)‖D₁ᵇ‖ᵖ.
    ///
    /// # Errors
    /// Unless p ≥ 2.
    pub fn lemma8_bound(&self, p: f64, n: u64) -> Result<LogValue> {
        Ok(self.lemma8().m11 * self.remainder_rates(p, n)?[0])
    }

    /// The constant of Lemma 9.
    pub fn lemma9(&self) -> Lemma9 {
        let m21 = self.replica_scale() * self.lemma17().l_h * self.path_level() * 1.5;
        Lemma9 { m21 }
    }

    /// Lemma 9's bound (157) on E^(1/p)‖D₂ᵇ‖ᵖ.
    ///
    /// # Errors
    /// Unless p ≥ 2.
    pub fn lemma9_bound(&self, p: f64, n: u64) -> Result<LogValue> {
        Ok(self.lemma9().m21 * self.remainder_rates(p, n)?[1])
    }

    /// The constant of Proposition 1.
    pub fn proposition1(&self) -> Proposition1 {
        let c_d = big(self.dim()).powf(0.25) * 4.0;
        Proposition1 { c_d }
    }

    /// Proposition 1's bound (135) on how much further X + Y is than X from the standard Gaussian,
    /// in convex distance, where `moment` is E‖Y‖ᵖ.
    ///
    /// # Errors
    /// Unless p ≥ 1 and `moment` ≥ 0.
    pub fn proposition1_bound(&self, p: f64, moment: f64) -> Result<LogValue> {
        require("p", p, p >= 1.0 && p.is_finite(), "at least 1 and finite")?;
        require("the moment", moment, moment >= 0.0, "at least 0")?;
        Ok((self.proposition1().c_d.powf(p) * moment).powf((p + 1.0).recip()) * 2.0)
    }

    /// The constants of Proposition 2.
    pub fn proposition2(&self) -> Proposition2 {
        let excess = big(self.read(self.k0.powf(1.0 - self.gamma), 1.0));
        Proposition2 {
            m11: self.lemma8().m11 * excess.sqrt(),
            m21: self.lemma9().m21 * excess,
        }
    }

    /// Proposition 2's bound (140) on E^(1/p)‖Dᵇ‖ᵖ. Times n^(1/p) it is (142), which bounds the
    /// moment given the data, except with probability 1/n.
    ///
    /// # Errors
    /// Unless p ≥ 2.
    pub fn proposition2_bound(&self, p: f64, n: u64) -> Result<LogValue> {
        let (Proposition2 { m11, m21 }, rates) = (self.proposition2(), self.remainder_rates(p, n)?);
        Ok(m11 * rates[0] + m21 * rates[1])
    }

    /// The constants of Theorem 3.
    pub fn theorem3(&self) -> Theorem3 {
        let Proposition2 { m11, m21 } = self.proposition2();
        let floor = self.read(LogValue::ZERO, big(1.0));
        let scale = self.proposition1().c_d * self.lemma3().c_sigma * 2.0 * SQRT_2;
        let summand = self.normalised_share() * SQRT_2 * self.problem.c1_xi;
        Theorem3 {
            m31: summand.powf(3.0) * 259.0 * self.instance.weight_max * self.dim().sqrt(),
            m32: scale * m21.max(floor) * exp(self.read(1.5, 3.5) + self.gamma),
            m33: scale * m11.max(floor) * exp(self.read(1.5, 2.5) + self.gamma / 2.0),
        }
    }

    /// Theorem 3's bound (33), which holds except with probability 2/n.
    pub fn theorem3_bound(&self) -> RateBound {
        let Theorem3 { m31, m32, m33 } = self.theorem3();
        self.three_rates([m31, m32, m33], [0.0, 1.0, 1.5])
    }

    /// The constants of Theorem 1.
    pub fn theorem1(&self) -> Theorem1 {
        let (real, replica) = (self.theorem2(), self.theorem3());
        let spread = self.lemma2().c_q_xi * self.lemma3().c_sigma.powf(2.0);
        let logarithm = self.read(0.0, 1.0) + (2.0 * self.dim()).ln();
        Theorem1 {
            c1: real.c4 + replica.m31 + spread * 5.0 * (self.dim() * logarithm).sqrt(),
            c2: real.c5 + replica.m32,
            c3: real.c6 + replica.m33,
            a6_threshold: (spread * 20.0).powf(2.0) / 9.0,
        }
    }

    /// Theorem 1's bound (16), which holds except with probability 2/n.
    pub fn theorem1_bound(&self) -> RateBound {
        let Theorem1 { c1, c2, c3, .. } = self.theorem1();
        self.three_rates([c1, c2, c3], [0.5, 1.0, 1.5])
    }

    /// The least n that A6 allows: n ≥ e³ and n/ln(2dn) ≥ max(1, [`Theorem1::a6_threshold`]).
    pub fn smallest_n(&self) -> LogValue {
        let threshold = self.theorem1().a6_threshold.ln().max(0.0);
        let ln_2d = (2.0 * self.dim()).ln();
        exp(first_where(|ln_n| {
            ln_n >= 3.0 && ln_n - (ln_2d + ln_n).ln() >= threshold
        }))
    }

    /// C_Q(W_max + 1)/(1 − γ).
    fn replica_scale(&self) -> LogValue {
        self.lemma3().c_q * (self.instance.weight_max + 1.0) * self.horizon()
    }

    /// c₀·max(K₁, K₂).
    fn path_level(&self) -> LogValue {
        self.lemma13().k1.max(self.lemma14().k2) * self.c0
    }

    /// What multiplies M₁,₁ᵇ and M₂,₁ᵇ in (140).
    fn remainder_rates(&self, p: f64, n: u64) -> Result<[LogValue; 2]> {
        let (p, n) = (require_order(p)?, big(n.max(1) as f64));
        let union = (n * E).powf(p.recip());
        Ok([
            union * big(p).powf(1.5) * n.powf(-self.gamma / 2.0),
            union.powf(2.0) * p * n.powf(0.5 - self.gamma),
        ])
    }
}
