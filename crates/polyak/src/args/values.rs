//! Parsers for the values of flags. Ranges are the library's to check.

use std::fmt::Display;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Names between commas. As in CSV, one that holds a comma stands in double quotes.
#[derive(Clone)]
pub(crate) struct List(pub(crate) Vec<String>);

impl FromStr for List {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let records: Vec<_> = reader
            .records()
            .collect::<Result<_, _>>()
            .map_err(|error| error.to_string())?;
        let names = records
            .iter()
            .flatten()
            .map(str::trim)
            .filter(|name| !name.is_empty());
        Ok(Self(names.map(String::from).collect()))
    }
}

/// One of the library's choices, listed in the help and offered by completion.
pub(crate) fn choice<T>(all: &[T]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Display + FromStr + Clone + Send + Sync + 'static,
    T::Err: std::error::Error + Send + Sync,
{
    let names = all.iter().map(|choice| &*choice.to_string().leak());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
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
