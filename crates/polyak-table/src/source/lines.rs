//! Parses a run of whole rows of delimited text.

use std::sync::Arc;

use csv::ByteRecord;

use super::chunks::{count_lines, is_blank, line_ends, records, start_of};
use super::header::Header;
use super::piece::{Numbering, ParsedColumns, Request};
use crate::cell::{CellReader, NumberFormat, tidy};
use crate::error::{Error, quoted};
use crate::message::{Setting, message};

pub(super) struct Lines {
    pub(super) text: Vec<u8>,
    pub(super) first_line: u64,
    pub(super) header_line: u64,
    pub(super) delimiter: u8,
    pub(super) width: usize,
    pub(super) format: NumberFormat,
}

impl Lines {
    pub(super) fn parse(&self, header: &Arc<Header>, request: &Request) -> ParsedColumns {
        let most = count_lines(&self.text) as usize + 1;
        let reader = |&(position, mode)| (position, request.reader(mode, self.format, most));
        let mut readers: Vec<_> = request.columns.iter().map(reader).collect();
        let mut lines = Vec::with_capacity(most);
        let fault = self
            .read(header, request.keeps_empty_rows, &mut readers, &mut lines)
            .err();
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
        let mut records = records(&self.text, self.delimiter);
        let mut record = ByteRecord::new();
        let mut ends = line_ends(&self.text).peekable();
        let (mut line, mut line_start, mut read) = (self.first_line, 0, 0);
        while records
            .read_byte_record(&mut record)
            .map_err(|cause| Error::unreadable(&header.source, cause))?
        {
            let start = start_of(&record, &self.text);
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
            let is_whole = record.len() == self.width;
            if record.iter().all(is_blank) && !(keeps_empty_rows && is_whole)
                || repeats(header, &record)
            {
                continue;
            }
            if !is_whole || (header.names.len()..self.width).any(|spare| !is_blank(&record[spare]))
            {
                return Err(self.ragged(&place(), header, &record, start));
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

    fn ragged(&self, place: &str, header: &Header, record: &ByteRecord, start: usize) -> Error {
        let text = &self.text[start..];
        let text = String::from_utf8_lossy(&text[..line_ends(text).next().unwrap_or(text.len())]);
        let (cells, width) = (
            record.len(),
            if record.len() == self.width {
                header.names.len()
            } else {
                self.width
            },
        );
        let advice = if cells > width {
            format!(
                "a cell that holds {:?} needs quotes",
                char::from(self.delimiter)
            )
        } else {
            "complete the row or remove it".to_owned()
        };
        Error::data(format!(
            "{place}: the row {} has {cells} {}, but the header on line {} calls for {width}; {advice}",
            quoted(text.trim_end()),
            if cells == 1 { "cell" } else { "cells" },
            self.header_line,
        ))
    }
}

/// Whether `record` is the header again, as where files were joined end to end.
fn repeats(header: &Header, record: &ByteRecord) -> bool {
    let names = &header.names;
    let is_name = |(name, cell): (&String, &[u8])| tidy(&String::from_utf8_lossy(cell)) == **name;
    names.len() > 1
        && record
            .get(1)
            .is_some_and(|cell| cell.trim_ascii() == names[1].as_bytes())
        && record.len() == names.len()
        && names.iter().zip(record).all(is_name)
}
