//! Format 2: named fields. A new field needs `#[serde(default)]`, so that earlier states open. If
//! a release that skipped it would give a wrong answer, it also needs a required feature.
//!
//! Vectors and matrices are in standardised columns, and matrices are square.

use std::collections::BTreeMap;

use polyak_engine::Checkpoint;
use polyak_engine::save::Floats;
use polyak_table::{Counts, Design, Levels, Model};
use serde::{Deserialize, Serialize};

use crate::diagnose::{Cause, WarningCode};

#[derive(Serialize, Deserialize)]
pub(super) enum Saved {
    Fit(Box<Fit>),
    Stream(Box<Stream>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Options {
    pub(super) model: Model,
    pub(super) levels: BTreeMap<String, Vec<String>>,
    pub(super) family: String,
    pub(super) tau: Option<f64>,
    pub(super) threshold: Option<f64>,
    pub(super) replicas: usize,
    pub(super) level: f64,
    pub(super) seed: u64,
    pub(super) interval: String,
    pub(super) plain: Option<[f64; 3]>,
    pub(super) memory: usize,
    #[serde(default)]
    pub(super) dependent: bool,
    #[serde(default)]
    pub(super) power: Option<f64>,
    #[serde(default)]
    pub(super) baselines: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) margins: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fit {
    pub(super) options: Options,
    pub(super) design: Design,
    pub(super) counts: Counts,
    pub(super) rows: u64,
    pub(super) scaling: Scaling,
    pub(super) constants: Constants,
    pub(super) estimate: Floats,
    pub(super) replicas: Floats,
    pub(super) hessian: Option<Floats>,
    pub(super) gram: Option<Floats>,
    pub(super) gradient: Option<Floats>,
    /// Empty where it is not known.
    pub(super) skew: Floats,
    pub(super) sandwich: Option<Floats>,
    pub(super) recursion: Option<Checkpoint>,
    pub(super) effective: EffectiveRows,
    /// The first and the end column, the variance and the shortfall.
    pub(super) joint: Vec<(usize, usize, f64, f64)>,
    pub(super) persistence: Option<Persistence>,
    /// For each term, 0 for nothing, 1 for its interval and 2 for all.
    pub(super) withheld: Vec<u8>,
    pub(super) findings: Vec<Finding>,
    pub(super) convergence: Option<Convergence>,
    /// Rows, estimate and standard errors.
    pub(super) path: Vec<(u64, Floats, Floats)>,
    pub(super) fingerprints: Vec<u64>,
    pub(super) receipts: Vec<Receipt>,
    #[serde(default)]
    pub(super) analysis: Analysis,
}

/// What only a fit with all its rows at hand has.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Analysis {
    pub(super) linearised: bool,
    pub(super) second_way: Option<SecondWay>,
    pub(super) absorption: Option<Absorption>,
    /// The estimate and its variance.
    pub(super) dispersion: Option<(f64, Option<f64>)>,
    pub(super) r_squared: Option<f64>,
    pub(super) log_likelihood: Option<f64>,
    pub(super) deviance: Option<f64>,
    pub(super) outcome_mean: Option<f64>,
    pub(super) margins: Vec<Margin>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SecondWay {
    pub(super) clusters: u64,
    pub(super) exact: bool,
    pub(super) std_errors: Floats,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Absorption {
    pub(super) factors: Vec<AbsorbedFactor>,
    pub(super) singletons: u64,
    pub(super) without_variation: u64,
    pub(super) bias_corrected: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AbsorbedFactor {
    pub(super) levels: Levels,
    /// One a level, with 0 for the `unused` ones, since not every format can hold a NaN.
    pub(super) effects: Floats,
    pub(super) unused: Vec<u32>,
    /// Empty if all the levels are connected.
    pub(super) components: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Margin {
    pub(super) name: String,
    pub(super) estimate: f64,
    pub(super) gradient: Floats,
    pub(super) row_variance: f64,
    pub(super) terms: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    pub(super) bytes: u64,
    pub(super) checksum: u32,
    pub(super) rows: Option<u64>,
    pub(super) finished: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Persistence {
    pub(super) part: u64,
    pub(super) parts: u64,
    /// For each term: this part's score, the one before, their squares and their products.
    pub(super) sums: Floats,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Scaling {
    pub(super) kept: Vec<usize>,
    pub(super) centre: Floats,
    pub(super) scale: Floats,
    pub(super) aliases: Floats,
    /// A column, and the multiples of earlier ones that are taken off it.
    pub(super) shears: Vec<(usize, Vec<(usize, f64)>)>,
}

/// What the fit was made with, so that it means the same when the defaults change.
#[derive(Serialize, Deserialize)]
pub(super) struct Constants {
    pub(super) threshold: Option<f64>,
    pub(super) bandwidth: f64,
    pub(super) spread: Floats,
    pub(super) kernel_factor: f64,
    pub(super) gamma: f64,
    pub(super) floor_share: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct EffectiveRows {
    pub(super) units: Floats,
    /// Σv for each term and then Σv², or else the totals of each cluster.
    pub(super) sums: Floats,
    pub(super) clusters: Option<Clusters>,
    pub(super) scarcities: Floats,
    pub(super) shortfalls: Floats,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Clusters {
    pub(super) labels: Vec<u64>,
    pub(super) bucketed: bool,
    pub(super) hashes: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Finding {
    #[serde(with = "SavedCause")]
    pub(super) cause: Cause,
    pub(super) terms: Vec<String>,
    pub(super) shards: Vec<String>,
    pub(super) first_rows: Option<u64>,
    pub(super) gap: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Convergence {
    pub(super) gap: f64,
    pub(super) gap_before_closing: f64,
    pub(super) passes: usize,
    pub(super) pilot_rows: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stream {
    pub(super) options: Options,
    pub(super) input: polyak_table::Stream,
    pub(super) counts_before: Counts,
    pub(super) origin: Option<Origin>,
    pub(super) order: Option<RowOrder>,
    pub(super) phase: Phase,
    pub(super) receipts: Vec<Receipt>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) rows: u64,
    pub(super) kept: Vec<usize>,
    pub(super) estimate: Floats,
    pub(super) replicas: Floats,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RowOrder {
    pub(super) baseline: u64,
    /// The earlier and the later rows, with each column's mean, squares, least and greatest value.
    pub(super) windows: [(u64, Floats); 2],
    pub(super) checks: u64,
    /// Columns, rows and means.
    pub(super) drift: Option<(Vec<usize>, [u64; 2], [f64; 2])>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Phase {
    Pilot,
    Running(Box<Running>),
    LaterPilot(Box<LaterPilot>),
    Plain(Box<Fit>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Running {
    pub(super) start: Fit,
    pub(super) checkpoint: Checkpoint,
    pub(super) hessian: Floats,
    pub(super) floor: Floats,
    pub(super) preconditioner: Floats,
    pub(super) refresh_at: u64,
    pub(super) meat: Option<Floats>,
    pub(super) gradient: Option<Floats>,
    pub(super) inverse_gram: Floats,
    pub(super) outliers: u64,
    /// Leverage, position and column.
    pub(super) worst_outlier: Option<(f64, u64, usize)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct LaterPilot {
    pub(super) earlier: Fit,
    pub(super) wanted: usize,
    /// The rows held, in the columns' own units.
    pub(super) x: Floats,
    pub(super) y: Floats,
    pub(super) offsets: Floats,
    pub(super) weights: Floats,
    pub(super) clusters: Vec<u64>,
}

/// The saved names of [`Cause`], which stops compiling if that type drifts from them.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Cause", rename_all = "kebab-case")]
enum SavedCause {
    Collinear,
    PerfectFit,
    Separation,
    SingleRow,
    SingleCluster,
    IllConditioned {
        jitter: f64,
    },
    Ties {
        narrowing: f64,
        ratio: f64,
    },
    NotConverged {
        passes: usize,
        gap: f64,
        limit: f64,
    },
    Drift {
        column: String,
        rows: [u64; 2],
        means: [f64; 2],
    },
    Moved {
        rows: u64,
        term: String,
        distance: f64,
    },
    Outlier {
        count: u64,
        limit: f64,
        row: u64,
        leverage: f64,
    },
    ShardsDisagree {
        shard: String,
        term: String,
        distance: f64,
    },
    SingleBlock,
    NoVariation,
    TiedOnFit {
        rows: u64,
        expected: usize,
    },
    TiedLevel {
        share: f64,
    },
    FewOutcomes {
        rows: u64,
        outcomes: usize,
    },
    ThinTail {
        freedom: f64,
    },
    Uncorrected {
        freedom: f64,
    },
    ShortBlocks {
        correlation: f64,
    },
    Lagging,
    Narrow {
        width: f64,
    },
    SmallShards {
        shards: usize,
        bias: f64,
    },
    Explained,
    Overdispersed {
        ratio: f64,
    },
    CountsAsWeights {
        rows: u64,
        mean: f64,
    },
    NoMargin {
        column: String,
        reason: String,
    },
    Recorded {
        code: WarningCode,
        message: String,
    },
}
