//! The coefficient table that the command prints too.

use polyak_regress::{Fit, IntervalKind, Notation, Term, WarningCode};
use polyak_report::{Coefficient, CoefficientTable};

use crate::error::{Exception, Result};

pub(crate) struct View {
    pub(crate) level: f64,
    pub(crate) kind: IntervalKind,
    pub(crate) simultaneous: bool,
    pub(crate) ratios: bool,
}

pub(crate) fn table(fit: &Fit, terms: &[Term], view: &View) -> Result<CoefficientTable> {
    let mut table = CoefficientTable::new(fit.title(), view.level);
    if view.ratios {
        let family = fit.options().family();
        let refusal = || format!("ratios need a logistic or poisson fit, and this one is {family}");
        let heading = family
            .ratio_name()
            .ok_or_else(|| Exception::value(refusal()))?;
        table = table.estimate_heading(heading);
    }
    let has_few_degrees = fit.has_few_degrees(view.kind);
    for term in terms {
        let term = if view.ratios {
            term.exponentiated()
        } else {
            term.clone()
        };
        let note = fit.warning_on(&term.name).map_or("", WarningCode::as_str);
        let row = Coefficient::new(term.name, term.estimate).std_error(term.std_error);
        table = table.term(
            row.interval(term.lower, term.upper)
                .degrees_of_freedom(term.degrees_of_freedom.filter(|_| has_few_degrees))
                .p_value(term.p_value)
                .note(note),
        );
    }
    for (name, mut value) in fit.facts(view.kind) {
        if view.simultaneous && name == "Intervals" {
            value = format!(
                "simultaneous over all terms, from {} replicas",
                fit.replica_count()
            );
        }
        table = table.fact(name, value);
    }
    let warnings = fit
        .warnings_in(Notation::Keywords)
        .into_iter()
        .map(|it| it.message);
    Ok(warnings.fold(table, CoefficientTable::warning))
}
