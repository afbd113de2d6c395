//! Format 1, which is only read. Postcard wrote these fields in order and without names, so
//! nothing here may ever change.

use serde::Deserialize;

/// A saved [`Model`](crate::Model).
#[derive(Clone, Debug, Deserialize)]
pub struct Model(pub(super) Formula, pub(super) Settings);

type Formula = String;

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Settings {
    pub(super) outcome: Outcome,
    pub(super) weights: Option<String>,
    pub(super) cluster: Option<String>,
    pub(super) levels: Vec<(String, Vec<String>)>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) enum Outcome {
    Real,
    Binary,
    Count,
}

/// A saved [`Design`](crate::Design).
#[derive(Clone, Debug, Deserialize)]
pub struct Design(pub(super) Model, pub(super) Variables);

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Variables {
    pub(super) dot: Vec<String>,
    pub(super) kinds: Vec<Kind>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) enum Kind {
    Number,
    Factor(Order, Vec<String>),
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) enum Order {
    Bytes,
    Value,
    Given,
}

/// Saved [`Counts`](crate::Counts).
#[derive(Clone, Debug, Deserialize)]
pub struct Counts {
    pub(super) used: u64,
    pub(super) dropped: u64,
    pub(super) dropped_by: Vec<(String, u64)>,
}

/// A saved [`Stream`](crate::Stream).
#[derive(Clone, Debug, Deserialize)]
pub struct Stream(pub(super) Stage);

#[derive(Clone, Debug, Deserialize)]
pub(super) enum Stage {
    /// The rows wanted, the survey, and the bits of the rows held.
    Pilot(u64, Survey, Vec<u64>),
    Fixed(Design, Counts),
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Survey(pub(super) Model, pub(super) Findings);

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Findings {
    pub(super) source: String,
    pub(super) dot: Option<Vec<String>>,
    pub(super) tallies: Vec<Vec<Entry>>,
    pub(super) range: Option<(f64, f64)>,
    pub(super) counts: Counts,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Entry {
    pub(super) text: String,
    pub(super) number: Option<u64>,
    pub(super) rank: Option<u64>,
    pub(super) rows: u64,
    pub(super) place: String,
}
