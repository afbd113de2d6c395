//! The settings that say what a cell means, whatever the source.

use super::label::tidy;
use super::number::{Decimal, NumberFormat, unformatted};
use super::time::DateOrder;

/// The cells that mark a missing value unless the user lists others.
pub(super) const USUAL_MISSING: [&str; 2] = ["NA", "NaN"];

#[derive(Clone, Debug)]
pub(crate) struct CellRules {
    /// The cells that mark a missing value, besides the empty one.
    missing_texts: Vec<String>,
    pub(super) missing_numbers: Vec<f64>,
    pub(crate) decimal: Option<Decimal>,
    /// Whether numbers may have currency signs, percent signs and accountants' negatives.
    pub(crate) is_formatted: bool,
    pub(crate) units: Vec<String>,
    pub(crate) date_order: Option<DateOrder>,
}

impl Default for CellRules {
    fn default() -> Self {
        Self {
            missing_texts: USUAL_MISSING.map(str::to_owned).into(),
            missing_numbers: Vec::new(),
            decimal: None,
            is_formatted: false,
            units: Vec::new(),
            date_order: None,
        }
    }
}

impl CellRules {
    pub(crate) fn set_missing(&mut self, tokens: impl IntoIterator<Item = impl AsRef<str>>) {
        let texts = tokens
            .into_iter()
            .map(|token| tidy(token.as_ref()).into_owned());
        self.missing_texts = texts.filter(|text| !text.is_empty()).collect();
        let numbers = self
            .missing_texts
            .iter()
            .map(|text| NumberFormat::LikelyPoint.read(text));
        self.missing_numbers = numbers.flatten().collect();
    }

    /// Whether the user said that no text marks a missing value.
    pub(crate) fn has_no_markers(&self) -> bool {
        self.missing_texts.is_empty()
    }

    pub(crate) fn marks_missing(&self, text: &str, format: NumberFormat) -> bool {
        text.is_empty()
            || self.missing_texts.iter().any(|token| token == text)
            || !self.missing_numbers.is_empty()
                && self
                    .number(text, format)
                    .is_some_and(|number| self.missing_numbers.contains(&number))
    }

    pub(super) fn number(&self, text: &str, format: NumberFormat) -> Option<f64> {
        self.read(text, |bare| format.read(bare))
    }

    /// What `read` makes of `text`, or else of `text` without a unit or formatting.
    pub(crate) fn read<T>(&self, text: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let without_unit = self.units.iter().filter_map(|unit| {
            let rest = text.strip_suffix(unit).or_else(|| text.strip_prefix(unit));
            rest.map(str::trim)
        });
        std::iter::once(text).chain(without_unit).find_map(|text| {
            read(text).or_else(|| read(&self.is_formatted.then(|| unformatted(text))??))
        })
    }
}
