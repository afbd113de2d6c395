//! Arrow record batches.

use std::iter::once;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch, RecordBatchReader, StringViewArray};
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType};

use super::header::Header;
use super::piece::{Body, Numbering, ParsedColumns, Piece, Request, spans};
use super::schema::{Meaning, Table};
use crate::cell::{CellReader, NumberFormat};
use crate::error::{Error, Result};

pub(super) struct Slice {
    batch: RecordBatch,
    meanings: Arc<[Meaning]>,
    rows_before: u64,
}

/// The batches of `table`, cut to size.
pub(super) fn pieces(
    table: Table,
    batches: impl RecordBatchReader + Send,
    mut rows_before: u64,
) -> impl Iterator<Item = Result<Piece>> + Send {
    let Table { header, meanings } = table;
    // The header is checked even if there is no batch.
    let empty = RecordBatch::new_empty(batches.schema());
    once(Ok(empty))
        .chain(batches)
        .flat_map(move |batch| match batch {
            Err(cause) => vec![Err(Error::unreadable(&header.source, cause))],
            Ok(batch) if batch.num_columns() != meanings.len() => {
                vec![Err(Error::unreadable(
                    &header.source,
                    "a batch does not match the schema",
                ))]
            }
            Ok(batch) => spans(batch.num_rows(), batch.num_columns())
                .map(|rows| {
                    let body = Body::Arrow(Slice {
                        batch: batch.slice(rows.start, rows.len()),
                        meanings: Arc::clone(&meanings),
                        rows_before,
                    });
                    rows_before += rows.len() as u64;
                    Ok(Piece {
                        header: Arc::clone(&header),
                        body,
                    })
                })
                .collect(),
        })
}

impl Slice {
    pub(super) fn parse(&self, header: &Arc<Header>, request: &Request) -> Result<ParsedColumns> {
        let rows = self.batch.num_rows();
        let columns = request.columns.iter().map(|&(position, mode)| {
            let (array, meaning) = (self.batch.column(position), self.meanings[position]);
            let mut reader = request.reader(mode, NumberFormat::LikelyPoint, rows);
            let outcome = if meaning == Meaning::Unknown && !mode.is_nominal() {
                Err(ArrowError::CastError(
                    "it stands for a type such as a 128-bit integer".into(),
                ))
            } else if let Some(dictionary) = array.as_any_dictionary_opt()
                && mode.is_nominal()
                && dictionary.values().len() > rows
            {
                // Every piece would pay for the whole dictionary.
                cast(array, dictionary.values().data_type())
                    .and_then(|values| read(&values, meaning, &mut reader))
            } else {
                read(array, meaning, &mut reader)
            };
            outcome.map_err(|cause| {
                let problem = format!(
                    "the type {} is neither numbers nor labels ({cause})",
                    array.data_type()
                );
                Error::cell(&header.source, &header.names[position], problem)
            })?;
            Ok(reader.finish())
        });
        let columns = columns.collect::<Result<_>>()?;
        Ok(ParsedColumns::new(
            header,
            columns,
            rows,
            Numbering::RowsAfter(self.rows_before),
        ))
    }
}

fn read(array: &dyn Array, meaning: Meaning, reader: &mut CellReader) -> Result<(), ArrowError> {
    if meaning == Meaning::Categories {
        reader.expect_categories();
    }
    let dictionary = array.as_any_dictionary_opt();
    let data_type = dictionary
        .map_or(array, |dictionary| dictionary.values())
        .data_type();
    if data_type.is_string() {
        reader.expect_strings();
    }
    if let Some(dictionary) = dictionary {
        let levels = texts(dictionary.values(), meaning)?;
        let keys = if levels.is_empty() {
            vec![0; array.len()]
        } else {
            dictionary.normalized_keys()
        };
        let codes = keys
            .iter()
            .enumerate()
            .map(|(row, &key)| array.is_valid(row).then_some(key));
        let level = |code| levels.is_valid(code).then(|| levels.value(code));
        reader.push_categories(codes, levels.len(), level, meaning != Meaning::Categories);
    } else if let Some(numbers) = array.as_primitive_opt::<Float32Type>() {
        for number in numbers {
            reader.push_single(number.unwrap_or(f32::NAN));
        }
    } else if data_type.is_floating()
        || data_type.is_integer() && reader.wants_numbers() && meaning == Meaning::Plain
    {
        let numbers = cast(array, &DataType::Float64)?;
        for number in numbers.as_primitive::<Float64Type>() {
            reader.push_number(number.unwrap_or(f64::NAN));
        }
    } else {
        // Decimals come this way too, and so round as they do from a text file.
        for text in &texts(array, meaning)? {
            reader.push_text(text);
        }
    }
    Ok(())
}

/// The values as a text file would have them.
fn texts(array: &dyn Array, meaning: Meaning) -> Result<StringViewArray, ArrowError> {
    match (array.data_type(), meaning) {
        (DataType::Int64, Meaning::Periods(length)) => {
            let ordinals = array.as_primitive::<Int64Type>().iter();
            Ok(ordinals
                .map(|ordinal| ordinal.map(|ordinal| length.label(ordinal)))
                .collect())
        }
        // Labels are in UTC, which needs no database of time zones.
        (DataType::Timestamp(unit, Some(_)), _) => {
            texts(&cast(array, &DataType::Timestamp(*unit, None))?, meaning)
        }
        (
            DataType::Binary
            | DataType::LargeBinary
            | DataType::BinaryView
            | DataType::FixedSizeBinary(_),
            _,
        ) => {
            let bytes = cast(array, &DataType::LargeBinary)?;
            Ok(bytes
                .as_binary::<i64>()
                .iter()
                .map(|bytes| bytes.map(binary_label))
                .collect())
        }
        (other, _) if other.is_nested() => {
            Err(ArrowError::CastError("a cell holds several values".into()))
        }
        _ => Ok(cast(array, &DataType::Utf8View)?.as_string_view().clone()),
    }
}

/// Bytes that are text as that text, and others in hexadecimal, grouped if they could be a UUID.
fn binary_label(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains(char::is_control) => text.to_owned(),
        _ => {
            let is_uuid = bytes.len() == 16;
            let mut label = String::from(if is_uuid { "" } else { "0x" });
            for (at, &byte) in bytes.iter().enumerate() {
                label.extend((is_uuid && matches!(at, 4 | 6 | 8 | 10)).then_some('-'));
                label.extend(
                    [byte >> 4, byte & 15]
                        .iter()
                        .flat_map(|&digit| char::from_digit(digit.into(), 16)),
                );
            }
            label
        }
    }
}
