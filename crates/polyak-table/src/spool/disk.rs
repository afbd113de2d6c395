//! The temporary file. It has no name, so nothing is left behind however the process ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, ErrorKind, Result};
use crate::message::{Setting, message};

#[derive(Debug)]
pub(super) struct Disk {
    folder: PathBuf,
    file: Mutex<File>,
    /// Lengths and positions count numbers, not bytes.
    length: u64,
}

impl Disk {
    pub(super) fn create(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).map_err(|cause| failure(folder, &cause))?;
        Ok(Self {
            folder: folder.to_owned(),
            file: Mutex::new(file),
            length: 0,
        })
    }

    /// Sets room aside at the end, and returns its position.
    pub(super) fn reserve(&mut self, length: usize) -> u64 {
        self.length += length as u64;
        self.length - length as u64
    }

    pub(super) fn write(&self, position: u64, numbers: &[f64]) -> Result<()> {
        self.at(position, |file| {
            file.write_all(bytemuck::cast_slice(numbers))
        })
    }

    pub(super) fn read(&self, position: u64, numbers: &mut [f64]) -> Result<()> {
        self.at(position, |file| {
            file.read_exact(bytemuck::cast_slice_mut(numbers))
        })
    }

    fn at(&self, position: u64, transfer: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let offset = position * size_of::<f64>() as u64;
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| transfer(&mut file))
            .map_err(|cause| failure(&self.folder, &cause))
    }
}

fn failure(folder: &Path, cause: &io::Error) -> Error {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let problem = match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "the disk is full",
        _ => "it cannot be used",
    };
    let folder = folder.display();
    ErrorKind::Io.because(message!(
        "the rows exceed {0} and go to a temporary file in {folder}, but {problem} ({cause}); \
         set TMPDIR to a folder with room, raise {0}, or use {1}",
        Setting::Memory,
        Setting::Stream
    ))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_named_with_the_ways_out() {
        let file = File::options().write(true).open("/dev/full").unwrap();
        let disk = Disk {
            folder: "/scratch".into(),
            file: Mutex::new(file),
            length: 0,
        };
        let message = disk.write(0, &[1.0]).unwrap_err().to_string();
        assert!(
            ["disk is full", "/scratch", "TMPDIR"]
                .iter()
                .all(|part| message.contains(part)),
            "{message}"
        );
    }
}
