//! Flags that say what to show.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use polyak_regress::{Family, IntervalKind, Options};

use super::values;
use crate::destination::Destination;
use crate::failure::{Failure, Result};

#[derive(Args)]
#[command(next_help_heading = "Intervals")]
pub(crate) struct IntervalArgs {
    /// The confidence level [default: 0.95, or the saved fit's]
    #[arg(long, value_name = "L")]
    pub(super) level: Option<f64>,

    /// The kind of interval [default: normal, basic under --plain, or the saved fit's]
    #[arg(long, value_name = "KIND", value_parser = values::choice(&IntervalKind::ALL))]
    pub(super) interval: Option<IntervalKind>,
}

impl IntervalArgs {
    /// The level and the kind, from the flags or else from the fit's options.
    pub(crate) fn or(&self, options: &Options) -> (f64, IntervalKind) {
        (
            self.level.unwrap_or(options.level()),
            self.interval.unwrap_or(options.interval()),
        )
    }
}

#[derive(Args)]
pub(crate) struct OutputArgs {
    #[command(flatten)]
    pub(crate) intervals: IntervalArgs,

    /// How to print the result; json and csv keep full precision
    #[arg(long, default_value = "table", help_heading = "Output")]
    pub(crate) format: Format,

    /// Show odds ratios (logistic) or rate ratios (poisson) in place of the coefficients
    #[arg(long, help_heading = "Output")]
    ratios: bool,

    /// Also write the table and its figures to one self-contained page
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Table,
    Json,
    Csv,
}

impl OutputArgs {
    /// What the ratios are called, if they were asked for.
    pub(crate) fn ratio_name(&self, family: Family) -> Result<Option<&'static str>> {
        match family.ratio_name() {
            None if self.ratios => Err(Failure::Usage(format!(
                "--ratios needs a logistic or poisson fit, and this one is {family}"
            ))),
            name => Ok(name.filter(|_| self.ratios)),
        }
    }

    /// Where the report goes, which must be none of the `others` that the command reads or writes.
    pub(crate) fn report<'a>(
        &self,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Option<Destination>> {
        Destination::check("--report", self.report.as_deref(), others)
    }
}
