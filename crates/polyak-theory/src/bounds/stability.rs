//! How far the iterates move when one sample is drawn anew (Appendix B.3).

use polyak_schedule::Schedule;

use super::{Bounds, big, exp};
use crate::LogValue;

constants! {
    /// Lemma 6: the mean square of θₖ⁽ⁱ⁾ − θₖ.
    Lemma6 {
        /// R₁ (112).
        r1,
        /// R₂ (112).
        r2,
        /// R₃ (112). The corrected reading does without α₀L₂ ≤ 1, which A8 does not give.
        r3,
    }
}

constants! {
    /// Lemma 7: the fourth moment of θₖ⁽ⁱ⁾ − θₖ.
    Lemma7 {
        /// R₄,₁ (121). The corrected reading has the c₀² of Lemma 15(a) in its exponent.
        r41,
        /// R₄,₂ (121).
        r42,
        /// R₄,₃ (121), corrected as [`Lemma6::r3`] is.
        r43,
    }
}

impl Bounds {
    /// The constants of Lemma 6.
    pub fn lemma6(&self) -> Lemma6 {
        let (moments, reach) = (
            self.lemma12(),
            self.c0 * (self.problem.l1 + self.problem.l2),
        );
        Lemma6 {
            r1: exp(2.0 * reach * reach * self.square_sum()) * 4.0,
            r2: moments.c1 * big(self.problem.l2).powf(2.0),
            r3: moments.c2 * self.noise_gain() + 1.0,
        }
    }

    /// Lemma 6's bound (111) on E‖θₖ⁽ⁱ⁾ − θₖ‖², where sample i ≥ 1 is drawn anew. It takes O(k − i).
    pub fn lemma6_bound(&self, i: u64, k: u64) -> LogValue {
        let Lemma6 { r1, r2, r3 } = self.lemma6();
        self.gap_bound([r1, r2, r3], 1.0, self.problem.sigma2, i, k)
    }

    /// The constants of Lemma 7.
    pub fn lemma7(&self) -> Lemma7 {
        let (moments, lipschitz) = (self.corollary4(), self.problem.l1 + self.problem.l2);
        let reach = self.read(1.0, self.c0) * lipschitz * (1.0 + 3.0 * self.c0 * lipschitz);
        Lemma7 {
            r41: exp(4.0 * reach * reach * self.square_sum()) * 64.0,
            r42: moments.c41 * big(self.problem.l2).powf(4.0),
            r43: moments.c42 * self.noise_gain().powf(2.0) + 1.0,
        }
    }

    /// Lemma 7's bound (120) on E‖θₖ⁽ⁱ⁾ − θₖ‖⁴, where sample i ≥ 1 is drawn anew. It takes O(k − i).
    pub fn lemma7_bound(&self, i: u64, k: u64) -> LogValue {
        let Lemma7 { r41, r42, r43 } = self.lemma7();
        self.gap_bound([r41, r42, r43], 2.0, self.problem.sigma4, i, k)
    }

    /// The bound on αₖL₂².
    fn noise_gain(&self) -> LogValue {
        let l2 = big(self.problem.l2);
        l2 * self.read(big(1.0), (self.step(0) * l2).max(big(1.0)))
    }

    fn gap_bound(&self, r: [LogValue; 3], p: f64, sigma: f64, i: u64, k: u64) -> LogValue {
        let elapsed = self.instance.schedule.partial_sum(i.saturating_add(1), k);
        let transient = self.faded_start(p, sigma, i as f64 + self.k0 - 1.0);
        let kick = r[1] * transient + r[2] * big(sigma).powf(2.0 * p);
        self.step(i).powf(2.0 * p) * r[0] * exp(-2.0 * p * self.problem.mu * elapsed) * kick
    }
}
