//! `report.json`. A number that is not finite is written as null.

use polyak_claims::{Control, Finding, Verdict};
use serde_json::{Value, json};

use super::{Options, Verified};

pub(super) fn report(options: &Options, results: &[Verified]) -> Value {
    json!({
        "seed": options.seed,
        "effort": options.effort_name(),
        "claims": results.iter().map(claim).collect::<Value>(),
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
        "passed": report.passed(),
        "verdict": report.verdict().to_string(),
        "controls": report.controls().map(control).collect::<Value>(),
        "checks": report.findings.iter().map(check).collect::<Value>(),
        "objections": report.objections(),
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
