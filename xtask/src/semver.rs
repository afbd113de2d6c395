//! `cargo xtask semver`.

use xshell::{Shell, cmd};

use crate::{Result, root};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The commit, tag or branch of the last release
    #[arg(value_name = "REV")]
    revision: String,
}

pub(crate) fn run(Options { revision }: &Options) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    let wanted = format!("{revision}^{{commit}}");
    let commit = cmd!(
        shell,
        "git rev-parse --quiet --verify --end-of-options {wanted}"
    )
    .read()
    .map_err(|_| format!("git knows no commit, tag or branch named {revision:?}"))?;
    cmd!(shell, "cargo semver-checks --version")
        .ignore_stderr()
        .read()
        .map_err(|_| {
            "cargo-semver-checks is not installed; install it with \
         `cargo install --locked cargo-semver-checks`"
        })?;
    // Whatever is public stays working, even where the version number would allow a break.
    let check = cmd!(
        shell,
        "cargo semver-checks --workspace --release-type minor"
    );
    Ok(check.args(["--baseline-rev", &commit]).run()?)
}
