//! `polyak fit`.

use std::collections::HashSet;
use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use polyak_regress::{Options, Stream, fit_observed};
use polyak_table::Source;

use super::stream::{Rows, Run};
use crate::args::{InputArgs, ModelArgs, OutputArgs, values};
use crate::console;
use crate::destination::Destination;
use crate::failure::Result;
use crate::interrupt::Interrupt;
use crate::output::Printer;
use crate::progress::Bar;
use crate::turn::Turn;

const EXAMPLES: &str = "\
Examples:
  polyak fit wages.csv --formula 'log(wage) ~ school + age + I(age^2) + region'
  polyak fit 2024.parquet 2025.parquet --formula 'late ~ .' --family logistic --ratios
  polyak fit claims.csv.gz --formula 'claims ~ plan + offset(log(years))' --family poisson \\
      --cluster household --report claims.html
  polyak fit test.csv --formula 'bought ~ arm * age' --family logistic --baseline arm=old --margins
  polyak fit panel.csv --formula 'sales ~ treated | store + week' --cluster store --effects fe.csv
  sensor | polyak fit - --stream --formula 'y ~ x' --every 100000 --save sensor.state
  polyak fit tuesday.csv --resume week.state --save week.state";

const STREAMS: &str = "Streams and saving";

/// Fit a regression to files, or to standard input
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
#[command(group(ArgGroup::new("streaming").args(["stream", "resume"]).multiple(true)))]
pub(crate) struct FitArgs {
    /// CSV, TSV or Parquet files, plain or compressed with gzip or zstd; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    model: ModelArgs,

    #[command(flatten)]
    output: OutputArgs,

    /// Read each row once, in order and in constant memory; Ctrl-C gives the result so far
    #[arg(long, help_heading = STREAMS)]
    stream: bool,

    /// Save the fit, for summary, predict, merge and --resume
    #[arg(long, value_name = "STATE", help_heading = STREAMS)]
    save: Option<PathBuf>,

    /// Add the rows to a saved fit, as a stream; its formula and settings carry over
    #[arg(long, value_name = "STATE", help_heading = STREAMS)]
    resume: Option<PathBuf>,

    /// Print a stream's result every so many rows
    #[arg(long, value_name = "ROWS", requires = "streaming", help_heading = STREAMS)]
    every: Option<NonZeroU64>,

    /// How often a stream saves as it goes
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = values::seconds)]
    #[arg(requires = "streaming", requires = "save", help_heading = STREAMS)]
    save_every: Duration,

    #[command(flatten)]
    input: InputArgs,
}

impl FitArgs {
    pub(crate) fn run(self) -> Result<()> {
        let source = self.input.source(&self.files)?;
        let source = self.model.temp_dir.iter().fold(source, Source::temp_dir);
        let state = Destination::check("--save", self.save.as_deref(), &self.files)?;
        let printer = self
            .output
            .printer(&self.files, self.resume.as_slice(), self.save.as_ref())?
            .series(self.every.is_some());
        let is_stream = self.stream || self.resume.is_some();
        let _turn = state
            .as_ref()
            .filter(|_| is_stream)
            .map(Turn::wait_for)
            .transpose()?;
        let saved = self.resume.as_ref().map(Stream::load).transpose()?;
        let options = self
            .model
            .options(&self.output.intervals, saved.as_ref().map(Stream::options))?;
        self.output.check(&options)?;
        // Only a state needs to know its files.
        let knows_files = is_stream && (state.is_some() || saved.is_some());
        if !knows_files {
            self.warn_of_repeats();
        }
        let stream = match saved {
            Some(saved) => saved.with_options(&options)?,
            None if self.stream => Stream::new(&options),
            None => return self.fit_whole(source, &options, state, printer),
        };
        let continues = state
            .as_ref()
            .zip(self.resume.as_ref())
            .is_some_and(|(state, resumed)| state.is(resumed));
        let configure = |source| {
            Ok(self
                .model
                .temp_dir
                .iter()
                .fold(self.input.configure(source)?, Source::temp_dir))
        };
        let rows = match knows_files {
            true => Rows::Files(&self.files, &configure),
            false => Rows::Source(Box::new(source)),
        };
        Run::new(stream, &self.output, printer)
            .saving(state, self.save_every, continues)
            .read(rows, self.every)
    }

    /// Overlapping patterns in a shell can name a file twice, which would shrink the intervals.
    fn warn_of_repeats(&self) {
        let mut seen = HashSet::new();
        for file in &self.files {
            if file.canonicalize().is_ok_and(|path| !seen.insert(path)) {
                console::tell(
                    "warning",
                    format_args!("{} is given again, so its rows count again", file.display()),
                );
            }
        }
    }

    /// Ctrl-C simply ends this fit: its temporary file has no name, so nothing is left behind.
    fn fit_whole(
        &self,
        source: Source,
        options: &Options,
        state: Option<Destination>,
        printer: Printer,
    ) -> Result<()> {
        let bar = Bar::new();
        let fit = fit_observed(source, options, move |progress| {
            bar.show(progress.stage(), progress.rows(), progress.fraction());
            ControlFlow::Continue(())
        })?;
        // The files are about to be written, and should be finished.
        Interrupt::catch()?;
        let saved = state.map_or(Ok(()), |state| {
            fit.clone().remembering(&self.files)?.save(state.path())
        });
        printer.finish(&self.output.view(&fit)?, saved)
    }
}
