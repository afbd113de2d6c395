//! `cargo xtask compare`.

use xshell::{Shell, cmd};

use crate::{Result, root};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to compare polyak with
    #[arg(value_enum, default_value_t = Against::Peers)]
    against: Against,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Against {
    /// glum, statsmodels and Vowpal Wabbit
    Peers,
    /// Itself, on longer and wider files
    Scaling,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    let target = root().join(shell.var("CARGO_TARGET_DIR").as_deref().unwrap_or("target"));
    let environment = target.join("compare-venv");
    let (python, polyak) = (
        environment.join("bin/python"),
        target.join("release/polyak"),
    );
    let script = match options.against {
        Against::Peers => "benches/peers.py",
        Against::Scaling => "benches/scaling.py",
    };
    cmd!(shell, "cargo build --release").run()?;
    cmd!(shell, "python3 -m venv {environment}").run()?;
    cmd!(
        shell,
        "{python} -m pip install --quiet -r benches/requirements.txt"
    )
    .run()?;
    Ok(cmd!(shell, "{python} {script} {polyak}").run()?)
}
