//! Parses a run of whole rows of delimited text.

use std::sync::Arc;

use csv::ByteRecord;

use super::header::Header;
use super::piece::{Numbering, ParsedColumns, Request};
use super::settings::TextOptions;
use super::syntax::{Syntax, count_lines, first_line, is_blank, line_ends};
use crate::cell::{CellReader, NumberFormat, tidy};
use crate::error::Error;
use crate::message::{Setting, message};

pub(super) struct Lines {
    pub(super) text: Vec<u8>,
    pub(super) first_line: u64,
    pub(super) header_line: u64,
    pub(super) syntax: Syntax,
    pub(super) options: TextOptions,
    /// False if more rows are known to follow.
    pub(super) may_end_file: bool,
    pub(super) width: usize,
    pub(super) format: NumberFormat,
}

impl Lines {
    pub(super) fn parse(&self, header: &Arc<Header>, request: &Request) -> ParsedColumns {
        let most = count_lines(&self.text) as usize + 1;
        let reader = |&(position, mode)| (position, request.reader(mode, self.format, most));
        let new_readers = || request.columns.iter().map(reader).collect::<Vec<_>>();
        let (mut readers, mut lines, mut fault) = (new_readers(), Vec::with_capacity(most), None);
        if let Some(rows) = self.read_quickly(header, &mut readers) {
            lines.extend((self.first_line..).take(rows));
        } else {
            readers = new_readers();
            fault = self
                .read(header, request.keeps_empty_rows, &mut readers, &mut lines)
                .err();
        }
        let columns = readers
            .into_iter()
            .map(|(_, reader)| reader.finish())
            .collect();
        ParsedColumns {
            fault,
            ..ParsedColumns::new(header, columns, lines.len(), Numbering::Lines(lines))
        }
    }

    fn read(
        &self,
        header: &Header,
        keeps_empty_rows: bool,
        readers: &mut [(usize, CellReader)],
        lines: &mut Vec<u64>,
    ) -> Result<(), Error> {
        let mut records = self.syntax.records(&self.text);
        let mut record = ByteRecord::new();
        let names = header.own_names().len();
        let mut ends = line_ends(&self.text).peekable();
        let (mut line, mut line_start, mut read) = (self.first_line, 0, 0);
        while records
            .read_byte_record(&mut record)
            .map_err(|cause| Error::unreadable(&header.source, cause))?
        {
            let start = self.syntax.start_of(&record, &self.text);
            while let Some(end) = ends.next_if(|&end| end <= start) {
                if keeps_empty_rows
                    && self.width == 1
                    && matches!(self.text[line_start], b'\n' | b'\r')
                    && line_start >= read
                {
                    readers
                        .iter_mut()
                        .for_each(|(_, reader)| reader.push_text(None));
                    lines.push(line);
                }
                (line, line_start) = (line + 1, end);
            }
            read = records.position().byte() as usize;
            let place = || format!("{}, line {line}", header.source);
            if record.len() > self.width {
                self.syntax.rejoin_escaped(&mut record);
            }
            let is_whole = record.len() == self.width;
            if record.iter().all(is_blank) && !(keeps_empty_rows && is_whole)
                || repeats(header, &record)
            {
                continue;
            }
            let spans_lines = ends.peek().is_some_and(|&end| end < read);
            if spans_lines
                && self.options.quote.is_none()
                && let Some(fault) = self.swallowed_rows(&place(), &record, &self.text[start..read])
            {
                return Err(fault);
            }
            if !is_whole || (names..self.width).any(|spare| !is_blank(&record[spare])) {
                if !self.options.drops_short_rows || record.len() >= names.min(self.width) {
                    return Err(self.ragged(&place(), header, &record, start));
                }
                record.clear();
            }
            for (position, reader) in readers.iter_mut() {
                reader
                    .push_bytes(record.get(*position).unwrap_or_default())
                    .map_err(|_| {
                        let problem = message!(
                            "the text is not UTF-8 here, though it is elsewhere or was said to be; \
                                   save the file in one encoding, or pass {}",
                            Setting::Encoding
                        );
                        Error::cell(&place(), &header.names[*position], problem)
                    })?;
            }
            lines.push(line);
        }
        Ok(())
    }

    pub(super) fn says_total(&self, line: u64) -> bool {
        let above = line_ends(&self.text).take((line - self.first_line) as usize);
        let row = first_line(&self.text[above.last().unwrap_or(0)..]);
        row.split(|&byte| byte == self.syntax.delimiter)
            .any(|cell| {
                let cell = String::from_utf8_lossy(cell).to_lowercase();
                let words = cell.trim_matches(|edge: char| !edge.is_alphanumeric());
                matches!(words, "total" | "totals" | "grand total")
            })
    }
}

/// Whether `record` is the header again, as where files were joined end to end.
fn repeats(header: &Header, record: &ByteRecord) -> bool {
    let names = header.own_names();
    let is_name = |(name, cell): (&String, &[u8])| tidy(&String::from_utf8_lossy(cell)) == **name;
    names.len() > 1
        && record
            .get(1)
            .is_some_and(|cell| cell.trim_ascii() == names[1].as_bytes())
        && record.len() == names.len()
        && names.iter().zip(record).all(is_name)
}
