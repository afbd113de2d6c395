//! `polyak merge`.

use std::path::PathBuf;

use clap::Args;
use polyak_regress::{Fit, merge};

use crate::args::OutputArgs;
use crate::destination::Destination;
use crate::failure::Result;

const EXAMPLES: &str = "\
Example:
  polyak fit north.csv --formula 'y ~ x + g' --save north.state
  polyak fit south.csv --formula 'y ~ x + g' --save south.state
  polyak merge north.state south.state --save all.state";

/// Join fits of separate rows, made with one formula, family, seed and replica count
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct MergeArgs {
    /// The shards' saved fits
    #[arg(value_name = "STATE", required = true)]
    shards: Vec<PathBuf>,

    /// Save the merged fit
    #[arg(long, value_name = "STATE")]
    save: Option<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,
}

impl MergeArgs {
    pub(crate) fn run(self) -> Result<()> {
        let state = Destination::check("--save", self.save.as_deref(), &self.shards)?;
        let printer = self.output.printer(&[], &self.shards, self.save.as_ref())?;
        let shards = self
            .shards
            .iter()
            .map(|path| Ok((path.to_string_lossy(), Fit::load(path)?)));
        let fit = merge(&shards.collect::<Result<Vec<_>>>()?)?;
        let view = self.output.view(&fit)?;
        let saved = state.map_or(Ok(()), |state| fit.save(state.path()));
        printer.finish(&view, saved)
    }
}
