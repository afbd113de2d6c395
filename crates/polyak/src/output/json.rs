//! `--format json`. Fields may be added, but none removed or renamed.

use std::io::{self, Write};

use polyak_present::View;
use polyak_regress::{AbsorbedFactor, Absorption, JointTest, Statistics, Term, Warning};
use serde::Serialize;

#[derive(Serialize)]
struct Record<'a> {
    formula: String,
    family: String,
    tau: Option<f64>,
    threshold: Option<f64>,
    power: Option<f64>,
    event: Option<&'a str>,
    baselines: Vec<Baseline<'a>>,
    r#where: Option<&'a str>,
    weights: Option<&'a str>,
    frequency: Option<&'a str>,
    cluster: Option<&'a str>,
    clusters: Option<u64>,
    second_cluster: Option<&'a str>,
    second_clusters: Option<u64>,
    dependent: bool,
    absorbed: Option<Absorbed<'a>>,
    rows_used: u64,
    rows_dropped: u64,
    dropped_by: Vec<Dropped<'a>>,
    rows_filtered: u64,
    replicas: usize,
    seed: u64,
    level: f64,
    interval: String,
    simultaneous: bool,
    gap: Option<f64>,
    statistics: Statistics,
    /// The last is the dispersion, in a family that has one.
    terms: Vec<&'a Term>,
    #[serde(skip_serializing_if = "Option::is_none")]
    margins: Option<&'a [Term]>,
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

#[derive(Serialize)]
struct Baseline<'a> {
    factor: &'a str,
    level: &'a str,
}

#[derive(Serialize)]
struct Absorbed<'a> {
    factors: Vec<Factor<'a>>,
    singletons: u64,
    without_variation: u64,
    bias_corrected: bool,
}

#[derive(Serialize)]
struct Factor<'a> {
    name: &'a str,
    levels: usize,
}

fn absorbed<'a>(absorption: &'a Absorption) -> Absorbed<'a> {
    let factor = |it: &'a AbsorbedFactor| Factor {
        name: it.name(),
        levels: it.levels_used(),
    };
    Absorbed {
        factors: absorption.factors().iter().map(factor).collect(),
        singletons: absorption.singletons(),
        without_variation: absorption.without_variation(),
        bias_corrected: absorption.is_bias_corrected(),
    }
}

pub(super) fn write(view: &View, on_one_line: bool, out: &mut dyn Write) -> io::Result<()> {
    let (fit, options) = (view.fit(), view.fit().options());
    let (level, kind) = view.intervals();
    let baseline = |(factor, level)| Baseline { factor, level };
    let record = Record {
        formula: options.formula().to_string(),
        family: options.family().to_string(),
        tau: options.tau(),
        threshold: fit.threshold(),
        power: options.power(),
        event: fit.event(),
        baselines: view.baselines().into_iter().map(baseline).collect(),
        r#where: options.filter(),
        weights: options.weights(),
        frequency: options.frequency(),
        cluster: options.cluster(),
        clusters: fit.clusters().map(|clusters| clusters.count),
        second_cluster: options.second_cluster(),
        second_clusters: fit.second_clusters().map(|clusters| clusters.count),
        dependent: options.dependent(),
        absorbed: fit.absorbed().map(absorbed),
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
        rows_filtered: fit.rows_filtered(),
        replicas: fit.replica_count(),
        seed: options.seed(),
        level,
        interval: kind.to_string(),
        simultaneous: view.is_simultaneous(),
        gap: fit.gap(),
        statistics: fit.statistics(),
        terms: view.terms().iter().chain(view.dispersion()).collect(),
        margins: view.margins().ok(),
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
