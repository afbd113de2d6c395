//! A variable's type and levels.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::cell::{Label, Origin, TRUTHS};
use crate::edition::Edition;
use crate::rows::Purpose;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    Factor {
        order: Order,
        levels: Vec<String>,
        /// How the rows spelt each level that is a number, if other spellings are other levels.
        spellings: Option<Vec<String>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Bytes,
    /// Numbers by value, or FALSE and TRUE. A level answers to any spelling.
    Value,
    /// As declared, or as in a categorical column's dictionary.
    Given,
}

impl Kind {
    /// The factor that has these labels.
    pub(crate) fn of_labels<'a>(labels: impl Iterator<Item = &'a Label>, edition: Edition) -> Self {
        let mut labels: Vec<_> = labels.collect();
        let text = |label: &&Label| label.text.clone();
        let (order, mut levels): (_, Vec<_>) = if share_a_dictionary(&labels) {
            labels.sort_by_key(|label| (label.rank.unwrap_or(u64::MAX), &label.text));
            (Order::Given, labels.iter().map(text).collect())
        } else if labels.iter().all(|label| label.truth().is_some()) {
            return Self::truths();
        } else if labels.iter().all(|label| label.number().is_some()) {
            let value = |label: &Label| label.number().unwrap_or_default();
            labels.sort_by(|one, other| {
                value(one)
                    .total_cmp(&value(other))
                    .then_with(|| one.canonical().cmp(&other.canonical()))
                    .then_with(|| one.spelling().cmp(&other.spelling()))
            });
            if edition > Edition::First {
                return Self::of_codes(labels);
            }
            (
                Order::Value,
                labels
                    .iter()
                    .map(|label| label.canonical().into_owned())
                    .collect(),
            )
        } else {
            labels.sort_by_key(|label| &label.text);
            (Order::Bytes, labels.iter().map(text).collect())
        };
        let mut seen = HashSet::new();
        levels.retain(|level| seen.insert(level.clone()));
        Self::Factor {
            order,
            levels,
            spellings: None,
        }
    }

    /// The factor of sorted numbers that are told apart by their spelling. A level is named by its
    /// value, unless another has the same.
    fn of_codes(mut labels: Vec<&Label>) -> Self {
        labels.dedup_by(|one, other| one.spelling() == other.spelling());
        let names = labels
            .chunk_by(|one, other| one.canonical() == other.canonical())
            .flat_map(|equals| {
                let name = if equals.len() == 1 {
                    Label::canonical
                } else {
                    Label::spelling
                };
                equals.iter().map(move |label| name(label).into_owned())
            });
        Self::Factor {
            order: Order::Value,
            levels: names.collect(),
            spellings: Some(
                labels
                    .iter()
                    .map(|label| label.spelling().into_owned())
                    .collect(),
            ),
        }
    }

    /// The values of a binary outcome, of which the later is the event. Numbers are not codes here,
    /// and `no` comes before `Yes`.
    pub(crate) fn of_outcomes<'a>(
        labels: impl Iterator<Item = &'a Label>,
        edition: Edition,
    ) -> Self {
        let mut kind = Self::of_labels(labels, Edition::First);
        if let Self::Factor {
            order: Order::Bytes,
            levels,
            ..
        } = &mut kind
            && edition > Edition::First
        {
            levels.sort_by_cached_key(|level| level.to_lowercase());
        }
        kind
    }

    /// A label for each level: as the rows spelt it if `as_spelt` and that is known, or else its name.
    pub(super) fn labels(&self, as_spelt: bool) -> Vec<Label> {
        let names = self
            .levels()
            .unwrap_or_default()
            .iter()
            .map(|level| Label::plain(level));
        match self.spellings().filter(|_| as_spelt) {
            None => names.collect(),
            Some(spellings) => names
                .zip(spellings)
                .map(|(name, text)| Label::new(text, name.number(), Origin::String))
                .collect(),
        }
    }

    pub(crate) fn truths() -> Self {
        Self::Factor {
            order: Order::Value,
            levels: TRUTHS.map(str::to_owned).into(),
            spellings: None,
        }
    }

    pub(crate) fn given(levels: Vec<String>) -> Self {
        Self::Factor {
            order: Order::Given,
            levels,
            spellings: None,
        }
    }

    pub(crate) fn spellings(&self) -> Option<&[String]> {
        match self {
            Self::Number => None,
            Self::Factor { spellings, .. } => spellings.as_deref(),
        }
    }

    pub(crate) fn levels(&self) -> Option<&[String]> {
        match self {
            Self::Number => None,
            Self::Factor { levels, .. } => Some(levels),
        }
    }
}

