//! Parsers for the values of flags. Ranges are the library's to check.

use std::ffi::OsStr;
use std::fmt::Display;
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Command};

/// Names between commas. As in CSV, one that holds a comma stands in double quotes.
#[derive(Clone)]
pub(crate) struct List(pub(crate) Vec<String>);

impl FromStr for List {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self(names(fields(text)?)))
    }
}

/// A list of terms, in which a comma between brackets is part of a name, as in `poly(x, 2)`.
#[derive(Clone)]
pub(crate) struct Terms(pub(crate) Vec<String>);

impl FromStr for Terms {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_open = |name: &str| name.matches('(').count() > name.matches(')').count();
        let (fields, mut terms) = (fields(text)?, Vec::new());
        let mut rest = &fields[..];
        while !rest.is_empty() {
            let closed = (1..=rest.len()).find(|&count| !is_open(&rest[..count].concat()));
            let (parts, later) = rest.split_at(closed.unwrap_or(1));
            terms.push(parts.join(","));
            rest = later;
        }
        Ok(Self(names(terms)))
    }
}

fn fields(text: &str) -> Result<Vec<String>, String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let records: Vec<_> = reader
        .records()
        .collect::<Result<_, _>>()
        .map_err(|error| error.to_string())?;
    Ok(records.iter().flatten().map(String::from).collect())
}

fn names(fields: Vec<String>) -> Vec<String> {
    let names = fields.iter().map(|field| field.trim());
    names
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

/// One of the library's choices, which the help lists and completion offers. Any other name that
/// the library has for one is read too.
#[derive(Clone)]
pub(crate) struct Choice<T: 'static>(pub(crate) &'static [T]);

impl<T: Display> Choice<T> {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|choice| &*choice.to_string().leak())
    }
}

impl<T> TypedValueParser for Choice<T>
where
    T: Display + FromStr + Clone + Send + Sync,
    T::Err: std::error::Error + Send + Sync,
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &Command,
        flag: Option<&Arg>,
        name: &OsStr,
    ) -> clap::error::Result<T> {
        name.to_string_lossy().parse().or_else(|_| {
            // clap's own refusal suggests the nearest name.
            let listed = PossibleValuesParser::new(self.names());
            listed
                .try_map(|it| it.parse::<T>())
                .parse_ref(command, flag, name)
        })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.names().map(PossibleValue::new)))
    }
}

pub(crate) fn baseline(text: &str) -> Result<(String, String), &'static str> {
    let (column, level) = text
        .split_once('=')
        .ok_or("expected a column and one of its levels, such as size=M")?;
    Ok((column.trim().to_owned(), level.trim().to_owned()))
}

pub(crate) fn levels(text: &str) -> Result<(String, List), String> {
    let (column, levels) = text
        .split_once('=')
        .ok_or("expected a column and its levels, such as size=S,M,L")?;
    Ok((column.trim().to_owned(), levels.parse()?))
}

pub(crate) fn schedule(text: &str) -> Result<[f64; 3], &'static str> {
    let numbers: Option<Vec<f64>> = text
        .split(',')
        .map(|number| number.trim().parse().ok())
        .collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("expected three numbers, such as 0.5,100,0.75")
}

pub(crate) fn size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_uppercase();
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..]
        .trim_end_matches("IB")
        .trim_end_matches('B');
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|known| *known == unit);
    match (digits.trim().parse::<f64>(), power) {
        (Ok(amount), Some(power)) if amount > 0.0 => {
            Ok((amount * 1024f64.powi(power as i32)) as usize)
        }
        _ => Err("expected a positive size, such as 512M or 1.5G"),
    }
}

pub(crate) fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, zero or more")
}

pub(crate) fn character(text: &str) -> Result<u8, &'static str> {
    match *text.as_bytes() {
        [byte] => Ok(byte),
        _ => Err("expected one ASCII character"),
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Delimiter {
    Byte(u8),
    Whitespace,
}

impl FromStr for Delimiter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "tab" | r"\t" => Ok(Self::Byte(b'\t')),
            "space" => Ok(Self::Byte(b' ')),
            "whitespace" => Ok(Self::Whitespace),
            _ => character(text).map(Self::Byte).or(Err(
                "expected one ASCII character, or the word tab, space or whitespace",
            )),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Quote(pub(crate) Option<u8>);

impl FromStr for Quote {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "none" | "" => Ok(Self(None)),
            _ => character(text)
                .map(Some)
                .map(Self)
                .or(Err("expected one ASCII character, or the word none")),
        }
    }
}
