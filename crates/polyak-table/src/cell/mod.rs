//! The rules that turn a cell into a value, whatever the source.
//!
//! A column's type is known only once all of it is read. Until then each cell is one `f64`: a
//! number, [`MISSING`], or a NaN whose payload is the code of a [`Label`] (NaN-boxing).

mod label;
mod number;

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::{BuildHasherDefault, Hasher};

use label::{FixedHasher, canonical, truth};
pub(crate) use label::{Label, Origin, TRUTHS, tidy};
pub use number::Decimal;
pub(crate) use number::NumberFormat;

const LABEL_TAG: u64 = 0x7ffc_0000;
pub(crate) const MISSING: f64 = f64::from_bits(0x7ff8 << 48);

/// How many spellings of numbers a column keeps, in case it turns out to be a factor.
pub(crate) const SPELLINGS: usize = 128;

pub(crate) fn coded(code: usize) -> f64 {
    f64::from_bits(LABEL_TAG << 32 | code as u64)
}

#[inline]
pub(crate) fn code_of(value: f64) -> Option<usize> {
    let bits = value.to_bits();
    (bits >> 32 == LABEL_TAG).then_some(bits as u32 as usize)
}

#[inline]
pub(crate) fn is_missing(value: f64) -> bool {
    value.to_bits() == MISSING.to_bits()
}

/// What is wanted from a column's cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// Numbers, with TRUE and FALSE as 1 and 0. Other text becomes a label, to be reported.
    Number,
    /// For a column of unknown type: labels, until more than [`SPELLINGS`] of them are numbers; then as `Mixed`.
    Open,
    /// Numbers as numbers, and other text as labels.
    Mixed,
    Label,
    /// A hash of the canonical text, in the bits of a finite float.
    Key,
    /// 1 for this text and 0 for any other.
    Equals(String),
}

/// The cells that mark a missing value, besides the empty one.
#[derive(Clone, Debug)]
pub(crate) struct MissingTokens {
    texts: Vec<String>,
    numbers: Vec<f64>,
}

impl MissingTokens {
    pub(crate) fn new(tokens: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let texts: Vec<_> = tokens
            .into_iter()
            .map(|token| tidy(token.as_ref()).into_owned())
            .collect();
        let numbers = texts
            .iter()
            .filter_map(|text| NumberFormat::LikelyPoint.read(text))
            .collect();
        Self { texts, numbers }
    }
}

/// Some rows of one column.
#[derive(Debug, Default)]
pub(crate) struct Cells {
    pub(crate) values: Vec<f64>,
    pub(crate) labels: Vec<Label>,
}

impl Cells {
    pub(crate) fn numbers(values: Vec<f64>) -> Self {
        Self {
            values,
            labels: Vec::new(),
        }
    }
}

/// A cell's bytes are not UTF-8.
pub(crate) struct Undecodable;

pub(crate) struct CellReader<'a> {
    mode: Mode,
    format: NumberFormat,
    missing: &'a MissingTokens,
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
        missing: &'a MissingTokens,
        rows: usize,
    ) -> Self {
        let cells = Cells::numbers(Vec::with_capacity(rows));
        let (known, scratch) = Default::default();
        Self {
            mode: mode.clone(),
            format,
            missing,
            cells,
            known,
            spellings: 0,
            scratch,
        }
    }

    pub(crate) fn finish(self) -> Cells {
        self.cells
    }

    #[inline]
    pub(crate) fn push_bytes(&mut self, cell: &[u8]) -> Result<(), Undecodable> {
        let cell = cell.trim_ascii();
        let value = if matches!(self.mode, Mode::Number | Mode::Mixed)
            && let Some(number) = self.format.plain(cell)
        {
            self.unless_missing(number)
        } else if let Some(&value) = self.known.get(cell) {
            value
        } else {
            self.learn(str::from_utf8(cell).map_err(|_| Undecodable)?)
        };
        self.cells.values.push(value);
        Ok(())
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
            let mut text = std::mem::take(&mut self.scratch);
            text.clear();
            let _ = write!(text, "{number}");
            self.push_text(Some(&text));
            self.scratch = text;
        }
    }

    /// Whether a typed number serves as it is, without its spelling.
    pub(crate) fn wants_numbers(&self) -> bool {
        matches!(self.mode, Mode::Number | Mode::Open | Mode::Mixed)
    }

    /// Pushes a categorical column: `codes` point into a dictionary of `size` levels.
    pub(crate) fn push_categories<'b>(
        &mut self,
        codes: impl Iterator<Item = Option<usize>>,
        size: usize,
        level: impl Fn(usize) -> Option<&'b str>,
    ) {
        let ranked = matches!(self.mode, Mode::Open | Mode::Mixed | Mode::Label);
        let mut values = vec![None; size];
        for code in codes {
            let Some(code) = code.filter(|&code| code < size) else {
                self.cells.values.push(MISSING);
                continue;
            };
            let value = *values[code].get_or_insert_with(|| {
                let text = tidy(level(code).unwrap_or_default());
                if ranked && !self.marks_missing(&text) {
                    let mut label = Label::new(&text, self.format);
                    (label.rank, label.origin) = (Some(code as u64), Origin::Category);
                    self.code(label)
                } else {
                    self.learn(&text)
                }
            });
            self.cells.values.push(value);
        }
    }

    #[inline]
    fn unless_missing(&self, number: f64) -> f64 {
        if !self.missing.numbers.is_empty() && self.missing.numbers.contains(&number) {
            MISSING
        } else {
            number
        }
    }

    fn marks_missing(&self, text: &str) -> bool {
        let MissingTokens { texts, numbers } = self.missing;
        text.is_empty()
            || texts.iter().any(|token| token == text)
            || !numbers.is_empty()
                && self
                    .format
                    .read(text)
                    .is_some_and(|number| numbers.contains(&number))
    }

    /// The value of a cell that is not yet known.
    fn learn(&mut self, cell: &str) -> f64 {
        let text = tidy(cell);
        let number = || self.format.read(&text);
        let value = match &self.mode {
            _ if self.marks_missing(&text) => MISSING,
            Mode::Key => return key(&canonical(&text, number)),
            Mode::Equals(wanted) => {
                return f64::from(
                    *wanted == text || truth(wanted).is_some_and(|one| truth(&text) == Some(one)),
                );
            }
            Mode::Number | Mode::Mixed if let Some(number) = number() => return number,
            Mode::Number if let Some(truth) = truth(&text) => f64::from(truth),
            _ => {
                let label = Label::new(&text, self.format);
                self.spellings += usize::from(label.number().is_some());
                if self.mode == Mode::Open && self.spellings > SPELLINGS {
                    self.mode = Mode::Mixed;
                }
                self.code(label)
            }
        };
        self.known.insert(cell.as_bytes().into(), value);
        value
    }

    fn code(&mut self, label: Label) -> f64 {
        self.cells.labels.push(label);
        coded(self.cells.labels.len() - 1)
    }
}

fn key(canonical: &str) -> f64 {
    let mut hasher = FixedHasher::default();
    hasher.write(canonical.as_bytes());
    // Without the exponent's top bit, no key is a NaN.
    f64::from_bits(hasher.finish() & !(1 << 62))
}
