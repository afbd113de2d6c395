//! Jobs that add to one state take turns. Otherwise the last to save would undo the others.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;

use same_file::Handle;

use crate::console;
use crate::destination::Destination;
use crate::failure::Result;

/// A lock on a file beside the state, since each save replaces the state itself.
pub(crate) struct Turn {
    path: PathBuf,
    _locked: Handle,
}

impl Turn {
    pub(crate) fn wait_for(state: &Destination) -> Result<Self> {
        // The state's own name may be too long to add to, so its checksum stands for it.
        let name = crc32fast::hash(
            state
                .path()
                .file_name()
                .unwrap_or_default()
                .as_encoded_bytes(),
        );
        let path = state
            .path()
            .with_file_name(format!(".polyak-{name:08x}.lock"));
        let lock = || -> io::Result<Handle> {
            loop {
                let file = File::options().create(true).append(true).open(&path)?;
                if let Err(TryLockError::WouldBlock) = file.try_lock() {
                    console::tell(
                        "note",
                        format_args!("waiting for another job that is adding to {}", state.name()),
                    );
                    file.lock()?;
                }
                // The job before may have removed the file, and a later one made it anew.
                let locked = Handle::from_file(file)?;
                if Handle::from_path(&path).is_ok_and(|now| now == locked) {
                    return Ok(locked);
                }
            }
        };
        let locked = lock().map_err(|error| state.failure(&error))?;
        Ok(Self {
            path,
            _locked: locked,
        })
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // A file that stays, as after a kill, holds no lock and is removed by the next job.
        let _ = fs::remove_file(&self.path);
    }
}
