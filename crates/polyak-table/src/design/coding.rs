//! Turns terms into columns, by the rules of R's `model.matrix` with treatment contrasts.

use std::ops::Range;

use super::kind::Kind;
use crate::edition::Edition;
use crate::error::{ErrorKind, Result};
use crate::limits::TERMS;
use crate::rows::{Plan, Variable};

/// One variable's part in a term.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) slot: usize,
    /// For a factor, the levels that have columns: all of them, or all but the baseline.
    pub(super) levels: Option<Range<usize>>,
    /// For a basis, its slots in a widened row.
    pub(super) basis: Option<Range<usize>>,
}

impl Part {
    pub(super) fn size(&self) -> usize {
        self.levels
            .as_ref()
            .or(self.basis.as_ref())
            .map_or(1, Range::len)
    }
}

/// A term's columns. The first part's level varies fastest.
#[derive(Clone, Debug)]
pub(super) struct Coding {
    pub(super) parts: Vec<Part>,
    pub(super) columns: Range<usize>,
}

/// What one variable gives to one column.
#[derive(Clone, Copy, Debug)]
pub(super) enum Factor {
    /// The number, or this function of its basis.
    Number(usize),
    /// The indicator of this level.
    Level(usize),
}

impl Coding {
    /// The slot of each part, and what it gives to the term's `index`-th column.
    pub(super) fn column(&self, mut index: usize) -> impl Iterator<Item = (usize, Factor)> {
        self.parts.iter().map(move |part| {
            let own = index % part.size();
            index /= part.size();
            let factor = part.levels.as_ref().map_or(Factor::Number(own), |levels| {
                Factor::Level(levels.start + own)
            });
            (part.slot, factor)
        })
    }

    /// The column of the model matrix whose parts give these factors, which must have one.
    pub(super) fn position(&self, factors: impl Iterator<Item = Factor>) -> usize {
        let (mut column, mut stride) = (self.columns.start, 1);
        for (part, Factor::Number(own) | Factor::Level(own)) in self.parts.iter().zip(factors) {
            column += stride * (own - part.levels.as_ref().map_or(0, |kept| kept.start));
            stride *= part.size();
        }
        column
    }
}

/// For each variable of each term, whether it is a factor whose baseline has no column.
pub(crate) type Contrasts = Vec<Vec<bool>>;

/// The contrasts that the plan's edition gives to variables of these kinds.
pub(super) fn contrasts(plan: &Plan, kinds: &[Kind]) -> Contrasts {
    let terms = &plan.terms.terms;
    let mut needs_constant = !plan.terms.intercept && plan.model.formula().absorbed().is_empty();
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
    let (mut codings, bases) = (Vec::new(), basis_slots(plan));
    for (term, contrasts) in plan.terms.terms.iter().zip(contrasts) {
        let part = |(&slot, &loses_baseline): (&usize, &bool)| Part {
            slot,
            levels: kinds[slot]
                .levels()
                .map(|levels| usize::from(loses_baseline)..levels.len()),
            basis: bases[slot].clone(),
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

/// Where each variable's basis stands in a widened row, which holds the variables and then those.
pub(super) fn basis_slots(plan: &Plan) -> Vec<Option<Range<usize>>> {
    let mut end = plan.variables.len();
    let slots = |variable: &Variable| {
        let start = end;
        end += variable.curve.as_ref()?.size();
        Some(start..end)
    };
    plan.variables.iter().map(slots).collect()
}

fn too_many(plan: &Plan, codings: &[Coding]) -> crate::Error {
    let largest = codings
        .iter()
        .zip(&plan.terms.terms)
        .max_by_key(|(coding, _)| coding.columns.len());
    let cause = largest
        .filter(|(coding, _)| coding.columns.len() > 1)
        .map_or(String::new(), |(coding, term)| {
            let (name, size) = (plan.term_name(term), coding.columns.len());
            let columns = term.iter().zip(&coding.parts).map(|(&slot, part)| {
                plan.variables[slot]
                    .column
                    .as_deref()
                    .filter(|_| part.levels.is_some())
            });
            match columns.collect::<Option<Vec<_>>>() {
                Some(columns) => format!(
                    "; {name} alone has {size}, so {}, or group its levels",
                    plan.model.formula().advice_to_absorb(&columns)
                ),
                None => format!("; {name} alone has {size}, so group its levels or remove it"),
            }
        });
    ErrorKind::Limit.because(format!(
        "the model has more than the limit of {TERMS} terms{cause}"
    ))
}
