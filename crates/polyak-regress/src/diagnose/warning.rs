//! What a fit has to say about its own reliability.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The cause of a [`Warning`].
// Serde may write the variants by position: add new ones at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningCode {
    /// A term is a combination of earlier ones, and was dropped.
    Collinear,
    /// The loss keeps falling as some terms grow, so they have no finite estimate.
    Separation,
    /// One row decides a term, so its error cannot be measured.
    SingleRow,
    /// Many outcomes equal their fitted quantile.
    Ties,
    /// The estimate is further from the exact optimum than it should be.
    NotConverged,
    /// The residuals are zero, so there is no noise to measure.
    PerfectFit,
    /// A stream's rows look sorted or drifting.
    RowOrder,
    /// A stream met a row far outside its pilot.
    Outlier,
    /// Merged shards differ by more than their errors allow.
    ShardsDisagree,
    /// One cluster decides a term, so its error cannot be measured.
    SingleCluster,
    /// The Hessian is singular but for rounding, so standard errors may be too small.
    IllConditioned,
    /// The reader left out or reinterpreted part of the input.
    Reading,
    /// So few rows decide a term that its interval may miss too often.
    FewRows,
    /// The rows that decide a term are fitted exactly, so its error cannot be measured.
    NoVariation,
    /// Rows in time order depend on one another for too long, beside the length of the series.
    ShortBlocks,
    /// Merged shards are so small that their biases add up.
    SmallShards,
    /// Rows of several trials vary more than independent trials would.
    Overdispersion,
    /// The weights look like counts of observations, which belong in the frequency.
    CountsAsWeights,
    /// A column has no marginal effect, though margins were asked for.
    NoMargin,
}

impl WarningCode {
    /// The code as JSON gives it, such as `not-converged`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Collinear => "collinear",
            Self::Separation => "separation",
            Self::SingleRow => "single-row",
            Self::SingleCluster => "single-cluster",
            Self::Ties => "ties",
            Self::NotConverged => "not-converged",
            Self::PerfectFit => "perfect-fit",
            Self::RowOrder => "row-order",
            Self::Outlier => "outlier",
            Self::ShardsDisagree => "shards-disagree",
            Self::IllConditioned => "ill-conditioned",
            Self::Reading => "reading",
            Self::FewRows => "few-rows",
            Self::NoVariation => "no-variation",
            Self::ShortBlocks => "short-blocks",
            Self::SmallShards => "small-shards",
            Self::NoMargin => "no-margin",
            Self::Overdispersion => "overdispersion",
            Self::CountsAsWeights => "counts-as-weights",
        }
    }
}

impl fmt::Display for WarningCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A reason to distrust part of a fit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// The cause.
    pub code: WarningCode,
    /// The terms concerned; none if it is the whole fit.
    pub terms: Vec<String>,
    /// What was measured, what it means and what to change.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
