//! `report.json`. A number that is not finite is written as null.

use polyak_claims::{Control, Finding, Verdict};
use serde_json::{Value, json};

use super::{Results, Verified};
use crate::record::Measurement;

pub(super) fn report(results: &Results) -> Value {
    let origin = &results.origin;
    json!({
        "version": origin.version,
        "commit": origin.commit,
        "modified": origin.modified,
        "started": origin.started,
        "seed": origin.seed,
        "effort": origin.effort,
        "claims": results.claims.iter().map(claim).collect::<Value>(),
    })
}

fn claim(result: &Verified) -> Value {
    let report = &result.report;
    let headline = report.findings.first();
    json!({
        "id": result.claim.id(),
        "statement": result.claim.statement(),
        "expected": headline.map_or("a result".into(), |it| format!("{}: {}", it.name, it.expected)),
        "measured": headline.map(|it| it.measured.value()),
        "std_error": headline.map(|it| it.measured.std_error()),
        "passed": result.passed(),
        "verdict": result.verdict().to_string(),
        "baseline": result.drift.as_ref().map(|drift| drift.word()),
        "controls": report.controls().map(control).collect::<Value>(),
        "checks": report.findings.iter().map(check).collect::<Value>(),
        "objections": result.objections(),
        "figures": result.figure_files().map(|(name, _)| name).collect::<Value>(),
        "seconds": result.time.as_secs_f64(),
    })
}

fn check(finding: &Finding) -> Value {
    json!({
        "name": finding.name,
        "expected": finding.expected,
        "accepted": finding.judgement.as_ref().map(|judgement| judgement.limits()),
        "measured": finding.measured.value(),
        "std_error": finding.measured.std_error(),
        "log_level": finding.log_level.map(Measurement::from),
        "passed": finding.verdict == Verdict::Pass,
        "controls": finding.controls().iter().map(control).collect::<Value>(),
    })
}

fn control(control: &Control) -> Value {
    json!({
        "name": control.name(),
        "measured": control.estimate().value(),
        "std_error": control.estimate().std_error(),
        "rejected": control.rejected(),
    })
}
