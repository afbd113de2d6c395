//! Findings as data.

use crate::diagnose::warning::WarningCode;

#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub(crate) cause: Cause,
    pub(crate) terms: Vec<String>,
    /// The shards that it came through, the innermost first.
    pub(crate) shards: Vec<String>,
    /// The rows that it was measured on, if those were only a stream's first.
    pub(crate) first_rows: Option<u64>,
    /// The gap that it has left a stream with, where that is known.
    pub(crate) gap: Option<f64>,
}

/// What was measured.
#[derive(Debug, Clone)]
pub(crate) enum Cause {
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
    /// Collinear, with absorbed effects among the terms.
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
    /// From a state that kept only the words.
    Recorded {
        code: WarningCode,
        message: String,
    },
}

impl Finding {
    pub(crate) fn new(cause: Cause, terms: Vec<String>) -> Self {
        Self {
            cause,
            terms,
            shards: Vec::new(),
            first_rows: None,
            gap: None,
        }
    }

    /// Whether it says only that the rows were too few, and so is judged afresh when more join them.
    pub(crate) fn lapses(&self) -> bool {
        matches!(self.code(), WarningCode::NoVariation | WarningCode::FewRows)
    }

    pub(crate) fn code(&self) -> WarningCode {
        match self.cause {
            Cause::Collinear | Cause::Explained => WarningCode::Collinear,
            Cause::NoMargin { .. } => WarningCode::NoMargin,
            Cause::Overdispersed { .. } => WarningCode::Overdispersion,
            Cause::CountsAsWeights { .. } => WarningCode::CountsAsWeights,
            Cause::PerfectFit => WarningCode::PerfectFit,
            Cause::Separation => WarningCode::Separation,
            Cause::SingleRow => WarningCode::SingleRow,
            Cause::SingleCluster | Cause::SingleBlock => WarningCode::SingleCluster,
            Cause::NoVariation => WarningCode::NoVariation,
            Cause::ThinTail { .. } | Cause::Uncorrected { .. } => WarningCode::FewRows,
            Cause::ShortBlocks { .. } => WarningCode::ShortBlocks,
            Cause::SmallShards { .. } => WarningCode::SmallShards,
            Cause::IllConditioned { .. } => WarningCode::IllConditioned,
            Cause::Ties { .. }
            | Cause::TiedOnFit { .. }
            | Cause::TiedLevel { .. }
            | Cause::FewOutcomes { .. } => WarningCode::Ties,
            Cause::NotConverged { .. } | Cause::Lagging | Cause::Narrow { .. } => {
                WarningCode::NotConverged
            }
            Cause::Drift { .. } | Cause::Moved { .. } => WarningCode::RowOrder,
            Cause::Outlier { .. } => WarningCode::Outlier,
            Cause::ShardsDisagree { .. } => WarningCode::ShardsDisagree,
            Cause::Recorded { code, .. } => code,
        }
    }
}
