//! Labels to levels, and compact rows to dense ones.

use super::product::Run;
use super::{Design, Kind};
use crate::block::Block;
use crate::cell::{Label, code_of};
use crate::entries::Entries;
use crate::error::{Error, Result, listed, quoted};
use crate::message::{Message, Setting, message};
use crate::rows::{CompactRows, Purpose};

/// For each slot, the value of each code in rows that were kept before the design was fixed.
#[derive(Debug, Default)]
pub(crate) struct CodeValues(pub(crate) Vec<Vec<f64>>);

impl CodeValues {
    #[inline]
    pub(crate) fn value(&self, row: &[f64], slot: usize) -> f64 {
        let value = row[slot];
        if !value.is_nan() {
            return value;
        }
        code_of(value)
            .and_then(|code| self.0.get(slot)?.get(code).copied())
            .unwrap_or(0.0)
    }
}

/// Why a label has no value.
pub(crate) enum Mismatch {
    /// The slot and the label.
    Unseen(usize, Label),
    /// The slot and the problem.
    Stray(usize, Message),
}

impl Design {
    /// The level or the number that `label` stands for in `slot`.
    pub(crate) fn resolve(
        &self,
        slot: usize,
        label: &Label,
        purpose: Purpose,
    ) -> Result<f64, Mismatch> {
        match self.0.kinds[slot] {
            Kind::Number if slot == 0 && self.has_shares() => match label.number() {
                Some(share @ 0.0..=1.0) => Ok(share),
                _ => {
                    let problem = format!(
                        "the outcome has shares, which lie from 0 to 1, but here it is {}",
                        quoted(&label.text)
                    );
                    Err(Mismatch::Stray(slot, problem.into()))
                }
            },
            Kind::Number => {
                let advice = format!(
                    "; to make the column levels, write factor({})",
                    self.0.plan.variables[slot].name
                );
                label
                    .finite(&advice.into())
                    .map_err(|problem| Mismatch::Stray(slot, problem))
            }
            Kind::Factor { .. } => match self.0.lookups[slot].level(label, purpose) {
                Some(level) => Ok(level as f64),
                None => Err(Mismatch::Unseen(slot, label.clone())),
            },
        }
    }

    pub(crate) fn explain(&self, mismatch: Mismatch, place: &str, purpose: Purpose) -> Error {
        let (Mismatch::Unseen(slot, _) | Mismatch::Stray(slot, _)) = mismatch;
        let variable = &self.0.plan.variables[slot];
        let levels = || {
            listed(
                self.0.kinds[slot]
                    .levels()
                    .unwrap_or_default()
                    .iter()
                    .map(String::as_str),
            )
        };
        let problem = match mismatch {
            Mismatch::Stray(_, problem) => problem,
            Mismatch::Unseen(_, label) => {
                let (text, levels) = (quoted(&label.text), levels());
                match purpose {
                    Purpose::Predict => {
                        format!("the level {text} was not in the fit, which has {levels}").into()
                    }
                    _ if slot == 0 => {
                        format!("the outcome is {text}, but its two values are {levels}").into()
                    }
                    _ if variable.declared.is_some() => {
                        message!(
                            "the level {text} is not among those given to {}: {levels}",
                            Setting::Levels
                        )
                    }
                    _ => message!(
                        "the level {text} is new, and the first rows fixed the levels as {levels}; \
                         start again with all of them declared by {}, or without {}",
                        Setting::Levels,
                        Setting::Stream
                    ),
                }
            }
        };
        Error::cell(place, variable.title(), problem)
    }

