//! Several models' estimates in one table, as journals print them.

use std::collections::HashMap;
use std::io::{self, Write};
use std::iter::once;

use crate::markup::Element;
use crate::text::{latex, markdown};
use crate::{Cell, Coefficient, CsvWriter, Table, number, printable};

/// A table with a column for each model. Its rows come in parts, and notes stand under it.
///
/// ```
/// use polyak_report::{Coefficient, SideBySide};
///
/// let mut table = SideBySide::new(["short", "long"]);
/// table.estimate(0, Coefficient::new("x", Some(1.5)).std_error(Some(0.25)));
/// table.fact(1, "Rows", 1200_u64.into());
/// assert!(table.to_markdown().contains("| x | 1.500 |  |\n|  | (0.250) |  |\n"));
/// ```
#[derive(Clone, Debug)]
pub struct SideBySide {
    names: Vec<String>,
    /// Never empty. Rows are added to the last.
    parts: Vec<Part>,
    notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
struct Part {
    key: String,
    heading: String,
    rows: Vec<Row>,
    places: HashMap<String, usize>,
}

#[derive(Clone, Debug)]
struct Row {
    name: String,
    entries: Vec<Option<Entry>>,
}

#[derive(Clone, Debug)]
enum Entry {
    Fact(Cell),
    Estimate(Coefficient),
}

impl SideBySide {
    /// An empty table with these columns.
    pub fn new(names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            names: names.into_iter().map(Into::into).collect(),
            parts: vec![Part::default()],
            notes: Vec::new(),
        }
    }

    /// Starts a part, which is left out if it gets no rows. CSV calls it `key`, and the other
    /// formats show its `heading`, unless that is empty.
    pub fn part(&mut self, key: impl Into<String>, heading: impl Into<String>) {
        self.parts.push(Part {
            key: key.into(),
            heading: heading.into(),
            ..Part::default()
        });
    }

    /// Puts a cell in this part's row of that name, which is added if it is new. A column that the
    /// table lacks is ignored.
    pub fn fact(&mut self, column: usize, row: impl Into<String>, cell: Cell) {
        self.set(column, row.into(), Entry::Fact(cell));
    }

    /// As [`fact`](Self::fact), for an estimate. Its note follows it, as a star does, and its
    /// standard error stands under it in brackets.
    pub fn estimate(&mut self, column: usize, estimate: Coefficient) {
        self.set(column, estimate.name.clone(), Entry::Estimate(estimate));
    }

