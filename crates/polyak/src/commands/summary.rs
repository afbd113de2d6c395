//! `polyak summary`.

use std::path::PathBuf;

use clap::Args;
use polyak_regress::Fit;

use crate::args::values::Terms;
use crate::args::{Format, OutputArgs};
use crate::failure::{Failure, Result};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  polyak summary wages.state --level 0.99 --simultaneous
  polyak summary wages.state --estimate '-age / (2 * I(age^2))'
  polyak summary wages.state --test region --test 'age,I(age^2)'
  polyak summary wages.state --covariance > covariance.csv";

const QUESTIONS: &str = "Questions";
const TABLE_FLAGS: [&str; 10] = [
    "estimate",
    "test",
    "simultaneous",
    "level",
    "interval",
    "ratios",
    "margins",
    "statistics",
    "effects",
    "report",
];

/// Print a saved fit's table again, and ask it new questions
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct SummaryArgs {
    /// A fit saved with --save
    state: PathBuf,

    /// Estimate an expression of the coefficients, such as 'a / b'; may be repeated
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = QUESTIONS)]
    estimate: Vec<String>,

    /// Test that these terms, or all levels of these factors, are zero; may be repeated
    #[arg(long, value_name = "TERM,...", help_heading = QUESTIONS)]
    test: Vec<Terms>,

    /// Widen the terms' intervals so that all hold together, and adjust their p-values
    #[arg(long, conflicts_with = "interval", help_heading = QUESTIONS)]
    simultaneous: bool,

    /// Insist on the marginal effects, which a fit made with --margins always shows
    #[arg(long, help_heading = QUESTIONS)]
    margins: bool,

    /// Print the coefficients' covariance matrix as CSV, in place of the table
    #[arg(long, conflicts_with_all = TABLE_FLAGS, help_heading = QUESTIONS)]
    covariance: bool,

    /// Print the replicas as CSV, one on each line, in place of the table
    #[arg(long, conflicts_with_all = TABLE_FLAGS)]
    #[arg(conflicts_with = "covariance", help_heading = QUESTIONS)]
    replicas: bool,

    #[command(flatten)]
    output: OutputArgs,
}

impl SummaryArgs {
    pub(crate) fn run(self) -> Result<()> {
        if (self.covariance || self.replicas) && self.output.format == Format::Json {
            return Err(Failure::Usage(
                "--covariance and --replicas print CSV, not JSON".into(),
            ));
        }
        let printer = self
            .output
            .printer(&[], std::slice::from_ref(&self.state), None)?;
        let fit = Fit::load(&self.state)?;
        if self.covariance {
            return output::print_covariance(&fit);
        }
        if self.replicas {
            return output::print_replicas(&fit);
        }
        let mut view = self.output.view(&fit)?;
        if self.margins {
            view.margins()?;
        }
        if self.simultaneous {
            view.make_simultaneous()?;
        }
        for expression in &self.estimate {
            view.add_estimate(expression)?;
        }
        for Terms(terms) in &self.test {
            view.add_test(terms)?;
        }
        printer.finish(&view, Ok(()))
    }
}
