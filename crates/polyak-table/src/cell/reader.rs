//! Turns the cells of one column into values.

use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::hash::BuildHasherDefault;

use super::advice::{is_marker, may_be_marker};
use super::label::{FixedHasher, canonical, spelling, truth};

use super::time::{days, seconds};
use super::{
    CellRules, Cells, Label, MISSING, Mode, NumberFormat, Origin, SPELLINGS, coded, hash_of,
    is_fraction, tidy,
};
use crate::edition::Edition;

/// A cell's bytes are not UTF-8.
pub(crate) struct Undecodable;

pub(crate) struct CellReader<'a> {
    mode: Mode,
    format: NumberFormat,
    origin: Origin,
    rules: &'a CellRules,
    cells: Cells,
    /// The value of each text met, unless it was a bare number or a key.
    known: HashMap<Box<[u8]>, f64, BuildHasherDefault<FixedHasher>>,
    spellings: usize,
    scratch: String,
}

impl<'a> CellReader<'a> {
    pub(crate) fn new(
        mode: &Mode,
        format: NumberFormat,
        rules: &'a CellRules,
        rows: usize,
    ) -> Self {
        let cells = Cells::numbers(Vec::with_capacity(rows));
        let (known, scratch) = Default::default();
        Self {
            mode: mode.clone(),
            format,
            origin: Origin::Cell,
            rules,
            cells,
            known,
            spellings: 0,
            scratch,
        }
    }

    /// Says that the column is typed as text, in which numbers have the user's decimal mark.
    pub(crate) fn expect_strings(&mut self) {
        self.format = self.rules.decimal.map_or(self.format, NumberFormat::Known);
        if self.origin == Origin::Cell {
            self.origin = Origin::String;
        }
    }

    /// Says that the column is typed as categories, so that even numbers are labels.
    pub(crate) fn expect_categories(&mut self) {
        self.origin = Origin::Category;
        if matches!(self.mode, Mode::Open | Mode::Mixed) {
            self.mode = Mode::Label;
        }
    }

    pub(crate) fn finish(self) -> Cells {
        self.cells
    }

    #[inline]
    pub(crate) fn push_bytes(&mut self, cell: &[u8]) -> Result<(), Undecodable> {
        let cell = cell.trim_ascii();
        let value = if matches!(self.mode, Mode::Number | Mode::Mixed | Mode::NumberOrTime)
            && let Some(number) = self.format.plain(cell)
        {
            self.unless_missing(number)
        } else if matches!(self.mode, Mode::Key(Edition::Second) | Mode::Identifier)
            && self.rules.missing_numbers.is_empty()
            && is_digits(cell)
        {
            // The usual identifier is its own spelling.
            self.cells.widths.add(cell);
            self.identify(cell)
        } else if let Some(&value) = self.known.get(cell) {
            value
        } else {
            self.learn(str::from_utf8(cell).map_err(|_| Undecodable)?)
        };
        self.cells.values.push(value);
        Ok(())
    }

    /// The decimal mark, if bare numbers are wanted.
    pub(crate) fn mark_of_numbers(&self) -> Option<u8> {
        let wants_numbers = matches!(self.mode, Mode::Number | Mode::Mixed | Mode::NumberOrTime);
        wants_numbers.then(|| self.format.sure_mark())
    }

    /// Pushes a cell of such a column, which was parsed already.
    #[inline(always)]
    pub(crate) fn push_parsed(&mut self, number: f64) {
        self.cells.values.push(self.unless_missing(number));
    }

    pub(crate) fn push_text(&mut self, cell: Option<&str>) {
        // A string cannot be undecodable.
        let _ = self.push_bytes(cell.unwrap_or_default().as_bytes());
    }

    #[inline]
    pub(crate) fn push_number(&mut self, number: f64) {
        if number.is_nan() {
            self.cells.values.push(MISSING);
        } else if self.wants_numbers() {
            self.cells.values.push(self.unless_missing(number));
        } else {
            self.push_printed(number);
        }
    }

    /// Pushes a number in single precision. Where it may be compared or named, it stands for its
    /// shortest decimal: widened, 0.1 would be greater than 0.1.
    #[cfg(feature = "arrow")]
    pub(crate) fn push_single(&mut self, number: f32) {
        let mut markers = self.rules.missing_numbers.iter();
        if number.is_nan()
            || self.mode != Mode::Verbatim && markers.any(|&marker| marker as f32 == number)
        {
            self.cells.values.push(MISSING);
        } else if matches!(self.mode, Mode::Open | Mode::Mixed) {
            self.cells.values.push(number.into());
        } else {
            self.push_printed(number);
        }
    }

