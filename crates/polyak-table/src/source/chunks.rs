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

/// What follows the last whole row of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tail {
    Plain,
    /// The quote at this offset is still open.
    Quoted(usize),
    /// The quote at this offset runs over lines and closes in mid-cell: it would swallow rows.
    StrayQuote(usize),
}

/// The length of the whole rows at the start of `text`, and what follows them.
///
/// Padding before a cell's opening quote is moved inside it, where `csv` accepts it.
pub(super) fn whole_rows(text: &mut [u8], delimiter: u8) -> (usize, Tail) {
    let ends_cell = |byte: u8| byte == delimiter || matches!(byte, b'\n' | b'\r');
    let is_padding = |byte: &&u8| matches!(**byte, b' ' | b'\t') && **byte != delimiter;
    let (mut rows_end, mut at) = (0, 0);
    loop {
        let quote = memchr(b'"', &text[at..]).map(|offset| at + offset);
        let unquoted = &text[at..quote.unwrap_or(text.len())];
        if let Some(offset) = memrchr2(b'\n', b'\r', unquoted) {
            rows_end = at + offset + 1;
        }
        let Some(quote) = quote else {
            return (rows_end, Tail::Plain);
        };
        let start = quote - unquoted.iter().rev().take_while(is_padding).count();
        if start > 0 && !ends_cell(text[start - 1]) {
            at = quote + 1;
            continue;
        }
        text.swap(start, quote);
        let Some(close) = closing_quote(text, quote + 1) else {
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

fn closing_quote(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

pub(super) fn records(text: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

/// The offset of a record's first byte. `csv` counts the blank lines before it as its own.
pub(super) fn start_of(record: &csv::ByteRecord, text: &[u8]) -> usize {
    let from = record
        .position()
        .map_or(0, |position| position.byte() as usize);
    from + text[from..]
        .iter()
        .take_while(|byte| matches!(byte, b'\n' | b'\r'))
        .count()
}

/// Whether a cell holds only white space, or the mark with which DOS ends a file.
pub(super) fn is_blank(cell: &[u8]) -> bool {
    matches!(cell.trim_ascii(), b"" | b"\x1a" | b"\xc2\xa0")
}
