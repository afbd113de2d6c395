//! Columns that are already in memory.

use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use super::header::Header;
use super::piece::{Body, Numbering, ParsedColumns, Piece, Request, spans};
use crate::cell::NumberFormat;
use crate::error::{Error, Result, quoted};

pub(super) const NAME: &str = "the table";

/// A column for [`Source::columns`](crate::Source::columns).
///
/// It is made from numbers, where NaN is missing; from strings, which follow the rules for a
/// file's cells; or by [`Column::factor`].
#[derive(Clone, Debug)]
pub struct Column(Values);

#[derive(Clone, Debug)]
enum Values {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    Factor(Vec<u32>, Vec<String>),
}

impl Column {
    /// A factor whose row i has the level `levels[codes[i]]`. The levels keep their order, and a
    /// code past the last level is missing.
    pub fn factor(codes: Vec<u32>, levels: Vec<String>) -> Self {
        Self(Values::Factor(codes, levels))
    }

    fn rows(&self) -> usize {
        match &self.0 {
            Values::Numbers(numbers) => numbers.len(),
            Values::Texts(texts) => texts.len(),
            Values::Factor(codes, _) => codes.len(),
        }
    }
}

impl From<Vec<f64>> for Column {
    fn from(numbers: Vec<f64>) -> Self {
        Self(Values::Numbers(numbers))
    }
}

impl From<Vec<String>> for Column {
    fn from(texts: Vec<String>) -> Self {
        Self(Values::Texts(texts))
    }
}

pub(super) struct Slice {
    columns: Arc<[Column]>,
    rows: Range<usize>,
}

pub(super) fn pieces(
    names: Vec<String>,
    columns: Vec<Column>,
) -> Box<dyn Iterator<Item = Result<Piece>> + Send> {
    let rows = columns.first().map_or(0, Column::rows);
    if let Some(odd) = columns.iter().position(|column| column.rows() != rows) {
        let (name, first) = (quoted(&names[odd]), quoted(&names[0]));
        let problem = format!(
            "the column {name} has {} rows, but {first} has {rows}",
            columns[odd].rows()
        );
        return Box::new(once(Err(Error::data(problem))));
    }
    let header = Arc::new(Header::new(NAME, names));
    let columns: Arc<[Column]> = columns.into();
    Box::new(spans(rows, columns.len()).map(move |rows| {
        let body = Body::Memory(Slice {
            columns: Arc::clone(&columns),
            rows,
        });
        Ok(Piece {
            header: Arc::clone(&header),
            body,
        })
    }))
}

impl Slice {
    pub(super) fn parse(&self, header: &Arc<Header>, request: &Request) -> ParsedColumns {
        let columns = request.columns.iter().map(|&(position, mode)| {
            let rows = self.rows.clone();
            let mut reader = request.reader(mode, NumberFormat::LikelyPoint, rows.len());
            match &self.columns[position].0 {
                Values::Numbers(numbers) => numbers[rows]
                    .iter()
                    .for_each(|&number| reader.push_number(number)),
                Values::Texts(texts) => {
                    reader.expect_strings();
                    texts[rows]
                        .iter()
                        .for_each(|text| reader.push_text(Some(text)));
                }
                Values::Factor(codes, levels) => {
                    let codes = codes[rows].iter().map(|&code| Some(code as usize));
                    reader.expect_strings();
                    reader.push_categories(codes, levels.len(), |code| Some(&levels[code]), true);
                }
            }
            reader.finish()
        });
        ParsedColumns::new(
            header,
            columns.collect(),
            self.rows.len(),
            Numbering::RowsAfter(self.rows.start as u64),
        )
    }
}
