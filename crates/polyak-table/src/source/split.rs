//! Delimited text: one thread cuts it into runs of whole rows, and each is parsed on the pool.

use std::io::{self, Read};
use std::sync::Arc;

use super::dialect::{Dialect, HEAD_LINES, decimal_of, presumed_format};
use super::faults::unclosed_quote;
use super::feed::FeedSender;
use super::folder::FolderColumn;
use super::foreign;
use super::head::Head;
use super::header::{Header, folded};
use super::lines::Lines;
use super::piece::{Body, Piece};
use super::syntax::{Squeezer, Syntax, Tail, count_lines, last_lines, line_ends};
use crate::cell::NumberFormat;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::LINE_BYTES;
use crate::message::{Message, Setting, message};

const CHUNK_BYTES: usize = 1 << 18;

/// Text that has been read and not yet sent on.
pub(super) struct Splitter<'a, R> {
    name: &'a str,
    input: R,
    feed: &'a FeedSender,
    squeezer: Squeezer,
    /// Whether to fill a chunk. A pipe's rows are sent on as they come.
    is_file: bool,
    has_ended: bool,
    chunk: Vec<u8>,
    pending: Vec<u8>,
    /// The number of the line that starts `pending`.
    line: u64,
    /// Whether the last text taken ended in CR, so that an LF now would be its other half.
    after_return: bool,
}

impl<'a, R: Read> Splitter<'a, R> {
    pub(super) fn new(name: &'a str, input: R, is_file: bool, feed: &'a FeedSender) -> Self {
        let chunk = vec![0; CHUNK_BYTES];
        Self {
            name,
            input,
            feed,
            squeezer: Squeezer::default(),
            is_file,
            has_ended: false,
            chunk,
            pending: Vec::new(),
            line: 1,
            after_return: false,
        }
    }

    pub(super) fn send(mut self, folder_columns: &[FolderColumn]) -> Result<()> {
        let (feed, options) = (self.feed, self.feed.options);
        self.skip(options.skip.unwrap_or(0))?;
        let dialect = self.dialect(folder_columns)?;
        let (syntax, start, end) = (dialect.syntax, dialect.start, dialect.end);
        let width = dialect.width.unwrap_or(dialect.names.len());
        let header_line = self.line_at(start);
        if options.lacks_header && options.delimiter.is_none() && dialect.looks_aligned() {
            return Err(Error::data(message!(
                "{}, line {header_line}: with no header, a run of spaces leaves the columns' numbers \
                 in doubt; pass {} if the columns are lined up, or {} if it holds empty cells",
                Message::from(self.name),
                Setting::Delimiter.to("whitespace"),
                Setting::Delimiter.to("space")
            )));
        }
        let header = Arc::new(self.examined_header(dialect, folder_columns));
        let used = feed.wanted.positions(&header);
        self.take(end);
        let mut format = feed
            .rules
            .decimal
            .map_or(presumed_format(syntax.delimiter), NumberFormat::Known);
        let mut is_first = true;
        loop {
            // Whatever might be the footer is held back.
            let body = last_lines(&self.pending, options.footer);
            let (mut length, tail) = syntax.whole_rows(&mut self.pending[..body]);
            if self.has_ended && tail == Tail::Plain {
                length = body;
            }
            let fault = self.fault(syntax, length, tail);
            if width == 1 && self.pending.len() < LINE_BYTES {
                // A blank line is then an empty cell, if a row follows it.
                let filled = self.pending[..length].trim_ascii_end().len();
                length = if filled == 0 {
                    0
                } else {
                    line_ends(&self.pending[filled..length])
                        .next()
                        .map_or(length, |end| filled + end)
                };
            }
            if length > 0 || is_first {
                let first_line = self.line;
                let text = self.take(length);
                // Between commas, a late decimal comma is too rare to search every chunk for.
                if !matches!(format, NumberFormat::Known(_))
                    && (is_first || syntax.delimiter != b',')
                {
                    format = decimal_of(&text, syntax, &used, &feed.rules)
                        .map_or(format, NumberFormat::Known);
                }
                let lines = Lines {
                    text,
                    first_line,
                    header_line,
                    syntax,
                    options,
                    may_end_file: self.has_ended || !self.is_file,
                    width,
                    format,
                };
                feed.send(Piece {
                    header: Arc::clone(&header),
                    body: Body::Text(lines),
                })?;
                is_first = false;
            }
            match fault {
                Some(fault) => return Err(fault),
                None if self.has_ended => return Ok(()),
                None => self.read()?,
            }
        }
    }

    fn line_at(&self, offset: usize) -> u64 {
        self.line + count_lines(&self.pending[..offset])
    }

    /// The dialect's header, with any doubts that the rows under it raise and no setting settles.
    fn examined_header(&self, dialect: Dialect, folder_columns: &[FolderColumn]) -> Header {
        /// The most cells to look at, so that a wide table starts at once.
        const CELLS: usize = 10_000;
        let (options, mut header) = (self.feed.options, dialect.header.with(folder_columns));
        if options.lacks_header {
            return header;
        }
        let head = Head {
            place: format!("{}, line {}", self.name, self.line_at(dialect.start)),
            names: &dialect.names,
            rows: &dialect.rows[..dialect.rows.len().min(10 + CELLS / dialect.names.len())],
            rules: &self.feed.rules,
        };
        if options.label_rows.is_none() {
            let rows = head.label_rows(&self.feed.wanted.positions(&header));
            header.label_rows = rows.map(|rows| (rows, self.line_at(dialect.starts[rows])));
        }
        if options.skip.is_none() {
            header.notices.extend(head.header_of_numbers());
        }
        if dialect.width == Some(dialect.names.len() + 1) && !options.has_row_names {
            header.notices.extend(head.possible_row_names());
        }
        header
    }