    /// Adds a note under the table.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn set(&mut self, column: usize, name: String, entry: Entry) {
        let Some(Part { rows, places, .. }) = self.parts.last_mut() else {
            return;
        };
        let place = *places.entry(name).or_insert_with_key(|name| {
            let (name, entries) = (name.clone(), vec![None; self.names.len()]);
            rows.push(Row { name, entries });
            rows.len() - 1
        });
        if let Some(place) = rows[place].entries.get_mut(column) {
            *place = Some(entry);
        }
    }

    /// Aligned columns for a terminal, with an empty line between parts.
    pub fn to_text(&self) -> String {
        let notes = self.notes.iter().map(|it| format!("{}\n", printable(it)));
        let gap = (!self.notes.is_empty()).then(|| "\n".to_owned());
        let table = once(self.table(true).to_text());
        table.chain(gap).chain(notes).collect()
    }

    /// An HTML fragment.
    pub fn to_html(&self) -> String {
        Element::new("div")
            .child(self.table(false).html())
            .children(self.notes.iter().map(|it| Element::new("div").text(it)))
            .to_string()
    }

    /// A table in GitHub's Markdown, and a paragraph for each note.
    pub fn to_markdown(&self) -> String {
        let paragraph = |note: &String| {
            let text = markdown(note.trim_start());
            let opens_block = text.starts_with(['#', '-', '+']);
            format!("\n{}{text}\n", if opens_block { "\\" } else { "" })
        };
        once(self.table(false).to_markdown())
            .chain(self.notes.iter().map(paragraph))
            .collect()
    }

    /// A `tabular` that needs no package, and a paragraph for each note.
    pub fn to_latex(&self) -> String {
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let names = self.names.iter().map(|name| latex(name));
        let mut text = format!(
            "\\begin{{tabular}}{{l{}}}\n\\hline\n{}\\hline\n",
            "c".repeat(self.names.len()),
            line(once(String::new()).chain(names).collect())
        );
        for part in self.filled_parts() {
            for cells in part.lines(self.names.len()) {
                text += &line(cells.iter().map(Cell::latex).collect());
            }
            text += "\\hline\n";
        }
        text += "\\end{tabular}\n";
        for note in &self.notes {
            text += &format!("\n{{\\footnotesize {}\\par}}\n", latex(note));
        }
        text
    }

    /// Writes the columns `part`, `name` and `statistic`, and then one for each model, as
    /// [`CsvWriter`] does. An estimate, its standard error and its p-value are a row each, since a
    /// spreadsheet reads a number in brackets as negative. A note is a row whose `name` holds it.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(out);
        let names = self.names.iter().map(String::as_str);
        csv.row(["part", "name", "statistic"].into_iter().chain(names))?;
        let mut write = |labels: [&str; 3], cells: Vec<Cell>| {
            csv.row(labels.map(Cell::from).into_iter().chain(cells))
        };
        for part in &self.parts {
            for row in &part.rows {
                let mut write = |statistic, cells| write([&part.key, &row.name, statistic], cells);
                let first = if row.has_estimate() { "estimate" } else { "" };
                write(first, row.cells(true, |it| it.estimate.into()))?;
                if row.has_estimate() {
                    write("std_error", row.cells(false, |it| it.std_error.into()))?;
                    write("p_value", row.cells(false, |it| it.p_value.into()))?;
                }
                let marks = row.cells(false, |it| it.note.as_str().into());
                if marks.iter().any(|mark| !mark.shown().is_empty()) {
                    write("mark", marks)?;
                }
            }
        }
        for note in &self.notes {
            write(["note", note, ""], vec!["".into(); self.names.len()])?;
        }
        csv.flush()
    }

    fn filled_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.rows.is_empty())
    }

    fn table(&self, with_gaps: bool) -> Table {
        let mut table = Table::new(once("").chain(self.names.iter().map(String::as_str)));
        for (index, part) in self.filled_parts().enumerate() {
            if with_gaps && index > 0 {
                table.push([""]);
            }
            // Only estimates line up at their points. A fact ends where its column's name does.
            let has_estimates = part.rows.iter().any(Row::has_estimate);
            let flush = |cell: Cell| match has_estimates {
                true => cell,
                false => cell.shown().into_owned().into(),
            };
            let lines = part.lines(self.names.len());
            lines.for_each(|line| table.push(line.into_iter().map(flush)));
        }
        table
    }
}

impl Part {
    /// What a reader sees, with each row's name in its first cell.
    fn lines(&self, columns: usize) -> impl Iterator<Item = Vec<Cell>> {
        let line = |name: &str, cells: Vec<Cell>| once(name.into()).chain(cells).collect();
        let heading = (!self.heading.is_empty()) //
            .then(|| line(&self.heading, vec!["".into(); columns]));
        let rows = self.rows.iter().flat_map(move |row| {
            let errors = row.has_estimate().then(|| row.cells(false, bracketed));
            once(line(&row.name, row.cells(true, marked))).chain(errors.map(|it| line("", it)))
        });
        heading.into_iter().chain(rows)
    }
}

impl Row {
    fn has_estimate(&self) -> bool {
        let mut entries = self.entries.iter().flatten();
        entries.any(|entry| matches!(entry, Entry::Estimate(_)))
    }

    /// A cell for each column: `show` of an estimate, and any fact if this line is `with_facts`.
    fn cells(&self, with_facts: bool, show: impl Fn(&Coefficient) -> Cell) -> Vec<Cell> {
        let cell = |entry: &Option<Entry>| match entry {
            Some(Entry::Estimate(estimate)) => show(estimate),
            Some(Entry::Fact(cell)) if with_facts => cell.clone(),
            _ => "".into(),
        };
        self.entries.iter().map(cell).collect()
    }
}

fn marked(term: &Coefficient) -> Cell {
    let rounded = |value| number::to_error(value, term.std_error.unwrap_or(0.0));
    let shown = term.estimate.map_or("-".into(), rounded);
    Cell::number(term.estimate.unwrap_or(f64::NAN), shown + &term.note)
}

fn bracketed(term: &Coefficient) -> Cell {
    term.std_error.map_or("".into(), |error| {
        Cell::number(error, format!("({})", number::to_error(error, error)))
    })
}
