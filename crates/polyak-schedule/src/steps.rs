use crate::error::require;
use crate::{Schedule, ScheduleError};

const POSITIVE: &str = "positive and finite";

/// The same step size throughout: αₖ = α.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "f64", into = "f64"))]
pub struct Constant(f64);

impl Constant {
    /// Steps of size `step`.
    ///
    /// # Errors
    /// If `step` is not positive and finite.
    pub fn new(step: f64) -> Result<Self, ScheduleError> {
        require("the step size", step, step > 0.0, POSITIVE).map(Self)
    }
}

impl Schedule for Constant {
    #[inline]
    fn step(&self, _: u64) -> f64 {
        self.0
    }

    fn partial_sum(&self, first: u64, last: u64) -> f64 {
        last.checked_sub(first)
            .map_or(0.0, |gaps| (gaps as f64 + 1.0) * self.0)
    }
}

impl TryFrom<f64> for Constant {
    type Error = ScheduleError;

    fn try_from(step: f64) -> Result<Self, ScheduleError> {
        Self::new(step)
    }
}

impl From<Constant> for f64 {
    fn from(schedule: Constant) -> f64 {
        schedule.0
    }
}

/// The bootstrap paper's steps, αₖ = c₀/(k₀ + k)^γ.
///
/// Its theorems ask for ½ < γ < 1 and k₀ ≥ 1 (A8). That is not enforced here.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "[f64; 3]", into = "[f64; 3]"))]
pub struct Polynomial {
    c0: f64,
    k0: f64,
    gamma: f64,
}

impl Polynomial {
    /// The steps c₀/(k₀ + k)^γ. The offset is a float because A5 can ask for one beyond 10³⁰.
    ///
    /// # Errors
    /// Unless c₀ > 0, k₀ ≥ 0 and 0 ≤ γ ≤ 1, all finite.
    pub fn new(c0: f64, k0: f64, gamma: f64) -> Result<Self, ScheduleError> {
        Ok(Self {
            c0: require("c0", c0, c0 > 0.0, POSITIVE)?,
            k0: require("k0", k0, k0 >= 0.0, "at least 0 and finite")?,
            gamma: require("gamma", gamma, (0.0..=1.0).contains(&gamma), "from 0 to 1")?,
        })
    }

    /// The scale c₀.
    pub fn c0(&self) -> f64 {
        self.c0
    }

    /// The offset k₀.
    pub fn k0(&self) -> f64 {
        self.k0
    }

    /// The exponent γ.
    pub fn gamma(&self) -> f64 {
        self.gamma
    }
}

impl Schedule for Polynomial {
    #[inline]
    fn step(&self, k: u64) -> f64 {
        let base = self.k0 + k as f64;
        // The usual exponent, by two roots: a power would cost a tenth of a small regression's step.
        if self.gamma == 0.75 {
            let root = base.sqrt();
            return self.c0 / (root * root.sqrt());
        }
        self.c0 / base.powf(self.gamma)
    }
}

/// From `[c0, k0, gamma]`.
impl TryFrom<[f64; 3]> for Polynomial {
    type Error = ScheduleError;

    fn try_from([c0, k0, gamma]: [f64; 3]) -> Result<Self, ScheduleError> {
        Self::new(c0, k0, gamma)
    }
}

impl From<Polynomial> for [f64; 3] {
    fn from(schedule: Polynomial) -> Self {
        [schedule.c0, schedule.k0, schedule.gamma]
    }
}

/// Your own steps, made by [`from_fn`].
#[derive(Debug, Clone, Copy)]
pub struct FromFn<F>(F);

/// The schedule whose αₖ is `step(k)`.
pub fn from_fn<F: Fn(u64) -> f64>(step: F) -> FromFn<F> {
    FromFn(step)
}

impl<F: Fn(u64) -> f64> Schedule for FromFn<F> {
    #[inline]
    fn step(&self, k: u64) -> f64 {
        (self.0)(k)
    }
}

/// A schedule whose first steps are computed once, to be shared by many cheap runs.
#[derive(Debug, Clone)]
pub struct Tabulated<S> {
    table: Vec<f64>,
    schedule: S,
}

impl<S: Schedule> Tabulated<S> {
    /// Keeps the steps up to k = `last`, or the first 2²⁴ of them. Later ones come from `schedule`.
    pub fn new(schedule: S, last: u64) -> Self {
        let table = (1..=last.min(1 << 24)).map(|k| schedule.step(k)).collect();
        Self { table, schedule }
    }
}

impl<S: Schedule> Schedule for Tabulated<S> {
    #[inline]
    fn step(&self, k: u64) -> f64 {
        let kept = usize::try_from(k.wrapping_sub(1))
            .ok()
            .and_then(|index| self.table.get(index));
        kept.copied().unwrap_or_else(|| self.schedule.step(k))
    }
}
