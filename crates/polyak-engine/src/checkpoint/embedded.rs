//! A checkpoint inside a user's own serialised data.
//!
//! The encoding is the user's, and may have no field names. So format 2 travels as bytes, in the
//! field `named`. Release 0.1 wrote format 1's fields directly, and to tell the two apart by
//! position alone, both begin with `time`: a negative step size says that `named` follows.

use std::fmt;

use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_bytes::ByteBuf;

use super::{v1, v2};
use crate::{Checkpoint, named};

#[derive(Serialize)]
#[serde(rename = "Checkpoint")]
struct Embedded {
    time: Time,
    named: ByteBuf,
}

#[derive(Serialize)]
struct Time {
    steps: u64,
    step: f64,
    total_weight: f64,
}

impl Serialize for Checkpoint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let payload = self
            .to_v2()
            .and_then(|saved| named::encode(&saved, &saved.required()))
            .map_err(ser::Error::custom)?;
        let time = Time {
            steps: 0,
            step: -1.0,
            total_weight: 0.0,
        };
        let named = ByteBuf::from(payload);
        Embedded { time, named }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Checkpoint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const FIELDS: &[&str] = &[
            "time",
            "averaging",
            "law",
            "seed",
            "paths",
            "remainder",
            "named",
        ];
        deserializer.deserialize_struct("Checkpoint", FIELDS, EitherFormat)
    }
}

struct EitherFormat;

impl<'de> Visitor<'de> for EitherFormat {
    type Value = Checkpoint;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a checkpoint")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Checkpoint, A::Error> {
        let time: v1::Time = present("time", fields.next_element()?)?;
        if time.step < 0.0 {
            return from_named(&present("named", fields.next_element()?)?);
        }
        from_v1(v1::Checkpoint {
            time,
            averaging: present("averaging", fields.next_element()?)?,
            law: present("law", fields.next_element()?)?,
            seed: present("seed", fields.next_element()?)?,
            paths: present("paths", fields.next_element()?)?,
            remainder: present("remainder", fields.next_element()?)?,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Checkpoint, A::Error> {
        #[derive(Deserialize)]
        #[serde(field_identifier, rename_all = "lowercase")]
        enum Field {
            Time,
            Averaging,
            Law,
            Seed,
            Paths,
            Remainder,
            Named,
            #[serde(other)]
            Unknown,
        }
        let (mut time, mut averaging, mut law, mut seed) = (None, None, None, None);
        let (mut paths, mut remainder, mut named) = (None, None, None);
        while let Some(field) = fields.next_key()? {
            match field {
                Field::Time => time = Some(fields.next_value()?),
                Field::Averaging => averaging = Some(fields.next_value()?),
                Field::Law => law = Some(fields.next_value()?),
                Field::Seed => seed = Some(fields.next_value()?),
                Field::Paths => paths = Some(fields.next_value()?),
                Field::Remainder => remainder = Some(fields.next_value()?),
                Field::Named => named = Some(fields.next_value()?),
                Field::Unknown => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        if let Some(payload) = named {
            return from_named(&payload);
        }
        from_v1(v1::Checkpoint {
            time: present("time", time)?,
            averaging: present("averaging", averaging)?,
            law: present("law", law)?,
            seed: present("seed", seed)?,
            paths: present("paths", paths)?,
            remainder: present("remainder", remainder)?,
        })
    }
}

fn present<T, E: de::Error>(name: &'static str, field: Option<T>) -> Result<T, E> {
    field.ok_or_else(|| E::missing_field(name))
}

fn from_v1<E: de::Error>(old: v1::Checkpoint) -> Result<Checkpoint, E> {
    old.try_into().map_err(E::custom)
}

fn from_named<E: de::Error>(payload: &ByteBuf) -> Result<Checkpoint, E> {
    let saved: v2::Checkpoint = named::decode(payload, v2::FEATURES)
        .map_err(|cause| E::custom(format_args!("cannot read the checkpoint: {cause}")))?;
    saved.try_into().map_err(E::custom)
}
