//! Doubts about rows, gathered from each piece and judged file by file.

use std::collections::HashMap;
use std::sync::Arc;

use super::plan::Plan;
use super::totals::{ColumnSum, columns_to_sum};
use crate::cell::{Mode, Widths, advice};
use crate::error::quoted;
use crate::message::message;
use crate::notice::Notice;
use crate::source::{Header, ParsedColumns, Piece};

/// What some rows of one file show.
pub(super) struct Evidence {
    header: Arc<Header>,
    rows: u64,
    /// For the first columns that may be numbers, the name and the sum.
    sums: Vec<(String, ColumnSum)>,
    /// The column, the text and the place of each cell that looks like a missing value.
    markers: Vec<(String, String, String)>,
    /// For each column of clusters or of absorbed levels, its name and its widths.
    label_widths: Vec<(String, Widths)>,
}

impl Evidence {
    pub(super) fn of(plan: &Plan, piece: &Piece, parsed: &ParsedColumns, is_used: &[bool]) -> Self {
        let (rows, places) = (parsed.rows, &parsed.places);
        let columns = plan.inputs.iter().zip(&parsed.columns);
        let examine = |row: usize, reads_text: bool| {
            // Where every row says `Total`, it is a category.
            let other = if row == 0 { rows - 1 } else { 0 };
            let says_total =
                reads_text && piece.says_total(places, row) && !piece.says_total(places, other);
            is_used[row].then(|| (places.of(row), says_total))
        };
        let numeric = columns
            .clone()
            .filter(|(input, _)| matches!(input.mode(), Mode::Number | Mode::Open | Mode::Mixed));
        let sums = numeric
            .map(|(input, cells)| (input.column.clone(), ColumnSum::of(cells, rows, examine)));
        let mut markers = Vec::new();
        for (input, cells) in columns {
            for (first, text) in &cells.markers {
                let is_alike =
                    |row: usize| is_used[row] && cells.values[row] == cells.values[*first];
                if (*first..rows).any(is_alike) {
                    markers.push((input.column.clone(), text.clone(), places.of(*first)));
                }
            }
        }
        let identifiers = plan
            .clusters
            .iter()
            .map(|(_, inputs)| inputs)
            .chain(&plan.absorbed)
            .flatten();
        Self {
            header: Arc::clone(&piece.header),
            rows: rows as u64,
            sums: sums.take(columns_to_sum(parsed)).collect(),
            markers,
            label_widths: identifiers
                .map(|&input| {
                    (
                        plan.inputs[input].column.clone(),
                        parsed.columns[input].widths,
                    )
                })
                .collect(),
        }
    }
}

#[derive(Default)]
pub(super) struct Audit {
    /// The evidence so far of the file that is being read.
    file: Option<Evidence>,
    /// The columns and markers that have a notice.
    marked: Vec<(String, String)>,
    paddings: HashMap<String, Padding>,
    pub(super) notices: Vec<Notice>,
}

impl Audit {
    /// Takes the evidence of the next piece.
    pub(super) fn add(&mut self, mut piece: Evidence) {
        for (column, text, place) in std::mem::take(&mut piece.markers) {
            let subject = (column, text);
            if !self.marked.contains(&subject) {
                marker_notice(&place, &subject.0, &subject.1, "a label").add_to(&mut self.notices);
                self.marked.push(subject);
            }
        }
        match &mut self.file {
            Some(file) if Arc::ptr_eq(&file.header, &piece.header) => {
                for (index, (column, sum)) in piece.sums.into_iter().enumerate() {
                    if index == file.sums.len() {
                        file.sums.push((column, ColumnSum::default()));
                    }
                    file.sums[index].1.append(sum, file.rows);
                }
                file.rows += piece.rows;
                for ((_, widths), (_, more)) in file.label_widths.iter_mut().zip(piece.label_widths)
                {
                    widths.merge(more);
                }
            }
            _ => {
                self.close_file();
                for notice in &piece.header.notices {
                    notice.clone().add_to(&mut self.notices);
                }
                self.file = Some(piece);
            }
        }
    }

    pub(super) fn close_file(&mut self) {
        let Some(file) = self.file.take() else { return };
        let total = file
            .sums
            .iter()
            .find_map(|(column, sum)| sum.notice(column, file.rows));
        let paddings = file.label_widths.iter().filter_map(|(column, widths)| {
            self.paddings.entry(column.clone()).or_default().compare(
                column,
                *widths,
                &file.header.source,
            )
        });
        for notice in total.into_iter().chain(paddings) {
            notice.add_to(&mut self.notices);
        }
    }
}

/// For one column, the file whose labels are padded widest, and the one with the shortest and no padding.
#[derive(Default)]
struct Padding {
    padded: Option<(usize, String)>,
    unpadded: Option<(usize, String)>,
}

impl Padding {
    /// A spreadsheet strips leading zeros, after which one cluster or level would be two.
    fn compare(
        &mut self,
        column: &str,
        Widths { padded, least }: Widths,
        source: &str,
    ) -> Option<Notice> {
        if padded > 0 {
            self.padded = self.padded.take().max(Some((padded, source.to_owned())));
        } else {
            let unpadded = least.map(|least| (least, source.to_owned()));
            self.unpadded = self.unpadded.take().into_iter().chain(unpadded).min();
        }
        let ((widest, padded), (shortest, unpadded)) =
            self.padded.as_ref().zip(self.unpadded.as_ref())?;
        let message = format!(
            "The labels of {column} have leading zeros in {padded} and none in {unpadded}, and 042 and 42 \
             are taken for two. If they are one, spell them alike."
        );
        (shortest < widest).then(|| Notice::new("similar-codes", message))
    }
}

/// The notice for a cell that looks like a missing value, and was taken for `what`.
pub(crate) fn marker_notice(place: &str, column: &str, text: &str, what: &str) -> Notice {
    let (remedy, text) = (advice::as_missing(text), quoted(text));
    let message = message!(
        "{place}, column {column}: {text} was taken for {what}, but often marks a missing value. \
         To drop its rows, {}. If no text marks one, pass {}.",
        remedy,
        crate::Setting::Missing.to_list(&[])
    );
    Notice::new("missing-marker", message)
}