    /// Takes the next row, which must be a used one, and up to `most` in all, with their labels resolved.
    pub(crate) fn take<'a>(
        &self,
        compact: &'a mut CompactRows,
        most: usize,
    ) -> Result<&'a [f64], (Mismatch, String)> {
        let purpose = compact.plan.purpose;
        compact.take(most, |seen| {
            self.resolve(seen.slot, seen.label, purpose)
                .map_err(|mismatch| (mismatch, seen.place()))
        })
    }

    /// As [`take`](Self::take), where a mismatch is an error.
    pub(crate) fn take_to_fit<'a>(&self, compact: &'a mut CompactRows) -> Result<&'a [f64]> {
        self.take(compact, usize::MAX)
            .map_err(|(mismatch, place)| self.explain(mismatch, &place, Purpose::Fit))
    }

    /// Appends compact rows to `block`.
    pub(crate) fn expand(&self, rows: &[f64], code_values: &CodeValues, block: &mut Block) {
        self.expand_without_x(rows, code_values, block);
        self.write(rows, self.layout().width, code_values, block.grow_x());
    }

    pub(crate) fn expand_without_x(
        &self,
        rows: &[f64],
        code_values: &CodeValues,
        block: &mut Block,
    ) {
        let layout = self.layout();
        block.extend(rows, layout);
        let outcomes = rows
            .chunks_exact(layout.width)
            .map(|row| code_values.value(row, 0));
        match &self.0.bases[0] {
            None => block.extend_outcomes(outcomes),
            Some(_) => block.extend_outcomes(outcomes.map(|outcome| self.scaled(outcome))),
        }
    }

    /// The outcome as it is fitted.
    pub(super) fn scaled(&self, outcome: f64) -> f64 {
        let mut scaled = [outcome];
        if let Some(basis) = &self.0.bases[0] {
            basis.values(outcome, &mut scaled);
        }
        scaled[0]
    }

    /// Appends the sparse form of compact rows to `entries`.
    pub(crate) fn write_sparse(
        &self,
        rows: &[f64],
        code_values: &CodeValues,
        entries: &mut Entries,
    ) {
        let mut wide = Vec::new();
        let (rows, width) = self.with_bases(rows, self.layout().width, code_values, &mut wide);
        for row in rows.chunks_exact(width) {
            if self.has_intercept() {
                entries.push(0, 1.0);
            }
            for product in &self.0.products {
                let (column, value) = product.entry(|slot| code_values.value(row, slot));
                entries.push(column, value);
            }
        }
    }

    /// Appends to `wide` each row's variables, without codes, and then the values of its bases.
    pub(super) fn widen(
        &self,
        rows: &[f64],
        width: usize,
        code_values: &CodeValues,
        wide: &mut Vec<f64>,
    ) {
        let start = wide.len();
        wide.resize(start + rows.len() / width * self.0.wide, 0.0);
        for (row, wide) in rows
            .chunks_exact(width)
            .zip(wide[start..].chunks_exact_mut(self.0.wide))
        {
            let (variables, mut rest) = wide.split_at_mut(self.0.bases.len());
            for (slot, (variable, basis)) in variables.iter_mut().zip(&self.0.bases).enumerate() {
                *variable = code_values.value(row, slot);
                if let Some(basis) = basis {
                    let values;
                    (values, rest) = rest.split_at_mut(basis.size());
                    basis.values(*variable, values);
                }
            }
        }
    }

    /// The rows and their width, widened if there are bases.
    fn with_bases<'a>(
        &self,
        rows: &'a [f64],
        width: usize,
        code_values: &CodeValues,
        wide: &'a mut Vec<f64>,
    ) -> (&'a [f64], usize) {
        if self.0.wide == self.0.bases.len() {
            return (rows, width);
        }
        self.widen(rows, width, code_values, wide);
        (wide, self.0.wide)
    }

    pub(super) fn write(
        &self,
        rows: &[f64],
        width: usize,
        code_values: &CodeValues,
        x: &mut [f64],
    ) {
        let mut wide = Vec::new();
        let (rows, width) = self.with_bases(rows, width, code_values, &mut wide);
        for (row, x) in rows.chunks_exact(width).zip(x.chunks_exact_mut(self.dim())) {
            if self.has_intercept() {
                x[0] = 1.0;
            }
            for Run { slots, column } in &self.0.copies {
                let mut has_codes = false;
                for (to, &from) in x[*column..].iter_mut().zip(&row[slots.clone()]) {
                    *to = from;
                    has_codes |= from.is_nan();
                }
                if has_codes {
                    for (to, slot) in x[*column..].iter_mut().zip(slots.clone()) {
                        *to = code_values.value(row, slot);
                    }
                }
            }
            for product in &self.0.others {
                let (column, value) = product.entry(|slot| code_values.value(row, slot));
                x[column] = value;
            }
        }
    }

    /// The most rows of a block that is filled as its rows come: about 4 MB.
    pub(crate) fn most_rows(&self) -> usize {
        (1 << 19) / self.dim().max(32)
    }
}
