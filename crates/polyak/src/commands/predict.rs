//! `polyak predict`.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use clap::Args;
use polyak_regress::{Fit, Prediction};
use polyak_report::CsvWriter;
use polyak_report::number::count;

use crate::args::{InputArgs, IntervalArgs};
use crate::console;
use crate::failure::Result;
use crate::progress::Bar;

const EXAMPLES: &str = "\
The output is CSV: a header, then estimate, std_error, lower and upper for each row, on the
outcome's scale. A row with a missing value or an unseen level gets empty cells.

Example:
  polyak predict wages.state applicants.csv --level 0.9 > fitted.csv";

/// Print the fitted mean or quantile of each row, with its interval
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct PredictArgs {
    /// A fit saved with --save
    state: PathBuf,

    /// Files with the formula's columns, though the outcome is not needed; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    intervals: IntervalArgs,

    #[command(flatten)]
    input: InputArgs,
}

impl PredictArgs {
    pub(crate) fn run(self) -> Result<()> {
        let source = self.input.source(&self.files)?;
        let fit = Fit::load(&self.state)?;
        let (level, kind) = self.intervals.or(fit.options());
        let bar = Bar::new();
        let mut problems = Problems::default();
        let mut rows = 0;
        for batch in fit.predict(source, level, kind)? {
            let batch = batch?;
            if !batch.is_empty() {
                bar.aside(|| {
                    problems.name(&batch);
                    print(&batch, rows == 0)
                })?;
            }
            rows += batch.len() as u64;
            bar.show("predicting", rows, None);
        }
        drop(bar);
        problems.sum_up();
        print(&[], rows == 0)
    }
}

/// The rows that cannot be predicted. Each cause is named once, at its first row.
#[derive(Default)]
struct Problems {
    causes: HashSet<String>,
    unnamed_rows: u64,
}

impl Problems {
    const MOST_CAUSES: usize = 50;

    fn name(&mut self, batch: &[Prediction]) {
        for problem in batch.iter().filter_map(|row| row.problem.as_deref()) {
            let cause = problem
                .split_once(": ")
                .map_or(problem, |(_place, cause)| cause);
            if self.causes.len() < Self::MOST_CAUSES && self.causes.insert(cause.to_owned()) {
                console::tell("warning", problem);
            } else {
                self.unnamed_rows += 1;
            }
        }
    }

    fn sum_up(&self) {
        if self.unnamed_rows > 0 {
            let rows = count(self.unnamed_rows);
            console::tell(
                "warning",
                format_args!("{rows} more of the rows could not be predicted"),
            );
        }
    }
}

/// The header waits for the first rows, so that a file that cannot be read prints nothing.
fn print(batch: &[Prediction], with_header: bool) -> Result<()> {
    console::print(|out| -> io::Result<()> {
        let mut csv = CsvWriter::new(out);
        if with_header {
            csv.row(["estimate", "std_error", "lower", "upper"])?;
        }
        batch
            .iter()
            .try_for_each(|row| csv.row([row.estimate, row.std_error, row.lower, row.upper]))?;
        csv.flush()
    })
}
