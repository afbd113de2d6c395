//! What an Arrow schema's metadata says of its columns, beyond their types.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use chrono::NaiveDate;
use serde_json::Value;

use super::header::Header;

/// In the metadata of a schema, this key says that a dictionary's order counts only if it is
/// declared, as in a Parquet file.
pub(super) const DECLARED_ORDERS: &str = "polyak:declared-orders";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// What the type says. A dictionary has its own order.
    Plain,
    /// A factor whose levels sort as a text file's would.
    Categories,
    /// pandas's periods, which are counted from 1970.
    Periods(PeriodLength),
    /// Bytes that stand for a type which Arrow lacks.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PeriodLength {
    Year,
    Quarter,
    Month,
    Day,
    Other,
}

impl PeriodLength {
    /// The period as pandas prints it, or else by its number.
    pub(super) fn label(self, ordinal: i64) -> String {
        let year = |parts| 1970_i64.saturating_add(ordinal.div_euclid(parts));
        let day = || NaiveDate::from_epoch_days(ordinal.try_into().ok()?);
        match self {
            Self::Year => year(1).to_string(),
            Self::Quarter => format!("{}Q{}", year(4), ordinal.rem_euclid(4) + 1),
            Self::Month => format!("{}-{:02}", year(12), ordinal.rem_euclid(12) + 1),
            Self::Day if let Some(day) = day() => day.to_string(),
            Self::Day | Self::Other => format!("period {ordinal}"),
        }
    }

    fn of(field: &Field) -> Option<Self> {
        field
            .extension_type_name()
            .filter(|name| *name == "pandas.period")?;
        let details: Value = serde_json::from_str(field.extension_type_metadata()?).ok()?;
        Some(match details["freq"].as_str()?.split('-').next()? {
            "A" | "Y" => Self::Year,
            "Q" => Self::Quarter,
            "M" => Self::Month,
            "D" => Self::Day,
            _ => Self::Other,
        })
    }
}

/// The columns of a frame or of a Parquet file.
#[derive(Clone)]
pub(super) struct Table {
    pub(super) header: Arc<Header>,
    pub(super) meanings: Arc<[Meaning]>,
}

/// The header of `schema`, and the meaning of each column.
pub(super) fn describe(source: &str, schema: &Schema) -> (Header, Vec<Meaning>) {
    let metadata = schema.metadata();
    let pandas = metadata
        .get("pandas")
        .and_then(|json| serde_json::from_str(json).ok());
    let pandas: Value = pandas.unwrap_or_default();
    let listed = |key| pandas[key].as_array().into_iter().flatten();
    let index: HashSet<_> = listed("index_columns").filter_map(Value::as_str).collect();
    let categoricals: HashSet<_> = listed("columns")
        .filter(|column| column["pandas_type"] == "categorical")
        .filter_map(|column| column["field_name"].as_str())
        .collect();

    // pandas and R write a factor's levels in the order that its user gave them. Other writers
    // number the values as they meet them.
    let has_order = |field: &Field| {
        !metadata.contains_key(DECLARED_ORDERS)
            || field.dict_is_ordered() == Some(true)
            || categoricals.contains(field.name().as_str())
            || metadata.contains_key("r")
    };
    let meaning = |field: &Arc<Field>| match field.data_type() {
        DataType::Dictionary(..) if !has_order(field) => Meaning::Categories,
        _ => PeriodLength::of(field).map_or(Meaning::Plain, Meaning::Periods),
    };
    let names = || schema.fields().iter().map(|field| field.name().as_str());
    let mut header = Header::new(source, names());
    let positions = names().enumerate().filter(|(_, name)| index.contains(name));
    header
        .not_variables
        .extend(positions.map(|(position, _)| position));
    (header, schema.fields().iter().map(meaning).collect())
}
