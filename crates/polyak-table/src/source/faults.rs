//! What is wrong with a row of text, and the setting that would read it.

use csv::ByteRecord;

use super::header::Header;
use super::lines::Lines;
use super::syntax::{Syntax, count_lines, first_line, is_blank};
use crate::cell::advice::{is_number, may_be_marker};
use crate::error::{Error, quoted};
use crate::message::{Message, Setting, message};

/// The error for a quote that does not close where its cell ends. `text` starts at the quote.
pub(super) fn unclosed_quote(place: &str, syntax: Syntax, text: &[u8]) -> Error {
    let advice = escape_advice(syntax, first_line(text)).unwrap_or_else(quote_advice);
    Error::data(message!(
        "{place}: a cell starts with a quote that does not close at its end; {}",
        advice
    ))
}

fn quote_advice() -> Message {
    message!(
        "if the file's quotes are just text, pass {}",
        Setting::Quote.to("none")
    )
}

fn escape_advice(syntax: Syntax, line: &[u8]) -> Option<Message> {
    let is_escape = |pair: &[u8]| {
        pair[0] == b'\\' && (Some(pair[1]) == syntax.quote || pair[1] == syntax.delimiter)
    };
    (syntax.escape.is_none() && line.windows(2).any(is_escape)).then(|| {
        message!(
            "if a backslash protects a quote or a delimiter, pass {}",
            Setting::Escape.to('\\')
        )
    })
}

fn has_single_quotes(record: &ByteRecord) -> bool {
    let opens = |cell: &[u8]| cell.trim_ascii().starts_with(b"'");
    let closes = |cell: &[u8]| cell.trim_ascii().ends_with(b"'");
    let mut cells = record.iter();
    cells.any(|cell| opens(cell) && !closes(cell)) && cells.any(closes)
}

fn holds_number(cell: &[u8]) -> bool {
    is_number(String::from_utf8_lossy(cell).trim().trim_matches('"'))
}

impl Lines {
    /// For a record that spans the lines of `text`: an error if they look like rows of their own,
    /// with as many cells and with numbers in the same columns. Two stray quotes make such a record.
    pub(super) fn swallowed_rows(
        &self,
        place: &str,
        record: &ByteRecord,
        text: &[u8],
    ) -> Option<Error> {
        let numeric: Vec<_> = record.iter().map(holds_number).collect();
        let suits = |(cell, &is_numeric): (&[u8], &bool)| {
            !is_numeric
                || is_blank(cell)
                || holds_number(cell)
                || may_be_marker(String::from_utf8_lossy(cell).trim())
        };
        let is_row = |line: &&[u8]| {
            let cells = || line.split(|&byte| byte == self.syntax.delimiter);
            cells().count() == self.width && cells().zip(&numeric).all(suits)
        };
        let lines = || {
            text.split(|byte| b"\r\n".contains(byte))
                .filter(|line| !is_blank(line))
        };
        let (rows, lines) = (lines().filter(is_row).count(), lines().count());
        let is_likely = if numeric.contains(&true) {
            2 * rows > lines
        } else {
            rows == lines
        };
        (self.width > 1 && rows >= 2 && is_likely).then(|| {
            Error::data(message!(
                "{place}: a quote opens here and closes {} lines on, swallowing lines that look like \
                 rows; {}, or if it is all one cell, {}",
                Message::from(lines - 1), quote_advice(), Setting::Quote.to('"')
            ))
        })
    }

    /// The error for a record with the wrong number of cells, which starts at `start`.
    pub(super) fn ragged(
        &self,
        place: &str,
        header: &Header,
        record: &ByteRecord,
        start: usize,
    ) -> Error {
        let (cells, header_line) = (record.len(), self.header_line);
        let width = if cells == self.width {
            header.own_names().len()
        } else {
            self.width
        };
        let row = quoted(String::from_utf8_lossy(first_line(&self.text[start..])).trim_end());
        let noun = if cells == 1 { "cell" } else { "cells" };
        Error::data(message!(
            "{place}: the row {row} has {cells} {noun}, but the header on line {header_line} calls for {width}; {}",
            self.advice(header, record, start, width)
        ))
    }

    fn advice(&self, header: &Header, record: &ByteRecord, start: usize, width: usize) -> Message {
        let (before, rest) = self.text.split_at(start);
        let (line, delimiter) = (first_line(rest), self.syntax.delimiter);
        let plain_cells = line.split(|&byte| byte == delimiter).count();
        let has_gaps =
            record.iter().any(is_blank) || header.own_names().iter().skip(1).any(String::is_empty);
        let names = header.own_names().iter().filter(|name| !name.is_empty());
        let words = line
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty());
        let is_lone_return = |text: &[u8]| text.starts_with(b"\r") && !text.starts_with(b"\r\n");
        let drop_short = Setting::DropShort.on();

        if let Some(advice) = escape_advice(self.syntax, line) {
            advice
        } else if plain_cells == width && plain_cells != record.len() {
            quote_advice()
        } else if record.len() > width && has_single_quotes(record) {
            message!(
                "if cells are enclosed in single quotes, pass {}",
                Setting::Quote.to('\'')
            )
        } else if let Some(&mark) = line
            .first()
            .filter(|mark| b"#%;!*/".contains(mark) && **mark != delimiter)
        {
            message!(
                "if such lines are comments, pass {}",
                Setting::Comment.to(char::from(mark))
            )
        } else if has_gaps
            && (delimiter == b' ' || delimiter == b'\t' && words.count() == names.count())
            && record.iter().any(holds_number)
        {
            message!(
                "if the columns are lined up with spaces, pass {}",
                Setting::Delimiter.to("whitespace")
            )
        } else if self.text.contains(&b'\n')
            && (before.ends_with(b"\r") || is_lone_return(&rest[line.len()..]))
        {
            "a carriage return (\\r) inside a cell breaks the line in two here, so put the cell in quotes".into()
        } else if !before.trim_ascii().is_empty()
            && let Some(lines) = self.footer_lines(rest)
        {
            message!(
                "if it starts the notes under the table, pass {}",
                Setting::Footer.to(lines)
            )
        } else if record.len() + 1 == width && header.names[0] == "#" {
            message!(
                "the header's # is taken for a name, so remove it, or pass {} and {}",
                Setting::Comment.to('#'),
                Setting::NoHeader.on()
            )
        } else if record.len() < width {
            message!("complete the row, or pass {} to drop such rows", drop_short)
        } else {
            let quotes = format!("a cell that holds {:?} needs quotes", char::from(delimiter));
            if record.len() == header.own_names().len() + 1 {
                message!(
                    "{quotes}, or if each row starts with one of R's row names, pass {}",
                    Setting::RowNames.on()
                )
            } else {
                quotes.into()
            }
        }
    }

    /// The number of lines in `rest`, if they could be notes under the table: none of them looks
    /// like a row of it.
    fn footer_lines(&self, rest: &[u8]) -> Option<u64> {
        const MOST: u64 = 200;
        let lines = count_lines(rest.trim_ascii_end()) + 1;
        let is_data = |record: ByteRecord| {
            let numbers = record.iter().filter(|cell| holds_number(cell)).count();
            numbers > 1 || numbers == 1 && [1, self.width].contains(&record.len())
        };
        let mut records = self.syntax.records(rest).into_byte_records().flatten();
        (self.may_end_file && lines <= MOST && !records.any(is_data))
            .then_some(lines + self.options.footer as u64)
    }
}
