//! `--report`: the page, with the files and the command that made it.

use std::path::PathBuf;

use polyak_present::{Origin, View};

use crate::destination::Destination;
use crate::failure::Result;

pub(crate) struct Report {
    destination: Destination,
    origin: Origin,
}

impl Report {
    /// A report on the rows of `files`, and on the saved fits in `states`.
    pub(crate) fn new(destination: Destination, files: &[PathBuf], states: &[PathBuf]) -> Self {
        let name = |path: &PathBuf| match path == "-" {
            true => "standard input".into(),
            false => path.display().to_string(),
        };
        let origin = Origin::default()
            .files(files.iter().map(name))
            .states(states.iter().map(name))
            .command(command_line());
        Self {
            destination,
            origin,
        }
    }

    pub(super) fn write(&self, view: &View) -> Result<()> {
        self.destination.write(&view.to_page(&self.origin))
    }
}

fn command_line() -> String {
    let arguments = std::env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned());
    let words: Vec<String> = ["polyak".to_owned()].into_iter().chain(arguments).collect();
    // Quoting fails only on a NUL byte, which no argument can hold.
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
