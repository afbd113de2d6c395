//! Delivers a source's pieces. Files and pipes are read by a thread of their own, so that reading
//! and decompression overlap with parsing, and a silent pipe blocks nobody.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use super::bytes::{Bytes, Content, Decoder, unpack};
use super::folder::{self, FolderColumn};
use super::header::{Header, folded};
use super::piece::Piece;
use super::split::Splitter;
use super::{Input, Origin, Progress, Source, TextOptions, Watcher};
use crate::cell::CellRules;
use crate::error::{Error, ErrorKind, Result};

const PATIENCE: Duration = Duration::from_millis(100);

/// The columns that will be asked for.
pub(crate) struct Wanted {
    pub(crate) names: Vec<String>,
    /// Whether all the others will be too.
    pub(crate) and_the_rest: bool,
}

impl Wanted {
    /// The ascending positions of the columns to read. If a name is absent they are all read, so
    /// that the error can suggest one.
    pub(super) fn positions(&self, header: &Header) -> Vec<usize> {
        let matches: Vec<_> = self.names.iter().map(|name| header.matches(name)).collect();
        if self.and_the_rest || matches.is_empty() || matches.iter().any(|found| found.len() != 1) {
            return (0..header.names.len()).collect();
        }
        let mut positions = matches.concat();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// The names, without regard to letter case.
    pub(super) fn folded(&self) -> HashSet<String> {
        self.names.iter().map(|name| folded(name)).collect()
    }
}

/// `None` ends the input.
type Message = Option<Result<Piece>>;

enum Supply {
    Ready(Box<dyn Iterator<Item = Result<Piece>> + Send>),
    Thread(Receiver<Message>),
    Spent,
}

pub(crate) struct Feed {
    name: String,
    pub(crate) rules: Arc<CellRules>,
    supply: Supply,
    watcher: Option<Watcher>,
    bytes: Arc<AtomicU64>,
    total_bytes: Option<u64>,
    /// How many pieces are taken at once.
    group: usize,
}

impl Feed {
    pub(crate) fn start(source: Source, wanted: Wanted) -> Result<Self> {
        let Source {
            name,
            origin,
            text: options,
            cells,
            temp_dir,
            watcher,
        } = source;
        options.check()?;
        let rules = Arc::new(cells);
        let group = (4 * rayon::current_num_threads()).min(16);
        let bytes = Arc::new(AtomicU64::new(0));
        let (supply, total_bytes) = match origin {
            Origin::Ready(pieces) => (Supply::Ready(pieces), None),
            Origin::Bytes(inputs) => {
                let inputs = folder::expand(inputs)?;
                let sizes = inputs
                    .iter()
                    .map(|(input, _)| size(input))
                    .collect::<Result<Vec<_>>>()?;
                let (sender, receiver) = sync_channel(group);
                let feed = FeedSender {
                    sender,
                    wanted,
                    options,
                    rules: Arc::clone(&rules),
                    temp_dir: temp_dir.unwrap_or_else(std::env::temp_dir),
                    bytes: Arc::clone(&bytes),
                };
                std::thread::Builder::new()
                    .name("polyak-table".into())
                    .spawn(move || feed.send_all(inputs))
                    .map_err(|cause| Error::unreadable(&name, cause))?;
                (Supply::Thread(receiver), sizes.into_iter().sum())
            }
        };
        Ok(Self {
            name,
            rules,
            supply,
            watcher,
            bytes,
            total_bytes,
            group,
        })
    }

    /// The pieces at hand, which are none if a pipe stays silent; or `None` at the end.
    pub(crate) fn next(&mut self) -> Option<Vec<Result<Piece>>> {
        if matches!(self.supply, Supply::Spent) {
            return None;
        }
        let mut pieces = Vec::new();
        while pieces.len() < self.group {
            let patience = if pieces.is_empty() {
                PATIENCE
            } else {
                Duration::ZERO
            };
            let message = match &mut self.supply {
                Supply::Spent => break,
                Supply::Ready(ready) => ready.next(),
                Supply::Thread(receiver) => match receiver.recv_timeout(patience) {
                    Ok(message) => message,
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => {
                        Some(Err(Error::unreadable(&self.name, "its decoder gave up")))
                    }
                },
            };
            if !matches!(message, Some(Ok(_))) {
                self.supply = Supply::Spent;
            }
            pieces.extend(message);
        }
        Some(pieces)
    }

