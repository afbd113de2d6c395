//! The project's automation: `cargo xtask --help`.

mod compare;
mod history;
mod mutants;
mod record;
mod semver;
mod verify;

use std::path::Path;
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Checks on polyak that go beyond `cargo test`.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the claims as experiments, and write a page that shows them
    Verify(verify::Options),
    /// Draw each claim's measurement over a folder of earlier runs' reports
    History(history::Options),
    /// Plant faults in the small crates, one at a time, and count those that their tests catch
    Mutants(mutants::Options),
    /// Check that the libraries' public interfaces still honour those at a git revision
    Semver(semver::Options),
    /// Time whole processes, in a Python environment that this installs from PyPI
    Compare(compare::Options),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Verify(options) => verify::run(&options),
        Task::History(options) => history::run(&options),
        Task::Mutants(options) => mutants::run(&options),
        Task::Semver(options) => semver::run(&options),
        Task::Compare(options) => compare::run(&options),
    };
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    let kind = error.downcast_ref().map(io::Error::kind);
    if kind != Some(io::ErrorKind::BrokenPipe) {
        eprintln!("error: {error}");
    }
    ExitCode::FAILURE
}

/// The workspace's top folder.
fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Writes a file, and any folders above it.
fn write(path: &Path, contents: &str) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, contents))
        .map_err(|error| format!("{}: {error}", path.display()).into())
}