/// Whether the labels have ranks, and no two the same, as they could from two dictionaries.
pub(crate) fn share_a_dictionary(labels: &[&Label]) -> bool {
    let (mut texts, mut ranks) = (HashMap::new(), HashMap::new());
    let mut ranked = labels
        .iter()
        .filter_map(|label| Some((label.rank?, &label.text)))
        .peekable();
    ranked.peek().is_some()
        && ranked.all(|(rank, text)| {
            *texts.entry(rank).or_insert(text) == text && *ranks.entry(text).or_insert(rank) == rank
        })
}

/// All the levels of `lists`, in an order that keeps each list's own. Where the lists leave it
/// open or disagree, the levels sort as usual.
pub(crate) fn interleave(lists: &[Vec<&str>]) -> Vec<String> {
    let mut levels: Vec<_> = lists
        .iter()
        .flatten()
        .copied()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(Label::plain)
        .collect();
    levels.sort_by(|one, other| {
        one.number()
            .unwrap_or(f64::NAN)
            .total_cmp(&other.number().unwrap_or(f64::NAN))
    });
    let mut steps: BTreeSet<_> = lists
        .iter()
        .flat_map(|list| list.windows(2).map(|pair| (pair[1], pair[0])))
        .collect();
    let mut order = Vec::new();
    while !levels.is_empty() {
        let is_free = |level: &Label| {
            steps
                .range((&*level.text, "")..)
                .next()
                .is_none_or(|step| step.0 != level.text)
        };
        let next = levels
            .remove(levels.iter().position(is_free).unwrap_or(0))
            .text;
        steps.retain(|&(_, earlier)| earlier != next);
        order.push(next);
    }
    order
}

/// Finds a label's level.
#[derive(Debug, Default)]
pub(super) struct Lookup {
    /// By the text that the rows had.
    exact: HashMap<String, usize>,
    /// By value, with `None` where several levels have it.
    canonical: HashMap<String, Option<usize>>,
    is_spelt: bool,
}

impl Lookup {
    pub(super) fn new(kind: &Kind) -> Self {
        let Kind::Factor {
            order,
            levels,
            spellings,
        } = kind
        else {
            return Self::default();
        };
        let mut canonical = HashMap::new();
        for (level, label) in kind.labels(false).iter().enumerate() {
            // Among words, only TRUE and FALSE have other spellings: a file's `true` is Arrow's too.
            if *order != Order::Bytes || label.truth().is_some() {
                let found = canonical.entry(label.canonical().into_owned());
                found
                    .and_modify(|found| *found = None)
                    .or_insert(Some(level));
            }
        }
        Self {
            exact: spellings
                .as_ref()
                .unwrap_or(levels)
                .iter()
                .cloned()
                .zip(0..)
                .collect(),
            canonical,
            is_spelt: spellings.is_some(),
        }
    }

    /// A row to be fitted must spell a code as earlier rows did, or two codes could be joined. A row
    /// to be predicted may spell it in any way that leaves no doubt.
    pub(super) fn level(&self, label: &Label, purpose: Purpose) -> Option<usize> {
        let spelt = || self.exact.get(&*label.spelling()).filter(|_| self.is_spelt);
        let by_value = || {
            let is_allowed = !self.is_spelt || purpose == Purpose::Predict;
            *self
                .canonical
                .get(&*label.canonical())
                .filter(|_| is_allowed)?
        };
        self.exact
            .get(&label.text)
            .or_else(spelt)
            .copied()
            .or_else(by_value)
    }
}
