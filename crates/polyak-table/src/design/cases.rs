//! Rows that can be asked what would happen if one column changed.

use super::margins::{Moving, Subject};
use super::product::Product;
use super::{CodeValues, Design};
use crate::entries::Entries;

/// What to do with the column of a [`Margin`](super::Margin).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Leave it as it is.
    None,
    /// Differentiate with respect to it. A factor's slopes are zero.
    Slope,
    /// Set it to this level in every row, where 0 is the baseline. A number stays as it is.
    Level(usize),
}

/// Rows from [`Spool::read_cases`](crate::Spool::read_cases), for marginal effects. Reading into it
/// replaces its rows and reuses its memory.
#[derive(Clone, Debug, Default)]
pub struct Cases {
    design: Option<Design>,
    /// The compact rows, which hold the derivatives, and the same rows widened.
    compact: Vec<f64>,
    wide: Vec<f64>,
}

impl Cases {
    pub(crate) fn reset(&mut self, design: &Design) {
        self.design = Some(design.clone());
        self.compact.clear();
        self.wide.clear();
    }

    pub(crate) fn extend(&mut self, rows: &[f64], code_values: &CodeValues) {
        if let Some(design) = &self.design {
            self.compact.extend_from_slice(rows);
            design.widen(rows, design.layout().width, code_values, &mut self.wide);
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.design
            .as_ref()
            .map_or(0, |design| self.wide.len() / design.0.wide)
    }

    /// Gives the entries of the terms that the design's `margin`-th [margin](Design::margins)
    /// changes, after `change`. There are none if there is no such margin.
    ///
    /// A slope may be infinite, as that of `sqrt(x)` is at zero.
    pub fn entries(&self, margin: usize, change: Change, entries: &mut Entries) {
        let found = self
            .design
            .as_ref()
            .and_then(|design| Some((design, design.margins().get(margin)?)));
        let Some((design, margin)) = found else {
            return entries.reset(0);
        };
        let products: Vec<_> = margin
            .products
            .iter()
            .map(|&at| &design.0.products[at])
            .collect();
        entries.reset(products.len());
        let set = match (change, &margin.subject) {
            (Change::Slope, Subject::Number { moving, offset }) => {
                let rows = self.compact.chunks_exact(design.layout().width);
                entries.offsets = offset.map(|offset| rows.map(|row| offset.in_row(row)).collect());
                return self.slopes(design, &products, moving, entries);
            }
            (Change::Slope, Subject::Factor(_)) => {
                return self.slopes(design, &products, &[], entries);
            }
            (Change::Level(level), Subject::Factor(slot)) => Some((*slot, level as f64)),
            _ => None,
        };
        for row in self.wide.chunks_exact(design.0.wide) {
            let value = |slot: usize| {
                set.filter(|set| set.0 == slot)
                    .map_or(row[slot], |set| set.1)
            };
            for product in &products {
                let (column, value) = product.entry(value);
                entries.push(column, value);
            }
        }
    }

    fn slopes(
        &self,
        design: &Design,
        products: &[&Product],
        moving: &[Moving],
        entries: &mut Entries,
    ) {
        let mut slopes = vec![0.0; design.0.wide];
        let compact = self.compact.chunks_exact(design.layout().width);
        for (row, compact) in self.wide.chunks_exact(design.0.wide).zip(compact) {
            for Moving {
                slot,
                derivative,
                basis,
            } in moving
            {
                let inner = derivative.in_row(compact);
                slopes[*slot] = inner;
                if let (Some(slots), Some(basis)) = (basis, &design.0.bases[*slot]) {
                    basis.slopes(row[*slot], &mut slopes[slots.clone()]);
                    slopes[slots.clone()]
                        .iter_mut()
                        .for_each(|outer| *outer *= inner);
                }
            }
            for product in products {
                let Some(column) = product.column_at(|slot| row[slot]) else {
                    entries.push(product.column, 0.0);
                    continue;
                };
                let times = |(value, slope): (f64, f64), &slot: &usize| {
                    (value * row[slot], slope * row[slot] + value * slopes[slot])
                };
                entries.push(column, product.numbers.iter().fold((1.0, 0.0), times).1);
            }
        }
    }
}
