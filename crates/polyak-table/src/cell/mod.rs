//! The rules that turn a cell into a value, whatever the source.
//!
//! A column's type is known only once all of it is read. Until then each cell is one `f64`: a
//! number, [`MISSING`], or a NaN whose payload is the code of a [`Label`] (NaN-boxing).

pub(crate) mod advice;
mod label;
mod number;
mod reader;
mod rules;
mod short;
mod texts;
mod time;

pub(crate) use label::{Label, Origin, TRUTHS, hash_of, tidy};
pub use number::Decimal;
pub(crate) use number::NumberFormat;
pub(crate) use reader::{CellReader, key};
pub(crate) use rules::CellRules;
pub(crate) use short::leading_number;
pub(crate) use texts::Texts;
pub use time::DateOrder;
pub(crate) use time::days;

use crate::edition::Edition;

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

pub(crate) fn is_fraction(value: f64) -> bool {
    0.0 < value && value < 1.0
}

/// What is wanted from a column's cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// Numbers, with TRUE and FALSE as 1 and 0. Other text becomes a label, to be reported.
    Number,
    /// As `Number`, and also dates as days and lengths of time as seconds.
    NumberOrTime,
    /// Dates as days. Anything else becomes a label, to be reported.
    Date,
    /// For a column of unknown type: labels, until more than [`SPELLINGS`] of them are numbers; then as `Mixed`.
    Open,
    /// Numbers as numbers, and other text as labels.
    Mixed,
    Label,
    /// A hash of the text, in the bits of a finite float. The edition says which texts are alike.
    Key(Edition),
    /// 1 for these texts and 0 for any other.
    OneOf(Vec<String>),
    /// Numbers strictly between 0 and 1 as numbers, and all else as labels.
    Share,
    /// The position of the cell's spelling in [`Cells::texts`], for labels too many to tally.
    Identifier,
    /// The position of the cell itself there, even if it marks a missing value.
    Verbatim,
}

impl Mode {
    /// Whether cells are only told apart, and have neither values nor an order.
    #[cfg(feature = "arrow")]
    pub(crate) fn is_nominal(&self) -> bool {
        matches!(self, Self::Key(_) | Self::Identifier | Self::Verbatim)
    }

    /// Whether the values go into arithmetic, where a label is an error.
    pub(crate) fn is_arithmetic(&self) -> bool {
        matches!(self, Self::Number | Self::NumberOrTime | Self::Date)
    }
}

/// Some rows of one column.
#[derive(Debug, Default)]
pub(crate) struct Cells {
    pub(crate) values: Vec<f64>,
    pub(crate) labels: Vec<Label>,
    /// In a mode that keeps no labels, the first row of each text that looks like a missing value.
    pub(crate) markers: Vec<(usize, String)>,
    pub(crate) widths: Widths,
    pub(crate) texts: Texts,
}

impl Cells {
    pub(crate) fn numbers(values: Vec<f64>) -> Self {
        Self {
            values,
            ..Self::default()
        }
    }
}

/// The widths of the cluster labels that are whole numbers, which show whether a file has lost the
/// leading zeros that another has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Widths {
    /// The greatest width of a label with a leading zero, or zero if there is none.
    pub(crate) padded: usize,
    pub(crate) least: Option<usize>,
}

impl Widths {
    fn add(&mut self, digits: &[u8]) {
        let is_padded = matches!(digits, [b'0', _, ..]);
        self.merge(Self {
            padded: if is_padded { digits.len() } else { 0 },
            least: Some(digits.len()),
        });
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.padded = self.padded.max(other.padded);
        self.least = self.least.into_iter().chain(other.least).min();
    }
}
