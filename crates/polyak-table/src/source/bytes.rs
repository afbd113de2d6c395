//! From a file's bytes to UTF-8.

use std::collections::HashSet;
use std::io::{self, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::foreign;

pub(super) type Bytes<'a> = Box<dyn Read + 'a>;

/// The most text that a guess of the encoding rests on.
const SAMPLE_BYTES: usize = 1 << 16;

pub(super) enum Content<'a> {
    Text(Bytes<'a>),
    Parquet(Bytes<'a>),
}

/// Undoes gzip or zstd, and tells text from Parquet.
pub(super) fn unpack(bytes: Bytes<'_>) -> io::Result<Content<'_>> {
    let (magic, bytes) = peek(bytes, 4)?;
    let (magic, bytes) = match magic[..] {
        [0x1f, 0x8b, ..] => peek(Box::new(flate2::read::MultiGzDecoder::new(bytes)), 4)?,
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut decoder = zstd::Decoder::new(bytes)?;
            // The widest window that `zstd --long` writes. Only a file that has it needs the memory.
            decoder.window_log_max(if usize::BITS < 64 { 30 } else { 31 })?;
            peek(Box::new(decoder), 4)?
        }
        _ => (magic, bytes),
    };
    match foreign::by_magic(&magic) {
        Some(format) => Err(io::Error::other(foreign::refusal(format))),
        // A header may start with these letters too, but then goes on in text.
        None if magic == b"PAR1" => parquet_or_text(bytes),
        None => Ok(Content::Text(bytes)),
    }
}

/// The first `length` bytes, and a reader that still has them.
fn peek(mut bytes: Bytes<'_>, length: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(length).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

fn parquet_or_text(bytes: Bytes<'_>) -> io::Result<Content<'_>> {
    let (start, bytes) = peek(bytes, 8)?;
    let is_binary = start
        .iter()
        .any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    Ok(if is_binary {
        Content::Parquet(bytes)
    } else {
        Content::Text(bytes)
    })
}

/// Decodes to UTF-8. The detector is asked at the first byte that is not ASCII, however late.
pub(super) struct Decoder<'a> {
    bytes: Bytes<'a>,
    is_settled: bool,
    is_file: bool,
}

impl<'a> Decoder<'a> {
    /// Only a file may be read further ahead than was asked, since a pipe may keep us waiting.
    pub(super) fn new(
        bytes: Bytes<'a>,
        encoding: Option<&'static Encoding>,
        is_file: bool,
    ) -> io::Result<Self> {
        let (start, bytes) = peek(bytes, 3)?;
        let encoding = Encoding::for_bom(&start)
            .map(|(marked, _)| marked)
            .or(encoding);
        let bytes = match encoding {
            Some(encoding) => decoded(bytes, encoding),
            None => bytes,
        };
        Ok(Self {
            bytes,
            is_settled: encoding.is_some(),
            is_file,
        })
    }

    fn settle(&mut self, mut sample: Vec<u8>, first: usize) -> io::Result<()> {
        let mut bytes = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        // A few bytes more complete the first character.
        let wanted = first + if self.is_file { SAMPLE_BYTES } else { 2 };
        bytes
            .by_ref()
            .take(wanted.saturating_sub(sample.len()) as u64)
            .read_to_end(&mut sample)?;
        let encoding = guess(&sample[..sample.len().min(first + SAMPLE_BYTES)]);
        self.bytes = decoded(Box::new(Cursor::new(sample).chain(bytes)), encoding);
        self.is_settled = true;
        Ok(())
    }
}

impl Read for Decoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        if self.is_settled {
            return Ok(length);
        }
        let first = Encoding::ascii_valid_up_to(&buffer[..length]);
        if first == length {
            return Ok(length);
        }
        self.settle(buffer[..length].to_vec(), first)?;
        self.bytes.read(buffer)
    }
}

/// The detector expects prose. A table has a few words many times, so it gets each once, and a
/// Western domain as its hint: without one, it takes `Tromsø` for Baltic and `£5` for Polish.
fn guess(sample: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut seen = HashSet::new();
    for cell in sample.split_inclusive(|byte| b",;\t\r\n".contains(byte)) {
        if !cell.is_ascii() && seen.insert(cell) {
            detector.feed(cell, false);
        }
    }
    detector.guess(Some(b"de"), Utf8Detection::Allow)
}

/// UTF-8 passes unchecked, so that a bad byte in a cell in use is an error and not a `�`.
fn decoded<'a>(bytes: Bytes<'a>, encoding: &'static Encoding) -> Bytes<'a> {
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Box::new(decoder)
}
