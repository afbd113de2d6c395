//! Finds a text file's header, delimiter and decimal mark.

use std::cmp::Reverse;
use std::collections::HashSet;

use csv::ByteRecord;

use super::header::{Header, folded};
use super::settings::TextOptions;
use super::syntax::{Syntax, is_blank, line_ends};
use crate::cell::{CellRules, Decimal, NumberFormat};
use crate::message::{Setting, message};

/// The header is looked for in this many lines.
pub(super) const HEAD_LINES: usize = 200;

/// The delimiter of a file with one column: no byte of UTF-8.
const NO_DELIMITER: u8 = 0xff;

/// One reading of the start of a file.
pub(super) struct Dialect {
    pub(super) header: Header,
    pub(super) syntax: Syntax,
    /// The offsets of the header's first byte, and of the rows below it.
    pub(super) start: usize,
    pub(super) end: usize,
    /// The header as the file has it, the rows below, and the offset at which each of those starts.
    pub(super) names: ByteRecord,
    pub(super) rows: Vec<ByteRecord>,
    pub(super) starts: Vec<usize>,
    /// The cells in a row, which differs from the header's if only one has a trailing delimiter.
    /// It is unknown until there is a row.
    pub(super) width: Option<usize>,
    /// How many of the wanted columns the header has.
    pub(super) found: usize,
}

impl Dialect {
    /// The header is the row of `head` that names most of the `wanted` columns, so titles and
    /// notes above it do no harm.
    pub(super) fn find(
        source: &str,
        head: &[u8],
        options: &TextOptions,
        wanted: &HashSet<String>,
    ) -> Option<Self> {
        let candidates = match options.delimiter {
            Some(delimiter) => vec![delimiter],
            // Titles and decimal commas can mislead the sniffer, so the names have the last word.
            None => candidates(sniff(head)),
        };
        let readings = candidates
            .into_iter()
            .filter_map(|delimiter| Self::under(delimiter, source, head, options, wanted));
        let mut best = readings
            .min_by_key(|dialect| (Reverse(dialect.found), dialect.header.names.len() == 1))?;
        if best.header.names.len() == 1 && options.delimiter.is_none() && wanted.len() <= 1 {
            (best.syntax.delimiter, best.width) = (NO_DELIMITER, best.width.map(|_| 1));
        }
        if best.found == 0 && !options.lacks_header {
            best.header.doubt = if head.contains(&0) {
                message!(
                    " (it has NUL bytes: for UTF-16 with no byte-order mark, pass {})",
                    Setting::Encoding.to("utf-16le")
                )
            } else {
                message!(
                    " (if the file has no header, pass {} and call the columns V1, V2 and so on; \
                     if the header was misread, pass {}, {} or {})",
                    Setting::NoHeader.on(),
                    Setting::Delimiter,
                    Setting::Skip,
                    Setting::Encoding
                )
            };
        }
        Some(best)
    }

    /// Whether the first rows have runs of spaces between their cells.
    pub(super) fn looks_aligned(&self) -> bool {
        let has_gap = |row: &ByteRecord| row.iter().rev().skip(1).any(is_blank);
        self.syntax.delimiter == b' ' && self.rows.iter().any(has_gap)
    }

    fn under(
        delimiter: u8,
        source: &str,
        head: &[u8],
        options: &TextOptions,
        wanted: &HashSet<String>,
    ) -> Option<Self> {
        let (mut head, syntax) = (head.to_vec(), options.syntax(delimiter));
        syntax.whole_rows(&mut head);
        let (mut reader, mut row) = (syntax.records(&head), ByteRecord::new());
        let (mut rows, mut ends) = (Vec::new(), Vec::new());
        while reader.read_byte_record(&mut row).ok()? {
            if !row.iter().all(is_blank) {
                rows.push(row.clone());
                ends.push(reader.position().byte() as usize);
            }
        }
        let mut widths: Vec<_> = rows.iter().map(ByteRecord::len).collect();
        widths.sort_unstable();
        let usual_width = *widths.get(widths.len() / 2)?;

        let found = |row: &ByteRecord| {
            let names = row
                .iter()
                .map(|cell| folded(&String::from_utf8_lossy(cell)));
            names
                .filter(|name| wanted.contains(name))
                .collect::<HashSet<_>>()
                .len()
        };
        let is_full = |row: &ByteRecord| {
            row.len().abs_diff(usual_width) <= 1
                && 2 * row.iter().filter(|cell| !is_blank(cell)).count() > usual_width
        };
        let searched = if options.skip.is_some() || options.lacks_header {
            1
        } else {
            rows.len()
        };
        let mut best = (0, 0, false);
        for (index, row) in rows[..searched].iter().enumerate() {
            if (found(row), is_full(row)) > (best.1, best.2) {
                best = (index, found(row), is_full(row));
            }
            if best.1 == wanted.len() && best.2 {
                break;
            }
        }

        let start = syntax.start_of(&rows[best.0], &head);
        let mut names = rows[best.0].clone();
        if options.lacks_header {
            let columns = names.len().saturating_sub(options.has_row_names.into());
            names = (1..=columns).map(|column| format!("V{column}")).collect();
        }
        if options.has_row_names {
            names = [&b""[..]].into_iter().chain(&names).collect();
        }
        let skipped = options
            .label_rows
            .unwrap_or(0)
            .saturating_add(usize::from(!options.lacks_header));
        let rows = rows.split_off(best.0.saturating_add(skipped).min(rows.len()));
        let end = match (ends.len() - rows.len())
            .checked_sub(1)
            .map(|last| ends[last])
        {
            Some(end) => end + usize::from(head[end - 1..].starts_with(b"\r\n")),
            None => start,
        };
        Some(Self {
            header: Header::new(source, names.iter().map(String::from_utf8_lossy)),
            syntax,
            start,
            end,
            width: (!rows.is_empty()).then(|| row_width(&names, &rows)),
            found: found(&names),
            starts: rows.iter().map(|row| syntax.start_of(row, &head)).collect(),
            names,
            rows,
        })
    }
}