    /// Tells the watcher that `rows` rows are parsed, and fails if it says to stop.
    pub(crate) fn report(&self, rows: u64) -> Result<()> {
        let progress = Progress {
            rows,
            bytes: self.bytes.load(Relaxed),
            total_bytes: self.total_bytes,
        };
        match &self.watcher {
            Some(watcher) if watcher(progress).is_break() => Err(cancelled()),
            _ => Ok(()),
        }
    }
}

fn cancelled() -> Error {
    ErrorKind::Cancelled.because("the reading was cancelled")
}

/// The length of a regular file. A file that is absent is reported before any other is read.
fn size(input: &Input) -> Result<Option<u64>> {
    let Input::File(path) = input else {
        return Ok(None);
    };
    let metadata = path
        .metadata()
        .map_err(|cause| Error::unreadable(&input.name(), cause))?;
    Ok(metadata.is_file().then_some(metadata.len()))
}

/// The reading thread's end of a [`Feed`].
pub(super) struct FeedSender {
    sender: SyncSender<Message>,
    pub(super) wanted: Wanted,
    pub(super) options: TextOptions,
    pub(super) rules: Arc<CellRules>,
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    temp_dir: PathBuf,
    bytes: Arc<AtomicU64>,
}

impl FeedSender {
    pub(super) fn send(&self, piece: Piece) -> Result<()> {
        self.sender.send(Some(Ok(piece))).map_err(|_| cancelled())
    }

    pub(super) fn advance(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Relaxed);
    }

    fn send_all(&self, inputs: Vec<(Input, Vec<FolderColumn>)>) {
        let outcome = inputs
            .into_iter()
            .try_for_each(|(input, folder_columns)| self.send_input(input, &folder_columns));
        // Nobody may be listening any more.
        let _ = self.sender.send(outcome.err().map(Err));
    }

    fn send_input(&self, input: Input, folder_columns: &[FolderColumn]) -> Result<()> {
        let name = input.name();
        let unreadable = |cause| Error::unreadable(&name, cause);
        let is_file = size(&input)?.is_some();
        let (bytes, path): (Bytes, _) = match input {
            Input::File(path) => (Box::new(File::open(&path).map_err(unreadable)?), Some(path)),
            Input::Reader(_, reader) => (reader, None),
        };
        match unpack(Box::new(Metered { bytes, feed: self })).map_err(unreadable)? {
            Content::Text(bytes) => {
                let text =
                    Decoder::new(bytes, self.options.encoding, is_file).map_err(unreadable)?;
                Splitter::new(&name, text, is_file, self).send(folder_columns)
            }
            Content::Parquet(bytes) => {
                self.send_parquet(&name, path.filter(|_| is_file), bytes, folder_columns)
            }
        }
    }

    #[cfg(feature = "parquet")]
    fn send_parquet(
        &self,
        name: &str,
        path: Option<PathBuf>,
        bytes: Bytes,
        folder_columns: &[FolderColumn],
    ) -> Result<()> {
        let file = super::parquet::seekable(path, bytes, &self.temp_dir)
            .map_err(|cause| Error::unreadable(name, cause))?;
        super::parquet::send(name, &file, folder_columns, self)
    }

    #[cfg(not(feature = "parquet"))]
    fn send_parquet(
        &self,
        name: &str,
        _: Option<PathBuf>,
        _: Bytes,
        _: &[FolderColumn],
    ) -> Result<()> {
        Err(Error::unreadable(
            name,
            "it is Parquet, and this build lacks the feature `parquet`",
        ))
    }
}

struct Metered<'a> {
    bytes: Bytes<'a>,
    feed: &'a FeedSender,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes
            .read(buffer)
            .inspect(|&length| self.feed.advance(length as u64))
    }
}
