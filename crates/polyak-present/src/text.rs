//! The rounded tables, for the terminal and the report.

use polyak_regress::{Term, TestKind, WarningCode};
use polyak_report::{Cell, Coefficient, CoefficientTable, Table, number};

use crate::View;
use crate::facts::facts;

impl View<'_> {
    /// The terms, the facts about the fit, and any answers, for a terminal. The warnings are left
    /// to the caller.
    pub fn to_text(&self) -> String {
        whole(self).to_text()
    }

    /// The same and the warnings, to be written as text or for a notebook.
    pub fn summary(&self) -> CoefficientTable {
        let warnings = self.warnings().into_iter().map(|it| it.message);
        warnings.fold(whole(self), CoefficientTable::warning)
    }
}

fn whole(view: &View) -> CoefficientTable {
    let add = |table: CoefficientTable, (name, value)| table.fact(name, value);
    let table = facts(view).into_iter().fold(coefficients(view), add);
    let further = margins(view).into_iter().chain(answers(view));
    further.fold(table, CoefficientTable::followed_by)
}

pub(crate) fn coefficients(view: &View) -> CoefficientTable {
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
    let dispersion = view.dispersion.iter().map(|term| {
        let note = match (note(term), view.ratio_name) {
            ("", Some(_)) => "not a ratio",
            (note, _) => note,
        };
        row(term, has_few_degrees).note(note)
    });
    rows.chain(dispersion).fold(table, CoefficientTable::term)
}

pub(crate) fn margins(view: &View) -> Option<Table> {
    further(view, "average marginal effect", &view.margins)
}

/// The tables of any expressions and tests.
pub(crate) fn answers(view: &View) -> impl Iterator<Item = Table> {
    further(view, "term", &view.estimates)
        .into_iter()
        .chain((!view.tests.is_empty()).then(|| tests(view)))
}

fn further(view: &View, heading: &str, terms: &[Term]) -> Option<Table> {
    (!terms.is_empty()).then(|| {
        let table = CoefficientTable::new("", view.level).term_heading(heading);
        let has_few_degrees = view.fit.has_few_degrees(view.kind);
        let rows = terms.iter().map(|term| row(term, has_few_degrees));
        rows.fold(table, CoefficientTable::term).table()
    })
}

pub(crate) fn row(term: &Term, with_degrees: bool) -> Coefficient {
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
