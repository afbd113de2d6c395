//! Format 2 of checkpoints, whose fields have names.
//!
//! A field may be added, with a default for the files that lack it. If a release that skipped it
//! would go on wrongly, it also gets a name in [`FEATURES`]. No field may change its name or meaning.

use serde::{Deserialize, Serialize};

use crate::named::Floats;

/// The required features that this release knows.
pub(super) const FEATURES: &[&str] = &[];

#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub(super) steps: u64,
    pub(super) latest_step: f64,
    pub(super) total_weight: f64,
    pub(super) averaging: Averaging,
    pub(super) law: Law,
    pub(super) seed: u64,
    pub(super) dim: usize,
    /// The main path and then the replicas.
    pub(super) iterates: Floats,
    pub(super) sums: Floats,
    pub(super) driver: Driver,
}

impl Checkpoint {
    /// The features that a reader of this checkpoint must know.
    pub(super) fn required(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Averaging {
    Equal { burn_in: u64 },
    Efficient { samples_before: u64 },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Law {
    TwoPoint { p_high: f64 },
    ShiftedBeta { alpha: f64, beta: f64 },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Driver {
    Oracle(Oracle),
    Kernel(Kernel),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Oracle {
    /// The state and the stream of a `Pcg64Dxsm`.
    pub(super) sampler: [u128; 2],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Kernel {
    pub(super) damped: bool,
    pub(super) single_precision: bool,
    /// The steps that the replicas have yet to take, whose rows are `x` and `u`.
    pub(super) waiting: Vec<Step>,
    pub(super) x: Floats,
    pub(super) u: Floats,
}

#[derive(Serialize, Deserialize)]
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
