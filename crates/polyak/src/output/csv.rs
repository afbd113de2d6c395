//! `--format csv`, and the covariance and replicas of `polyak summary`.

use std::io::{self, Write};

use polyak_present::View;
use polyak_regress::{Fit, JointTest, Term};
use polyak_report::{Cell, CsvWriter};

use crate::console;
use crate::failure::Result;

const TEST_COLUMNS: [&str; 3] = [
    "statistic",
    "degrees_of_freedom",
    "denominator_degrees_of_freedom",
];

/// One line for each term, expression and test. In a series, each line starts with its row count.
pub(super) fn write(
    view: &View,
    is_series: bool,
    with_header: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut csv = CsvWriter::new(out);
    let test_columns = if view.tests().is_empty() {
        &[][..]
    } else {
        &TEST_COLUMNS
    };
    if with_header {
        tell_event(view.fit());
        let estimate = view.estimate_heading().replace(' ', "_");
        let columns = ["name", &estimate, "std_error", "lower", "upper", "p_value"];
        csv.row(
            is_series
                .then_some("rows_used")
                .into_iter()
                .chain(columns)
                .chain(test_columns.iter().copied()),
        )?;
    }
    let terms = view.shown_terms();
    let terms = terms
        .iter()
        .chain(view.estimates())
        .map(|term| (&term.name, term_values(term, test_columns.len())));
    for (name, values) in terms.chain(
        view.tests()
            .iter()
            .map(|(name, test)| (name, test_values(test))),
    ) {
        let rows_used = is_series.then(|| Cell::from(view.fit().rows_used()));
        csv.row(
            rows_used
                .into_iter()
                .chain([name.as_str().into()])
                .chain(values),
        )?;
    }
    csv.flush()
}

/// The rows have no place for the event, which sets every sign. Some outcomes leave no doubt.
fn tell_event(fit: &Fit) {
    let is_plain = |event: &str| ["1", "true", "t", "yes", "y"].contains(&&*event.to_lowercase());
    if let Some(event) = fit.event().filter(|event| !is_plain(event)) {
        console::tell(
            "note",
            format_args!("the event is {event:?}; --levels can make it the other value"),
        );
    }
}

fn term_values(term: &Term, blanks: usize) -> Vec<Cell> {
    let values = [
        term.estimate,
        term.std_error,
        term.lower,
        term.upper,
        term.p_value,
    ];
    values
        .into_iter()
        .chain(vec![None; blanks])
        .map(Cell::from)
        .collect()
}

fn test_values(test: &JointTest) -> Vec<Cell> {
    let mut values = vec![Cell::from(None); 4];
    values.extend([
        test.p_value.into(),
        test.statistic.into(),
        (test.degrees_of_freedom as u64).into(),
        Cell::from(test.denominator_degrees_of_freedom),
    ]);
    values
}

pub(crate) fn print_covariance(fit: &Fit) -> Result<()> {
    let (terms, covariance) = (fit.terms(), fit.covariance()?);
    console::print(|out| {
        let mut csv = CsvWriter::new(out);
        csv.row(["name"].into_iter().chain(names(&terms)))?;
        for (row, term) in terms.iter().enumerate() {
            let values = unless_withheld(&terms, |column| {
                term.std_error.and(Some(covariance[(row, column)]))
            });
            csv.row([term.name.as_str().into()].into_iter().chain(values))?;
        }
        csv.flush()
    })
}

pub(crate) fn print_replicas(fit: &Fit) -> Result<()> {
    let (terms, bootstrap) = (fit.terms(), fit.bootstrap()?);
    console::print(|out| {
        let mut csv = CsvWriter::new(out);
        csv.row(names(&terms))?;
        for replica in bootstrap.replicas().chunks_exact(bootstrap.dim()) {
            csv.row(unless_withheld(&terms, |column| Some(replica[column])))?;
        }
        csv.flush()
    })
}

fn names(terms: &[Term]) -> impl Iterator<Item = &str> {
    terms.iter().map(|term| term.name.as_str())
}

/// A cell for each term: its `value`, or nothing if the fit withholds its standard error.
fn unless_withheld(
    terms: &[Term],
    value: impl Fn(usize) -> Option<f64>,
) -> impl Iterator<Item = Cell> {
    terms
        .iter()
        .enumerate()
        .map(move |(column, term)| term.std_error.and(value(column)).into())
}
