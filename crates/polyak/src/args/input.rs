//! Flags that say how to read a file.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use polyak_table::{Decimal, Source};

use super::values::{self, List};
use crate::failure::{Failure, Result};

#[derive(Args)]
#[command(next_help_heading = "Reading (needed only when a file is ambiguous)")]
pub(crate) struct InputArgs {
    /// Cells that mean a missing value, besides the empty one [default: NA,NaN]
    #[arg(long, value_name = "TOKEN,...", allow_hyphen_values = true)]
    na: Option<Vec<List>>,

    /// The character between cells, or `tab` [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = values::delimiter)]
    delimiter: Option<u8>,

    /// The decimal mark [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,

    /// The text's encoding, such as utf-8 or windows-1252 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// Lines above the header [default: detected]
    #[arg(long, value_name = "LINES")]
    skip: Option<usize>,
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
        let mut source = Source::files(files);
        if let Some(lists) = &self.na {
            source = source.missing(lists.iter().flat_map(|list| list.0.clone()));
        }
        if let Some(delimiter) = self.delimiter {
            source = source.delimiter(delimiter);
        }
        if let Some(mark) = self.decimal {
            source = source.decimal(match mark {
                Mark::Point => Decimal::Point,
                Mark::Comma => Decimal::Comma,
            });
        }
        if let Some(lines) = self.skip {
            source = source.skip(lines);
        }
        match &self.encoding {
            Some(name) => source
                .encoding(name)
                .map_err(|error| Failure::Usage(error.to_string())),
            None => Ok(source),
        }
    }
}
