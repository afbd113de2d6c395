//! Format 1 of checkpoints, which release 0.1 wrote. It is only read.
//!
//! Files hold these fields and variants by position, and users' JSON holds them by name. So nothing
//! here may change, and nothing here may use a type from elsewhere.

use serde::Deserialize;

/// A checkpoint of format 1. `try_into` checks it and gives today's.
#[derive(Debug, Clone, Deserialize)]
pub struct Checkpoint {
    pub(super) time: Time,
    pub(super) averaging: Averaging,
    pub(super) law: Law,
    pub(super) seed: u64,
    pub(super) paths: Paths,
    pub(super) remainder: Remainder,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Time {
    pub(super) steps: u64,
    pub(super) step: f64,
    pub(super) total_weight: f64,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Averaging(pub(super) Rule);

#[derive(Debug, Clone, Deserialize)]
pub(super) enum Rule {
    Equal { burn_in: u64 },
    Efficient { samples_before: u64 },
}

#[derive(Debug, Clone, Deserialize)]
pub(super) enum Law {
    TwoPoint { p_high: f64 },
    ShiftedBeta { alpha: f64, beta: f64 },
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Paths {
    pub(super) dim: usize,
    pub(super) iterates: Vec<f64>,
    pub(super) sums: Vec<f64>,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) enum Remainder {
    Sampler { state: u128, stream: u128 },
    Kernel { damped: bool, waiting: Waiting },
    SingleKernel { damped: bool, waiting: Waiting },
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Waiting {
    pub(super) steps: Vec<Step>,
    pub(super) x: Vec<f64>,
    pub(super) u: Vec<f64>,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Step {
    pub(super) size: f64,
    pub(super) averaging_weight: f64,
    pub(super) y: f64,
    pub(super) offset: f64,
    pub(super) prior_weight: f64,
    pub(super) centre: f64,
    pub(super) key: u64,
    pub(super) weighted: bool,
}
