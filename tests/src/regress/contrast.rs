//! A fit beside a wrong way to get the same numbers, on many small tables.

use polyak_rates::rand::Rng;
use polyak_rates::{Band, Estimate, Stream};
use polyak_regress::{Fit, OptionsBuilder, Term, fit};

use super::experiment::Miss;
use super::measures::{coverage, width};
use super::sample::{Row, source};
use crate::{Check, Claim, Context, Outcome, Result};

/// One table's intervals.
pub(super) struct Contrast {
    pub(super) right: Vec<Miss>,
    pub(super) wrong: Vec<Miss>,
    pub(super) warned: bool,
}

type Table = fn(&mut Stream) -> Result<Contrast>;

/// The claim that the right intervals cover, quietly, and that those called `wrong` would not pass.
pub(super) fn claim(name: &str, statement: &str, wrong: &'static str, table: Table) -> Claim {
    claim_up_to((1.11, 0.97), name, statement, wrong, table)
}

/// The same for intervals that may be `widest` times as long as needed, and so cover `most`.
pub(super) fn claim_up_to(
    (widest, most): (f64, f64),
    name: &str,
    statement: &str,
    wrong: &'static str,
    table: Table,
) -> Claim {
    let experiment = move |cx: &Context| {
        let tables = cx.replications("tables", cx.pick(1000, 1000, 8000));
        let tables = tables.try_run(table)?;
        let right = Vec::from_iter(tables.iter().map(|it| &it.right[..]));
        let control = Vec::from_iter(tables.iter().map(|it| &it.wrong[..]));
        let warned = tables.iter().filter(|it| it.warned).count();
        let warned = Estimate::proportion(warned as u64, tables.len() as u64);
        let checks = [
            Check::new("coverage", coverage(&right, 1.0), Band::between(0.94, most))
                .control(wrong, coverage(&control, 1.0)),
            Check::new("width", width(&right), Band::between(0.96, widest))
                .control("a third too short", width(&right).scaled(2.0 / 3.0)),
            Check::new("warns", warned, Band::at_most(0.01).resolution(0.05)),
        ];
        Ok(Outcome::from_iter(checks))
    };
    Claim::new(format!("regress/{name}"), statement, experiment).slow()
}

pub(super) fn fitted(rng: &mut Stream, rows: &[Row], model: &OptionsBuilder) -> Result<Fit> {
    let options = model.clone().replicas(200).seed(rng.next_u64());
    Ok(fit(source(rows), &options.build()?)?)
}

/// The intervals of the named terms, from their true values.
pub(super) fn misses(terms: &[Term], truth: &[(&str, f64)]) -> Result<Vec<Miss>> {
    let miss = |&(name, truth): &(&str, f64)| {
        let term = terms.iter().find(|term| term.name == name);
        Miss::of(
            term.ok_or_else(|| format!("there is no term {name}"))?,
            truth,
        )
    };
    truth.iter().map(miss).collect()
}

/// Fits the same rows in both ways.
pub(super) fn of_models(
    rng: &mut Stream,
    rows: &[Row],
    [right, wrong]: [OptionsBuilder; 2],
    truth: &[(&str, f64)],
) -> Result<Contrast> {
    let wrong = wrong.interval(polyak_regress::IntervalKind::Sandwich);
    let (right, wrong) = (fitted(rng, rows, &right)?, fitted(rng, rows, &wrong)?);
    Ok(Contrast {
        right: misses(&right.terms(), truth)?,
        wrong: misses(&wrong.terms(), truth)?,
        warned: !right.warnings().is_empty(),
    })
}
