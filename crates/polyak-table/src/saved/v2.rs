//! Format 2, whose fields have names.
//!
//! A field may be added if it has a default that keeps the meaning of older data. If an older
//! reader must not ignore it, it also needs a name in [`FEATURES`](super::FEATURES). Every field is
//! always written, since postcard cannot skip one. The fields without defaults are those of the
//! first release's JSON, which therefore reads as format 2.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A saved [`Model`](crate::Model).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// As it was typed.
    pub(crate) formula: String,
    pub(crate) outcome: Outcome,
    pub(crate) weights: Option<String>,
    pub(crate) cluster: Option<String>,
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    pub(crate) second_cluster: Option<String>,
    #[serde(default)]
    pub(crate) frequency: Option<String>,
    /// The condition on rows, as it was typed.
    #[serde(default)]
    pub(crate) filter: Option<String>,
    #[serde(default)]
    pub(crate) baselines: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) has_slopes: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Real,
    Binary,
    Count,
    Positive,
}

/// A saved [`Design`](crate::Design).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Design {
    pub(crate) model: Model,
    /// The columns that `.` stands for.
    pub(crate) dot: Vec<String>,
    /// The outcome, then each variable in order of its first appearance in the formula.
    pub(crate) kinds: Vec<Kind>,
    #[serde(default)]
    pub(crate) edition: Edition,
    /// For each variable of each term, whether its baseline level has no column. If this is
    /// absent, the edition's rule decides.
    #[serde(default)]
    pub(crate) contrasts: Option<Vec<Vec<bool>>>,
    #[serde(default)]
    pub(crate) notices: Vec<Notice>,
    /// For each variable, its basis if it has one.
    #[serde(default)]
    pub(crate) bases: Vec<Option<Basis>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Basis {
    Scaled {
        centre: f64,
        scale: f64,
    },
    Powers {
        degree: usize,
    },
    /// With p₀ = `first`, each step (aₖ, bₖ) gives a column by bₖ·pₖ₊₁ = (x − aₖ)·pₖ − bₖ₋₁·pₖ₋₁.
    Orthogonal {
        first: f64,
        steps: Vec<(f64, f64)>,
    },
    Spline {
        degree: usize,
        is_natural: bool,
        has_intercept: bool,
        knots: Vec<f64>,
        boundary: [f64; 2],
    },
}

/// The rules by which cells became levels and clusters, and factors became columns.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Edition {
    #[default]
    First,
    Second,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Kind {
    Number,
    Factor {
        order: Order,
        levels: Vec<String>,
        /// How the rows spelt each level that is a number, if other spellings are other levels.
        #[serde(default)]
        spellings: Option<Vec<String>>,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    Bytes,
    Value,
    Given,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub(crate) code: String,
    pub(crate) with_flags: String,
    pub(crate) with_keywords: String,
}

/// Saved [`Counts`](crate::Counts).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    pub(crate) used: u64,
    pub(crate) dropped: u64,
    pub(crate) dropped_by: Vec<(String, u64)>,
    #[serde(default)]
    pub(crate) notices: Vec<Notice>,
    #[serde(default)]
    pub(crate) filtered: u64,
}

/// A saved [`Stream`](crate::Stream).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Stream(pub(crate) Stage);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Stage {
    Pilot {
        /// The rows wanted.
        size: u64,
        survey: Survey,
        /// What the first release wrote in place of `row_bytes`: the same numbers' bits.
        #[serde(default)]
        rows: Vec<u64>,
        /// The rows held, as little-endian `f64`s: each variable, then any offset, weight,
        /// two cluster hashes, frequency and slopes. A label is the NaN `0x7ffc << 48` plus its position in its tally.
        #[serde(default, with = "serde_bytes")]
        row_bytes: Vec<u8>,
    },
    /// What the first release wrote in place of `Running`.
    Fixed(Design, Counts),
    Running {
        design: Design,
        counts: Counts,
    },
}

/// A saved [`Survey`](crate::Survey).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    pub(crate) model: Model,
    pub(crate) source: String,
    pub(crate) dot: Option<Vec<String>>,
    /// The labels of each variable, in the order in which they were met.
    pub(crate) tallies: Vec<Vec<Entry>>,
    /// The least and the greatest outcome.
    pub(crate) range: Option<(f64, f64)>,
    pub(crate) counts: Counts,
    #[serde(default)]
    pub(crate) edition: Edition,
    /// Whether the user said that no text marks a missing value.
    #[serde(default)]
    pub(crate) has_no_markers: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) label: Label,
    pub(crate) rows: u64,
    pub(crate) place: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Label {
    pub(crate) text: String,
    /// The bits of the number that the text spells.
    pub(crate) number: Option<u64>,
    /// Its position in an ordered dictionary.
    pub(crate) rank: Option<u64>,
    /// Whether its column is typed as text.
    #[serde(default)]
    pub(crate) is_string: bool,
    /// Whether its column is typed as categories. A rank implies it.
    #[serde(default)]
    pub(crate) is_category: bool,
}
