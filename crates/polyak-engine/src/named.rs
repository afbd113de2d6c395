//! Values encoded with their fields' names, after the list of features that a reader must know.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

/// An array of floats that is serialised as its little-endian bytes. That is compact and exact in
/// every encoding, infinities and NaNs included.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Floats(pub Vec<f64>);

impl From<Vec<f64>> for Floats {
    fn from(values: Vec<f64>) -> Self {
        Self(values)
    }
}

impl From<&[f64]> for Floats {
    fn from(values: &[f64]) -> Self {
        Self(values.to_vec())
    }
}

impl From<Floats> for Vec<f64> {
    fn from(floats: Floats) -> Self {
        floats.0
    }
}

impl Serialize for Floats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<[u8; 8]> = self.0.iter().map(|value| value.to_le_bytes()).collect();
        serializer.serialize_bytes(bytes.as_flattened())
    }
}

impl<'de> Deserialize<'de> for Floats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = ByteBuf::deserialize(deserializer)?;
        match bytes.as_chunks() {
            (whole, []) => Ok(Self(
                whole.iter().copied().map(f64::from_le_bytes).collect(),
            )),
            _ => Err(de::Error::invalid_length(bytes.len(), &"8 bytes a float")),
        }
    }
}

/// Why a payload gave no value.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("it needs the feature {0:?}, which this release lacks: upgrade polyak to open it")]
    Feature(String),
    #[error("{0}")]
    Malformed(String),
}

pub(crate) fn encode(value: &impl Serialize, required: &[&str]) -> Result<Vec<u8>, String> {
    let mut payload = Vec::new();
    ciborium::into_writer(required, &mut payload)
        .and_then(|()| ciborium::into_writer(value, &mut payload))
        .map_err(|error| match error {
            ciborium::ser::Error::Value(message) => message,
            ciborium::ser::Error::Io(cause) => cause.to_string(),
        })?;
    Ok(payload)
}

pub(crate) fn decode<T: DeserializeOwned>(
    mut payload: &[u8],
    known: &[&str],
) -> Result<T, Unreadable> {
    let required: Vec<String> = next_item(&mut payload)?;
    match required.into_iter().find(|it| !known.contains(&&it[..])) {
        Some(feature) => Err(Unreadable::Feature(feature)),
        None => next_item(&mut payload),
    }
}

fn next_item<T: DeserializeOwned>(payload: &mut &[u8]) -> Result<T, Unreadable> {
    ciborium::from_reader(payload).map_err(|error| match error {
        ciborium::de::Error::Semantic(_, message) => Unreadable::Malformed(message),
        _ => Unreadable::Malformed("it is not whole CBOR".to_owned()),
    })
}
