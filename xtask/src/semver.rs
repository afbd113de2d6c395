//! `cargo xtask semver`.

use std::path::{Path, PathBuf};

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
    if cmd!(shell, "cargo semver-checks --version")
        .ignore_stderr()
        .read()
        .is_err()
    {
        return Err("cargo-semver-checks is not installed; install it with \
                    `cargo install --locked cargo-semver-checks`"
            .into());
    }

    let work = root()
        .join(shell.var("CARGO_TARGET_DIR").as_deref().unwrap_or("target"))
        .join("semver");
    let release = work.join(&commit);
    if !release.exists() {
        let archive = cmd!(shell, "git archive {commit}").output()?.stdout;
        shell.create_dir(&release)?;
        cmd!(shell, "tar -x -C {release}").stdin(archive).run()?;
    }
    let libraries = published_libraries(&shell, &release)?;
    let before = describe(&shell, &release, &libraries, &release.join("target"))?;
    let after = describe(&shell, root(), &libraries, &work.join("target"))?;
    let mut broken = Vec::new();
    for library in &libraries {
        let file = format!("{}.json", library.replace('-', "_"));
        let (before, after) = (before.join(&file), after.join(&file));
        // Whatever is public stays working, even where the version number would allow a break.
        let check = cmd!(
            shell,
            "cargo semver-checks --release-type minor --baseline-rustdoc {before} --current-rustdoc {after}"
        );
        if check.quiet().run().is_err() {
            broken.push(library.as_str());
        }
    }
    match broken[..] {
        [] => Ok(()),
        _ => Err(format!(
            "the check against {revision} failed for {}",
            broken.join(", ")
        )
        .into()),
    }
}

fn published_libraries(shell: &Shell, workspace: &Path) -> Result<Vec<String>> {
    let _inside = shell.push_dir(workspace);
    let metadata = cmd!(shell, "cargo metadata --no-deps --format-version 1").read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    Ok(packages
        .filter(|package| package["publish"].is_null() && package["targets"][0]["kind"][0] == "lib")
        .filter_map(|package| Some(package["name"].as_str()?.to_owned()))
        .collect())
}

/// Has rustdoc describe all the libraries at once, and returns the folder of its files. Left to
/// itself, cargo-semver-checks would check faer again for each of them.
fn describe(
    shell: &Shell,
    workspace: &Path,
    libraries: &[String],
    target: &Path,
) -> Result<PathBuf> {
    let _inside = shell.push_dir(workspace);
    let packages = libraries.iter().flat_map(|library| ["--package", library]);
    cmd!(shell, "cargo doc --quiet --locked --lib --no-deps --all-features --target-dir {target} {packages...}")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow")
        .run()?;
    Ok(target.join("doc"))
}
