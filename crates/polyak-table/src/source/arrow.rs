//! Arrow record batches.

use std::iter::once;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType, Schema};

use super::header::Header;
use super::piece::{Body, Numbering, ParsedColumns, Piece, Request, spans};
use crate::cell::{CellReader, NumberFormat};
use crate::error::{Error, Result};

pub(super) struct Slice {
    batch: RecordBatch,
    rows_before: u64,
}

pub(super) fn header(source: &str, schema: &Schema) -> Arc<Header> {
    Arc::new(Header::new(
        source,
        schema.fields().iter().map(|field| field.name()),
    ))
}

/// The batches, whose columns `header` names, cut to size.
pub(super) fn pieces(
    header: Arc<Header>,
    batches: impl RecordBatchReader + Send,
    mut rows_before: u64,
) -> impl Iterator<Item = Result<Piece>> + Send {
    // The header is checked even if there is no batch.
    let empty = RecordBatch::new_empty(batches.schema());
    once(Ok(empty))
        .chain(batches)
        .flat_map(move |batch| match batch {
            Err(cause) => vec![Err(Error::unreadable(&header.source, cause))],
            Ok(batch) if batch.num_columns() != header.names.len() => {
                vec![Err(Error::unreadable(
                    &header.source,
                    "a batch does not match the schema",
                ))]
            }
            Ok(batch) => spans(batch.num_rows(), batch.num_columns())
                .map(|rows| {
                    let body = Body::Arrow(Slice {
                        batch: batch.slice(rows.start, rows.len()),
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
            let array = self.batch.column(position);
            let mut reader = request.reader(mode, NumberFormat::LikelyPoint, rows);
            read(array, &mut reader).map_err(|cause| {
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

fn read(array: &dyn Array, reader: &mut CellReader) -> Result<(), ArrowError> {
    let data_type = array.data_type();
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        let levels = cast(dictionary.values(), &DataType::Utf8)?;
        let levels = levels.as_string::<i32>();
        let keys = if levels.is_empty() {
            vec![0; array.len()]
        } else {
            dictionary.normalized_keys()
        };
        let codes = keys
            .iter()
            .enumerate()
            .map(|(row, &key)| array.is_valid(row).then_some(key));
        reader.push_categories(codes, levels.len(), |code| {
            levels.is_valid(code).then(|| levels.value(code))
        });
    } else if data_type.is_floating() || data_type.is_integer() && reader.wants_numbers() {
        let numbers = cast(array, &DataType::Float64)?;
        for number in numbers.as_primitive::<Float64Type>() {
            reader.push_number(number.unwrap_or(f64::NAN));
        }
    } else if let DataType::Timestamp(unit, Some(_)) = data_type {
        // Labels are in UTC, which needs no database of time zones.
        read(&cast(array, &DataType::Timestamp(*unit, None))?, reader)?;
    } else if data_type.is_nested() {
        return Err(ArrowError::CastError("a cell holds several values".into()));
    } else {
        // Decimals come this way too, and so round as they do from a text file.
        for text in cast(array, &DataType::Utf8)?.as_string::<i32>() {
            reader.push_text(text);
        }
    }
    Ok(())
}
