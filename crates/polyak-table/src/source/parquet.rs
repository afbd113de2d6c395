//! Parquet files, of which only the columns in use are decoded.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::{DataType, Schema};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask, parquet_to_arrow_schema};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::arrow;
use super::feed::FeedSender;
use super::folder::FolderColumn;
use super::piece::piece_rows;
use super::schema::{DECLARED_ORDERS, Meaning, Table, describe};
use crate::error::{Error, Result};

/// About the most bytes in a batch of long rows.
const BATCH_BYTES: u64 = 1 << 20;

/// Parquet is read from its end, so one that is piped or compressed is first copied to `folder`.
pub(super) fn seekable(
    path: Option<PathBuf>,
    mut bytes: impl Read,
    folder: &Path,
) -> io::Result<File> {
    if let Some(path) = path {
        let (mut file, mut magic) = (File::open(path)?, [0; 4]);
        file.read_exact(&mut magic)?;
        if magic == *b"PAR1" {
            return Ok(file);
        }
    }
    let copied = tempfile::tempfile_in(folder)
        .and_then(|mut copy| io::copy(&mut bytes, &mut copy).map(|_| copy));
    copied.map_err(|cause| {
        io::Error::other(format!(
            "copying it to a temporary file in {} failed: {cause}",
            folder.display()
        ))
    })
}

pub(super) fn send(
    name: &str,
    file: &File,
    folder_columns: &[FolderColumn],
    feed: &FeedSender,
) -> Result<()> {
    let unreadable = |cause| Error::unreadable(name, cause);
    let footer = Arc::new(
        ParquetMetaDataReader::new()
            .parse_and_finish(file)
            .map_err(unreadable)?,
    );
    let (schema, is_as_written) = schema_of(&footer).map_err(unreadable)?;
    let whole = describe(name, &schema).0.with(folder_columns);
    let mut used = feed.wanted.positions(&whole);
    used.retain(|&position| position < schema.fields().len());
    let projected = schema
        .project(&used)
        .map_err(|cause| unreadable(cause.into()))?;
    let (header, mut meanings) = describe(name, &projected);

    let mut fields = schema.fields().to_vec();
    let is_in = |position, leaf| {
        footer
            .file_metadata()
            .schema_descr()
            .get_column_root_idx(leaf)
            == position
    };
    for (&position, meaning) in used.iter().zip(&mut meanings) {
        let keeps_dictionary = |group: &RowGroupMetaData| {
            let mut chunks = group.columns().iter().enumerate();
            chunks.any(|(leaf, chunk)| {
                is_in(position, leaf) && chunk.dictionary_page_offset().is_some()
            })
        };
        let data_type = match fields[position].data_type() {
            DataType::Dictionary(_, values)
                if values.is_string() && footer.row_groups().iter().all(keeps_dictionary) =>
            {
                continue;
            }
            // Any other dictionary would be built anew, in the order of the rows.
            DataType::Dictionary(_, values) => {
                *meaning = Meaning::Categories;
                (**values).clone()
            }
            // A view does not copy a long label for each row that has it.
            DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
            DataType::FixedSizeBinary(_) if !is_as_written => {
                *meaning = Meaning::Unknown;
                continue;
            }
            _ => continue,
        };
        fields[position] = Arc::new((*fields[position]).clone().with_data_type(data_type));
    }
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    let metadata =
        ArrowReaderMetadata::try_new(Arc::clone(&footer), options).map_err(unreadable)?;
    let mask = ProjectionMask::roots(metadata.parquet_schema(), used.iter().copied());
    let table = Table {
        header: Arc::new(header.with(folder_columns)),
        meanings: meanings.into(),
    };

    let mut rows_before = 0;
    // A batch that spanned two row groups would lose its dictionaries' order. The first turn
    // reads no group, and delivers the header.
    for index in [None]
        .into_iter()
        .chain((0..footer.num_row_groups()).map(Some))
    {
        let group = index.map(|index| footer.row_group(index));
        let most_rows = group.map_or(1, |group| rows_in_batch(group, &mask));
        let file = file
            .try_clone()
            .map_err(|cause| Error::unreadable(name, cause))?;
        let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone())
            .with_projection(mask.clone())
            .with_row_groups(index.into_iter().collect())
            .with_batch_size(piece_rows(used.len()).min(most_rows))
            .build()
            .map_err(unreadable)?;
        for piece in arrow::pieces(table.clone(), batches, rows_before) {
            feed.send(piece?)?;
        }
        if let Some(group) = group {
            rows_before += group.num_rows().unsigned_abs();
            feed.advance(group.compressed_size().unsigned_abs());
        }
    }
    Ok(())
}

/// The schema that the writer had, or else, if that has a type which Arrow lacks, the one that
/// Parquet's own types give. The flag says which.
fn schema_of(footer: &ParquetMetaData) -> Result<(Schema, bool), ParquetError> {
    let file = footer.file_metadata();
    let mut keys = file.key_value_metadata().cloned().unwrap_or_default();
    let written = parquet_to_arrow_schema(file.schema_descr(), Some(&keys));
    let is_as_written = written.is_ok();
    keys.retain(|entry| entry.key != ARROW_SCHEMA_META_KEY);
    let mut schema =
        written.or_else(|_| parquet_to_arrow_schema(file.schema_descr(), Some(&keys)))?;
    schema
        .metadata
        .insert(DECLARED_ORDERS.to_owned(), String::new());
    Ok((schema, is_as_written))
}

fn rows_in_batch(group: &RowGroupMetaData, mask: &ProjectionMask) -> usize {
    let chunks = group.columns().iter().enumerate();
    let sizes = chunks.filter(|(leaf, _)| mask.leaf_included(*leaf));
    let bytes = sizes.fold(0, |sum, (_, chunk)| {
        chunk.uncompressed_size().unsigned_abs().saturating_add(sum)
    });
    let row_bytes = bytes / group.num_rows().unsigned_abs().max(1);
    (BATCH_BYTES / row_bytes.max(1)).max(1) as usize
}
