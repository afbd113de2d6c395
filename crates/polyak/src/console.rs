//! Standard output and standard error. Unlike `println!`, nothing here panics on a closed pipe.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use polyak_report::printable;

use crate::failure::{Failure, Result};

/// Lets `write` write to standard output, and flushes it.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = if out.get_ref().is_terminal() {
        // CSV and JSON keep names as they are, which a terminal must not see.
        let mut bytes = Vec::new();
        write(&mut bytes).and_then(|()| {
            out.write_all(printable_lines(&String::from_utf8_lossy(&bytes)).as_bytes())
        })
    } else {
        write(&mut out)
    };
    written
        .and_then(|()| out.flush())
        .map_err(Failure::writing_output)
}

/// Writes `label: message` to standard error.
pub(crate) fn tell(label: &str, message: impl Display) {
    write_error(&format!("{label}: {message}\n"));
}

pub(crate) fn write_error(text: &str) {
    // If standard error is gone there is nobody left to tell.
    let _ = io::stderr().write_all(printable_lines(text).as_bytes());
}

fn printable_lines(text: &str) -> String {
    text.split('\n')
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n")
}
