//! The labels met in one variable, and the type that follows from them.

use std::collections::HashMap;

use super::doubts::measured;
use crate::cell::advice::{as_missing, is_marker, may_be_marker};
use crate::cell::{Label, Origin, SPELLINGS, coded};
use crate::design::{Kind, interleave, share_a_dictionary};
use crate::edition::Edition;
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::limits::LEVELS;
use crate::message::{Message, Setting, message};
use crate::rows::{Plan, Role, Variable};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) label: Label,
    pub(crate) rows: u64,
    /// Where it was first met.
    pub(crate) place: String,
}

/// A label's code is its position among the entries.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) entries: Vec<Entry>,
    codes: HashMap<Label, usize>,
    /// How many of the labels are numbers.
    spellings: usize,
    pub(super) bytes: usize,
}

impl Tally {
    /// The value to keep in a row for `label`: its code, or its number once a bare column has
    /// too many numbers to be a factor.
    pub(super) fn admit(
        &mut self,
        variable: &Variable,
        label: &Label,
        place: impl FnOnce() -> String,
    ) -> f64 {
        match label.number().filter(|number| number.is_finite()) {
            Some(number)
                if variable.role == Role::Open
                    && label.origin != Origin::Category
                    && self.is_numeric() =>
            {
                number
            }
            _ => coded(self.code(label, place)),
        }
    }

    pub(super) fn is_numeric(&self) -> bool {
        self.spellings > SPELLINGS
    }

    fn code(&mut self, label: &Label, place: impl FnOnce() -> String) -> usize {
        // Pieces may rank one label differently. The first rank stands.
        let mut key = label.clone();
        (key.rank, key.origin) = (None, Origin::Cell);
        *self.codes.entry(key).or_insert_with(|| {
            self.spellings += usize::from(label.number().is_some());
            self.bytes += label.text.len();
            self.entries.push(Entry {
                label: label.clone(),
                rows: 0,
                place: place(),
            });
            self.entries.len() - 1
        })
    }

    pub(crate) fn merge(&mut self, entries: &[Entry]) {
        for entry in entries {
            let code = self.code(&entry.label, || entry.place.clone());
            self.entries[code].rows += entry.rows;
        }
    }

    /// Ranks the labels afresh, if the merged `parts` had different dictionaries.
    pub(super) fn reconcile(&mut self, parts: &[&Self]) {
        let mut lists: Vec<_> = parts
            .iter()
            .map(|part| {
                part.labels()
                    .filter(|label| label.rank.is_some())
                    .collect::<Vec<_>>()
            })
            .collect();
        if lists.iter().all(Vec::is_empty)
            || share_a_dictionary(&lists.concat())
            || self.entries.len() > LEVELS
        {
            return;
        }
        lists
            .iter_mut()
            .for_each(|list| list.sort_by_key(|label| label.rank));
        let lists: Vec<_> = lists
            .iter()
            .map(|list| list.iter().map(|label| label.text.as_str()).collect())
            .collect();
        let ranks: HashMap<_, _> = interleave(&lists).into_iter().zip(0..).collect();
        for Entry { label, .. } in &mut self.entries {
            label.rank = ranks.get(&label.text).copied();
        }
    }

    fn labels(&self) -> impl Iterator<Item = &Label> {
        self.entries.iter().map(|entry| &entry.label)
    }

    fn rows_where(&self, holds: impl Fn(&Label) -> bool) -> u64 {
        self.entries
            .iter()
            .filter(|entry| holds(&entry.label))
            .map(|entry| entry.rows)
            .sum()
    }

    /// How many of the first rows have a word that no other row has, as more rows of header would.
    /// Among labels that are mostly rare, that is no sign.
    pub(super) fn label_rows(&self) -> usize {
        let is_lone_word = |entry: &&Entry| entry.rows == 1 && entry.label.number().is_none();
        let is_telling = self.rows_where(|_| true) >= 10 * self.entries.len() as u64;
        let first = self.entries.iter().take_while(is_lone_word);
        if is_telling { first.count() } else { 0 }
    }

    pub(super) fn is_categorical(&self) -> bool {
        self.labels().any(|label| label.origin == Origin::Category)
    }

    /// Whether the labels are several numbers and nothing else but markers of missing values.
    fn is_numbers_and_markers(&self) -> bool {
        self.spellings > 1
            && self
                .labels()
                .all(|label| label.number().is_some() || is_marker(&label.text))
    }

    fn is_mostly_numbers(&self, variable: &Variable, rows: u64) -> bool {
        variable.role == Role::Open
            && !self.is_categorical()
            && 2 * self.rows_where(|label| !label.looks_numeric()) < rows
    }

