//! Format 2 of checkpoints, whose fields have names.
//!
//! A field may be added, with a default for the files that lack it. If a release that skipped it
//! would go on wrongly, it also gets a name in [`FEATURES`]. No field may change its name or meaning.

use serde::{Deserialize, Serialize};

use crate::named::Floats;

/// The required features that this release knows.
pub(super) const FEATURES: &[&str] = &[
    "chain",
    "optimizer",
    "dependent",
    "other-intervals",
    "lap",
    "thinned",
];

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
    pub(super) checks: Option<Checks>,
    pub(super) driver: Driver,
}

impl Checkpoint {
    /// The features that a reader of this checkpoint must know.
    pub(super) fn required(&self) -> Vec<&'static str> {
        let used = match &self.driver {
            Driver::Oracle(oracle) => vec![
                ("chain", oracle.chain.is_some()),
                ("optimizer", oracle.optimizer.is_some()),
                ("dependent", oracle.dependence.is_some()),
                (
                    "other-intervals",
                    oracle.random_scaling.is_some()
                        || oracle.batch_means.is_some()
                        || oracle.plug_in.is_some(),
                ),
            ],
            Driver::Kernel(kernel) => {
                vec![("lap", kernel.lap.is_some()), ("thinned", kernel.thinned)]
            }
        };
        let used = used.into_iter().filter(|(_, used)| *used);
        used.map(|(name, _)| name).collect()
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
    Oracle(Box<Oracle>),
    Kernel(Kernel),
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Oracle {
    /// The state and the stream of a `Pcg64Dxsm`.
    pub(super) sampler: [u128; 2],
    pub(super) chain: Option<Floats>,
    /// The rule and the paths' states, unless the steps are plain.
    pub(super) optimizer: Option<(Rule, Floats)>,
    pub(super) dependence: Option<Dependence>,
    pub(super) random_scaling: Option<RandomScaling>,
    pub(super) batch_means: Option<BatchMeans>,
    pub(super) plug_in: Option<PlugIn>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Kernel {
    pub(super) damped: bool,
    pub(super) single_precision: bool,
    /// The steps that the replicas have yet to take, whose rows are `x` and `u`.
    pub(super) waiting: Vec<Step>,
    pub(super) x: Floats,
    pub(super) u: Floats,
    #[serde(default)]
    pub(super) thinned: bool,
    pub(super) lap: Option<Lap>,
}

/// What the replicas have done in single precision since they stood at `iterates` and `sums`.
#[derive(Serialize, Deserialize)]
pub(super) struct Lap {
    pub(super) origin: Floats,
    /// From the origin, as are the sums.
    pub(super) distances: Floats,
    pub(super) sums: Floats,
    pub(super) weight: f64,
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

#[derive(Serialize, Deserialize)]
pub(super) enum Rule {
    Momentum { beta: f64 },
    AdaGrad { epsilon: f64 },
    Adam { betas: [f64; 2], epsilon: f64 },
    Preconditioned { rows: Floats },
    Custom { name: String },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Dependence {
    pub(super) anchor: Floats,
    pub(super) quarters: Floats,
    pub(super) block_squares: Floats,
    pub(super) quarter_squares: Floats,
    pub(super) shares: [f64; 2],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Scatter {
    pub(super) weight: f64,
    pub(super) mean: Floats,
    pub(super) squares: Floats,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RandomScaling {
    pub(super) count: u64,
    pub(super) mean: Floats,
    pub(super) scatter: Scatter,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Batches {
    Growing { gamma: f64 },
    Equal { length: u64 },
}

#[derive(Serialize, Deserialize)]
pub(super) struct BatchMeans {
    pub(super) batches: Batches,
    pub(super) count: u64,
    pub(super) mean: Floats,
    pub(super) finished: u64,
    pub(super) batch_mean: Floats,
    pub(super) scatter: Scatter,
    pub(super) total_length: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PlugIn {
    pub(super) count: u64,
    pub(super) jacobian: Floats,
    pub(super) products: Floats,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Checks {
    pub(super) start: Option<Floats>,
    pub(super) latest_key: Option<u64>,
    pub(super) first_keys: Vec<u64>,
    pub(super) adjacent_keys: bool,
    pub(super) recurring_keys: bool,
    pub(super) open_stretches: Floats,
    pub(super) windows: [Window; 2],
    pub(super) milestones: Vec<Milestone>,
    pub(super) snapshots: Vec<Snapshot>,
}

/// Of stretches of 1, 4, 16, 64, 256 and 1024 steps.
#[derive(Serialize, Deserialize)]
pub(super) struct Window {
    pub(super) counts: [u64; 6],
    pub(super) new_keys: u64,
    /// 1, 2, 3, 4 and 6.
    pub(super) powers: [Floats; 5],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Milestone {
    pub(super) kept: u64,
    pub(super) weight: f64,
    pub(super) estimate: Floats,
    pub(super) variances: Floats,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub(super) kept: u64,
    pub(super) weight: f64,
    pub(super) averages: Floats,
}
