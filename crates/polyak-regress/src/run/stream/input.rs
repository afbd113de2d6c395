//! Files that a stream may have met before, as when a daily job is run again.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use polyak_table::{Block, Reader, Source};

use crate::error::{Error, Result};
use crate::fit::{Digest, Receipt};
use crate::run::stream::Stream;

/// A file or a pipe that a stream is reading. Made by [`Stream::open`].
pub struct StreamInput {
    /// None if the stream has all its rows already.
    reader: Option<Reader>,
    rows_before: u64,
    record: Record,
}

enum Record {
    /// The place of its receipt.
    File(usize),
    /// A pipe's bytes are known only at its end, when the stream may have to be put back.
    Pipe(Arc<Mutex<Digest>>, Box<Stream>),
    Repeat,
    None,
}

struct Digesting<R>(R, Arc<Mutex<Digest>>);

impl<R: Read> Read for Digesting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .add(&buffer[..length]);
        Ok(length)
    }
}

/// Rows that are taken whether or not the stream has met them.
impl From<Source> for StreamInput {
    fn from(source: Source) -> Self {
        Self {
            reader: Some(Reader::new(source)),
            rows_before: 0,
            record: Record::None,
        }
    }
}

impl StreamInput {
    /// Whether the stream had all of this input already, and is left as it was. Of standard input
    /// that is known only at its end.
    pub fn is_repeat(&self) -> bool {
        matches!(self.record, Record::Repeat)
    }

    /// The used rows at its start that were passed over, since the stream had them already.
    pub fn rows_skipped(&self) -> u64 {
        self.rows_before
    }
}

impl std::fmt::Debug for StreamInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StreamInput").finish_non_exhaustive()
    }
}

impl Stream {
    /// Opens a file, or standard input for `-`, so that no row of it counts twice. `configure` says
    /// how to read it. Its rows are taken by [`read_input`](Self::read_input).
    ///
    /// A stream knows the files that it was given this way by their bytes. One that it has finished
    /// gives no rows. One that it has begun, or that has grown since, gives the rest.
    ///
    /// # Errors
    /// If `configure` fails, the file cannot be read, or the stream has a part of it and cannot tell which.
    pub fn open<E: From<Error>>(
        &mut self,
        path: impl AsRef<Path>,
        configure: impl FnOnce(Source) -> Result<Source, E>,
    ) -> Result<StreamInput, E> {
        let path = path.as_ref();

        let input = |reader, rows_before, record| {
            Ok(StreamInput {
                reader,
                rows_before,
                record,
            })
        };
        if path == "-" {
            let digest = Arc::<Mutex<Digest>>::default();
            let source = Source::reader(
                "standard input",
                Digesting(io::stdin(), Arc::clone(&digest)),
            );
            return input(
                Some(Reader::new(configure(source)?)),
                0,
                Record::Pipe(digest, Box::new(self.clone())),
            );
        }
        let Some((mut receipt, earlier)) = Receipt::of(path, &self.receipts)? else {
            return configure(Source::file(path)).map(StreamInput::from);
        };
        let known = earlier.map(|at| self.receipts[at]);
        if known.is_some_and(|it| it.is_finished && it.is_of_same_bytes(&receipt)) {
            return input(None, 0, Record::Repeat);
        }
        let mut reader = Reader::new(configure(Source::file(path))?);
        let rows = known.map_or(Some(0), |it| it.rows);
        receipt.rows = Some(self.pass_over(&mut reader, rows, path)?);
        self.receipts.push(receipt);
        // The receipt of a file that has grown stays, in case its shorter self comes again.
        if let Some(at) = earlier.filter(|&at| self.receipts[at].is_of_same_bytes(&receipt)) {
            self.receipts.swap_remove(at);
            return input(Some(reader), rows.unwrap_or(0), Record::File(at));
        }
        input(
            Some(reader),
            rows.unwrap_or(0),
            Record::File(self.receipts.len() - 1),
        )
    }

    fn pass_over(&self, reader: &mut Reader, rows: Option<u64>, path: &Path) -> Result<u64> {
        let (rows, design) = match (rows, self.input.design()) {
            (Some(0), _) => return Ok(0),
            (Some(rows), Some(design)) => (rows, design),
            _ => {
                let rows = rows.map_or("rows".into(), |rows| format!("{rows} used rows"));
                return Err(Error::state(format!(
                    "the state already has the first {rows} of {}, which would count twice; give \
                     it only the rest",
                    path.display()
                )));
            }
        };
        let (mut discarded, mut block) = (
            polyak_table::Stream::with_design(design.clone()),
            Block::default(),
        );
        while let left @ 1.. = rows - discarded.counts().used()
            && discarded.read(reader, left.try_into().unwrap_or(usize::MAX), &mut block)?
        {}
        Ok(rows)
    }

    /// As [`read`](Self::read), from an input that this stream [opened](Self::open).
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_input(&mut self, input: &mut StreamInput, max_rows: usize) -> Result<bool> {
        let Some(reader) = &mut input.reader else {
            return Ok(false);
        };
        let before = self.rows_used();
        let more = self.read(reader, max_rows);
        let (taken, is_finished) = (self.rows_used() - before, more == Ok(false));
        match &mut input.record {
            Record::File(at) => {
                if let Some(receipt) = self.receipts.get_mut(*at) {
                    (receipt.rows, receipt.is_finished) =
                        (receipt.rows.map(|it| it + taken), is_finished);
                }
            }
            Record::Pipe(digest, earlier) if is_finished => {
                let receipt = digest
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .receipt();
                if self
                    .receipts
                    .iter()
                    .any(|it| it.is_finished && it.is_of_same_bytes(&receipt))
                {
                    std::mem::swap(self, earlier);
                    input.record = Record::Repeat;
                } else {
                    let rows = Some(self.rows_used() - earlier.rows_used());
                    self.receipts.push(Receipt {
                        rows,
                        is_finished,
                        ..receipt
                    });
                }
            }
            Record::Pipe(..) | Record::Repeat | Record::None => {}
        }
        input.reader.take_if(|_| is_finished);
        more
    }
}
