//! Finds a row of totals: one whose value is the sum of the rest of its column, or that says so.

use crate::cell::{Cells, code_of};
use crate::message::{Setting, message};
use crate::notice::Notice;
use crate::source::ParsedColumns;

/// How many columns of these rows are summed. Totals come from spreadsheets, which are mostly
/// short and never pass 2²⁰ rows, so a long file pays little for the search.
pub(super) fn columns_to_sum(parsed: &ParsedColumns) -> usize {
    match (parsed.rows > 0).then(|| parsed.places.number(0)) {
        Some(..0x1_0000) => 32,
        Some(..0x10_0000) => 2,
        _ => 0,
    }
}

/// The sum of some rows of one column, and the two values furthest from zero.
#[derive(Debug, Default)]
pub(super) struct ColumnSum {
    sum: f64,
    largest: f64,
    runner_up: f64,
    /// The row of the largest.
    row: u64,
    /// The place of that row if it is used, and whether it alone calls itself a total.
    suspect: Option<(String, bool)>,
}

impl ColumnSum {
    /// `examine` gives the [`suspect`](Self::suspect) for a row, whose text is worth a look if the
    /// flag is set.
    pub(super) fn of(
        cells: &Cells,
        rows: usize,
        examine: impl Fn(usize, bool) -> Option<(String, bool)>,
    ) -> Self {
        let mut total = Self::default();
        for (row, &value) in cells.values[..rows].iter().enumerate() {
            let number = match code_of(value) {
                Some(code) => cells.labels[code].number().unwrap_or(0.0),
                None if value.is_nan() => 0.0,
                None => value,
            };
            total.sum += number;
            if number.abs() > total.runner_up {
                total.rank(number, row as u64);
            }
        }
        if total.largest != 0.0 {
            total.suspect = examine(total.row as usize, total.stands_out(1.5));
        }
        total
    }

    /// Returns whether `number` is the new largest.
    fn rank(&mut self, number: f64, row: u64) -> bool {
        let is_largest = number.abs() > self.largest.abs();
        self.runner_up = self.runner_up.max(number.abs().min(self.largest.abs()));
        if is_largest {
            (self.largest, self.row) = (number, row);
        }
        is_largest
    }

    fn stands_out(&self, ratio: f64) -> bool {
        self.largest.abs() > ratio * self.runner_up
    }

    /// Adds rows that come after the first `rows`.
    pub(super) fn append(&mut self, later: Self, rows: u64) {
        self.sum += later.sum;
        self.runner_up = self.runner_up.max(later.runner_up);
        if self.rank(later.largest, rows + later.row) {
            self.suspect = later.suspect;
        }
    }

    /// The notice for a whole file of `rows` rows.
    pub(super) fn notice(&self, column: &str, rows: u64) -> Option<Notice> {
        /// Published parts are rounded, so they miss their total by a little.
        const ROUNDING: f64 = 2e-3;
        let (place, says_total) = self.suspect.as_ref()?;
        let (total, rows_below) = (self.largest, rows - self.row - 1);
        // Small counts add up to one another by chance.
        let adds_up = (self.sum - 2.0 * total).abs() <= ROUNDING * total.abs()
            && self.stands_out(3.0)
            && (total.abs() >= 30.0 || total.fract() != 0.0)
            && (self.row < 3 || rows_below < 20);
        let evidence = if adds_up {
            "is the sum of the other rows"
        } else if *says_total && self.stands_out(1.5) {
            "is by far the largest, and one of its cells says so"
        } else {
            return None;
        };
        let remedy = match self.row {
            0 => message!(", or in a text file pass {}", Setting::LabelRows.to(1)),
            _ if rows_below < 20 => message!(
                ", or in a text file count it and the lines under it in {}",
                Setting::Footer
            ),
            _ => "".into(),
        };
        let message = message!(
            "{place} was fitted as a row, but looks like a total: its {column}, {total}, {evidence}. \
             A total can decide the whole fit, so remove it{}.",
            remedy
        );
        Some(Notice::new("totals-row", message))
    }
}
