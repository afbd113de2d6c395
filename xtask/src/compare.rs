//! `cargo xtask compare`: builds and installs what `benches/compare.py` needs, and runs it.

use std::path::{Path, PathBuf, absolute};

use xshell::{Shell, cmd};

use crate::{Result, root};

/// The commit of release 0.1.0.
const RELEASE: &str = "0ec0123";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to measure [default: all]
    #[arg(value_name = "PART", value_parser = [
        "peers", "serial", "scaling", "levels", "absorbed", "large", "dask", "bootstrap", "wide",
    ])]
    parts: Vec<String>,
    /// Today's command, if it is already built
    #[arg(long, value_name = "FILE")]
    polyak: Option<PathBuf>,
    /// The command of release 0.1.0, if it is already built
    #[arg(long, value_name = "FILE")]
    release: Option<PathBuf>,
    /// A Python that has benches/requirements.txt, and polyak for Dask
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// Where to keep the generated files, 4 GB in all [default: target/compare/data]
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// The runs of each short command, of which the best counts. With 0, only write the files
    #[arg(long, value_name = "N", default_value_t = 3)]
    rounds: u32,
    /// Divide the rows by this, for a quick trial
    #[arg(long, value_name = "N", default_value_t = 1)]
    shrink: u32,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    let target = root().join(shell.var("CARGO_TARGET_DIR").as_deref().unwrap_or("target"));
    let (work, parts) = (target.join("compare"), &options.parts);
    let polyak = given_or(&options.polyak, || build(&shell, root(), &target))?;
    let release = given_or(&options.release, || build_release(&shell, &work))?;
    let with_dask = parts.is_empty() || parts.iter().any(|part| part == "dask");
    let python = given_or(&options.python, || install(&shell, &work, with_dask))?;
    let data = given_or(&options.data, || Ok(work.join("data")))?;
    let [rounds, shrink] = [options.rounds, options.shrink].map(|it| it.to_string());
    Ok(cmd!(
        shell,
        "{python} benches/compare.py {parts...} --polyak {polyak} --release {release}
         --data {data} --rounds {rounds} --shrink {shrink}"
    )
    .run()?)
}

fn given_or(path: &Option<PathBuf>, make: impl FnOnce() -> Result<PathBuf>) -> Result<PathBuf> {
    path.as_ref().map_or_else(make, |path| Ok(absolute(path)?))
}

fn build(shell: &Shell, workspace: &Path, target: &Path) -> Result<PathBuf> {
    let _inside = shell.push_dir(workspace);
    cmd!(
        shell,
        "cargo build --release --locked --package polyak --target-dir {target}"
    )
    .run()?;
    Ok(target.join("release/polyak"))
}

fn build_release(shell: &Shell, work: &Path) -> Result<PathBuf> {
    let source = work.join(RELEASE);
    if !source.exists() {
        let archive = cmd!(shell, "git archive {RELEASE}").output()?.stdout;
        shell.create_dir(&source)?;
        cmd!(shell, "tar -x -C {source}").stdin(archive).run()?;
    }
    build(shell, &source, &source.join("target"))
}

fn install(shell: &Shell, work: &Path, with_dask: bool) -> Result<PathBuf> {
    let environment = work.join("venv");
    let python = environment.join("bin/python");
    let package = with_dask.then_some("./crates/polyak-python[dask]");
    cmd!(shell, "python3 -m venv {environment}").run()?;
    cmd!(
        shell,
        "{python} -m pip install --quiet -r benches/requirements.txt {package...}"
    )
    .run()?;
    Ok(python)
}
