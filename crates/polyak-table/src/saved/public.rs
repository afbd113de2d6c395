//! `Serialize` and `Deserialize` of the public types. They write format 2, and also read what the
//! first release wrote.
//!
//! Where fields have names, that is the same thing. Postcard has none, so format 2 goes behind a
//! mark: a value that the first field of format 1 cannot have.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Error, IgnoredAny, IntoDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{v1, v2};

const FIELDS: &[&str] = &["mark", "format_2"];

#[derive(Serialize)]
struct Marked<M, T> {
    mark: M,
    format_2: T,
}

/// A type of format 2, and how format 1 lays out the same.
trait Released: Serialize + DeserializeOwned {
    type First: Serialize + DeserializeOwned + PartialEq;

    fn mark() -> Self::First;

    /// Reads the rest of format 1, as one element.
    fn after<'de, A: SeqAccess<'de>>(first: Self::First, rest: A) -> Result<Self, A::Error>;
}

fn next<'de, T: DeserializeOwned, A: SeqAccess<'de>>(mut fields: A) -> Result<T, A::Error> {
    let field = fields.next_element()?;
    field.ok_or_else(|| Error::custom("a field is missing"))
}

/// A model starts with its formula, which is never empty.
impl Released for v2::Model {
    type First = String;

    fn mark() -> String {
        String::new()
    }

    fn after<'de, A: SeqAccess<'de>>(formula: String, rest: A) -> Result<Self, A::Error> {
        Ok(v1::Model(formula, next(rest)?).into())
    }
}

impl Released for v2::Design {
    type First = String;

    fn mark() -> String {
        String::new()
    }

    fn after<'de, A: SeqAccess<'de>>(formula: String, rest: A) -> Result<Self, A::Error> {
        let (settings, variables) = next(rest)?;
        Ok(v1::Design(v1::Model(formula, settings), variables).into())
    }
}

impl Released for v2::Survey {
    type First = String;

    fn mark() -> String {
        String::new()
    }

    fn after<'de, A: SeqAccess<'de>>(formula: String, rest: A) -> Result<Self, A::Error> {
        let (settings, findings) = next(rest)?;
        Ok(v1::Survey(v1::Model(formula, settings), findings).into())
    }
}

impl Released for v2::Counts {
    type First = u64;

    fn mark() -> u64 {
        u64::MAX
    }

    fn after<'de, A: SeqAccess<'de>>(used: u64, rest: A) -> Result<Self, A::Error> {
        let (dropped, dropped_by) = next(rest)?;
        let counts = v1::Counts {
            used,
            dropped,
            dropped_by,
        };
        Ok(counts.into())
    }
}

/// A stream starts with the number of its stage, 0 or 1.
impl Released for v2::Stream {
    type First = u32;

    fn mark() -> u32 {
        2
    }

    fn after<'de, A: SeqAccess<'de>>(stage: u32, rest: A) -> Result<Self, A::Error> {
        let stage = match stage {
            0 => next(rest).map(|(size, survey, rows)| v1::Stage::Pilot(size, survey, rows)),
            1 => next(rest).map(|(design, counts)| v1::Stage::Fixed(design, counts)),
            _ => Err(Error::custom("the stream's stage is unknown")),
        };
        Ok(v1::Stream(stage?).into())
    }
}

struct EitherFormat<T>(PhantomData<T>);

impl<'de, T: Released> Visitor<'de> for EitherFormat<T> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a value that polyak-table saved")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<T, A::Error> {
        match next(&mut fields)? {
            first if first == T::mark() => next(fields),
            first => T::after(first, fields),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<T, A::Error> {
        let key = fields.next_key::<String>()?;
        if key.as_deref() != Some(FIELDS[0]) {
            return T::deserialize(MapAccessDeserializer::new(Rewound { key, fields }));
        }
        fields.next_value::<IgnoredAny>()?;
        let entry = fields.next_entry::<IgnoredAny, T>()?;
        Ok(entry.ok_or_else(|| Error::missing_field(FIELDS[1]))?.1)
    }
}

/// Named fields, with the key that was already taken from them put back.
struct Rewound<A> {
    key: Option<String>,
    fields: A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Rewound<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        match self.key.take() {
            Some(key) => seed.deserialize(key.into_deserializer()).map(Some),
            None => self.fields.next_key_seed(seed),
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.fields.next_value_seed(seed)
    }
}

macro_rules! serde_by_format_2 {
    ($($name:ident),*) => {$(
        impl Serialize for crate::$name {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                let format_2 = v2::$name::from(self);
                if out.is_human_readable() {
                    format_2.serialize(out)
                } else {
                    Marked { mark: v2::$name::mark(), format_2 }.serialize(out)
                }
            }
        }

        impl<'de> Deserialize<'de> for crate::$name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let visitor = EitherFormat::<v2::$name>(PhantomData);
                let saved = input.deserialize_struct("Marked", FIELDS, visitor)?;
                saved.try_into().map_err(Error::custom)
            }
        }
    )*};
}

serde_by_format_2!(Model, Design, Counts, Stream, Survey);
