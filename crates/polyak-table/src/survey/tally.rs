//! The labels met in one variable, and the type that follows from them.

use std::collections::HashMap;

use crate::cell::{Label, Origin, SPELLINGS, coded};
use crate::design::{Kind, interleave, share_a_dictionary};
use crate::error::{Error, ErrorKind, Result, listed, quoted};
use crate::limits::LEVELS;
use crate::message::{Message, Setting, message};
use crate::rows::{Role, Variable};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) label: Label,
    pub(crate) rows: u64,
    /// Where it was first met.
    pub(crate) place: String,
}

/// A label's code is its position among them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) entries: Vec<Entry>,
    codes: HashMap<Label, usize>,
    spellings: usize,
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
                if variable.role == Role::Open && label.rank.is_none() && self.is_numeric() =>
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

    fn is_mostly_numbers(&self, variable: &Variable, rows: u64) -> bool {
        let is_categorical = self.entries.iter().any(|entry| entry.label.rank.is_some());
        variable.role == Role::Open
            && !is_categorical
            && 2 * self.rows_where(|label| !label.looks_numeric()) < rows
    }

    /// Fails once there are so many labels that no further row could put things right.
    pub(super) fn check_size(
        &self,
        variable: &Variable,
        is_outcome: bool,
        rows: u64,
    ) -> Result<()> {
        if self.entries.len() > LEVELS {
            self.kind(variable, is_outcome, rows)
                .and_then(|_| self.check_spellings(variable))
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
    pub(super) fn kind(&self, variable: &Variable, is_outcome: bool, rows: u64) -> Result<Kind> {
        let kind = match &variable.declared {
            _ if variable.role == Role::Number || self.is_mostly_numbers(variable, rows) => {
                return Ok(Kind::Number);
            }
            _ if variable.role == Role::Truth => return Ok(Kind::truths()),
            Some(levels) if self.entries.len() <= LEVELS => {
                return Ok(Kind::given(levels.clone()));
            }
            _ => Kind::of_labels(self.labels()),
        };
        let (levels, name) = (kind.levels().unwrap_or_default(), variable.title());
        let some_levels = || listed(levels.iter().map(String::as_str));
        let (Some(last), Some(commonest)) = (
            self.entries.last(),
            self.entries.iter().max_by_key(|entry| entry.rows),
        ) else {
            return Ok(kind);
        };
        if is_outcome && levels.len() > 2 {
            let rarest = self
                .entries
                .iter()
                .min_by_key(|entry| entry.rows)
                .unwrap_or(last);
            let text = quoted(&rarest.label.text);
            let problem = format!(
                "a binary outcome has two values, but {text} is one of {}; recode it, as in I(y > 0)",
                some_levels()
            );
            Err(Error::cell(&rarest.place, name, problem))
        } else if levels.len() > LEVELS || levels.len() as u64 == rows && rows >= 20 {
            let how_many = if levels.len() > LEVELS {
                format!("more than the limit of {LEVELS} levels")
            } else {
                "a level for every row".to_owned()
            };
            let (place, example) = (&last.place, quoted(&last.label.text));
            Err(ErrorKind::Limit.because(message!(
                "{place}, column {name}: the factor has {how_many}, such as {example}; \
                 an identifier cannot be a term, so remove it, or give it to {}",
                Setting::Cluster
            )))
        } else if self.rows_where(|_| true) < rows
            || self.is_numeric() && variable.role == Role::Open && commonest.label.rank.is_none()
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
                    "the column has many numbers, but {}",
                    text.label.refusal(&advice.as_str().into())
                ),
            ))
        } else {
            Ok(kind)
        }
    }
}
