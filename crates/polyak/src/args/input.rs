//! Flags that say how to read a file.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use polyak_table::{DateOrder, Decimal, Source};

use super::values::{self, Delimiter, List, Quote};
use crate::failure::{Failure, Result};

#[derive(Args)]
#[command(next_help_heading = "Reading (needed only when a file is ambiguous)")]
pub(crate) struct InputArgs {
    /// Cells that mean a missing value, besides the empty one [default: NA,NaN]
    #[arg(long, value_name = "TOKEN,...", allow_hyphen_values = true)]
    na: Option<Vec<List>>,

    /// The character between cells, `tab`, or `whitespace` for aligned columns [default: detected]
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<Delimiter>,

    /// The character around a cell, or `none` if quotes are just text [default: "]
    #[arg(long, value_name = "CHAR")]
    quote: Option<Quote>,

    /// The character that protects a quote or a delimiter, such as a backslash
    #[arg(long, value_name = "CHAR", value_parser = values::character)]
    escape: Option<u8>,

    /// Pass over lines that start with this character
    #[arg(long, value_name = "CHAR", value_parser = values::character)]
    comment: Option<u8>,

    /// The decimal mark [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,

    /// Read $19.23 as 19.23, 47.4% as 47.4, and (5) as -5
    #[arg(long)]
    formatted: bool,

    /// Words to pass over beside a number, such as kg
    #[arg(long, value_name = "UNIT,...")]
    units: Vec<List>,

    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER")]
    date_order: Option<Order>,

    /// The text's encoding, such as utf-8 or windows-1252 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// Lines above the header [default: detected]
    #[arg(long, value_name = "LINES")]
    skip: Option<usize>,

    /// The first row is data; the columns are called V1, V2 and so on
    #[arg(long)]
    no_header: bool,

    /// Rows of labels or units under the header
    #[arg(long, value_name = "ROWS")]
    label_rows: Option<usize>,

    /// Each row starts with a name that has no cell in the header, as R writes them
    #[arg(long)]
    row_names: bool,

    /// Lines of notes or totals at the end of each file
    #[arg(long, value_name = "LINES")]
    footer: Option<usize>,

    /// Drop and count rows with too few cells
    #[arg(long)]
    drop_short: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Dmy,
    Mdy,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

impl InputArgs {
    pub(crate) fn source(&self, files: &[PathBuf]) -> Result<Source> {
        if files.iter().filter(|file| *file == "-").count() > 1 {
            return Err(Failure::Usage(
                "- is given twice, but standard input can be read only once".into(),
            ));
        }
        self.configure(Source::files(files))
    }

    pub(crate) fn configure(&self, source: Source) -> Result<Source> {
        let names = |lists: &[List]| {
            lists
                .iter()
                .flat_map(|list| list.0.clone())
                .collect::<Vec<_>>()
        };
        let mut source = source.units(names(&self.units));
        source = self
            .na
            .as_deref()
            .map(names)
            .into_iter()
            .fold(source, Source::missing);
        source = match self.delimiter {
            Some(Delimiter::Byte(byte)) => source.delimiter(byte),
            Some(Delimiter::Whitespace) => source.whitespace(),
            None => source,
        };
        source = self
            .quote
            .into_iter()
            .fold(source, |source, quote| source.quote(quote.0));
        source = self.escape.into_iter().fold(source, Source::escape);
        source = self.comment.into_iter().fold(source, Source::comment);
        source = self.skip.into_iter().fold(source, Source::skip);
        source = self.label_rows.into_iter().fold(source, Source::label_rows);
        source = self.footer.into_iter().fold(source, Source::footer);
        if let Some(mark) = self.decimal {
            source = source.decimal(match mark {
                Mark::Point => Decimal::Point,
                Mark::Comma => Decimal::Comma,
            });
        }
        if let Some(order) = self.date_order {
            source = source.date_order(match order {
                Order::Dmy => DateOrder::DayFirst,
                Order::Mdy => DateOrder::MonthFirst,
            });
        }
        for (is_on, turn_on) in [
            (self.formatted, Source::formatted as fn(_) -> _),
            (self.no_header, Source::no_header),
            (self.row_names, Source::row_names),
            (self.drop_short, Source::drop_short),
        ] {
            if is_on {
                source = turn_on(source);
            }
        }
        match &self.encoding {
            Some(name) => source
                .encoding(name)
                .map_err(|error| Failure::Usage(error.to_string())),
            None => Ok(source),
        }
    }
}
