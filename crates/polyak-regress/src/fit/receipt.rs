//! What a state remembers of the files that it has read, so that a job can safely run again.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{Error, Result};

/// An input, known by its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Receipt {
    pub(crate) bytes: u64,
    pub(crate) checksum: u32,
    /// The rows used of it, unless they were counted together with other files'.
    pub(crate) rows: Option<u64>,
    pub(crate) is_finished: bool,
}

/// The length and CRC-32 of the bytes so far.
#[derive(Debug, Clone, Default)]
pub(crate) struct Digest {
    bytes: u64,
    hasher: crc32fast::Hasher,
}

impl Digest {
    pub(crate) fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.hasher.update(bytes);
    }

    pub(crate) fn receipt(&self) -> Receipt {
        Receipt {
            bytes: self.bytes,
            checksum: self.hasher.clone().finalize(),
            rows: Some(0),
            is_finished: false,
        }
    }
}

impl Receipt {
    pub(crate) fn is_of_same_bytes(&self, other: &Self) -> bool {
        (self.bytes, self.checksum) == (other.bytes, other.checksum)
    }

    /// A new receipt for a file or folder, and the place among `known` of the longest one whose
    /// bytes it begins with. None for a pipe, which can be read only once, or a missing file.
    pub(crate) fn of(path: &Path, known: &[Self]) -> Result<Option<(Self, Option<usize>)>> {
        if path == "-" || !(path.is_file() || path.is_dir()) {
            return Ok(None);
        }
        let mut stops: Vec<usize> = (0..known.len()).collect();
        stops.sort_by_key(|&at| std::cmp::Reverse(known[at].bytes));
        let (mut digest, mut earlier, mut buffer) = (Digest::default(), None, vec![0; 1 << 16]);
        let mut lines = 0;
        let mut read = |mut file: File| loop {
            let until_stop = stops
                .last()
                .map_or(u64::MAX, |&at| known[at].bytes - digest.bytes);
            let length = file.read(&mut buffer[..until_stop.min(1 << 16) as usize])?;
            digest.add(&buffer[..length]);
            lines += buffer[..length]
                .iter()
                .filter(|&&byte| byte == b'\n')
                .take(2)
                .count();
            while let Some(at) = stops.pop_if(|&mut at| known[at].bytes == digest.bytes) {
                // Every file begins with one that held only the header.
                if lines > 1 && known[at].is_of_same_bytes(&digest.receipt()) {
                    earlier = Some(at);
                }
            }
            if length == 0 && until_stop > 0 {
                return Ok(());
            }
        };
        visit(path, &mut read)
            .map_err(|error| Error::io(format!("cannot read {}: {error}", path.display())))?;
        let receipt = digest.receipt();
        let same = known.iter().position(|it| it.is_of_same_bytes(&receipt));
        Ok(Some((receipt, same.or(earlier))))
    }
}

/// Opens a file, or each one under a folder in the order of their names.
fn visit(path: &Path, read: &mut impl FnMut(File) -> io::Result<()>) -> io::Result<()> {
    if !path.is_dir() {
        return if path.is_file() {
            read(File::open(path)?)
        } else {
            Ok(())
        };
    }
    let mut paths = path
        .read_dir()?
        .map(|it| Ok(it?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| visit(path, read))
}
