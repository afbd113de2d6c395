//! Writing a temporary file, and renaming it over its target.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::SaveError;

/// Replaces the file at `path` by `bytes`, so that a kill or a full disk leaves it whole.
///
/// A link is followed, and an earlier file's permissions are kept. A new file is its owner's alone.
/// A temporary file that a killed write to `path` left behind is removed.
///
/// # Errors
/// If the file cannot be written, or `path` is something other than a file.
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), SaveError> {
    write(path.as_ref(), bytes, 0o600)
}

/// Like [`write_atomically`], but a new file gets the permissions that any other would.
///
/// # Errors
/// As for [`write_atomically`].
pub fn publish_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), SaveError> {
    write(path.as_ref(), bytes, 0o666)
}

fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<(), SaveError> {
    replace(path, bytes, mode).map_err(|cause| SaveError::Io {
        action: "write",
        path: path.into(),
        cause,
    })
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let earlier = fs::metadata(path).ok();
    let target = match &earlier {
        // Renaming over a device or a pipe would destroy it.
        Some(metadata) if !metadata.is_file() => {
            return Err(io::Error::other("it is not a regular file"));
        }
        Some(_) => fs::canonicalize(path)?,
        None => std::path::absolute(path)?,
    };
    let folder = target.parent().unwrap_or(&target);
    // The target's own name may be too long to add to, so its checksum stands for it.
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    let prefix = format!(".polyak-{:08x}-", crc32fast::hash(name));
    remove_leftovers(folder, &prefix);

    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if earlier.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    }
    #[cfg(not(unix))]
    let _ = mode;
    let mut file = builder.prefix(&prefix).tempfile_in(folder)?;
    // Where files cannot be locked, no other writer can lock this one to remove it either.
    let _ = file.as_file().lock();
    file.as_file_mut().write_all(bytes)?;
    if let Some(metadata) = earlier {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(target)
        .map(drop)
        .map_err(|failed| failed.error)
}

/// Removes the temporary files that no writer holds. What cannot be removed does not stop a save.
fn remove_leftovers(folder: &Path, prefix: &str) {
    let is_leftover = |entry: &fs::DirEntry| -> io::Result<bool> {
        let metadata = entry.metadata()?;
        // A writer locks before it writes, so a new and empty file may be about to be locked.
        let old = metadata
            .modified()?
            .elapsed()
            .is_ok_and(|age| age.as_secs() > 60);
        let settled = metadata.is_file() && (metadata.len() > 0 || old);
        Ok(settled && File::open(entry.path())?.try_lock().is_ok())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let ours = entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(prefix.as_bytes());
        if ours && is_leftover(&entry).unwrap_or(false) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
