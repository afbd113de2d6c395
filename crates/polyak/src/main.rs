//! The `polyak` command: regressions on large files by SGD, with honest intervals and no tuning.

mod args;
mod commands;
mod console;
mod destination;
mod failure;
mod interrupt;
mod output;
mod progress;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::Failure;

fn main() -> ExitCode {
    interrupt::survive_size_limit();
    let Err(failure) = args::Command::parse().run() else {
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