/// The delimiters to try, best first. A space comes last, since it may be padding.
fn candidates(sniffed: Option<u8>) -> Vec<u8> {
    let mut candidates = b",;\t|".to_vec();
    candidates.sort_by_key(|&delimiter| Some(delimiter) != sniffed);
    candidates.extend(sniffed.filter(|sniffed| !b",;\t| ".contains(sniffed)));
    candidates.push(b' ');
    candidates
}

fn sniff(head: &[u8]) -> Option<u8> {
    const SAMPLE_BYTES: usize = 1 << 13;
    let end = line_ends(head)
        .take_while(|&end| end <= SAMPLE_BYTES)
        .last();
    let sample = &head[..end.unwrap_or(head.len().min(SAMPLE_BYTES))];
    // The sniffer uses rayon, and every thread of the global pool may be waiting for these rows.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .ok()?;
    let sniffed = pool.install(|| csv_nose::Sniffer::new().sniff_bytes(sample).ok())?;
    let delimiter = sniffed.dialect.delimiter;
    delimiter.is_ascii().then_some(delimiter)
}

fn row_width(names: &ByteRecord, rows: &[ByteRecord]) -> usize {
    let width = rows[0].len();
    let spare_is_blank = |row: &ByteRecord| row.iter().skip(width.min(names.len())).all(is_blank);
    let mostly = 2 * rows.iter().filter(|row| row.len() == width).count() > rows.len();
    if mostly && spare_is_blank(names) && spare_is_blank(&rows[0]) {
        width
    } else {
        names.len()
    }
}

/// The decimal mark that the numbers in `rows` prove, if any. The columns `used` decide, and the
/// others only if those prove nothing.
pub(super) fn decimal_of(
    rows: &[u8],
    syntax: Syntax,
    used: &[usize],
    rules: &CellRules,
) -> Option<Decimal> {
    const ENOUGH: i64 = 100;
    let between_digits = |at: usize| {
        at > 0 && rows[at - 1].is_ascii_digit() && rows.get(at + 1).is_some_and(u8::is_ascii_digit)
    };
    memchr::memchr2_iter(b'.', b',', rows).find(|&at| between_digits(at))?;
    // Points less commas, in the other columns and in those used.
    let mut leads = [0i64; 2];
    for row in syntax
        .records(rows)
        .into_byte_records()
        .map_while(Result::ok)
    {
        for (position, cell) in row
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.contains(&b'.') || cell.contains(&b','))
        {
            if let Some(decimal) =
                rules.read(String::from_utf8_lossy(cell).trim(), Decimal::shown_by)
            {
                leads[usize::from(used.binary_search(&position).is_ok())] +=
                    if decimal == Decimal::Point { 1 } else { -1 };
            }
        }
        if leads[1].abs() >= ENOUGH {
            break;
        }
    }
    let lead = leads.into_iter().rfind(|&lead| lead != 0)?;
    Some(if lead > 0 {
        Decimal::Point
    } else {
        Decimal::Comma
    })
}

/// The format until a number proves the mark. Semicolons are the sign of decimal commas.
pub(super) fn presumed_format(delimiter: u8) -> NumberFormat {
    if delimiter == b';' {
        NumberFormat::Unknown
    } else {
        NumberFormat::LikelyPoint
    }
}
