//! The rounded tables, for the terminal and the report.

use polyak_regress::{Term, TestKind, WarningCode};
use polyak_report::{Cell, Coefficient, CoefficientTable, Table, number};

use super::View;

pub(super) fn render(view: &View) -> String {
    let table = view
        .facts()
        .into_iter()
        .fold(coefficients(view), |table, (name, value)| {
            table.fact(name, value)
        });
    let answers = answers(view).map(|answer| format!("\n{}", answer.to_text()));
    [table.to_text()].into_iter().chain(answers).collect()
}

pub(super) fn coefficients(view: &View) -> CoefficientTable {
    let table = CoefficientTable::new(view.fit.title(), view.level)
        .estimate_heading(view.estimate_heading());
    let has_few_degrees = view.fit.has_few_degrees(view.kind);
    let note = |term: &Term| {
        view.fit
            .warning_on(&term.name)
            .map_or("", WarningCode::as_str)
    };
    let rows = view
        .shown_terms()
        .into_iter()
        .map(|term| row(&term, has_few_degrees).note(note(&term)));
    rows.fold(table, CoefficientTable::term)
}

/// The tables that answer `--estimate` and `--test`, if they were given.
pub(super) fn answers(view: &View) -> impl Iterator<Item = Table> {
    let estimates = (!view.estimates.is_empty()).then(|| {
        let table = CoefficientTable::new("", view.level);
        let has_few_degrees = view.fit.has_few_degrees(view.kind);
        view.estimates
            .iter()
            .map(|term| row(term, has_few_degrees))
            .fold(table, CoefficientTable::term)
            .table()
    });
    estimates
        .into_iter()
        .chain((!view.tests.is_empty()).then(|| tests(view)))
}

fn row(term: &Term, with_degrees: bool) -> Coefficient {
    Coefficient::new(&term.name, term.estimate)
        .std_error(term.std_error)
        .interval(term.lower, term.upper)
        .p_value(term.p_value)
        .degrees_of_freedom(term.degrees_of_freedom.filter(|_| with_degrees))
}

fn tests(view: &View) -> Table {
    let mut table = Table::new(["all zero?", "F", "df", "denominator df", "p-value"]);
    for (name, test) in &view.tests {
        let denominator = test.denominator_degrees_of_freedom;
        table.push(
            [
                name.as_str().into(),
                test.statistic.into(),
                (test.degrees_of_freedom as u64).into(),
                Cell::number(denominator, number::significant(denominator, 3)),
                Cell::number(test.p_value, number::p_value(test.p_value)),
            ]
            .into_iter()
            .chain(
                (test.kind == TestKind::MaxT).then(|| "the largest t, as F has too few df".into()),
            ),
        );
    }
    table
}
