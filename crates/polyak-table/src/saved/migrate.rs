//! Format 1 to the working types, by way of format 2 and its checks.

use super::{v1, v2};
use crate::error::{Error, Result};

macro_rules! by_way_of_format_2 {
    ($($name:ident),*) => {$(
        impl TryFrom<v1::$name> for crate::$name {
            type Error = Error;

            fn try_from(saved: v1::$name) -> Result<Self> {
                v2::$name::from(saved).try_into()
            }
        }
    )*};
}

by_way_of_format_2!(Model, Design, Counts, Stream);

impl From<v1::Model> for v2::Model {
    fn from(v1::Model(formula, model): v1::Model) -> Self {
        Self {
            formula,
            outcome: match model.outcome {
                v1::Outcome::Real => v2::Outcome::Real,
                v1::Outcome::Binary => v2::Outcome::Binary,
                v1::Outcome::Count => v2::Outcome::Count,
            },
            weights: model.weights,
            cluster: model.cluster,
            levels: model.levels.into_iter().collect(),
            second_cluster: None,
            frequency: None,
            filter: None,
            baselines: [].into(),
            has_slopes: false,
        }
    }
}

impl From<v1::Design> for v2::Design {
    fn from(v1::Design(model, design): v1::Design) -> Self {
        Self {
            model: model.into(),
            dot: design.dot,
            kinds: design.kinds.into_iter().map(kind).collect(),
            edition: v2::Edition::First,
            contrasts: None,
            bases: Vec::new(),
            notices: Vec::new(),
        }
    }
}

fn kind(kind: v1::Kind) -> v2::Kind {
    let v1::Kind::Factor(order, levels) = kind else {
        return v2::Kind::Number;
    };
    v2::Kind::Factor {
        order: match order {
            v1::Order::Bytes => v2::Order::Bytes,
            v1::Order::Value => v2::Order::Value,
            v1::Order::Given => v2::Order::Given,
        },
        levels,
        spellings: None,
    }
}

impl From<v1::Counts> for v2::Counts {
    fn from(counts: v1::Counts) -> Self {
        Self {
            used: counts.used,
            dropped: counts.dropped,
            filtered: 0,
            dropped_by: counts.dropped_by,
            notices: Vec::new(),
        }
    }
}

impl From<v1::Stream> for v2::Stream {
    fn from(stream: v1::Stream) -> Self {
        Self(match stream.0 {
            v1::Stage::Pilot(size, survey, rows) => v2::Stage::Pilot {
                size,
                survey: survey.into(),
                rows,
                row_bytes: Vec::new(),
            },
            v1::Stage::Fixed(design, counts) => v2::Stage::Fixed(design.into(), counts.into()),
        })
    }
}

impl From<v1::Survey> for v2::Survey {
    fn from(v1::Survey(model, survey): v1::Survey) -> Self {
        let entry = |entry: v1::Entry| v2::Entry {
            label: v2::Label {
                text: entry.text,
                number: entry.number,
                rank: entry.rank,
                is_string: false,
                is_category: false,
            },
            rows: entry.rows,
            place: entry.place,
        };
        let tally = |entries: Vec<_>| entries.into_iter().map(entry).collect();
        Self {
            model: model.into(),
            source: survey.source,
            dot: survey.dot,
            tallies: survey.tallies.into_iter().map(tally).collect(),
            range: survey.range,
            counts: survey.counts.into(),
            edition: v2::Edition::First,
            has_no_markers: false,
        }
    }
}