    fn push_printed(&mut self, number: impl Display) {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        let _ = write!(text, "{number}");
        self.push_text(Some(&text));
        self.scratch = text;
    }

    /// Whether a typed number serves as it is, without its spelling.
    pub(crate) fn wants_numbers(&self) -> bool {
        matches!(
            self.mode,
            Mode::Number | Mode::NumberOrTime | Mode::Open | Mode::Mixed
        )
    }

    /// Pushes a categorical column: `codes` point into a dictionary of `size` levels.
    pub(crate) fn push_categories<'b>(
        &mut self,
        codes: impl Iterator<Item = Option<usize>>,
        size: usize,
        level: impl Fn(usize) -> Option<&'b str>,
        is_ordered: bool,
    ) {
        self.expect_categories();
        let mut values = vec![None; size];
        for code in codes {
            let Some(code) = code.filter(|&code| code < size) else {
                self.cells.values.push(MISSING);
                continue;
            };
            let value = *values[code].get_or_insert_with(|| {
                let known = self.cells.labels.len();
                let value = self.learn(level(code).unwrap_or_default());
                if let Some(label) = self.cells.labels.get_mut(known) {
                    label.rank = is_ordered.then_some(code as u64);
                }
                value
            });
            self.cells.values.push(value);
        }
    }

    #[inline]
    fn unless_missing(&self, number: f64) -> f64 {
        let markers = &self.rules.missing_numbers;
        if !markers.is_empty() && markers.contains(&number) {
            MISSING
        } else {
            number
        }
    }

    /// The value of a cell that is not yet known.
    fn learn(&mut self, cell: &str) -> f64 {
        let text = tidy(cell);
        let (rules, format) = (self.rules, self.format);
        let number = || rules.number(&text, format);
        let date = || days(&text, rules.date_order);
        let is_numeric = matches!(self.mode, Mode::Number | Mode::NumberOrTime);
        let value = match &self.mode {
            Mode::Verbatim => return self.cells.texts.push(cell.as_bytes()),
            _ if rules.marks_missing(&text, format) => MISSING,
            Mode::Share if let Some(share) = number().filter(|&number| is_fraction(number)) => {
                return share;
            }
            Mode::Key(Edition::First) => return key(canonical(&text, number).as_bytes()),
            Mode::Key(Edition::Second) | Mode::Identifier => {
                if is_digits(text.as_bytes()) {
                    self.cells.widths.add(text.as_bytes());
                }
                let key = self.identify(spelling(&text, self.origin, number).as_bytes());
                if !may_be_marker(&text) {
                    return key;
                }
                self.note_marker(&text);
                key
            }
            Mode::OneOf(texts) => {
                let is_equal = texts.iter().any(|wanted| {
                    *wanted == text
                        || truth(wanted).is_some_and(|one| truth(&text) == Some(one))
                        || wanted.starts_with(|first: char| first.is_ascii_digit())
                            && days(wanted, None).is_some_and(|one| date() == Some(one))
                });
                if !is_equal && is_marker(&text) {
                    self.note_marker(&text);
                }
                f64::from(is_equal)
            }
            _ if (is_numeric || self.mode == Mode::Mixed)
                && let Some(number) = number() =>
            {
                return number;
            }
            _ if is_numeric && let Some(truth) = truth(&text) => f64::from(truth),
            Mode::NumberOrTime | Mode::Date if let Some(days) = date() => days,
            Mode::NumberOrTime if let Some(seconds) = seconds(&text) => seconds,
            _ => {
                let label = Label::new(&text, number(), self.origin);
                self.spellings += usize::from(label.number.is_some());
                if self.mode == Mode::Open && self.spellings > SPELLINGS {
                    self.mode = Mode::Mixed;
                }
                self.cells.labels.push(label);
                coded(self.cells.labels.len() - 1)
            }
        };
        self.known.insert(cell.as_bytes().into(), value);
        value
    }

    #[inline]
    fn identify(&mut self, spelling: &[u8]) -> f64 {
        match self.mode {
            Mode::Identifier => self.cells.texts.push(spelling),
            _ => key(spelling),
        }
    }

    fn note_marker(&mut self, text: &str) {
        if !self.rules.has_no_markers() {
            self.cells
                .markers
                .push((self.cells.values.len(), text.to_owned()));
        }
    }
}

fn is_digits(cell: &[u8]) -> bool {
    !cell.is_empty() && cell.iter().all(u8::is_ascii_digit)
}

pub(crate) fn key(spelling: &[u8]) -> f64 {
    // Without the exponent's top bit, no key is a NaN.
    f64::from_bits(hash_of(spelling) & !(1 << 62))
}
