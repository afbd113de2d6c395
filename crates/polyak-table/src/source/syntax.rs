//! Finds where rows end, so that runs of whole rows can be parsed apart from each other.

use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memrchr2};

/// The offset after each line end of `text`: LF, CRLF or CR.
pub(super) fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr2_iter(b'\n', b'\r', text)
        .filter(|&at| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n'))
        .map(|at| at + 1)
}

pub(super) fn count_lines(text: &[u8]) -> u64 {
    let count = match memchr(b'\r', text) {
        None => memchr_iter(b'\n', text).count(),
        Some(_) => line_ends(text).count(),
    };
    count as u64
}

/// The text up to the first line end.
pub(super) fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

/// The offset of the last `count` lines, not counting blank ones at the very end.
pub(super) fn last_lines(text: &[u8], count: usize) -> usize {
    let (mut start, mut end) = (text.len(), text.trim_ascii_end().len());
    for _ in 0..count {
        let Some(at) = memrchr2(b'\n', b'\r', &text[..end]) else {
            return 0;
        };
        (start, end) = (at + 1, at - usize::from(text[..=at].ends_with(b"\r\n")));
    }
    start
}

/// Whether a cell holds only white space, or the mark with which DOS ends a file.
pub(super) fn is_blank(cell: &[u8]) -> bool {
    matches!(cell.trim_ascii(), b"" | b"\x1a" | b"\xc2\xa0")
}

/// What follows the last whole row of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tail {
    Plain,
    /// The quote at this offset is still open.
    Quoted(usize),
    /// The quote at this offset runs over lines and closes in mid-cell: it would swallow rows.
    StrayQuote(usize),
}

/// The characters that `csv` gives a meaning to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    pub(super) quote: Option<u8>,
    pub(super) escape: Option<u8>,
    pub(super) comment: Option<u8>,
}

impl Syntax {
    pub(super) fn records(self, text: &[u8]) -> csv::Reader<&[u8]> {
        csv::ReaderBuilder::new()
            .delimiter(self.delimiter)
            .quoting(self.quote.is_some())
            .quote(self.quote.unwrap_or(b'"'))
            .escape(self.escape)
            .comment(self.comment)
            .has_headers(false)
            .flexible(true)
            .from_reader(text)
    }

    /// Joins the cells that `csv` cut at an escaped delimiter, since it sees escapes only in quotes.
    pub(super) fn rejoin_escaped(self, record: &mut csv::ByteRecord) {
        let Some(escape) = self.escape else { return };
        let (mut joined, mut cell) = (csv::ByteRecord::new(), Vec::new());
        for (position, part) in record.iter().enumerate() {
            cell.extend_from_slice(part);
            let escapes = part.iter().rev().take_while(|&&byte| byte == escape);
            if escapes.count() % 2 == 1 && position + 1 < record.len() {
                cell.pop();
                cell.push(self.delimiter);
            } else {
                joined.push_field(&std::mem::take(&mut cell));
            }
        }
        *record = joined;
    }

    /// The offset of a record's first byte. `csv` counts the blank lines and the comments before
    /// it as its own.
    pub(super) fn start_of(self, record: &csv::ByteRecord, text: &[u8]) -> usize {
        let mut at = record
            .position()
            .map_or(0, |position| position.byte() as usize);
        while let Some(&byte) = text.get(at) {
            match byte {
                b'\n' | b'\r' => at += 1,
                _ if Some(byte) == self.comment => at += first_line(&text[at..]).len(),
                _ => break,
            }
        }
        at
    }

    /// The length of the whole rows at the start of `text`, and what follows them.
    ///
    /// Padding before a cell's opening quote is moved inside it, where `csv` accepts it.
    pub(super) fn whole_rows(self, text: &mut [u8]) -> (usize, Tail) {
        let ends_cell = |byte: u8| byte == self.delimiter || matches!(byte, b'\n' | b'\r');
        let is_padding = |byte: &&u8| matches!(**byte, b' ' | b'\t') && **byte != self.delimiter;
        let (mut rows_end, mut at) = (0, 0);
        loop {
            let quote = self
                .quote
                .and_then(|quote| Some(at + memchr(quote, &text[at..])?));
            let unquoted = &text[at..quote.unwrap_or(text.len())];
            if let Some(offset) = memrchr2(b'\n', b'\r', unquoted) {
                rows_end = at + offset + 1;
            }
            let Some(quote) = quote else {
                return (rows_end, Tail::Plain);
            };
            let start = quote - unquoted.iter().rev().take_while(is_padding).count();
            if start > 0 && !ends_cell(text[start - 1]) || Some(text[rows_end]) == self.comment {
                at = quote + 1;
                continue;
            }
            text.swap(start, quote);
            let Some(close) = self.closing_quote(text, text[start], quote + 1) else {
                return (rows_end, Tail::Quoted(start));
            };
            at = close + 1;
            let next = text[at..].iter().find(|byte| !is_padding(byte));
            if next.is_some_and(|&byte| !ends_cell(byte))
                && memchr2(b'\n', b'\r', &text[start..close]).is_some()
            {
                return (rows_end, Tail::StrayQuote(start));
            }
        }
    }

    fn closing_quote(self, text: &[u8], quote: u8, mut at: usize) -> Option<usize> {
        loop {
            at += match self.escape {
                None => memchr(quote, text.get(at..)?),
                Some(escape) => memchr2(quote, escape, text.get(at..)?),
            }?;
            if text[at] == quote && text.get(at + 1) != Some(&quote) {
                return Some(at);
            }
            at += 2;
        }
    }
}

/// Rewrites columns that are lined up with spaces and tabs to have one space between cells.
#[derive(Default)]
pub(super) struct Squeezer {
    /// The last byte written on this line.
    last: Option<u8>,
    after_blanks: bool,
    is_quoted: bool,
}

impl Squeezer {
    pub(super) fn append(&mut self, syntax: Syntax, fresh: &[u8], text: &mut Vec<u8>) {
        for &byte in fresh {
            if matches!(byte, b'\n' | b'\r') {
                *self = Self::default();
            } else if matches!(byte, b' ' | b'\t') && !self.is_quoted {
                self.after_blanks = self.last.is_some();
                continue;
            } else {
                let starts_cell = self.after_blanks || self.last.is_none();
                if std::mem::take(&mut self.after_blanks) {
                    text.push(b' ');
                }
                if Some(byte) == syntax.quote && (starts_cell || self.last != syntax.escape) {
                    self.is_quoted = !self.is_quoted && (starts_cell || self.last == syntax.quote);
                }
                self.last = Some(byte);
            }
            text.push(byte);
        }
    }
}
