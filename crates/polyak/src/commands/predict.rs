//! `polyak predict`.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use clap::Args;
use polyak_regress::{Fit, Prediction};
use polyak_report::number::count;
use polyak_report::{Cell, CsvWriter};

use crate::args::values::List;
use crate::args::{InputArgs, IntervalArgs};
use crate::console;
use crate::failure::Result;
use crate::progress::Bar;

const EXAMPLES: &str = "\
The output is CSV: a header, then estimate, std_error, lower and upper for each row, on the
outcome's scale. A row with a missing value or an unseen level gets empty cells. A fit with
absorbed effects gives the estimate alone.

Examples:
  polyak predict wages.state applicants.csv --level 0.9 > fitted.csv
  polyak predict wages.state wages.csv --keep id,wage --residuals > residuals.csv";

const COLUMNS: [&str; 5] = ["estimate", "std_error", "lower", "upper", "residual"];

/// Print the fitted mean or quantile of each row, with its interval
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct PredictArgs {
    /// A fit saved with --save
    state: PathBuf,

    /// Files with the formula's columns, though the outcome is not needed; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Add the column residual: the outcome, which the files then need, less the estimate
    #[arg(long)]
    residuals: bool,

    /// Start each line with these columns of the files, as they are written there
    #[arg(long, value_name = "COLUMN,...")]
    keep: Vec<List>,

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
        let mut predictions = fit.predict(source, level, kind)?.carrying(self.kept());
        if self.residuals {
            predictions = predictions.with_residuals();
        }
        for batch in predictions {
            let batch = batch?;
            if !batch.is_empty() {
                bar.aside(|| {
                    problems.name(&batch);
                    self.print(&batch, rows == 0)
                })?;
            }
            rows += batch.len() as u64;
            bar.show("predicting", rows, None);
        }
        drop(bar);
        problems.sum_up();
        self.print(&[], rows == 0)
    }

    fn kept(&self) -> impl Iterator<Item = &String> {
        self.keep.iter().flat_map(|List(columns)| columns)
    }

    /// The header waits for the first rows, so that a file that cannot be read prints nothing.
    fn print(&self, batch: &[Prediction], with_header: bool) -> Result<()> {
        let own = &COLUMNS[..COLUMNS.len() - usize::from(!self.residuals)];
        console::print(|out| -> io::Result<()> {
            let mut csv = CsvWriter::new(out);
            if with_header {
                let distinct = |name: &String| match own.contains(&name.as_str()) {
                    true => Cell::from(format!("input_{name}")),
                    false => name.as_str().into(),
                };
                let kept = self.kept().map(distinct);
                csv.row(kept.chain(own.iter().copied().map(Cell::from)))?;
            }
            for row in batch {
                let kept = row.carried.iter().cloned().map(Cell::copied);
                let numbers = [
                    row.estimate,
                    row.std_error,
                    row.lower,
                    row.upper,
                    row.residual,
                ];
                csv.row(kept.chain(numbers.into_iter().take(own.len()).map(Cell::from)))?;
            }
            csv.flush()
        })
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