    /// What is wrong with the text after the first `length` bytes.
    fn fault(&self, syntax: Syntax, length: usize, tail: Tail) -> Option<Error> {
        let place = |at| format!("{}, line {}", self.name, self.line_at(at));
        let unclosed = |at| unclosed_quote(&place(at), syntax, &self.pending[at..]);
        let is_too_long = self.pending.len() - length > LINE_BYTES;
        match tail {
            Tail::StrayQuote(at) => Some(unclosed(at)),
            Tail::Quoted(at) if self.has_ended || is_too_long => Some(unclosed(at)),
            _ => is_too_long.then(|| too_long(&place(length))),
        }
    }

    fn skip(&mut self, lines: usize) -> Result<()> {
        while self.line <= lines as u64 && !self.has_ended {
            self.read()?;
            let left = lines - (self.line - 1) as usize;
            let end = line_ends(&self.pending).take(left).last().unwrap_or(0);
            self.take(if self.pending.len() > LINE_BYTES {
                self.pending.len()
            } else {
                end
            });
        }
        Ok(())
    }

    /// Reads until the header and a row are in hand, or no more reading can help.
    fn dialect(&mut self, folder_columns: &[FolderColumn]) -> Result<Dialect> {
        let (options, mut wanted) = (self.feed.options, self.feed.wanted.folded());
        for column in folder_columns {
            wanted.remove(&folded(&column.name));
        }
        let mut examined = 0;
        loop {
            let mut start = 0;
            for end in line_ends(&self.pending) {
                let line = &self.pending[start..end];
                if !line.trim_ascii().is_empty() && Some(line[0]) != options.comment {
                    break;
                }
                start = end;
            }
            self.take(start);
            let (lines, whole) = line_ends(&self.pending)
                .take(HEAD_LINES)
                .fold((0, 0), |(lines, _), end| (lines + 1, end));
            let length = if self.has_ended && lines < HEAD_LINES {
                self.pending.len()
            } else {
                whole
            };
            let is_last_try =
                self.has_ended || lines == HEAD_LINES || self.pending.len() > LINE_BYTES;
            if length > examined || is_last_try {
                examined = length;
                let dialect = Dialect::find(self.name, &self.pending[..length], &options, &wanted);
                let is_named = dialect
                    .as_ref()
                    .is_some_and(|dialect| dialect.found >= wanted.len());
                if is_last_try
                    && !is_named
                    && let Some(format) = foreign::by_start(&self.pending)
                {
                    return Err(Error::unreadable(self.name, foreign::refusal(format)));
                }
                match dialect {
                    Some(dialect) if is_named && dialect.width.is_some() => return Ok(dialect),
                    Some(Dialect { width: None, .. })
                        if lines == HEAD_LINES && options.label_rows > Some(0) =>
                    {
                        return Err(ErrorKind::Limit.because(message!(
                            "the header and {} must lie within the first {HEAD_LINES} lines",
                            Setting::LabelRows
                        )));
                    }
                    Some(dialect) if is_last_try => return Ok(dialect),
                    None if self.pending.len() > LINE_BYTES => {
                        return Err(too_long(&format!("{}, line {}", self.name, self.line)));
                    }
                    None if is_last_try => {
                        return Err(Error::data(format!(
                            "{} is empty: it has no header and no rows",
                            self.name
                        )));
                    }
                    _ => {}
                }
            }
            self.read()?;
        }
    }

    fn read(&mut self) -> Result<()> {
        let mut filled = 0;
        while !self.has_ended && (filled == 0 || self.is_file && filled < CHUNK_BYTES) {
            match self.input.read(&mut self.chunk[filled..]) {
                Ok(length) => (filled, self.has_ended) = (filled + length, length == 0),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(Error::unreadable(self.name, cause)),
            }
        }
        let fresh = &self.chunk[..filled];
        let completes_line_end = std::mem::take(&mut self.after_return) && fresh.starts_with(b"\n");
        let (fresh, options) = (&fresh[usize::from(completes_line_end)..], self.feed.options);
        let before = self.pending.len();
        if options.is_aligned {
            self.squeezer
                .append(options.syntax(b' '), fresh, &mut self.pending);
        } else {
            self.pending.extend_from_slice(fresh);
        }
        // For `csv`, only LF ends a comment.
        if options.comment.is_some() {
            for at in before.max(1)..self.pending.len() {
                if self.pending[at - 1] == b'\r' && self.pending[at] != b'\n' {
                    self.pending[at - 1] = b'\n';
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, length: usize) -> Vec<u8> {
        if length == 0 {
            return Vec::new();
        }
        let rest = self.pending.split_off(length);
        let taken = std::mem::replace(&mut self.pending, rest);
        self.line += count_lines(&taken);
        self.after_return = self.pending.is_empty() && taken.ends_with(b"\r");
        taken
    }
}

fn too_long(place: &str) -> Error {
    ErrorKind::Limit.because(format!(
        "{place}: the row is longer than the limit of {} MiB",
        LINE_BYTES >> 20
    ))
}
