//! A table that Spark, Dask or Hive wrote as a folder of files, with columns in the folders' names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::Input;
use crate::error::{Error, Result};

/// A column that a file has from a folder called `name=value`.
#[derive(Clone, Debug)]
pub(super) struct FolderColumn {
    pub(super) name: String,
    pub(super) value: String,
    /// Whether another file has another value. If not, the folder is only where the table lies.
    pub(super) varies: bool,
}

/// The inputs with each folder replaced by its files, and with their folders' columns.
pub(super) fn expand(inputs: Vec<Input>) -> Result<Vec<(Input, Vec<FolderColumn>)>> {
    let is_alone = inputs.len() == 1;
    let mut files = Vec::new();
    for input in inputs {
        match &input {
            Input::File(path) if path.is_dir() => {
                let before = files.len();
                walk(path, &mut files)?;
                if files.len() == before {
                    return Err(Error::unreadable(
                        &input.name(),
                        "the folder has no data files",
                    ));
                }
            }
            Input::File(path) if !is_alone && is_bookkeeping(path) => {}
            _ => files.push(input),
        }
    }
    let columns: Vec<_> = files.iter().map(columns_of).collect();
    let mut files_with = HashMap::<_, usize>::new();
    for column in columns.iter().flatten() {
        *files_with.entry(column).or_default() += 1;
    }
    let described = |column: &(String, String)| FolderColumn {
        name: column.0.clone(),
        value: column.1.clone(),
        varies: files_with[column] < columns.len(),
    };
    let described = columns
        .iter()
        .map(|own| own.iter().map(described).collect());
    Ok(files.into_iter().zip(described).collect())
}

/// What a shell's `*` picks up beside the data.
fn is_bookkeeping(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["_SUCCESS", "_metadata", "_common_metadata"].contains(&&*name)
        || name.starts_with("_committed_")
        || name.starts_with("_started_")
}

/// Adds the files under `folder` in the order of their names, but for hidden ones and the empty
/// ones that Spark writes for partitions with no rows.
fn walk(folder: &Path, files: &mut Vec<Input>) -> Result<()> {
    let name = folder.display().to_string();
    for (log, format) in [("_delta_log", "Delta Lake"), (".hoodie", "Hudi")] {
        if folder.join(log).exists() {
            let cause = format!(
                "it is a {format} table, whose files include deleted rows; export it as Parquet"
            );
            return Err(Error::unreadable(&name, cause));
        }
    }
    let paths = folder
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|cause| Error::unreadable(&name, cause))?;
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') || name.starts_with('_') && !name.contains('=') {
            continue;
        }
        // A link to a folder may lead in a circle. Taken for a file, it is refused.
        if path.is_dir() && !path.is_symlink() {
            walk(&path, files)?;
        } else if !path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            files.push(Input::File(path));
        }
    }
    Ok(())
}

/// The names and values, innermost first.
fn columns_of(input: &Input) -> Vec<(String, String)> {
    let Input::File(path) = input else {
        return Vec::new();
    };
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let column = |folder| match str::split_once(folder, '=')? {
        (name, "__HIVE_DEFAULT_PARTITION__") => Some((decoded(name), String::new())),
        (name, value) => Some((decoded(name), decoded(value))),
    };
    path.iter()
        .rev()
        .skip(1)
        .filter_map(|folder| column(folder.to_str()?))
        .collect()
}
