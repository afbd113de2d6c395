//! The table of a regression's coefficients.

use crate::markup::Element;
use crate::{Cell, Table, number, printable};

/// One row of a [`CoefficientTable`]. A number that is `None` is shown as a dash.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coefficient {
    pub(crate) name: String,
    pub(crate) estimate: Option<f64>,
    pub(crate) std_error: Option<f64>,
    lower: Option<f64>,
    upper: Option<f64>,
    pub(crate) p_value: Option<f64>,
    degrees_of_freedom: Option<f64>,
    pub(crate) note: String,
}

impl Coefficient {
    /// A term and its estimate.
    pub fn new(name: impl Into<String>, estimate: Option<f64>) -> Self {
        Self {
            name: name.into(),
            estimate,
            ..Self::default()
        }
    }

    /// Sets the standard error, which also decides where the row's numbers are rounded.
    #[must_use]
    pub fn std_error(self, std_error: Option<f64>) -> Self {
        Self { std_error, ..self }
    }

    /// Sets the ends of the interval.
    #[must_use]
    pub fn interval(self, lower: Option<f64>, upper: Option<f64>) -> Self {
        Self {
            lower,
            upper,
            ..self
        }
    }

    /// Sets the p-value.
    #[must_use]
    pub fn p_value(self, p_value: Option<f64>) -> Self {
        Self { p_value, ..self }
    }

    /// Sets the degrees of freedom of a t interval. A table has their column if any row has them.
    #[must_use]
    pub fn degrees_of_freedom(self, degrees_of_freedom: Option<f64>) -> Self {
        Self {
            degrees_of_freedom,
            ..self
        }
    }

    /// Sets a word or two for the end of the row, such as why its numbers are missing.
    #[must_use]
    pub fn note(self, note: impl Into<String>) -> Self {
        Self {
            note: note.into(),
            ..self
        }
    }

    fn cells(&self, with_degrees: bool) -> Vec<Cell> {
        let cell = |value: Option<f64>, show: &dyn Fn(f64) -> String| {
            value.map_or(None.into(), |value| Cell::number(value, show(value)))
        };
        let rounded = |value| number::to_error(value, self.std_error.unwrap_or(0.0));
        let mut cells = vec![self.name.as_str().into()];
        cells.extend(
            [self.estimate, self.std_error, self.lower, self.upper]
                .map(|value| cell(value, &rounded)),
        );
        let degrees = |value: f64| format!("{value:.0$}", usize::from(value < 10.0));
        cells.extend(with_degrees.then(|| cell(self.degrees_of_freedom, &degrees)));
        cells.push(cell(self.p_value, &number::p_value));
        cells.extend((!self.note.is_empty()).then(|| self.note.as_str().into()));
        cells
    }
}

/// A regression's result as statisticians expect it: a title, a row for each term, then facts
/// about the fit and its warnings.
#[derive(Clone, Debug, PartialEq)]
pub struct CoefficientTable {
    title: String,
    level: f64,
    term_heading: String,
    estimate_heading: String,
    terms: Vec<Coefficient>,
    facts: Vec<(String, String)>,
    further: Vec<Table>,
    warnings: Vec<String>,
}

impl CoefficientTable {
    /// An empty table whose intervals are at `level`, such as 0.95.
    pub fn new(title: impl Into<String>, level: f64) -> Self {
        Self {
            title: title.into(),
            level,
            term_heading: "term".into(),
            estimate_heading: "estimate".into(),
            terms: Vec::new(),
            facts: Vec::new(),
            further: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Renames the first column.
    #[must_use]
    pub fn term_heading(self, heading: impl Into<String>) -> Self {
        Self {
            term_heading: heading.into(),
            ..self
        }
    }

    /// Renames the column of estimates, to `odds ratio` for example.
    #[must_use]
    pub fn estimate_heading(self, heading: impl Into<String>) -> Self {
        Self {
            estimate_heading: heading.into(),
            ..self
        }
    }

    /// Adds a row.
    #[must_use]
    pub fn term(mut self, term: Coefficient) -> Self {
        self.terms.push(term);
        self
    }

    /// Adds a line under the table.
    #[must_use]
    pub fn fact(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.facts.push((name.into(), value.into()));
        self
    }

    /// Adds a further table after the facts.
    #[must_use]
    pub fn followed_by(mut self, table: Table) -> Self {
        self.further.push(table);
        self
    }

    /// Adds a warning at the end.
    #[must_use]
    pub fn warning(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }

    /// The terms alone.
    pub fn table(&self) -> Table {
        let level = number::percent(self.level);
        let (lower, upper) = (format!("lower {level}"), format!("upper {level}"));
        let with_degrees = self
            .terms
            .iter()
            .any(|term| term.degrees_of_freedom.is_some());
        let headings = [
            &*self.term_heading,
            &self.estimate_heading,
            "std. error",
            &lower,
            &upper,
        ];
        let mut table = Table::new(
            headings
                .into_iter()
                .chain(with_degrees.then_some("df"))
                .chain(["p-value"]),
        );
        self.terms
            .iter()
            .for_each(|term| table.push(term.cells(with_degrees)));
        table
    }

    /// Everything, for a terminal.
    pub fn to_text(&self) -> String {
        let width = self
            .facts
            .iter()
            .map(|(name, _)| name.chars().count())
            .max()
            .unwrap_or(0)
            + 1;
        let facts = self
            .facts
            .iter()
            .map(|(name, value)| format!("{:width$} {value}", format!("{name}:")));
        let warnings = self
            .warnings
            .iter()
            .map(|warning| format!("warning: {warning}"));
        let title = (!self.title.is_empty()).then(|| self.title.clone());
        let blocks = [lines(title), self.table().to_text(), lines(facts)];
        blocks
            .into_iter()
            .chain(self.further.iter().map(Table::to_text))
            .chain([lines(warnings)])
            .filter(|block| !block.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Everything, as an HTML fragment for a notebook.
    pub fn to_html(&self) -> String {
        let bold = |text: &str| Element::new("strong").text(text);
        let line = |name: &str, text: &str| {
            Element::new("div")
                .child(bold(&format!("{name}: ")))
                .text(text)
        };
        Element::new("div")
            .child(Element::new("p").child(bold(&self.title)))
            .child(self.table().html())
            .children(self.facts.iter().map(|(name, value)| line(name, value)))
            .children(self.further.iter().map(Table::html))
            .children(self.warnings.iter().map(|warning| line("Warning", warning)))
            .to_string()
    }
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines
        .into_iter()
        .map(|line| format!("{}\n", printable(&line)))
        .collect()
}
