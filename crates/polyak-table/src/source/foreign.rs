//! Formats that are not read, so that a refusal can say what the file is.

use super::syntax::first_line;
use crate::cell::advice::is_number;

pub(super) fn refusal(format: &str) -> String {
    format!("it is {format}; save it as CSV (plain, gzip or zstd) or as Parquet")
}

/// The format that starts with these four bytes, which no table's header would.
pub(super) fn by_magic(magic: &[u8]) -> Option<&'static str> {
    Some(match magic {
        b"PK\x03\x04" => "a workbook (an Excel or OpenDocument spreadsheet) or a zip archive",
        b"\xd0\xcf\x11\xe0" => "a workbook (an Excel spreadsheet)",
        [b'B', b'Z', b'h', b'1'..=b'9'] => "compressed with bzip2",
        b"\xfd7zX" => "compressed with xz",
        b"7z\xbc\xaf" => "a 7-Zip archive",
        b"\x04\x22\x4d\x18" => "compressed with lz4",
        [0x1f, 0x8b, ..] => "compressed twice",
        [0x68..=0x73, 1 | 2, 1, 0] => "a Stata file",
        b"$FL2" | b"$FL3" => "an SPSS file",
        b"X\n\0\0" => "an R data file",
        b"\x89HDF" => "an HDF5 file",
        b"\x93NUM" => "a NumPy array",
        b"Obj\x01" => "an Avro file",
        _ => return None,
    })
}

/// The format of a file that starts with `text`, and in which the wanted columns were not found.
pub(super) fn by_start(text: &[u8]) -> Option<&'static str> {
    const STARTS: [(&[u8], &str); 10] = [
        (b"<stata_dta>", "a Stata file"),
        (b"\0\0\0\0\0\0\0\0\0\0\0\0", "a SAS file, or damaged"),
        (b"HEADER RECORD***", "a SAS transport file"),
        (b"ARROW1\0", "an Arrow (Feather) file"),
        (b"SQLite format 3", "an SQLite database"),
        (b"RDX3\n", "an R data file"),
        (b"<?xml", "XML"),
        (b"<!DOCTYPE", "HTML"),
        (b"<html", "HTML"),
        (b"{", "JSON or JSON Lines"),
    ];
    let text = text.trim_ascii_start();
    let in_list = text.strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
    if let Some((_, format)) = STARTS.iter().find(|(start, _)| text.starts_with(start)) {
        Some(format)
    } else if let Some([b'{' | b'[', ..]) = in_list {
        Some("JSON")
    } else {
        is_libsvm(&String::from_utf8_lossy(first_line(text))).then_some("in LIBSVM's sparse format")
    }
}

/// Whether `line` is an outcome and its features, as in `+1 3:0.5 17:1`.
fn is_libsvm(line: &str) -> bool {
    let mut words = line
        .split_whitespace()
        .take_while(|word| *word != "#")
        .peekable();
    let is_feature = |word: &str| {
        word.split_once(':')
            .is_some_and(|(index, value)| (index == "qid" || is_number(index)) && is_number(value))
    };
    words.next().is_some_and(is_number) && words.peek().is_some() && words.all(is_feature)
}
