//! `Serialize` and `Deserialize` of the public types. They write format 2, read either format, and
//! check what they read as a file is checked.
//!
//! Format 1 is a map where fields have names. Elsewhere it starts with a model and its declared
//! levels. So format 2 is a sequence that starts alike, with levels that no model can have.

use std::fmt;
use std::marker::PhantomData;

use polyak_table::Model;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::features::{KNOWN, Requires};
use super::{v1, v2};
use crate::error::Error;
use crate::fit::Fit;
use crate::run::stream::Stream;
use crate::settings::Options;

fn mark() -> v1::Levels {
    [(String::new(), Vec::new())].into()
}

/// A type of format 2, and how to get it from format 1.
trait Migrated: DeserializeOwned {
    type Named: DeserializeOwned;
    /// Format 1 after its model and levels.
    type Rest: DeserializeOwned;

    fn from_named(old: Self::Named) -> Self;
    fn from_rest(model: Model, levels: v1::Levels, rest: Self::Rest) -> Self;
}

impl Migrated for v2::Options {
    /// The names have not changed.
    type Named = Self;
    type Rest = v1::Options<(), ()>;

    fn from_named(options: Self) -> Self {
        options
    }

    fn from_rest(model: Model, levels: v1::Levels, rest: Self::Rest) -> Self {
        rest.migrated(model, levels)
    }
}

macro_rules! migrated {
    ($($name:ident),*) => {$(
        impl Migrated for v2::$name {
            type Named = v1::$name;
            type Rest = v1::$name<v1::Options<(), ()>>;

            fn from_named(old: Self::Named) -> Self {
                old.migrated(Into::into)
            }

            fn from_rest(model: Model, levels: v1::Levels, rest: Self::Rest) -> Self {
                rest.migrated(|options| options.migrated(model, levels))
            }
        }
    )*};
}

migrated!(Fit, Stream);

struct EitherFormat<T>(PhantomData<T>);

impl<'de, T: Migrated> Visitor<'de> for EitherFormat<T> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a value that polyak-regress saved")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
        T::Named::deserialize(MapAccessDeserializer::new(fields)).map(T::from_named)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<T, A::Error> {
        let short = || de::Error::custom("a part is missing");
        let (model, levels) = parts.next_element()?.ok_or_else(short)?;
        if levels != mark() {
            return Ok(T::from_rest(
                model,
                levels,
                parts.next_element()?.ok_or_else(short)?,
            ));
        }
        let required: Vec<String> = parts.next_element()?.ok_or_else(short)?;
        match required.iter().find(|it| !KNOWN.contains(&it.as_str())) {
            Some(feature) => Err(de::Error::custom(format!(
                "it needs the feature {feature:?}, which this release lacks"
            ))),
            None => parts.next_element()?.ok_or_else(short),
        }
    }
}

fn read<'de, D: Deserializer<'de>, S: Migrated, T: TryFrom<S, Error = Error>>(
    input: D,
) -> Result<T, D::Error> {
    let either = EitherFormat::<S>(PhantomData);
    let saved = match input.is_human_readable() {
        true => input.deserialize_any(either)?,
        false => input.deserialize_tuple(3, either)?,
    };
    saved.try_into().map_err(de::Error::custom)
}

fn write<S: Serializer>(
    options: &Options,
    saved: impl Serialize + Requires,
    out: S,
) -> Result<S::Ok, S::Error> {
    ((options.model(), mark()), saved.features(), saved).serialize(out)
}

impl Serialize for Options {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match out.is_human_readable() {
            true => v2::Options::from(self).serialize(out),
            false => write(self, v2::Options::from(self), out),
        }
    }
}

impl Serialize for Fit {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        write(self.options(), v2::Fit::from(&self.inner), out)
    }
}

impl Serialize for Stream {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        write(
            self.options(),
            v2::Stream::try_from(self).map_err(ser::Error::custom)?,
            out,
        )
    }
}

macro_rules! deserialize {
    ($($name:ident),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                read::<D, v2::$name, Self>(input)
            }
        }
    )*};
}

deserialize!(Options, Fit, Stream);
