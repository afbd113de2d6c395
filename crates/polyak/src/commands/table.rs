//! `polyak table`.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use polyak_present::{Comparison, View};
use polyak_regress::{Fit, Notation};

use crate::args::values::{List, Terms};
use crate::console;
use crate::failure::{Failure, Result};

const EXAMPLES: &str = "\
The fits' warnings are notes under the table, and a dagger marks the terms that they concern.

Examples:
  polyak table short.state long.state
  polyak table short.state long.state --omit region --stars --format latex > wages.tex";

/// Set saved fits side by side, as text, Markdown, LaTeX or CSV
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct TableArgs {
    /// Fits saved with --save, a column each
    #[arg(value_name = "STATE", required = true)]
    states: Vec<PathBuf>,

    /// How to print the table; csv keeps full precision
    #[arg(long, default_value = "table")]
    format: Format,

    /// The columns' headings [default: the names of the files]
    #[arg(long, value_name = "NAME,...")]
    names: Option<List>,

    /// Leave out the rows of these terms or factors, and say only which fits have them
    #[arg(long, value_name = "TERM,...")]
    omit: Vec<Terms>,

    /// Mark p-values under 0.05, 0.01 and 0.001
    #[arg(long)]
    stars: bool,

    /// Show the coefficients' exponentials, such as odds ratios
    #[arg(long)]
    ratios: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Markdown,
    Latex,
    Csv,
}

impl TableArgs {
    pub(crate) fn run(self) -> Result<()> {
        let names = self.names()?;
        let fits = self.states.iter().map(|state| Ok(Fit::load(state)?));
        let fits: Vec<Fit> = fits.collect::<Result<_>>()?;
        let mut columns = Vec::new();
        for (name, fit) in names.iter().zip(&fits) {
            let mut view = View::new(fit, Notation::Flags);
            if self.ratios {
                view.show_ratios()
                    .map_err(|refusal| Failure::Usage(format!("{name}: {refusal}")))?;
            }
            columns.push((name, view));
        }
        let comparison = Comparison::new(columns).stars(self.stars);
        let mut omitted = self.omit.iter().flat_map(|Terms(terms)| terms);
        let table = omitted.try_fold(comparison, Comparison::omit)?.table();
        let printed = console::print(|out| match self.format {
            Format::Table => write!(out, "{}", table.to_text()),
            Format::Markdown => write!(out, "{}", table.to_markdown()),
            Format::Latex => write!(out, "{}", table.to_latex()),
            Format::Csv => table.write_csv(out),
        });
        // The notes have the warnings, but whoever sends the table to a file has not seen them.
        if !io::stdout().is_terminal() {
            for (name, fit) in names.iter().zip(&fits) {
                for warning in fit.warnings() {
                    let label = format!("warning [{}] in {name}", warning.code);
                    console::tell(&label, &warning.message);
                }
            }
        }
        printed
    }

    fn names(&self) -> Result<Vec<String>> {
        match &self.names {
            Some(List(names)) if names.len() == self.states.len() => Ok(names.clone()),
            Some(List(names)) => Err(Failure::Usage(format!(
                "--names lists {}, but must list {}: one name for each state",
                names.len(),
                self.states.len()
            ))),
            None => Ok(self.file_names()),
        }
    }

    /// The files' names without `.state`, or their whole paths if two would be alike.
    fn file_names(&self) -> Vec<String> {
        let short = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.strip_suffix(".state").unwrap_or(&name).to_owned()
        };
        let names: Vec<String> = self.states.iter().map(short).collect();
        if names.iter().collect::<HashSet<_>>().len() == names.len() {
            return names;
        }
        let paths = self.states.iter();
        paths.map(|path| path.display().to_string()).collect()
    }
}
