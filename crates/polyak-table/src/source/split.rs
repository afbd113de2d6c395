//! Delimited text: one thread cuts it into runs of whole rows, and `csv` parses each on the pool.

use std::io::{self, Read};
use std::sync::Arc;

use super::chunks::{Tail, count_lines, line_ends, whole_rows};
use super::dialect::{Dialect, HEAD_LINES, decimal_of, presumed_format};
use super::feed::FeedSender;
use super::lines::Lines;
use super::piece::{Body, Piece};
use crate::cell::NumberFormat;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::LINE_BYTES;

const CHUNK_BYTES: usize = 1 << 18;

/// Text that has been read and not yet sent on.
pub(super) struct Splitter<'a, R> {
    name: &'a str,
    input: R,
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
    pub(super) fn new(name: &'a str, input: R, is_file: bool) -> Self {
        let chunk = vec![0; CHUNK_BYTES];
        Self {
            name,
            input,
            is_file,
            has_ended: false,
            chunk,
            pending: Vec::new(),
            line: 1,
            after_return: false,
        }
    }

    pub(super) fn send(mut self, feed: &FeedSender) -> Result<()> {
        self.skip(feed.options.skip.unwrap_or(0))?;
        let Dialect {
            header,
            delimiter,
            start,
            end,
            width,
            ..
        } = self.dialect(feed)?;
        self.take(start);
        let header_line = self.line;
        self.take(end - start);
        let width = width.unwrap_or(header.names.len());
        let used = feed.wanted.positions(&header);
        let header = Arc::new(header);
        let mut format = feed
            .options
            .decimal
            .map_or(presumed_format(delimiter), NumberFormat::Known);
        let mut is_first = true;
        loop {
            let (mut length, tail) = whole_rows(&mut self.pending, delimiter);
            if self.has_ended && tail == Tail::Plain {
                length = self.pending.len();
            }
            let fault = self.fault(length, tail);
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
                if !matches!(format, NumberFormat::Known(_)) && (is_first || delimiter != b',') {
                    format =
                        decimal_of(&text, delimiter, &used).map_or(format, NumberFormat::Known);
                }
                let lines = Lines {
                    text,
                    first_line,
                    header_line,
                    delimiter,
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

    /// What is wrong with the text after the first `length` bytes.
    fn fault(&self, length: usize, tail: Tail) -> Option<Error> {
        let place = |at: usize| {
            format!(
                "{}, line {}",
                self.name,
                self.line + count_lines(&self.pending[..at])
            )
        };
        let unclosed = |at| {
            Error::data(format!(
                "{}: a cell starts with a quote that does not close at its end",
                place(at)
            ))
        };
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
    fn dialect(&mut self, feed: &FeedSender) -> Result<Dialect> {
        let wanted = feed.wanted.folded();
        let mut examined = 0;
        loop {
            let blank = line_ends(&self.pending).take_while({
                let text = self
                    .pending
                    .iter()
                    .position(|byte| !byte.is_ascii_whitespace());
                move |&end| text.is_none_or(|text| end <= text)
            });
            self.take(blank.last().unwrap_or(0));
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
                match Dialect::find(self.name, &self.pending[..length], &feed.options, &wanted) {
                    Some(dialect) if is_last_try => return Ok(dialect),
                    Some(dialect) if dialect.found >= wanted.len() && dialect.width.is_some() => {
                        return Ok(dialect);
                    }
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
        self.pending
            .extend_from_slice(&fresh[usize::from(completes_line_end)..]);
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
