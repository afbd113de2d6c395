//! Signs, in a factor's labels, that they are not all meant as levels.

use std::collections::HashMap;

use super::tally::{Entry, Tally};
use crate::cell::Origin;
use crate::cell::advice::{
    as_missing, as_quantity, is_date, is_marker, is_measurement, may_be_marker, shape,
};
use crate::error::quoted;
use crate::message::{Message, Setting, message};
use crate::notice::Notice;
use crate::rows::{Role, Variable, marker_notice};

/// A factor whose levels were not declared.
pub(super) struct Factor<'a> {
    pub(super) variable: &'a Variable,
    pub(super) tally: &'a Tally,
}

impl Factor<'_> {
    pub(super) fn notices(&self, has_no_markers: bool) -> impl Iterator<Item = Notice> {
        let marker = self.marker().filter(|_| !has_no_markers);
        let odd_label = marker
            .or_else(|| self.label_row())
            .or_else(|| self.word_among_numbers());
        [odd_label, self.measurements(), self.undecoded()]
            .into_iter()
            .flatten()
    }

    /// Whether the cells alone made it a factor.
    fn is_inferred(&self) -> bool {
        self.variable.role == Role::Open && !self.tally.is_categorical()
    }

    fn words(&self) -> impl Iterator<Item = &Entry> {
        self.tally
            .entries
            .iter()
            .filter(|entry| entry.label.number().is_none())
    }

    fn about(&self, code: &str, entry: &Entry, doubt: Message) -> Notice {
        let (place, column) = (&entry.place, self.variable.title());
        Notice::new(code, message!("{place}, column {column}: {}", doubt))
    }

    fn marker(&self) -> Option<Notice> {
        let among_numbers = self.words().count() < self.tally.entries.len()
            && self.words().all(|word| may_be_marker(&word.label.text));
        let marker = self
            .words()
            .find(|word| among_numbers || is_marker(&word.label.text))?;
        Some(marker_notice(
            &marker.place,
            self.variable.title(),
            &marker.label.text,
            "a level",
        ))
    }

    fn label_row(&self) -> Option<Notice> {
        let rows = self.tally.label_rows();
        let first = self.tally.entries.first().filter(|_| rows > 0)?;
        let text = quoted(&first.label.text);
        let doubt = message!(
            "only the first row has the level {text}. If that row is a second header, pass {}.",
            Setting::LabelRows.to(rows)
        );
        Some(self.about("label-row", first, doubt))
    }

    fn word_among_numbers(&self) -> Option<Notice> {
        let word = self.words().max_by_key(|word| word.rows)?;
        let (words, name) = (self.words().count(), &self.variable.name);
        let (text, numbers) = (quoted(&word.label.text), self.tally.entries.len() - words);
        let doubt = message!(
            "most rows hold a word such as {text}, so the column's {numbers} numbers were taken for levels. \
             If the word marks a missing value, {}. If levels are meant, write factor({name}).",
            as_missing(&word.label.text)
        );
        (self.is_inferred() && words <= 2 && numbers > words)
            .then(|| self.about("text-levels", word, doubt))
    }

    fn measurements(&self) -> Option<Notice> {
        const FEWEST_LEVELS: usize = 10;
        let levels = self.tally.entries.len();
        let (entry, remedy) =
            (self.is_inferred() && levels >= FEWEST_LEVELS).then(|| measured(self.tally))??;
        let (text, name) = (quoted(&entry.label.text), &self.variable.name);
        let doubt = message!(
            "values such as {text} were taken for {levels} levels, and not for a quantity; {}. \
             If levels are meant, write factor({name}).",
            remedy
        );
        Some(self.about("text-levels", entry, doubt))
    }

    /// Two cells of a text file that are equal as numbers, whether they were joined or kept apart.
    pub(super) fn similar_codes(&self) -> Option<Notice> {
        let entries = &self.tally.entries;
        let has_fractions = entries
            .iter()
            .any(|entry| entry.label.canonical().contains('.'));
        let mut by_value = HashMap::new();
        let mut untyped = entries
            .iter()
            .filter(|entry| entry.label.origin == Origin::Cell);
        untyped.find_map(|entry| {
            let (one, other) = (
                &by_value.insert(entry.label.canonical(), entry)?.label,
                &entry.label,
            );
            let name = self.variable.title();
            let outcome = if one.spelling() != other.spelling() {
                format!("two levels. If they are one, write factor(as.numeric({name})).").into()
            } else if has_fractions {
                message!(
                    "one level. If they are two codes, list them all in {}.",
                    Setting::Levels
                )
            } else {
                return None;
            };
            let [one, other] = [one, other].map(|label| quoted(&label.text));
            let doubt = message!(
                "{one} and {other} are equal as numbers, and were taken for {}",
                outcome
            );
            Some(self.about("similar-codes", entry, doubt))
        })
    }

    fn undecoded(&self) -> Option<Notice> {
        let entry = self
            .words()
            .find(|word| word.label.text.contains(char::REPLACEMENT_CHARACTER))?;
        let text = quoted(&entry.label.text);
        let doubt = message!(
            "{text} has a character that could not be decoded, so unlike labels may have become one \
             level. Check the file, or pass {}.",
            Setting::Encoding
        );
        Some(self.about("undecoded", entry, doubt))
    }
}

/// If most labels are dates, times or numbers in a few wrappings, one of them and how to read it.
pub(super) fn measured(tally: &Tally) -> Option<(&Entry, Message)> {
    /// Measurements share their wrappings, unlike the codes `1A`, `1B` and `2C`.
    const LABELS_PER_SHAPE: usize = 8;
    // The first labels are enough to tell.
    let entries = &tally.entries[..tally.entries.len().min(200)];
    let shapes: Vec<_> = entries
        .iter()
        .map(|entry| shape(&entry.label.text))
        .collect();
    let mut shares = HashMap::<_, usize>::new();
    for shape in &shapes {
        *shares.entry(shape).or_default() += 1;
    }
    let is_measured = |(entry, shape): &(&Entry, &String)| {
        let text = &entry.label.text;
        is_date(text)
            || shares[shape] >= LABELS_PER_SHAPE
                && (is_measurement(shape) || as_quantity(text).is_some())
    };
    let measured: Vec<_> = entries.iter().zip(&shapes).filter(is_measured).collect();
    let numbers = entries
        .iter()
        .filter(|entry| entry.label.number().is_some());
    let is_most = 2 * (measured.len() + numbers.count()) > entries.len();
    let &(entry, _) = measured.first().filter(|_| is_most)?;
    let remedy = as_quantity(&entry.label.text);
    Some((
        entry,
        remedy.unwrap_or_else(|| "to fit a trend, write them as plain numbers".into()),
    ))
}
