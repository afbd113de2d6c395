//! The compact rows of one piece, taken in runs between the dropped ones.

use std::borrow::Cow;
use std::mem::take;
use std::sync::Arc;

use super::omit::Cause;
use super::plan::Plan;
use crate::cell::{Cells, Label, MISSING, Texts, code_of, coded, is_missing};
use crate::counts::Counts;
use crate::error::{Error, Result};
use crate::levels::Register;
use crate::source::{ParsedColumns, Places};

/// A label in a row, with what a message about it needs.
pub(crate) struct LabelInRow<'a> {
    pub(crate) slot: usize,
    pub(crate) label: &'a Label,
    places: &'a Places,
    row: usize,
}

impl LabelInRow<'_> {
    pub(crate) fn place(&self) -> String {
        self.places.of(self.row)
    }
}

/// The labels of one slot, and the values that they were given.
struct Dictionary {
    slot: usize,
    labels: Vec<Label>,
    values: Vec<f64>,
}

/// The rows of one piece, and how many of them have been taken.
pub(crate) struct CompactRows {
    pub(crate) plan: Arc<Plan>,
    /// Row-major, dropped rows included. Labels have this piece's own codes.
    values: Vec<f64>,
    dictionaries: Vec<Dictionary>,
    /// The labels that the slots of the absorbed factors point at.
    absorbed: Vec<Texts>,
    carried: Vec<Cells>,
    /// The rows that are left out, last first.
    omitted: Vec<(usize, Cause)>,
    places: Places,
    /// What is wrong with the row after the last.
    fault: Option<Error>,
    rows: usize,
    next: usize,
}

impl CompactRows {
    pub(super) fn new(
        plan: Arc<Plan>,
        mut slots: Vec<Cells>,
        mut omitted: Vec<(usize, Cause)>,
        parsed: ParsedColumns,
    ) -> Self {
        let ParsedColumns {
            mut columns,
            rows,
            places,
            fault,
        } = parsed;
        let mut values = Vec::with_capacity(rows * slots.len());
        for row in 0..rows {
            values.extend(slots.iter().map(|cells| cells.values[row]));
        }
        let labelled = slots[..plan.variables.len()]
            .iter_mut()
            .enumerate()
            .filter(|(_, cells)| !cells.labels.is_empty());
        let dictionaries = labelled
            .map(|(slot, cells)| Dictionary {
                slot,
                values: vec![MISSING; cells.labels.len()],
                labels: take(&mut cells.labels),
            })
            .collect();
        omitted.reverse();
        Self {
            absorbed: plan
                .layout
                .codes()
                .map(|slot| take(&mut slots[slot].texts))
                .collect(),
            carried: plan
                .carried
                .iter()
                .map(|&input| take(&mut columns[input]))
                .collect(),
            rows,
            plan,
            values,
            dictionaries,
            omitted,
            places,
            fault,
            next: 0,
        }
    }

    /// Replaces the absorbed factors' labels by their codes, in all the rows that are used.
    pub(crate) fn register(&mut self, registers: &mut [Register]) -> Result<()> {
        let layout = &self.plan.layout;
        for ((slot, texts), register) in layout.codes().zip(&self.absorbed).zip(registers) {
            let mut omitted = self.omitted.iter().rev().map(|&(row, _)| row).peekable();
            for (row, values) in self.values.chunks_exact_mut(layout.width).enumerate() {
                while omitted.next_if(|&other| other < row).is_some() {}
                if omitted.peek() != Some(&row) {
                    values[slot] = register.code(texts.get(values[slot]))?.into();
                }
            }
        }
        Ok(())
    }

    /// The next row's labels of the absorbed factors, unless they were registered.
    pub(crate) fn absorbed_labels(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let row = &self.values[self.next * self.plan.layout.width..];
        let factors = self.absorbed.iter().zip(&row[self.plan.layout.codes()]);
        factors.map(|(texts, &value)| String::from_utf8_lossy(texts.get(value)))
    }

    /// The next row's carried cells.
    pub(crate) fn carried(&self) -> Vec<String> {
        let cell = |cells: &Cells| {
            String::from_utf8_lossy(cells.texts.get(cells.values[self.next])).into_owned()
        };
        self.carried.iter().map(cell).collect()
    }

