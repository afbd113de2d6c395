//! Turns terms into columns, by the rules of R's `model.matrix` with treatment contrasts.

use std::ops::Range;

use super::kind::Kind;
use crate::edition::Edition;
use crate::error::{ErrorKind, Result};
use crate::limits::TERMS;
use crate::rows::Plan;

/// One variable's part in a term.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) slot: usize,
    /// For a factor, the levels that have columns: all of them, or all but the baseline.
    pub(super) levels: Option<Range<usize>>,
}

impl Part {
    fn size(&self) -> usize {
        self.levels.as_ref().map_or(1, Range::len)
    }
}

/// A term's columns. The first part's level varies fastest.
#[derive(Clone, Debug)]
pub(super) struct Coding {
    pub(super) parts: Vec<Part>,
    pub(super) columns: Range<usize>,
}

impl Coding {
    /// The slot, and the level if any, of each part in the term's `index`-th column.
    pub(super) fn column(&self, mut index: usize) -> impl Iterator<Item = (usize, Option<usize>)> {
        self.parts.iter().map(move |part| {
            let level = part
                .levels
                .as_ref()
                .map(|levels| levels.start + index % levels.len());
            index /= part.size();
            (part.slot, level)
        })
    }

    /// The column of the model matrix whose parts have these levels, which must have columns.
    pub(super) fn position(&self, levels: impl Iterator<Item = Option<usize>>) -> usize {
        let (mut column, mut stride) = (self.columns.start, 1);
        for (part, level) in self.parts.iter().zip(levels) {
            if let Some((kept, level)) = part.levels.as_ref().zip(level) {
                column += stride * (level - kept.start);
            }
            stride *= part.size();
        }
        column
    }

    /// Writes the term's one entry that may not be zero.
    #[inline]
    pub(super) fn write(&self, value: impl Fn(usize) -> f64, x: &mut [f64]) {
        let (mut product, mut column, mut stride) = (1.0, self.columns.start, 1);
        for Part { slot, levels } in &self.parts {
            match levels {
                None => product *= value(*slot),
                Some(levels) => {
                    let level = value(*slot) as usize;
                    if !levels.contains(&level) {
                        return;
                    }
                    column += stride * (level - levels.start);
                    stride *= levels.len();
                }
            }
        }
        x[column] = product;
    }
}

/// For each variable of each term, whether it is a factor whose baseline has no column.
pub(crate) type Contrasts = Vec<Vec<bool>>;

/// The contrasts that the plan's edition gives to variables of these kinds.
pub(super) fn contrasts(plan: &Plan, kinds: &[Kind]) -> Contrasts {
    let terms = &plan.terms.terms;
    let mut needs_constant = !plan.terms.intercept;
    let of_term = |(index, term): (usize, &Vec<usize>)| {
        let loses_baseline = |&slot: &usize| {
            if kinds[slot] == Kind::Number {
                return false;
            }
            // A factor loses its baseline where the rest of the term is already in the model.
            let holds_the_rest = |earlier: &Vec<usize>| {
                term.iter()
                    .all(|other| *other == slot || earlier.contains(other))
            };
            let has_margin = term.len() == 1 || terms[..index].iter().any(holds_the_rest);
            // With no intercept, the first factor stands in for it.
            let is_candidate = has_margin || plan.edition > Edition::First;
            let stands_in = is_candidate && std::mem::take(&mut needs_constant);
            has_margin && !stands_in
        };
        term.iter().map(loses_baseline).collect()
    };
    terms.iter().enumerate().map(of_term).collect()
}

pub(super) fn codings(plan: &Plan, kinds: &[Kind], contrasts: &Contrasts) -> Result<Vec<Coding>> {
    let mut end = usize::from(plan.terms.intercept);
    let mut codings = Vec::new();
    for (term, contrasts) in plan.terms.terms.iter().zip(contrasts) {
        let part = |(&slot, &loses_baseline): (&usize, &bool)| Part {
            slot,
            levels: kinds[slot]
                .levels()
                .map(|levels| usize::from(loses_baseline)..levels.len()),
        };
        let parts: Vec<_> = term.iter().zip(contrasts).map(part).collect();
        let size = parts.iter().map(Part::size).fold(1, usize::saturating_mul);
        let columns = end..end.saturating_add(size);
        end = columns.end;
        codings.push(Coding { parts, columns });
        if end > TERMS {
            return Err(too_many(plan, &codings));
        }
    }
    Ok(codings)
}

/// Neighbouring slots that go into neighbouring columns as they are.
pub(super) struct Run {
    pub(super) slots: Range<usize>,
    pub(super) column: usize,
}

/// The runs of terms that are one number each, and the positions of the other terms.
pub(super) fn runs(codings: &[Coding]) -> (Vec<Run>, Vec<usize>) {
    let (mut runs, mut others) = (Vec::<Run>::new(), Vec::new());
    for (term, coding) in codings.iter().enumerate() {
        let [Part { slot, levels: None }] = coding.parts[..] else {
            others.push(term);
            continue;
        };
        let column = coding.columns.start;
        match runs.last_mut() {
            Some(run) if run.slots.end == slot && run.column + run.slots.len() == column => {
                run.slots.end += 1
            }
            _ => runs.push(Run {
                slots: slot..slot + 1,
                column,
            }),
        }
    }
    (runs, others)
}

fn too_many(plan: &Plan, codings: &[Coding]) -> crate::Error {
    let largest = codings
        .iter()
        .zip(&plan.terms.terms)
        .max_by_key(|(coding, _)| coding.columns.len());
    let cause = largest
        .filter(|(coding, _)| coding.columns.len() > 1)
        .map_or(String::new(), |(coding, term)| {
            format!(
                "; {} alone has {}, so group its levels or remove it",
                plan.term_name(term),
                coding.columns.len()
            )
        });
    ErrorKind::Limit.because(format!(
        "the model has more than the limit of {TERMS} terms{cause}"
    ))
}
