//! Format 1, frozen: fields in the order of their declaration. Never change a type here.
//!
//! Models, designs, counts, inputs and checkpoints are other crates' to freeze. A type parameter
//! is the part that comes first, which [`super::public`] reads apart.

#![expect(dead_code, reason = "a field that says nothing new must still be read")]

use std::collections::BTreeMap;

use polyak_engine::Checkpoint;
use polyak_table::{Counts, Design, Model};
use serde::Deserialize;

pub(super) type Levels = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
pub(super) enum Saved {
    Fit(Box<Fit>),
    Stream(Box<Stream>),
}

#[derive(Deserialize)]
pub(super) struct Options<M = Model, L = Levels> {
    pub(super) model: M,
    pub(super) levels: L,
    pub(super) family: Family,
    pub(super) tau: Option<f64>,
    pub(super) threshold: Option<f64>,
    pub(super) replicas: usize,
    pub(super) level: f64,
    pub(super) seed: u64,
    pub(super) interval: IntervalKind,
    pub(super) plain: Option<[f64; 3]>,
    pub(super) memory: usize,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Family {
    Linear,
    Logistic,
    Poisson,
    Quantile,
    Huber,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum IntervalKind {
    Normal,
    Basic,
    Percentile,
    Sandwich,
}

#[derive(Deserialize)]
pub(super) struct Fit<O = Options> {
    pub(super) options: O,
    pub(super) design: Design,
    pub(super) counts: Counts,
    pub(super) scaling: Scaling,
    pub(super) criterion: Criterion,
    pub(super) estimate: Vec<f64>,
    pub(super) replicas: Vec<f64>,
    pub(super) information: Option<Information>,
    pub(super) recursion: Option<Checkpoint>,
    pub(super) shares: Shares,
    pub(super) sandwich: Option<Square>,
    pub(super) withheld: Vec<Withheld>,
    pub(super) warnings: Vec<Warning>,
    pub(super) convergence: Option<Convergence>,
    pub(super) path: Vec<PathPoint>,
    pub(super) fingerprints: Vec<u64>,
}

#[derive(Deserialize)]
pub(super) struct Scaling {
    pub(super) terms: usize,
    pub(super) kept: Vec<usize>,
    pub(super) centre: Vec<f64>,
    pub(super) scale: Vec<f64>,
    pub(super) aliases: Vec<f64>,
}

#[derive(Deserialize)]
pub(super) struct Criterion {
    pub(super) loss: Loss,
    pub(super) bandwidth: f64,
}

#[derive(Deserialize)]
pub(super) enum Loss {
    Squared,
    Logistic,
    Poisson,
    Quantile { tau: f64 },
    Huber { threshold: f64 },
}

#[derive(Deserialize)]
pub(super) struct Square {
    pub(super) dim: usize,
    pub(super) values: Vec<f64>,
}

#[derive(Deserialize)]
pub(super) struct Information {
    pub(super) hessian: Square,
    pub(super) gram: Square,
}

#[derive(Deserialize)]
pub(super) struct Shares {
    pub(super) units: Vec<f64>,
    pub(super) sums: Sums,
}

#[derive(Deserialize)]
pub(super) enum Sums {
    Rows {
        first: Vec<f64>,
        second: Vec<f64>,
    },
    Clusters {
        totals: BTreeMap<u64, Vec<f64>>,
        bucketed: bool,
        census: Census,
        used_up: Vec<f64>,
    },
}

#[derive(Deserialize)]
pub(super) struct Census {
    pub(super) labels: Vec<u64>,
    pub(super) tidy: usize,
}

#[derive(Deserialize)]
pub(super) enum Withheld {
    Nothing,
    Interval,
    All,
}

#[derive(Deserialize)]
pub(super) struct Warning {
    pub(super) code: WarningCode,
    pub(super) terms: Vec<String>,
    pub(super) message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum WarningCode {
    Collinear,
    Separation,
    SingleRow,
    Ties,
    NotConverged,
    PerfectFit,
    RowOrder,
    Outlier,
    ShardsDisagree,
    SingleCluster,
}

#[derive(Deserialize)]
pub(super) struct Convergence {
    pub(super) gap: f64,
    pub(super) gap_before_closing: f64,
    pub(super) passes: usize,
    pub(super) pilot_rows: u64,
}

#[derive(Deserialize)]
pub(super) struct PathPoint {
    pub(super) rows: u64,
    pub(super) estimate: Vec<f64>,
    pub(super) std_error: Vec<f64>,
}

#[derive(Deserialize)]
pub(super) struct Stream<O = Options> {
    pub(super) options: O,
    pub(super) input: polyak_table::Stream,
    pub(super) counts_before: Counts,
    pub(super) origin: Option<Origin>,
    pub(super) order: Option<Order>,
    pub(super) phase: Phase,
}

#[derive(Deserialize)]
pub(super) struct Origin {
    pub(super) rows: u64,
    pub(super) kept: Vec<usize>,
    pub(super) rival: Rival,
}

#[derive(Deserialize)]
pub(super) struct Rival {
    pub(super) estimate: Vec<f64>,
    pub(super) replicas: Vec<f64>,
}

#[derive(Deserialize)]
pub(super) struct Order {
    pub(super) baseline: u64,
    pub(super) earlier: Window,
    pub(super) later: Window,
    pub(super) checks: u64,
    pub(super) drift: Option<Drift>,
}

#[derive(Deserialize)]
pub(super) struct Window {
    pub(super) rows: u64,
    pub(super) columns: Vec<Summary>,
}

#[derive(Deserialize)]
pub(super) struct Summary {
    pub(super) mean: f64,
    pub(super) squares: f64,
    pub(super) low: f64,
    pub(super) high: f64,
}

#[derive(Deserialize)]
pub(super) struct Drift {
    pub(super) columns: Vec<usize>,
    pub(super) rows: [u64; 2],
    pub(super) means: [f64; 2],
}

#[derive(Deserialize)]
pub(super) enum Phase {
    Pilot,
    Running(Box<Running>),
    Holding(Box<Holding>),
    Plain(Box<Fit>),
}

#[derive(Deserialize)]
pub(super) struct Running {
    pub(super) start: Fit,
    pub(super) start_rows: u64,
    pub(super) descent: Descent,
    pub(super) meat: Option<Square>,
    pub(super) outliers: Outliers,
}

#[derive(Deserialize)]
pub(super) struct Descent {
    pub(super) checkpoint: Checkpoint,
    pub(super) tuning: Tuning,
}

#[derive(Deserialize)]
pub(super) struct Tuning {
    pub(super) criterion: Criterion,
    pub(super) rows_before: u64,
    pub(super) hessian: Square,
    pub(super) floor: Square,
    pub(super) preconditioner: Square,
    pub(super) refresh_at: u64,
}

#[derive(Deserialize)]
pub(super) struct Outliers {
    pub(super) inverse_gram: Square,
    pub(super) count: u64,
    pub(super) worst: Option<Outlier>,
}

#[derive(Deserialize)]
pub(super) struct Outlier {
    pub(super) leverage: f64,
    pub(super) position: u64,
    pub(super) column: usize,
}

#[derive(Deserialize)]
pub(super) struct Holding {
    pub(super) earlier: Fit,
    pub(super) earlier_rows: u64,
    pub(super) wanted: usize,
    pub(super) held: Batch,
}

#[derive(Deserialize)]
pub(super) struct Batch {
    pub(super) dim: usize,
    pub(super) x: Vec<f64>,
    pub(super) y: Vec<f64>,
    pub(super) offsets: Vec<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) clusters: Vec<u64>,
    pub(super) positions: Vec<u64>,
}