    /// Where the next row stands.
    pub(crate) fn place(&self) -> String {
        self.places.of(self.next)
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn source(&self) -> &str {
        self.places.source()
    }

    /// Whether a row is left. A fault comes only after the rows before it.
    pub(crate) fn has_row(&self) -> Result<bool> {
        match &self.fault {
            Some(fault) if self.next == self.rows => Err(fault.clone()),
            _ => Ok(self.next < self.rows),
        }
    }

    /// Passes over the next row if it is left out, and counts it.
    pub(crate) fn drop_row(&mut self, counts: &mut Counts) -> bool {
        let mut blamed = Vec::new();
        while let Some((_, cause)) = self.omitted.pop_if(|(row, _)| *row == self.next) {
            let Cause::Input(input) = cause else {
                counts.filtered += 1;
                self.next += 1;
                return true;
            };
            let column = &self.plan.inputs[input].column;
            if !blamed.contains(&column) {
                counts.blame(column, 1);
                blamed.push(column);
            }
        }
        let is_dropped = !blamed.is_empty();
        counts.dropped += u64::from(is_dropped);
        self.next += usize::from(is_dropped);
        is_dropped
    }

    /// Passes over dropped rows, and says whether a used one is left.
    pub(crate) fn has_used_row(&mut self, counts: &mut Counts) -> Result<bool> {
        while self.has_row()? {
            if !self.drop_row(counts) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The slots in which some row has a label.
    pub(crate) fn labelled_slots(&self) -> impl Iterator<Item = usize> {
        self.dictionaries.iter().map(|dictionary| dictionary.slot)
    }

    pub(crate) fn skip(&mut self) {
        self.next += 1;
    }

    /// Readies the remaining rows for a design that was fixed after they were parsed: labels lose
    /// the values that they were given, and bare numbers in the `factors` become labels.
    pub(super) fn adopt(&mut self, factors: &[usize]) {
        let width = self.plan.layout.width;
        for &slot in factors {
            if self.labelled_slots().all(|labelled| labelled != slot) {
                self.dictionaries.push(Dictionary {
                    slot,
                    labels: Vec::new(),
                    values: Vec::new(),
                });
            }
        }
        for Dictionary {
            slot,
            labels,
            values,
        } in &mut self.dictionaries
        {
            let cells = self
                .values
                .chunks_exact_mut(width)
                .skip(self.next)
                .map(|row| &mut row[*slot]);
            for cell in cells.filter(|cell| !cell.is_nan() && factors.contains(slot)) {
                labels.push(Label::plain(&cell.to_string()));
                *cell = coded(labels.len() - 1);
            }
            *values = vec![MISSING; labels.len()];
        }
    }

    /// Takes the next row, which must be a used one, and those after it up to a dropped one: `most`
    /// rows at most. Each label is replaced by the value that `translate` gave it when it was first
    /// seen. A row that it refuses ends the rows taken or, if it is the first, stays the next.
    pub(crate) fn take<E>(
        &mut self,
        most: usize,
        mut translate: impl FnMut(LabelInRow) -> Result<f64, E>,
    ) -> Result<&[f64], E> {
        let (width, first) = (self.plan.layout.width, self.next);
        let dropped = self.omitted.last().map_or(self.rows, |&(row, _)| row);
        let mut end = self.rows.min(dropped).min(first.saturating_add(most));
        for Dictionary {
            slot,
            labels,
            values,
        } in &mut self.dictionaries
        {
            for row in first..end {
                if let Some(code) = code_of(self.values[row * width + *slot])
                    && is_missing(values[code])
                {
                    match translate(LabelInRow {
                        slot: *slot,
                        label: &labels[code],
                        places: &self.places,
                        row,
                    }) {
                        Ok(value) => values[code] = value,
                        Err(refusal) if row == first => return Err(refusal),
                        Err(_) => {
                            end = row;
                            break;
                        }
                    }
                }
            }
        }
        let rows = &mut self.values[first * width..end * width];
        for Dictionary { slot, values, .. } in &self.dictionaries {
            for row in rows.chunks_exact_mut(width) {
                if let Some(code) = code_of(row[*slot]) {
                    row[*slot] = values[code];
                }
            }
        }
        self.next = end;
        Ok(rows)
    }
}
