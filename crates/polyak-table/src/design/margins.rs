//! Which columns and factors have marginal effects, and the terms through which they act.

use super::coding::basis_slots;
use super::product::Product;
use super::{Design, Kind};
use crate::rows::{Derivative, Plan};

/// A numeric column whose slope can be followed through its terms, or a factor whose level can be set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Margin {
    names: Vec<String>,
    pub(super) subject: Subject,
    /// The positions of the products that it changes.
    pub(super) products: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    Factor(usize),
    Number {
        moving: Vec<Moving>,
        offset: Option<Derivative>,
    },
}

/// A variable that moves with a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Moving {
    pub(super) slot: usize,
    pub(super) derivative: Derivative,
    /// The slots of its basis in a widened row.
    pub(super) basis: Option<std::ops::Range<usize>>,
}

impl Margin {
    /// The name of a numeric column, or of the term for each level of a factor but its baseline.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether it is a factor's, and so compares levels.
    pub fn is_difference(&self) -> bool {
        matches!(self.subject, Subject::Factor(_))
    }
}

impl Design {
    /// What has a marginal effect, in the formula's order, if the model
    /// [keeps slopes](crate::Model::with_slopes). [`Cases`](super::Cases) gives their rows.
    pub fn margins(&self) -> &[Margin] {
        &self.0.margins
    }

    /// The name of each column or factor of the terms that has none, and the reason.
    pub fn margins_left_out(&self) -> &[(String, String)] {
        &self.0.margins_left_out
    }
}

pub(super) fn of(
    plan: &Plan,
    kinds: &[Kind],
    products: &[Product],
) -> (Vec<Margin>, Vec<(String, String)>) {
    let (mut margins, mut left_out) = (Vec::new(), Vec::new());
    if !plan.model.has_slopes() {
        return (margins, left_out);
    }
    let readers = Readers {
        plan,
        kinds,
        columns: (0..kinds.len())
            .map(|slot| {
                if slot == 0 {
                    Vec::new()
                } else {
                    plan.columns_of(slot)
                }
            })
            .collect(),
    };
    let mut add = |name: &str, found: Result<(Vec<String>, Subject), String>| match found {
        Ok((names, subject)) => {
            let changes = |slot: &usize| match &subject {
                Subject::Factor(factor) => factor == slot,
                Subject::Number { moving, .. } => {
                    moving.iter().any(|variable| variable.slot == *slot)
                }
            };
            let products = (0..products.len())
                .filter(|&at| plan.terms.terms[products[at].term].iter().any(changes))
                .collect();
            margins.push(Margin {
                names,
                subject,
                products,
            });
        }
        Err(reason) => left_out.push((name.to_owned(), reason)),
    };
    let mut seen = Vec::new();
    for (slot, variable) in plan.variables.iter().enumerate().skip(1) {
        if let Some(levels) = kinds[slot].levels() {
            let names = levels[1..]
                .iter()
                .map(|level| format!("{}{level}", variable.name));
            add(
                &variable.name,
                readers
                    .factor(slot)
                    .map(|subject| (names.collect(), subject)),
            );
            continue;
        }
        for &column in &readers.columns[slot] {
            if !seen.contains(&column) {
                seen.push(column);
                add(
                    column,
                    readers
                        .number(column)
                        .map(|subject| (vec![column.to_owned()], subject)),
                );
            }
        }
    }
    (margins, left_out)
}

struct Readers<'a> {
    plan: &'a Plan,
    kinds: &'a [Kind],
    /// The columns that each variable of the right-hand side reads.
    columns: Vec<Vec<&'a str>>,
}

impl Readers<'_> {
    fn of(&self, column: &str) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(move |&slot| self.columns[slot].contains(&column))
    }

    fn name(&self, slot: usize) -> &str {
        &self.plan.variables[slot].name
    }

    /// Fails if something that cannot follow the column would have to change with it.
    fn check_is_free(&self, column: &str) -> Result<(), String> {
        if self
            .plan
            .model
            .formula()
            .absorbed_columns()
            .iter()
            .flatten()
            .any(|absorbed| absorbed == column)
        {
            return Err(format!("{column} is also absorbed"));
        }
        // Letter case matters only where it tells columns apart, as it must if both are terms.
        let is_bare = |name: &str| {
            self.plan
                .variables
                .iter()
                .any(|variable| variable.name == name)
        };
        let is_twin = |other: &&&str| {
            **other != column
                && other.eq_ignore_ascii_case(column)
                && !(is_bare(column) && is_bare(other))
        };
        match self.columns.iter().flatten().find(is_twin) {
            Some(twin) => Err(format!(
                "{column} and {twin} may be one column; spell it in one way"
            )),
            None => Ok(()),
        }
    }

    fn factor(&self, slot: usize) -> Result<Subject, String> {
        for column in &self.columns[slot] {
            self.check_is_free(column)?;
            if let Some(other) = self.of(column).find(|&other| other != slot) {
                return Err(format!(
                    "its level cannot be set apart from {}, which also comes from {column}",
                    self.name(other)
                ));
            }
            if self.plan.offset_columns().any(|other| other == *column) {
                return Err(format!(
                    "its level cannot be set apart from the offset, which also comes from {column}"
                ));
            }
        }
        Ok(Subject::Factor(slot))
    }

    fn number(&self, column: &str) -> Result<Subject, String> {
        self.check_is_free(column)?;
        let (factors, numbers): (Vec<_>, Vec<_>) = self
            .of(column)
            .partition(|&slot| self.kinds[slot] != Kind::Number);
        if let Some(&factor) = factors
            .iter()
            .find(|&&slot| self.plan.variables[slot].column.is_some())
        {
            return Err(format!(
                "it is a number in some terms, and the factor {} in others",
                self.name(factor)
            ));
        }
        let bases = basis_slots(self.plan);
        let moving = |slot| {
            Some(Moving {
                slot,
                derivative: self.plan.derivative(Some(slot), column)?,
                basis: bases[slot].clone(),
            })
        };
        let moving: Vec<_> = numbers.into_iter().filter_map(moving).collect();
        if moving.is_empty() {
            return Err("its terms change in steps, and so have no slope; put them in factor() to compare the steps".to_owned());
        }
        Ok(Subject::Number {
            moving,
            offset: self.plan.derivative(None, column),
        })
    }
}
