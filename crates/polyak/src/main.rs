//! The `polyak` command: regressions on large files by SGD, with honest intervals and no tuning.

mod args;
mod commands;
mod console;
mod destination;
mod failure;
mod interrupt;
mod output;
mod progress;
mod turn;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::Failure;

fn main() -> ExitCode {
    interrupt::survive_size_limit();
    let command = match args::Command::try_parse() {
        Ok(command) => command,
        // The message quotes the arguments, whose escape codes a terminal must not see.
        Err(error) if error.use_stderr() => {
            console::write_error(&error.render().to_string());
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let Err(failure) = command.run() else {
        return ExitCode::SUCCESS;
    };
    let status = match failure {
        Failure::ClosedPipe => return ExitCode::SUCCESS,
        Failure::Failed(_) => 1,
        Failure::Usage(_) => 2,
    };
    console::tell("error", failure);
    ExitCode::from(status)
}
