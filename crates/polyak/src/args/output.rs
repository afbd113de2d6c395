//! Flags that say what to show.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use polyak_present::{View, ratio_name};
use polyak_regress::{Fit, IntervalKind, Notation, Options};

use super::values;
use crate::destination::Destination;
use crate::failure::Result;
use crate::output::Report;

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

    /// Show the coefficients' exponentials: odds ratios (logistic), rate ratios (poisson) and so on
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
    /// Refuses, before the work starts, what a fit with these options will be unable to show.
    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        if self.ratios {
            ratio_name(options.family(), Notation::Flags)?;
        }
        Ok(())
    }

    pub(crate) fn view<'a>(&self, fit: &'a Fit) -> Result<View<'a>> {
        self.check(fit.options())?;
        let (level, kind) = self.intervals.or(fit.options());
        let mut view = View::at(fit, Notation::Flags, level, kind)?;
        if self.ratios {
            view.show_ratios()?;
        }
        Ok(view)
    }

    /// The report on these `files` and `states`. It must be none of them, nor the state to `save`.
    pub(crate) fn report(
        &self,
        files: &[PathBuf],
        states: &[PathBuf],
        save: Option<&PathBuf>,
    ) -> Result<Option<Report>> {
        let others = files.iter().chain(states).chain(save);
        let destination = Destination::check("--report", self.report.as_deref(), others)?;
        Ok(destination.map(|it| Report::new(it, files, states)))
    }
}
