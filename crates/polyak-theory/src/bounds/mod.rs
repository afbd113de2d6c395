//! The explicit constants of the paper's results, and their bounds as functions of n.
//!
//! The paper uses names such as C₁ for several things, so each result has a type of its own.
//! [`Bounds`] computes them all.

/// Declares the constants of one result, and lists them by name.
macro_rules! constants {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: LogValue,)+
        }

        impl $name {
            pub(super) fn named(self) -> Vec<(String, LogValue)> {
                let result = stringify!($name).to_lowercase();
                vec![$((format!("{result}.{}", stringify!($field)), self.$field)),+]
            }
        }
    };
}

mod bootstrap_world;
mod covariance;
mod high_probability;
mod last_iterate;
mod rate;
mod real_world;
mod stability;
mod sums;

pub use bootstrap_world::{Lemma2, Lemma8, Lemma9, Proposition1, Proposition2, Theorem1, Theorem3};
pub use covariance::{Lemma1, Lemma3, Lemma11, Theorem5};
pub use high_probability::{Lemma13, Lemma14};
pub use last_iterate::{Corollary2, Corollary3, Corollary4, Lemma12, Proposition3};
use polyak_oracle::Constants;
use polyak_schedule::Schedule;
pub use rate::{RateBound, Term};
pub use real_world::{Lemma4, Lemma5, Lemma17, Theorem2};
pub use stability::{Lemma6, Lemma7};

use crate::error::{Result, require, require_positive};
use crate::{Instance, LogValue};

/// Which form of the paper's constants to compute.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// With the errata repaired. Each constant says where that changes it. This is no new proof:
    /// in particular Lemma 5 is false as printed, and what rests on it remains unproven.
    #[default]
    Corrected,
    /// As printed, but for three slips that leave no formula to compute: the parentheses of (82),
    /// c₀² in (95), and the name M₃,₃ᵇ in (132).
    Printed,
}

/// The constants and bounds of one [`Instance`] in one [`Reading`].
///
/// They are computed whether or not the assumptions hold: ask [`Instance::assumptions`].
/// Throughout, xₖ = θₖ − θ* and δ = ‖x₀‖.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    instance: Instance,
    reading: Reading,
    problem: Constants,
    c0: f64,
    k0: f64,
    gamma: f64,
}

impl Bounds {
    /// The bounds for `instance`.
    ///
    /// # Errors
    /// Unless μ > 0, ½ < γ < 1 and k₀ ≥ 1, without which the formulas mean nothing. The printed
    /// reading also needs L₂ > 0, since (214) divides by it.
    pub fn new(instance: &Instance, reading: Reading) -> Result<Self> {
        let Instance {
            problem, schedule, ..
        } = *instance;
        let (c0, k0, gamma) = (schedule.c0(), schedule.k0(), schedule.gamma());
        require_positive("mu", problem.mu)?;
        let inside = gamma > 0.5 && gamma < 1.0;
        require("gamma", gamma, inside, "between 1/2 and 1, both excluded")?;
        require("k0", k0, k0 >= 1.0, "at least 1")?;
        let defined = reading == Reading::Corrected || problem.l2 > 0.0;
        require("l2", problem.l2, defined, "positive in the printed reading")?;
        Ok(Self {
            instance: *instance,
            reading,
            problem,
            c0,
            k0,
            gamma,
        })
    }

    /// Every constant, under a name such as `theorem2.c4`, each after those that it is built on.
    /// Proposition 3 and Corollary 3 are given for the fourth moment.
    pub fn constants(&self) -> Vec<(String, LogValue)> {
        let (proposition3, corollary3) = self.moment_constants(2);
        let results = [
            self.lemma17().named(),
            self.lemma3().named(),
            self.lemma11().named(),
            self.lemma1().named(),
            self.theorem5().named(),
            self.lemma12().named(),
            self.corollary2().named(),
            proposition3.named(),
            corollary3.named(),
            self.corollary4().named(),
            self.lemma6().named(),
            self.lemma7().named(),
            self.lemma4().named(),
            self.lemma5().named(),
            self.theorem2().named(),
            self.lemma2().named(),
            self.lemma13().named(),
            self.lemma14().named(),
            self.lemma8().named(),
            self.lemma9().named(),
            self.proposition1().named(),
            self.proposition2().named(),
            self.theorem3().named(),
            self.theorem1().named(),
        ];
        results.concat()
    }

    fn read<T>(&self, printed: T, corrected: T) -> T {
        match self.reading {
            Reading::Printed => printed,
            Reading::Corrected => corrected,
        }
    }

    fn step(&self, k: u64) -> LogValue {
        big(self.instance.schedule.step(k))
    }

    fn dim(&self) -> f64 {
        self.instance.dim as f64
    }

    /// μc₀, which sets how fast the start is forgotten.
    fn mixing(&self) -> f64 {
        self.problem.mu * self.c0
    }

    /// 1/(1 − γ).
    fn horizon(&self) -> f64 {
        (1.0 - self.gamma).recip()
    }

    /// 1/(2γ − 1), which bounds Σ(αₖ/c₀)².
    fn square_sum(&self) -> f64 {
        (2.0 * self.gamma - 1.0).recip()
    }

    /// k₀^γ/c₀ = 1/α₀.
    fn inverse_first_step(&self) -> LogValue {
        big(self.k0).powf(self.gamma) / self.c0
    }

    /// δ^(2p) + σ^(2p), faded by exp(−pμc₀t^(1−γ)/4).
    fn faded_start(&self, p: f64, sigma: f64, t: f64) -> LogValue {
        let start = big(self.instance.start_distance).powf(2.0 * p) + big(sigma).powf(2.0 * p);
        start * exp(-p * self.mixing() * t.powf(1.0 - self.gamma) / 4.0)
    }
}

fn big(value: f64) -> LogValue {
    LogValue::new(value)
}

fn exp(exponent: f64) -> LogValue {
    LogValue::from_ln(exponent)
}

/// The order p of a moment in Lemmas 8, 9, 14 and 15.
fn require_order(p: f64) -> Result<f64> {
    require("p", p, p >= 2.0 && p.is_finite(), "at least 2 and finite")
}