    /// Fails once there are so many labels that no further row could put things right.
    pub(super) fn check_size(&self, plan: &Plan, slot: usize, rows: u64) -> Result<()> {
        if self.entries.len() > LEVELS {
            self.kind(plan, slot, rows)
                .and_then(|_| self.check_spellings(&plan.variables[slot]))
        } else {
            Ok(())
        }
    }

    /// A numeric column has only a few labels that are numbers, so the rest are stray text.
    fn check_spellings(&self, variable: &Variable) -> Result<()> {
        let stray = self
            .entries
            .iter()
            .find(|entry| entry.label.number().is_none());
        match stray.filter(|_| self.entries.len() - self.spellings > LEVELS) {
            Some(entry) => Err(Error::cell(
                &entry.place,
                variable.title(),
                entry.label.refusal(&Message::default()),
            )),
            None => Ok(()),
        }
    }

    /// The type of a variable that has this tally after `rows` used rows.
    pub(super) fn kind(&self, plan: &Plan, slot: usize, rows: u64) -> Result<Kind> {
        let (variable, is_outcome) = (&plan.variables[slot], slot == 0);
        let kind = match &variable.declared {
            _ if variable.role == Role::Number || self.is_mostly_numbers(variable, rows) => {
                return Ok(Kind::Number);
            }
            _ if variable.role == Role::Share && self.rows_where(|_| true) < rows => {
                return Ok(Kind::Number);
            }
            _ if variable.role == Role::Truth => return Ok(Kind::truths()),
            Some(levels) if self.entries.len() <= LEVELS => {
                return Ok(Kind::given(levels.clone()));
            }
            _ if is_outcome => Kind::of_outcomes(self.labels(), plan.edition),
            _ => Kind::of_labels(self.labels(), plan.edition),
        };
        let (levels, name) = (kind.levels().unwrap_or_default(), variable.title());
        let Some(last) = self.entries.last() else {
            return Ok(kind);
        };
        if is_outcome && levels.len() > 2 {
            let oddness = |entry: &&Entry| (!may_be_marker(&entry.label.text), entry.rows);
            let odd = self.entries.iter().min_by_key(oddness).unwrap_or(last);
            let remedy = match &odd.label.text {
                text if may_be_marker(text) => {
                    message!("if it marks a missing value, {}", as_missing(text))
                }
                _ if self.label_rows() > 0 => message!(
                    "if its row is a second header, pass {}",
                    Setting::LabelRows.to(self.label_rows())
                ),
                _ if self.labels().all(|label| {
                    label
                        .number()
                        .is_some_and(|number| (0.0..=1.0).contains(&number))
                }) =>
                {
                    message!(
                        "if these are shares, give their trials to {}, or write the outcome as cbind(successes, failures)",
                        Setting::Frequency
                    )
                }
                _ => "recode it, as in I(y > 0)".into(),
            };
            let (text, levels) = (
                quoted(&odd.label.text),
                listed(levels.iter().map(String::as_str)),
            );
            let problem = message!(
                "a binary outcome has two values, but {text} is one of {levels}; {}",
                remedy
            );
            Err(Error::cell(&odd.place, name, problem))
        } else if levels.len() > LEVELS
            || levels.len() as u64 == rows && rows >= 20 && !plan.model.has_frequencies()
        {
            let how_many = if levels.len() > LEVELS {
                format!("more than the limit of {LEVELS} levels")
            } else {
                "a level for every row".to_owned()
            };
            let (entry, remedy) = measured(self).unwrap_or_else(|| {
                let remedy = match variable.column.as_deref() {
                    Some(column) if levels.len() > LEVELS => {
                        let absorb = plan.model.formula().advice_to_absorb(&[column]);
                        message!(
                            "an identifier cannot be a term, so {absorb}; or remove it, or give it to {}",
                            Setting::Cluster
                        )
                    }
                    _ => message!(
                        "an identifier cannot be a term, so remove it, or give it to {}",
                        Setting::Cluster
                    ),
                };
                (last, remedy)
            });
            let (place, example) = (&entry.place, quoted(&entry.label.text));
            Err(ErrorKind::Limit.because(message!(
                "{place}, column {name}: the factor has {how_many}, such as {example}; {}",
                remedy
            )))
        } else if self.rows_where(|_| true) < rows
            || (self.is_numeric() || plan.edition > Edition::First && self.is_numbers_and_markers())
                && variable.role == Role::Open
                && !self.is_categorical()
        {
            let advice = format!(
                "; to make the column levels, write factor({})",
                variable.name
            );
            let text = self
                .entries
                .iter()
                .filter(|entry| entry.label.number().is_none())
                .max_by_key(|entry| entry.rows)
                .unwrap_or(last);
            Err(Error::cell(
                &text.place,
                name,
                message!(
                    "the column has numbers, but {}",
                    text.label.refusal(&advice.as_str().into())
                ),
            ))
        } else {
            Ok(kind)
        }
    }
}
