//! The settings of a [`Source`], which settle what is ambiguous in it.

use std::path::PathBuf;

use encoding_rs::Encoding;

use super::Source;
use super::syntax::Syntax;
use crate::cell::{DateOrder, Decimal};
use crate::error::{ErrorKind, Result, quoted};
use crate::message::{Setting, message};

/// How text files are laid out. `None` leaves a setting to be worked out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TextOptions {
    pub(super) delimiter: Option<u8>,
    pub(super) is_aligned: bool,
    pub(super) quote: Option<Option<u8>>,
    pub(super) escape: Option<u8>,
    pub(super) comment: Option<u8>,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) skip: Option<usize>,
    pub(super) lacks_header: bool,
    pub(super) label_rows: Option<usize>,
    pub(super) has_row_names: bool,
    pub(super) footer: usize,
    pub(super) drops_short_rows: bool,
}

impl TextOptions {
    pub(super) fn syntax(&self, delimiter: u8) -> Syntax {
        Syntax {
            delimiter,
            quote: self.quote.unwrap_or(Some(b'"')),
            escape: self.escape,
            comment: self.comment,
        }
    }

    /// Fails unless the special characters are ASCII, and differ.
    pub(super) fn check(&self) -> Result<()> {
        let characters = [
            (Setting::Quote, self.syntax(b',').quote),
            (Setting::Delimiter, self.delimiter),
            (Setting::Escape, self.escape),
            (Setting::Comment, self.comment),
        ];
        let mut taken = b"\r\n".to_vec();
        for (setting, byte) in characters {
            let Some(byte) = byte else { continue };
            if !byte.is_ascii() || taken.contains(&byte) {
                let character = char::from(byte);
                return Err(ErrorKind::Setting.because(message!(
                    "{} is {character:?}, but must be an ASCII character with no other job, \
                     such as quoting or ending a line",
                    setting
                )));
            }
            taken.push(byte);
        }
        Ok(())
    }
}

impl Source {
    /// Replaces `NA` and `NaN` as the cells that mark a missing value (`--na`). An empty cell is
    /// always missing, and a token that is a number matches however it is spelt.
    #[must_use]
    pub fn missing(mut self, tokens: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.cells.set_missing(tokens);
        self
    }

    /// Sets the decimal mark (`--decimal`).
    #[must_use]
    pub fn decimal(mut self, decimal: Decimal) -> Self {
        self.cells.decimal = Some(decimal);
        self
    }

    /// Reads `$19.23` as 19.23, `47.4%` as 47.4, and `(5)` and `5-` as −5 (`--formatted`).
    #[must_use]
    pub fn formatted(mut self) -> Self {
        self.cells.is_formatted = true;
        self
    }

    /// Passes over these words before or after a number, as in `12 kg` (`--units`). Nothing is
    /// converted.
    #[must_use]
    pub fn units(mut self, units: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.cells.units = units.into_iter().map(Into::into).collect();
        self
    }

    /// Says how to read a date such as `01/02/2024` (`--date-order`).
    #[must_use]
    pub fn date_order(mut self, order: DateOrder) -> Self {
        self.cells.date_order = Some(order);
        self
    }

    /// Sets the ASCII character between cells (`--delimiter`).
    #[must_use]
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        (self.text.delimiter, self.text.is_aligned) = (Some(delimiter), false);
        self
    }

    /// Says that any run of spaces and tabs separates cells (`--delimiter whitespace`).
    #[must_use]
    pub fn whitespace(mut self) -> Self {
        (self.text.delimiter, self.text.is_aligned) = (Some(b' '), true);
        self
    }

    /// Sets the ASCII character that encloses a cell, or `None` if quotes are just text (`--quote`).
    /// Once it is set, a quoted cell may hold lines that look like rows.
    #[must_use]
    pub fn quote(mut self, quote: Option<u8>) -> Self {
        self.text.quote = Some(quote);
        self
    }

    /// Sets the ASCII character that protects a delimiter, or a quote within quotes (`--escape`).
    #[must_use]
    pub fn escape(mut self, escape: u8) -> Self {
        self.text.escape = Some(escape);
        self
    }

    /// Passes over lines that start with this ASCII character (`--comment`).
    #[must_use]
    pub fn comment(mut self, comment: u8) -> Self {
        self.text.comment = Some(comment);
        self
    }

    /// Sets the encoding of text that has no byte-order mark (`--encoding`).
    ///
    /// # Errors
    ///
    /// If `label` is not a label of the WHATWG Encoding Standard, such as `windows-1252`.
    pub fn encoding(mut self, label: &str) -> Result<Self> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let label = quoted(label);
            ErrorKind::Setting.because(message!(
                "{} {label} is unknown; use a name such as utf-8, utf-16le, windows-1252 or shift_jis",
                Setting::Encoding
            ))
        })?;
        self.text.encoding = Some(encoding);
        Ok(self)
    }

    /// Says that the header of each text file follows this many lines (`--skip`).
    #[must_use]
    pub fn skip(mut self, lines: usize) -> Self {
        self.text.skip = Some(lines);
        self
    }

    /// Says that text files have no header, and calls their columns `V1`, `V2` and so on
    /// (`--no-header`).
    #[must_use]
    pub fn no_header(mut self) -> Self {
        self.text.lacks_header = true;
        self
    }

    /// Passes over this many rows under each header, such as a survey's questions (`--label-rows`).
    #[must_use]
    pub fn label_rows(mut self, rows: usize) -> Self {
        self.text.label_rows = Some(rows);
        self
    }

    /// Says that each row starts with a name, for which the header has no cell (`--row-names`).
    #[must_use]
    pub fn row_names(mut self) -> Self {
        self.text.has_row_names = true;
        self
    }

    /// Passes over this many lines at the end of each text file (`--footer`). Blank lines at the
    /// very end do not count.
    #[must_use]
    pub fn footer(mut self, lines: usize) -> Self {
        self.text.footer = lines;
        self
    }

    /// Drops and counts rows with too few cells, which are otherwise errors (`--drop-short`).
    #[must_use]
    pub fn drop_short(mut self) -> Self {
        self.text.drops_short_rows = true;
        self
    }

    /// Sets the folder to which piped or compressed Parquet is copied. Otherwise it is that of the
    /// [`SpoolOptions`](crate::SpoolOptions), or the system's.
    #[must_use]
    pub fn temp_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.temp_dir = Some(folder.into());
        self
    }
}
