//! What stands in a table, and its form in CSV.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::markup::Element;
use crate::text::latex;
use crate::{Mark, number};

/// One entry of a table: text, a number, a [`Mark`] or nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell(Content);

#[derive(Clone, Debug, PartialEq)]
enum Content {
    Text(String),
    /// Text that spells a number, and so cannot be a formula.
    Numeral(String),
    Number {
        value: f64,
        shown: Option<String>,
    },
    Count(u64),
    Mark(Mark),
    Missing,
}

impl Cell {
    /// A number that is `shown` to readers, while CSV keeps every digit of `value`.
    pub fn number(value: f64, shown: String) -> Self {
        Self(Content::Number {
            value,
            shown: Some(shown),
        })
    }

    /// A cell of some input, as it was written. CSV leaves a negative number as it is, where other
    /// text that starts with `-` gets an apostrophe.
    pub fn copied(text: String) -> Self {
        match text.parse().is_ok_and(f64::is_finite) && !text.starts_with('+') {
            true => Self(Content::Numeral(text)),
            false => text.into(),
        }
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(
            self.0,
            Content::Number { .. } | Content::Count(_) | Content::Missing
        )
    }

    /// How many characters follow a number's whole part.
    pub(crate) fn decimals(&self) -> Option<usize> {
        let is_whole = |character: &char| character.is_ascii_digit() || *character == ',';
        self.is_number().then(|| {
            let shown = self.shown();
            let digits = shown.chars().skip_while(|it| !it.is_ascii_digit());
            digits.skip_while(is_whole).count()
        })
    }

    pub(crate) fn shown(&self) -> Cow<'_, str> {
        match &self.0 {
            Content::Text(text)
            | Content::Numeral(text)
            | Content::Number {
                shown: Some(text), ..
            } => text.into(),
            Content::Number { value, shown: None } => number::significant(*value, 4).into(),
            Content::Count(count) => number::count(*count).into(),
            Content::Mark(mark) => mark.word().into(),
            Content::Missing => "-".into(),
        }
    }

    pub(crate) fn html(&self) -> Element {
        match self.0 {
            Content::Mark(mark) => Element::new("td").child(mark.badge()),
            _ => Element::new("td").text(&self.shown()),
        }
    }

    pub(crate) fn latex(&self) -> String {
        let shown = self.shown();
        match shown.strip_prefix('-') {
            Some(rest) if self.is_number() => format!("$-${}", latex(rest)),
            _ => latex(&shown),
        }
    }

    fn csv(&self) -> Cow<'_, str> {
        match &self.0 {
            Content::Text(text) if could_be_formula(text) => format!("'{text}").into(),
            Content::Text(text) | Content::Numeral(text) => text.into(),
            Content::Number { value, .. } => format!("{value:?}").into(),
            Content::Count(count) => count.to_string().into(),
            Content::Mark(mark) => mark.word().into(),
            Content::Missing => "".into(),
        }
    }
}

fn could_be_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self(Content::Text(text))
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// Shown to four significant digits.
impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        Self(Content::Number { value, shown: None })
    }
}

/// `None` is shown as a dash, and is empty in CSV.
impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        value.map_or(Self(Content::Missing), Self::from)
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self(Content::Count(count))
    }
}

impl From<Mark> for Cell {
    fn from(mark: Mark) -> Self {
        Self(Content::Mark(mark))
    }
}

/// Writes CSV a row at a time. Numbers keep full precision. Text that a spreadsheet would run as
/// a formula (it starts with `=`, `+`, `-` or `@`) gets a leading apostrophe.
#[derive(Debug)]
pub struct CsvWriter<W: Write>(csv::Writer<W>);

impl<W: Write> CsvWriter<W> {
    /// A buffered writer into `out`.
    pub fn new(out: W) -> Self {
        Self(csv::WriterBuilder::new().flexible(true).from_writer(out))
    }

    /// Writes one row.
    ///
    /// # Errors
    /// Those of the underlying writer, with their kind kept.
    pub fn row(&mut self, cells: impl IntoIterator<Item: Into<Cell>>) -> io::Result<()> {
        for cell in cells {
            self.0
                .write_field(cell.into().csv().as_bytes())
                .map_err(io_error)?;
        }
        self.0.write_record(None::<&[u8]>).map_err(io_error)
    }

    /// Writes out what is buffered.
    ///
    /// # Errors
    /// Those of the underlying writer.
    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// csv's own conversion hides the kind, and callers must be able to tell a closed pipe.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
