//! The command line: its commands, and the groups of flags that they share.

mod input;
mod model;
mod output;
pub(crate) mod values;

pub(crate) use input::InputArgs;
pub(crate) use model::ModelArgs;
pub(crate) use output::{Format, IntervalArgs, OutputArgs};

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::commands::{FitArgs, MergeArgs, PredictArgs, SummaryArgs, TableArgs};
use crate::console;
use crate::failure::Result;

const EXAMPLES: &str = "\
Examples:
  polyak fit visits.csv --formula 'visits ~ age + plan' --family poisson --save visits.state
  polyak summary visits.state --level 0.99 --test plan
  polyak predict visits.state new.csv
  polyak table short.state visits.state --format markdown
  polyak merge north.state south.state --save all.state

Results go to standard output; warnings and progress go to standard error.
Exit status: 0 for a result, 1 for bad data or a failed fit, 2 for bad usage.";

const COMPLETIONS_EXAMPLE: &str = "\
Example:
  polyak completions bash > ~/.local/share/bash-completion/completions/polyak";

/// Fit regressions to large files by stochastic gradient descent, with honest intervals and no
/// tuning
#[derive(Parser)]
#[command(name = "polyak", version, after_help = EXAMPLES)]
pub(crate) enum Command {
    Fit(Box<FitArgs>),
    Summary(SummaryArgs),
    Predict(PredictArgs),
    Table(TableArgs),
    Merge(MergeArgs),
    /// Print the script that completes polyak's commands and flags in a shell
    #[command(after_help = COMPLETIONS_EXAMPLE)]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Fit(args) => args.run(),
            Self::Summary(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Table(args) => args.run(),
            Self::Merge(args) => args.run(),
            Self::Completions { shell } => {
                // The generator panics if a write fails, so it gets a buffer.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "polyak", &mut script);
                console::print(|out| out.write_all(&script))
            }
        }
    }
}
