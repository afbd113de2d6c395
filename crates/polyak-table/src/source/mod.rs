//! Where rows come from. Every source is cut into [`Piece`]s that any thread can parse.

#[cfg(feature = "arrow")]
mod arrow;
mod bytes;
mod dialect;
mod faults;
mod feed;
mod folder;
mod foreign;
mod head;
mod header;
mod lines;
mod memory;
#[cfg(feature = "parquet")]
mod parquet;
mod piece;
mod quick;
#[cfg(feature = "arrow")]
mod schema;
mod settings;
mod split;
mod syntax;

use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

pub(crate) use feed::{Feed, Wanted};
pub(crate) use header::{Header, folded};
pub use memory::Column;
pub(crate) use piece::{ParsedColumns, Piece, Places, Request};
use settings::TextOptions;

use crate::cell::CellRules;
use crate::error::{Result, listed};

/// A table to read once: files, a pipe, columns in memory, or Arrow record batches.
///
/// Compression (gzip, zstd) and Parquet are told by content. For text, the encoding, the
/// delimiter, the decimal mark and any title above the header are worked out for each file, and
/// the settings here settle what is ambiguous. Nothing is opened until the rows are read.
pub struct Source {
    name: String,
    origin: Origin,
    text: TextOptions,
    pub(crate) cells: CellRules,
    pub(crate) temp_dir: Option<PathBuf>,
    watcher: Option<Watcher>,
}

type Watcher = Box<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

enum Origin {
    Bytes(Vec<Input>),
    /// Pieces that need no waiting for.
    Ready(Box<dyn Iterator<Item = Result<Piece>> + Send>),
}

enum Input {
    File(PathBuf),
    Reader(String, Box<dyn Read + Send>),
}

impl Input {
    fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Reader(name, _) => name.clone(),
        }
    }
}

impl Source {
    fn new(name: String, origin: Origin) -> Self {
        Self {
            name,
            origin,
            text: TextOptions::default(),
            cells: CellRules::default(),
            temp_dir: None,
            watcher: None,
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// One file or folder, or standard input for `-`.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::files([path])
    }

    /// Files in turn, each with its own header and format. `-` is standard input.
    ///
    /// A folder stands for the files under it, but for those whose names start with `.` or `_`. A
    /// folder called `name=value` gives the files in it a column.
    pub fn files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let input = |path: &Path| match path.to_str() {
            Some("-") => Input::Reader("standard input".into(), Box::new(std::io::stdin())),
            _ => Input::File(path.to_owned()),
        };
        let inputs: Vec<_> = paths.into_iter().map(|path| input(path.as_ref())).collect();
        let names: Vec<_> = inputs.iter().map(Input::name).collect();
        let name = match names.as_slice() {
            [] => "an empty list of files".to_owned(),
            [name] => name.clone(),
            _ => listed(names.iter().map(String::as_str)),
        };
        Self::new(name, Origin::Bytes(inputs))
    }

    /// The bytes of a file from any reader, which messages call `name`.
    pub fn reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        let name = name.into();
        Self::new(
            name.clone(),
            Origin::Bytes(vec![Input::Reader(name, Box::new(reader))]),
        )
    }

    /// Named columns in memory, all of one length.
    pub fn columns(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> Self {
        let (names, columns) = columns
            .into_iter()
            .map(|(name, column)| (name.into(), column))
            .unzip();
        Self::new(
            memory::NAME.into(),
            Origin::Ready(memory::pieces(names, columns)),
        )
    }

    /// Arrow record batches, which messages call `name`.
    ///
    /// Null and NaN are missing. Strings follow the rules for a file's cells, and a dictionary
    /// is a factor with its own order of levels. If the schema's metadata has the key
    /// `polyak:declared-orders`, that order counts only where it is declared, as in Parquet.
    #[cfg(feature = "arrow")]
    pub fn arrow(
        name: impl Into<String>,
        batches: impl arrow_array::RecordBatchReader + Send + 'static,
    ) -> Self {
        let name = name.into();
        let (header, meanings) = schema::describe(&name, &batches.schema());
        let table = schema::Table {
            header: header.into(),
            meanings: meanings.into(),
        };
        Self::new(
            name,
            Origin::Ready(Box::new(arrow::pieces(table, batches, 0))),
        )
    }

    /// Calls `watcher` on the reading thread every few megabytes, and ten times a second while a
    /// pipe is silent. If it breaks, the read ends with
    /// [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    #[must_use]
    pub fn watch(
        self,
        watcher: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            watcher: Some(Box::new(watcher)),
            ..self
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Source")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// How far a [`Source`] has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    rows: u64,
    bytes: u64,
    total_bytes: Option<u64>,
}

impl Progress {
    /// The rows parsed, used or not.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The bytes taken from files and pipes, before decompression.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The size of the input, if it is all files.
    pub fn total_bytes(&self) -> Option<u64> {
        self.total_bytes
    }
}
