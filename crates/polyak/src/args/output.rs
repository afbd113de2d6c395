//! Flags that say what to show.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use polyak_present::{View, ratio_name};
use polyak_regress::{Fit, IntervalKind, Notation, Options};

use super::values;
use crate::destination::Destination;
use crate::failure::{Failure, Result};
use crate::output::{Layout, Printer, Report};

#[derive(Args)]
#[command(next_help_heading = "Intervals")]
pub(crate) struct IntervalArgs {
    /// The confidence level [default: 0.95, or the saved fit's]
    #[arg(long, value_name = "L")]
    pub(super) level: Option<f64>,

    /// The kind of interval [default: normal, basic under --plain, or the saved fit's]
    #[arg(long, value_name = "KIND", value_parser = values::Choice(IntervalKind::ALL))]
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

    /// Give csv rows for R², the log-likelihood and the like, which the other formats always have
    #[arg(long, help_heading = "Output")]
    statistics: bool,

    /// Also write the absorbed effects, one level on each line
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    effects: Option<PathBuf>,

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
        if self.effects.is_some() && options.formula().absorbed().is_empty() {
            return Err(Failure::Usage(format!(
                "--effects writes those of the factors after a bar, as in 'y ~ x | firm', but the \
                 formula is '{}'",
                options.formula()
            )));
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

    /// What delivers a fit of these `files` and `states`. The files that it is to write must be
    /// none of them, nor the state to `save`.
    pub(crate) fn printer(
        &self,
        files: &[PathBuf],
        states: &[PathBuf],
        save: Option<&PathBuf>,
    ) -> Result<Printer> {
        let others = files.iter().chain(states).chain(save);
        let report = Destination::check("--report", self.report.as_deref(), others.clone())?;
        let others = others.chain(&self.report);
        let layout = Layout {
            format: self.format,
            is_series: false,
            with_statistics: self.statistics,
        };
        Ok(Printer::new(
            layout,
            report.map(|it| Report::new(it, files, states)),
            Destination::check("--effects", self.effects.as_deref(), others)?,
        ))
    }
}
