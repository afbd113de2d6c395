//! How many rows were used and dropped.

use crate::notice::Notice;

/// The rows used, the rows dropped, and the columns to blame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub(crate) used: u64,
    pub(crate) dropped: u64,
    pub(crate) filtered: u64,
    pub(crate) dropped_by: Vec<(String, u64)>,
    pub(crate) notices: Vec<Notice>,
}

impl Counts {
    /// The rows that have every value in use.
    pub fn used(&self) -> u64 {
        self.used
    }

    /// The rows that miss a value in use, or have a weight or a frequency of zero. Blank rows are
    /// not counted.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The rows that fail the model's [filter](crate::Model::filter). They are not among the dropped.
    pub fn filtered(&self) -> u64 {
        self.filtered
    }

    /// Each column that made rows drop, with how many. A row counts against every column that
    /// it misses.
    pub fn dropped_by(&self) -> &[(String, u64)] {
        &self.dropped_by
    }

    /// Doubts about the rows, such as one that looks like a total. Those about types and levels
    /// are the [design's](crate::Design::notices).
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// Adds the counts of other rows.
    pub fn add(&mut self, other: &Self) {
        self.used = self.used.saturating_add(other.used);
        self.dropped = self.dropped.saturating_add(other.dropped);
        self.filtered = self.filtered.saturating_add(other.filtered);
        for (column, rows) in &other.dropped_by {
            self.blame(column, *rows);
        }
        for notice in &other.notices {
            notice.clone().add_to(&mut self.notices);
        }
    }

    pub(crate) fn blame(&mut self, column: &str, rows: u64) {
        match self.dropped_by.iter_mut().find(|(name, _)| name == column) {
            Some((_, total)) => *total = total.saturating_add(rows),
            None => self.dropped_by.push((column.to_owned(), rows)),
        }
    }
}
