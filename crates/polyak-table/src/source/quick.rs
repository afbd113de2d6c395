//! Reads regular rows in one scan, parsing each number where it lies.
//!
//! It gives up on anything unusual, such as a blank or ragged row or a quote within quotes, and
//! `csv` then reads the whole piece. So it decides nothing, and only saves time.

use memchr::memchr3;

use super::header::Header;
use super::lines::Lines;
use super::syntax::{first_line, is_blank};
use crate::cell::{CellReader, leading_number};

enum Column<'a, 'b> {
    /// With its one reader, and its decimal mark.
    Numbers(&'a mut CellReader<'b>, u8),
    /// With all its readers, which may be none.
    Other(Vec<&'a mut CellReader<'b>>),
}

impl Lines {
    /// The number of rows, each on one line. After `None` the readers hold part of them.
    #[inline(never)]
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
        let mut columns: Vec<Column> = names.iter().map(|_| Column::Other(Vec::new())).collect();
        for (position, reader) in readers {
            if let Column::Other(readers) = &mut columns[*position] {
                readers.push(reader);
            }
        }
        // A repeated header is told by its second name, which must not pass for a number.
        let is_second_a_word = !names[1].starts_with(|first: char| "-0123456789".contains(first));
        for (position, column) in columns.iter_mut().enumerate() {
            if let Column::Other(readers) = column
                && (position != 1 || is_second_a_word)
                && let [reader] = &readers[..]
                && let Some(mark) = reader.mark_of_numbers().filter(|&mark| mark != delimiter)
            {
                *column = Column::Numbers(readers.remove(0), mark);
            }
        }
        let line_end = text.get(first_line(text).len()).copied().unwrap_or(b'\n');
        let (mut at, mut rows) = (0, 0);
        while at < text.len() {
            let mut starts_blank = false;
            for (position, column) in columns.iter_mut().enumerate() {
                let is_last = position + 1 == self.width;
                let readers = match column {
                    Column::Numbers(reader, mark) => {
                        if let Some((number, length, next)) = leading_number(text.get(at..)?, *mark)
                            && next == if is_last { line_end } else { delimiter }
                        {
                            reader.push_parsed(number);
                            at += length + 1;
                            at += usize::from(next == b'\r' && text.get(at) == Some(&b'\n'));
                            continue;
                        }
                        std::slice::from_mut(reader)
                    }
                    Column::Other(readers) => readers,
                };
                let (cell, end) = self.cell_at(at)?;
                for reader in readers {
                    reader.push_bytes(cell).ok()?;
                }
                // The row could be blank, or the header again.
                match position {
                    0 => starts_blank = is_blank(cell),
                    1 if starts_blank && is_blank(cell) => return None,
                    1 if cell.trim_ascii() == names[1].as_bytes() => return None,
                    _ => {}
                }
                at = end
                    + match (is_last, &text[end..]) {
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
