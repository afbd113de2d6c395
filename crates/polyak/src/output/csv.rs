//! `--format csv`, and the covariance and replicas of `polyak summary`.

use std::io::{self, Write};

use polyak_present::View;
use polyak_regress::{Fit, JointTest, Term};
use polyak_report::{Cell, CsvWriter};

use super::Layout;
use crate::console;
use crate::failure::Result;

const TERM_VALUES: usize = 5;
const TEST_COLUMNS: [&str; 3] = [
    "statistic",
    "degrees_of_freedom",
    "denominator_degrees_of_freedom",
];

/// One line for each term, and for whatever was asked for besides. In a series, each line starts
/// with its row count.
pub(super) fn write(
    view: &View,
    layout: Layout,
    with_header: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut csv = CsvWriter::new(out);
    let test_columns = if view.tests().is_empty() {
        &[][..]
    } else {
        &TEST_COLUMNS
    };
    // A margin has the name of a term, and a statistic may.
    let names_parts = view.margins().is_ok() || layout.with_statistics;
    if with_header {
        tell_event(view.fit());
        let estimate = view.estimate_heading().replace(' ', "_");
        let columns = ["name", &estimate, "std_error", "lower", "upper", "p_value"];
        csv.row(
            (layout.is_series.then_some("rows_used").into_iter())
                .chain(columns)
                .chain(test_columns.iter().copied())
                .chain(names_parts.then_some("part")),
        )?;
    }
    let mut line = |part: &str, name: &str, mut values: Vec<Cell>| {
        values.resize(TERM_VALUES + test_columns.len(), None.into());
        let rows_used = layout.is_series.then(|| view.fit().rows_used().into());
        let cells = rows_used.into_iter().chain([name.into()]).chain(values);
        csv.row(cells.chain(names_parts.then(|| Cell::from(part))))
    };
    for (part, terms) in [
        ("term", &view.shown_terms()[..]),
        ("dispersion", view.dispersion().cloned().as_slice()),
        ("margin", view.margins().unwrap_or_default()),
        ("estimate", view.estimates()),
    ] {
        for term in terms {
            line(part, &term.name, term_values(term).map(Cell::from).into())?;
        }
    }
    for (name, test) in view.tests() {
        line("test", name, test_values(test))?;
    }
    if layout.with_statistics {
        let statistics = view.fit().statistics();
        for (name, value) in [
            ("r_squared", statistics.r_squared),
            ("log_likelihood", statistics.log_likelihood),
            ("deviance", statistics.deviance),
            ("outcome_mean", statistics.outcome_mean),
        ] {
            line("statistic", name, vec![value.into()])?;
        }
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

fn term_values(term: &Term) -> [Option<f64>; TERM_VALUES] {
    [
        term.estimate,
        term.std_error,
        term.lower,
        term.upper,
        term.p_value,
    ]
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
