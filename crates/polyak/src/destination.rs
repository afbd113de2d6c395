//! Files that a command writes. They are checked before the work starts, so that a slip in a path
//! neither destroys an input nor loses a long fit.

use std::io;
use std::path::{Path, PathBuf};

use polyak_engine::save::publish_atomically;

use crate::failure::{Failure, Result};

pub(crate) struct Destination {
    flag: &'static str,
    given: PathBuf,
    /// With links followed, so that a link is written through and not replaced.
    resolved: PathBuf,
}

impl Destination {
    /// Checks the path given to `flag`, if any: it can be written, and is none of `others`.
    pub(crate) fn check<'a>(
        flag: &'static str,
        path: Option<&Path>,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        let refuse = |why: &str| Err(Failure::Usage(format!("{flag} {}: {why}", path.display())));
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if path == "-" || names_folder || path.metadata().is_ok_and(|found| !found.is_file()) {
            return refuse("it must be an ordinary file, not a folder, a device or a pipe");
        }
        let destination = Self {
            flag,
            given: path.to_owned(),
            resolved: resolve(path),
        };
        if others.into_iter().any(|other| destination.is(other)) {
            return refuse(
                "this command also uses that file, and would overwrite it; choose another name",
            );
        }
        destination
            .probe()
            .map_err(|error| destination.failure(&error))?;
        Ok(Some(destination))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.resolved
    }

    pub(crate) fn name(&self) -> impl std::fmt::Display {
        self.given.display()
    }

    /// Whether `other`, which may be `-` for standard input, is the same file.
    pub(crate) fn is(&self, other: &Path) -> bool {
        resolve(if other == "-" {
            Path::new("/dev/stdin")
        } else {
            other
        }) == self.resolved
    }

    /// Replaces the file in one step.
    pub(crate) fn write(&self, contents: &str) -> Result<()> {
        publish_atomically(&self.resolved, contents.as_bytes())
            .map_err(|error| Failure::Failed(format!("{}: {error}", self.flag)))
    }

    fn probe(&self) -> io::Result<()> {
        match self.resolved.metadata() {
            Ok(found) if found.permissions().readonly() => {
                Err(io::ErrorKind::PermissionDenied.into())
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => tempfile::tempfile_in(folder(&self.resolved)).map(drop),
        }
    }

    pub(crate) fn failure(&self, error: &io::Error) -> Failure {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => {
                format!("there is no folder {}", folder(&self.given).display())
            }
            _ => error.to_string(),
        };
        Failure::Failed(format!(
            "{} {}: cannot write there: {cause}",
            self.flag,
            self.name()
        ))
    }
}

fn folder(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| *parent != "")
        .unwrap_or(Path::new("."))
}

/// One spelling for each file, whether it exists yet or not.
fn resolve(path: &Path) -> PathBuf {
    let in_folder = || Some(folder(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize()
        .ok()
        .or_else(in_folder)
        .unwrap_or_else(|| path.to_owned())
}
