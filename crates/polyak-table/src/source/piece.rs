//! The unit of parallel work.

use std::sync::Arc;

use super::header::Header;
use super::{lines, memory};
use crate::cell::{CellReader, CellRules, Cells, Mode, NumberFormat};
use crate::error::{Error, Result};
use crate::message::{Setting, message};

/// The most cells of typed data in one piece.
const PIECE_CELLS: usize = 1 << 16;

/// Cuts `rows` typed rows of `width` columns into pieces. No rows still make one piece.
pub(super) fn spans(
    rows: usize,
    width: usize,
) -> impl Iterator<Item = std::ops::Range<usize>> + Send {
    let step = piece_rows(width);
    (0..rows.max(1))
        .step_by(step)
        .map(move |start| start..rows.min(start + step))
}

pub(super) fn piece_rows(width: usize) -> usize {
    (PIECE_CELLS / width.max(1)).clamp(256, 8192)
}

/// Consecutive rows of one file or frame, not yet parsed.
pub(crate) struct Piece {
    pub(crate) header: Arc<Header>,
    pub(super) body: Body,
}

pub(super) enum Body {
    Text(lines::Lines),
    Memory(memory::Slice),
    #[cfg(feature = "arrow")]
    Arrow(super::arrow::Slice),
}

/// What to take from a piece.
pub(crate) struct Request<'a> {
    /// Positions in the header, each with the way to read it.
    pub(crate) columns: Vec<(usize, &'a Mode)>,
    pub(crate) rules: &'a CellRules,
    /// Whether a row of the right number of empty cells is a row.
    pub(crate) keeps_empty_rows: bool,
}

impl Request<'_> {
    pub(super) fn reader(&self, mode: &Mode, format: NumberFormat, rows: usize) -> CellReader<'_> {
        CellReader::new(mode, format, self.rules, rows)
    }
}

/// The requested columns of a piece, up to its first faulty row.
pub(crate) struct ParsedColumns {
    pub(crate) columns: Vec<Cells>,
    pub(crate) rows: usize,
    pub(crate) places: Places,
    pub(crate) fault: Option<Error>,
}

/// Where the rows of a piece stand in their source.
pub(crate) struct Places {
    header: Arc<Header>,
    numbering: Numbering,
}

pub(super) enum Numbering {
    Lines(Vec<u64>),
    RowsAfter(u64),
}

impl Places {
    pub(crate) fn source(&self) -> &str {
        &self.header.source
    }

    /// The number of the row's line, or of the row itself in typed data.
    pub(crate) fn number(&self, row: usize) -> u64 {
        match &self.numbering {
            Numbering::Lines(lines) => lines[row],
            Numbering::RowsAfter(before) => before + row as u64 + 1,
        }
    }

    /// The error for using `row`, if it looks like part of the header.
    pub(crate) fn label_row(&self, row: usize) -> Option<Error> {
        let (Some((rows, end)), Numbering::Lines(lines)) =
            (self.header.label_rows, &self.numbering)
        else {
            return None;
        };
        let place = (lines[row] < end).then(|| self.of(row))?;
        Some(Error::data(message!(
            "{place}: the row has words where the rows below have numbers, like a second header; \
             pass {} to pass over such labels, or {} if it is data",
            Setting::LabelRows.to(rows),
            Setting::LabelRows.to(0)
        )))
    }

    pub(crate) fn of(&self, row: usize) -> String {
        let unit = match self.numbering {
            Numbering::Lines(_) => "line",
            Numbering::RowsAfter(_) => "row",
        };
        format!("{}, {unit} {}", self.header.source, self.number(row))
    }
}

impl ParsedColumns {
    pub(super) fn new(
        header: &Arc<Header>,
        columns: Vec<Cells>,
        rows: usize,
        numbering: Numbering,
    ) -> Self {
        Self {
            columns,
            rows,
            places: Places {
                header: Arc::clone(header),
                numbering,
            },
            fault: None,
        }
    }
}

impl Piece {
    pub(crate) fn parse(&self, request: &Request) -> Result<ParsedColumns> {
        let own = self.header.own_names().len();
        let columns = request
            .columns
            .iter()
            .copied()
            .filter(|&(position, _)| position < own);
        let mut parsed = self.parse_own(&Request {
            columns: columns.collect(),
            ..*request
        })?;
        for (index, &(position, mode)) in request.columns.iter().enumerate() {
            if let Some(folder) = position.checked_sub(own) {
                let mut reader = request.reader(mode, NumberFormat::LikelyPoint, parsed.rows);
                (0..parsed.rows)
                    .for_each(|_| reader.push_text(Some(&self.header.folder_values[folder])));
                parsed.columns.insert(index, reader.finish());
            }
        }
        Ok(parsed)
    }

    /// Whether a cell of this row of text, in use or not, calls it a total.
    pub(crate) fn says_total(&self, places: &Places, row: usize) -> bool {
        match (&self.body, &places.numbering) {
            (Body::Text(text), Numbering::Lines(lines)) => text.says_total(lines[row]),
            _ => false,
        }
    }

    fn parse_own(&self, request: &Request) -> Result<ParsedColumns> {
        match &self.body {
            Body::Text(lines) => Ok(lines.parse(&self.header, request)),
            Body::Memory(slice) => Ok(slice.parse(&self.header, request)),
            #[cfg(feature = "arrow")]
            Body::Arrow(slice) => slice.parse(&self.header, request),
        }
    }
}
