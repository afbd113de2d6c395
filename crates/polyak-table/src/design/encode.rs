//! Labels to levels, and compact rows to dense ones.

use super::coding::Run;
use super::{Design, Kind};
use crate::block::Block;
use crate::cell::{Label, code_of};
use crate::error::{Error, Result, listed, quoted};
use crate::message::{Message, Setting, message};
use crate::rows::{CompactRows, Purpose};

/// For each slot, the value of each code in rows that were kept before the design was fixed.
#[derive(Debug, Default)]
pub(crate) struct CodeValues(pub(crate) Vec<Vec<f64>>);

impl CodeValues {
    #[inline]
    fn value(&self, row: &[f64], slot: usize) -> f64 {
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
        let layout = self.layout();
        self.write(rows, layout.width, code_values, block.extend(rows, layout));
        block.extend_outcomes(
            rows.chunks_exact(layout.width)
                .map(|row| code_values.value(row, 0)),
        );
    }

    pub(super) fn write(
        &self,
        rows: &[f64],
        width: usize,
        code_values: &CodeValues,
        x: &mut [f64],
    ) {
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
            for &term in &self.0.products {
                self.0.codings[term].write(|slot| code_values.value(row, slot), x);
            }
        }
    }

    /// The most rows of a block that is filled as its rows come: about 4 MB.
    pub(crate) fn most_rows(&self) -> usize {
        (1 << 19) / self.dim().max(32)
    }
}
