//! Parquet files, of which only the columns in use are decoded.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use arrow_array::RecordBatchReader;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};

use super::arrow;
use super::feed::FeedSender;
use super::piece::piece_rows;
use crate::error::{Error, Result};

/// Parquet is read from its end, so one that is piped or compressed is first copied to a file.
pub(super) fn seekable(path: Option<PathBuf>, mut bytes: impl Read) -> io::Result<File> {
    if let Some(path) = path {
        let (mut file, mut magic) = (File::open(path)?, [0; 4]);
        file.read_exact(&mut magic)?;
        if magic == *b"PAR1" {
            return Ok(file);
        }
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut bytes, &mut copy)?;
    Ok(copy)
}

pub(super) fn send(name: &str, file: &File, feed: &FeedSender) -> Result<()> {
    let unreadable = |cause| Error::unreadable(name, cause);
    let metadata = ArrowReaderMetadata::load(file, Default::default()).map_err(unreadable)?;
    let whole = arrow::header(name, metadata.schema());
    let used = feed.wanted.positions(&whole);
    let groups = metadata.metadata().row_groups();
    let mut rows_before = 0;
    // A batch that spanned two row groups would lose its dictionaries' order. The first turn
    // reads no group, and delivers the header.
    for group in [None].into_iter().chain((0..groups.len()).map(Some)) {
        let file = file
            .try_clone()
            .map_err(|cause| Error::unreadable(name, cause))?;
        let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone())
            .with_projection(ProjectionMask::roots(
                metadata.parquet_schema(),
                used.iter().copied(),
            ))
            .with_row_groups(group.into_iter().collect())
            .with_batch_size(piece_rows(used.len()))
            .build()
            .map_err(unreadable)?;
        for piece in arrow::pieces(arrow::header(name, &batches.schema()), batches, rows_before) {
            feed.send(piece?)?;
        }
        if let Some(group) = group {
            rows_before += groups[group].num_rows().unsigned_abs();
            feed.advance(groups[group].compressed_size().unsigned_abs());
        }
    }
    Ok(())
}
