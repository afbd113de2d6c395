//! Reads regular rows in one scan, parsing each number where it lies.
//!
//! It gives up on anything unusual, such as a blank or ragged row or a quote within quotes, and
//! `csv` then reads the whole piece. So it decides nothing, and only saves time.

use memchr::memchr3;

use super::header::Header;
use super::lines::Lines;
use super::syntax::is_blank;
use crate::cell::CellReader;

impl Lines {
    /// The number of rows, each on one line. After `None` the readers hold part of them.
    pub(super) fn read_quickly(
        &self,
        header: &Header,
        readers: &mut [(usize, CellReader)],
    ) -> Option<usize> {
        let (text, delimiter, names) = (&self.text[..], self.syntax.delimiter, header.own_names());
        if self.width < 2
            || self.width != names.len()
            || self.syntax.escape.or(self.syntax.comment).is_some()
            || b"-.0123456789".contains(&delimiter)
        {
            return None;
        }
        let mut columns: Vec<Vec<&mut CellReader>> = names.iter().map(|_| Vec::new()).collect();
        for (position, reader) in readers {
            columns[*position].push(reader);
        }
        let (mut at, mut rows) = (0, 0);
        while at < text.len() {
            let mut starts_blank = false;
            for (column, readers) in columns.iter_mut().enumerate() {
                let (cell, end) = if let [reader] = &mut readers[..]
                    && let Some(length) = reader.push_short_number(text.get(at..)?, delimiter)
                {
                    (&text[at..at + length], at + length)
                } else {
                    let (cell, end) = self.cell_at(at)?;
                    for reader in readers {
                        reader.push_bytes(cell).ok()?;
                    }
                    (cell, end)
                };
                // The row could be blank, or the header again.
                match column {
                    0 => starts_blank = is_blank(cell),
                    1 if starts_blank && is_blank(cell) => return None,
                    1 if cell.trim_ascii() == names[1].as_bytes() => return None,
                    _ => {}
                }
                at = end
                    + match (column + 1 == self.width, &text[end..]) {
                        (false, [next, ..]) if *next == delimiter => 1,
                        (true, [b'\r', b'\n', ..]) => 2,
                        (true, [b'\n' | b'\r', ..] | []) => 1,
                        _ => return None,
                    };
            }
            rows += 1;
        }
        Some(rows)
    }

    /// The content of the cell that starts at `at`, and where the cell ends.
    #[inline]
    fn cell_at(&self, at: usize) -> Option<(&[u8], usize)> {
        let rest = self.text.get(at..)?;
        if let Some(quote) = self.syntax.quote
            && let Some(inside) = rest.strip_prefix(&[quote])
        {
            let length = memchr3(quote, b'\n', b'\r', inside).filter(|&it| inside[it] == quote)?;
            return Some((&inside[..length], at + length + 2));
        }
        let length = memchr3(self.syntax.delimiter, b'\n', b'\r', rest).unwrap_or(rest.len());
        Some((&rest[..length], at + length))
    }
}
