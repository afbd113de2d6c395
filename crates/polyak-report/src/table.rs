//! Tables as text, HTML, Markdown and CSV.

use std::io::{self, Write};

use comfy_table::{CellAlignment, presets};

use crate::markup::Element;
use crate::text::{markdown, shorten};
use crate::{Cell, CsvWriter, printable};

/// One longer cell would pad every line of a text table to its length.
const WIDEST_CELL: usize = 200;

/// Rows of [`Cell`]s under a header. Numbers are set to the right, with their decimal points in line.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    headers: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table with no rows yet.
    pub fn new(headers: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            headers: headers.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row. A short one is filled with empty cells, and a long one adds unnamed columns.
    pub fn push(&mut self, cells: impl IntoIterator<Item: Into<Cell>>) {
        let mut row: Vec<Cell> = cells.into_iter().map(Into::into).collect();
        if row.len() > self.headers.len() {
            self.headers.resize(row.len(), String::new());
            self.rows
                .iter_mut()
                .for_each(|earlier| earlier.resize(row.len(), "".into()));
        }
        row.resize(self.headers.len(), "".into());
        self.rows.push(row);
    }

    /// Aligned columns for a terminal, each line ending in a line break. A cell of over 200
    /// characters loses its middle.
    pub fn to_text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(self.headers.iter().map(|header| printable(header)));
        let pad = |(cell, padding): (&Cell, usize)| {
            format!(
                "{}{:padding$}",
                shorten(&printable(&cell.shown()), WIDEST_CELL),
                ""
            )
        };
        let decimals = self.decimals();
        for row in &self.rows {
            table.add_row(padded(row, &decimals).map(pad));
        }
        for (column, numeric) in table.column_iter_mut().zip(self.numeric_columns()) {
            column.set_padding((0, 2));
            if numeric {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt() + "\n"
    }

    /// A `<table>` element.
    pub fn to_html(&self) -> String {
        self.html().to_string()
    }

    /// A table in GitHub's Markdown, each line ending in a line break.
    pub fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = |numeric| String::from(if numeric { "---:" } else { "---" });
        let row = |row: &Vec<Cell>| line(row.iter().map(|it| markdown(&it.shown())).collect());
        line(self.headers.iter().map(|it| markdown(it)).collect())
            + &line(self.numeric_columns().into_iter().map(rule).collect())
            + &self.rows.iter().map(row).collect::<String>()
    }

    /// Writes the table as [`CsvWriter`] does.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut writer = CsvWriter::new(out);
        writer.row(self.headers.iter().map(String::as_str))?;
        self.rows
            .iter()
            .try_for_each(|row| writer.row(row.iter().cloned()))?;
        writer.flush()
    }

    pub(crate) fn html(&self) -> Element {
        let (numeric, decimals) = (self.numeric_columns(), self.decimals());
        let line = |cells: Vec<Element>| {
            // Inline, so that the table looks right in a notebook, which has no style sheet of ours.
            Element::new("tr").children(cells.into_iter().zip(&numeric).map(|(cell, &numeric)| {
                cell.set(
                    "style",
                    if numeric {
                        "text-align:right;white-space:nowrap"
                    } else {
                        "text-align:left"
                    },
                )
            }))
        };
        let pad = |(cell, padding): (&Cell, usize)| {
            let space = Element::new("span").set("style", format_args!("padding-left:{padding}ch"));
            cell.html().children((padding > 0).then_some(space))
        };
        let header = line(
            self.headers
                .iter()
                .map(|header| Element::new("th").text(header))
                .collect(),
        );
        let rows = self
            .rows
            .iter()
            .map(|row| line(padded(row, &decimals).map(pad).collect()));
        Element::new("table")
            .child(Element::new("thead").child(header))
            .child(Element::new("tbody").children(rows))
    }

    /// For each column, the most characters that follow a number's whole part.
    fn decimals(&self) -> Vec<usize> {
        let most = |column: usize| {
            self.rows
                .iter()
                .filter_map(|row| row[column].decimals())
                .max()
        };
        (0..self.headers.len())
            .map(|column| most(column).unwrap_or(0))
            .collect()
    }

    fn numeric_columns(&self) -> Vec<bool> {
        (0..self.headers.len())
            .map(|column| self.rows.iter().any(|row| row[column].is_number()))
            .collect()
    }
}

/// Each cell with the spaces after it that line up its decimal point with the column's.
fn padded<'a>(row: &'a [Cell], decimals: &'a [usize]) -> impl Iterator<Item = (&'a Cell, usize)> {
    row.iter()
        .zip(decimals)
        .map(|(cell, most)| (cell, cell.decimals().map_or(0, |own| most - own)))
}
