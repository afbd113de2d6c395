//! `--format json`. Fields may be added, but none removed or renamed.

use std::io::{self, Write};

use polyak_present::View;
use polyak_regress::{JointTest, Term, Warning};
use serde::Serialize;

#[derive(Serialize)]
struct Record<'a> {
    formula: String,
    family: String,
    tau: Option<f64>,
    threshold: Option<f64>,
    event: Option<&'a str>,
    weights: Option<&'a str>,
    cluster: Option<&'a str>,
    clusters: Option<u64>,
    dependent: bool,
    rows_used: u64,
    rows_dropped: u64,
    dropped_by: Vec<Dropped<'a>>,
    replicas: usize,
    seed: u64,
    level: f64,
    interval: String,
    simultaneous: bool,
    gap: Option<f64>,
    terms: &'a [Term],
    #[serde(skip_serializing_if = "Option::is_none")]
    ratios: Option<Vec<Term>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    estimates: &'a [Term],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tests: Vec<&'a JointTest>,
    warnings: &'a [Warning],
}

#[derive(Serialize)]
struct Dropped<'a> {
    column: &'a str,
    rows: u64,
}

pub(super) fn write(view: &View, on_one_line: bool, out: &mut dyn Write) -> io::Result<()> {
    let (fit, options) = (view.fit(), view.fit().options());
    let (level, kind) = view.intervals();
    let record = Record {
        formula: options.formula().to_string(),
        family: options.family().to_string(),
        tau: options.tau(),
        threshold: fit.threshold(),
        event: fit.event(),
        weights: options.weights(),
        cluster: options.cluster(),
        clusters: fit.clusters().map(|clusters| clusters.count),
        dependent: options.dependent(),
        rows_used: fit.rows_used(),
        rows_dropped: fit.rows_dropped(),
        dropped_by: fit
            .dropped_by()
            .iter()
            .map(|(column, rows)| Dropped {
                column,
                rows: *rows,
            })
            .collect(),
        replicas: fit.replica_count(),
        seed: options.seed(),
        level,
        interval: kind.to_string(),
        simultaneous: view.is_simultaneous(),
        gap: fit.gap(),
        terms: view.terms(),
        ratios: view.ratios(),
        estimates: view.estimates(),
        tests: view.tests().iter().map(|(_, test)| test).collect(),
        warnings: fit.warnings(),
    };
    let text = if on_one_line {
        serde_json::to_string(&record)
    } else {
        serde_json::to_string_pretty(&record)
    };
    writeln!(out, "{}", text?)
}
