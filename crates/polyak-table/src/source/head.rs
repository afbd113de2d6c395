//! Signs, in a text file's first rows, that its header is not what it was taken for.

use std::collections::HashSet;

use csv::ByteRecord;

use crate::cell::CellRules;
use crate::cell::NumberFormat;
use crate::cell::advice::{is_number, may_be_marker};
use crate::error::quoted;
use crate::message::{Setting, message};
use crate::notice::Notice;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Missing,
    Number,
    Word,
}

/// A header and the first rows under it.
pub(super) struct Head<'a> {
    /// The file and the header's line.
    pub(super) place: String,
    pub(super) names: &'a ByteRecord,
    pub(super) rows: &'a [ByteRecord],
    pub(super) rules: &'a CellRules,
}

fn cell(row: &ByteRecord, column: usize) -> String {
    String::from_utf8_lossy(row.get(column).unwrap_or_default())
        .trim()
        .to_owned()
}

impl Head<'_> {
    fn content(&self, row: &ByteRecord, column: usize) -> Content {
        let text = cell(row, column);
        if is_number(&text) {
            Content::Number
        } else if may_be_marker(&text) || self.rules.marks_missing(&text, NumberFormat::Unknown) {
            Content::Missing
        } else {
            Content::Word
        }
    }

    fn is_numeric(&self, rows: &[ByteRecord], column: usize) -> bool {
        let contents = || rows.iter().map(|row| self.content(row, column));
        contents().any(|content| content == Content::Number)
            && contents().all(|content| content != Content::Word)
    }

    /// How many rows under the header are more of it, as a survey's questions and a logger's units
    /// are. They hold no number, and have words above the numbers of a `used` column or of two others.
    pub(super) fn label_rows(&self, used: &[usize]) -> Option<usize> {
        const MOST: usize = 5;
        let columns = 0..self.names.len();
        let has_number = |row| {
            columns
                .clone()
                .any(|at| self.content(row, at) == Content::Number)
        };
        let (above, below) = self
            .rows
            .split_at(self.rows.iter().take(MOST + 1).position(has_number)?);
        let is_label = |row: &ByteRecord| {
            let odd = columns
                .clone()
                .filter(|&at| self.content(row, at) == Content::Word);
            let odd: Vec<_> = odd
                .filter(|&at| self.is_numeric(below, at))
                .take(2)
                .collect();
            below.len() >= 3 && (odd.len() == 2 || odd.iter().any(|at| used.contains(at)))
        };
        above.iter().rposition(is_label).map(|last| last + 1)
    }

    /// A notice if every column of numbers has a number for a name, other than years or 1, 2, 3.
    pub(super) fn header_of_numbers(&self) -> Option<Notice> {
        let mut names = Vec::new();
        for column in 0..self.names.len() {
            match self.content(self.names, column) {
                Content::Number => names.push(cell(self.names, column)),
                _ if self.is_numeric(self.rows, column) => return None,
                _ => {}
            }
        }
        let whole: Option<Vec<u32>> = names.iter().map(|name| name.parse().ok()).collect();
        let are_names = whole.is_some_and(|whole| {
            whole.iter().all(|year| (1700..2200).contains(year))
                || whole.len() > 1
                    && (0..2)
                        .any(|first| whole.iter().copied().eq(first..first + whole.len() as u32))
        });
        let (place, example) = (&self.place, quoted(names.first().filter(|_| !are_names)?));
        let message = message!(
            "{place} was taken for the header, but it has numbers such as {example}, as the rows do. \
             If it is a row, pass {} and call the columns V1, V2 and so on. If not, say by {} how many \
             lines are above it.",
            Setting::NoHeader.on(),
            Setting::Skip
        );
        Some(Notice::new("no-header", message))
    }

    /// For rows that have one cell more than the header, and end in an empty one: a notice if their
    /// first cells could be R's row names, which are distinct.
    pub(super) fn possible_row_names(&self) -> Option<Notice> {
        let firsts: HashSet<_> = self.rows.iter().map(|row| cell(row, 0)).collect();
        let is_fraction = |text: &String| is_number(text) && text.contains(['.', ',']);
        let are_names =
            firsts.len() == self.rows.len() && firsts.len() >= 3 && !firsts.iter().any(is_fraction);
        let (place, first) = (&self.place, quoted(&cell(self.names, 0)));
        let message = message!(
            "{place}: the rows have one cell more than the header, and their last is empty, so it was \
             passed over. If instead they start with row names, as R writes them, {first} and every \
             other name is over the wrong column: pass {}.",
            Setting::RowNames.on()
        );
        are_names.then(|| Notice::new("row-names", message))
    }
}
