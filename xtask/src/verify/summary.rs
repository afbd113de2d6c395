//! `summary.md`, for the page of a CI job.

use polyak_claims::{GROUPS, Group};
use polyak_report::{Cell, Table};

use super::results::seconds;
use super::{Results, Verified};

pub(super) fn render(results: &Results) -> String {
    let mut text = format!("## Claims\n\n**{}** {}\n", results.tally(), results.origin);

    let failure = |result: &Verified| {
        let (id, why) = (result.claim.id(), result.objections().join(". "));
        let command = results.options.command(Some(id));
        [id.into(), why.replace('\n', " ").into(), command.into()]
    };
    let failures = results.failures().map(failure).collect();
    text += &section("Failures", ["Claim", "Why", "Repeat with"], failures);

    let group = |group: &Group| {
        let claims: Vec<&Verified> = results.in_group(group).collect();
        let passed = claims.iter().filter(|result| result.passed()).count();
        let passed = format!("{passed} of {}", claims.len());
        let time = seconds(claims.iter().copied()).round() as u64;
        (!claims.is_empty()).then(|| [group.title.into(), passed.into(), time.into()])
    };
    let groups = GROUPS.iter().filter_map(group).collect();
    text += &section("Groups", ["Group", "Passed", "Seconds"], groups);

    let main = |result: &Verified| {
        let (title, _) = result.claim.headline()?;
        let verdict = result.verdict().to_string();
        Some([title.into(), verdict.into(), result.summary().into()])
    };
    let main = results.claims.iter().filter_map(main).collect();
    text += &section("Main results", ["Result", "Verdict", "Measured"], main);

    let uncompared = results.uncompared().into_iter();
    let uncompared = uncompared
        .map(|(id, why)| [id.into(), why.into()])
        .collect();
    text += &section(
        "Not compared with the baseline",
        ["Claim", "Why"],
        uncompared,
    );
    text
}

/// A table under a heading, or nothing if it has no rows.
fn section<const N: usize>(title: &str, headers: [&str; N], rows: Vec<[Cell; N]>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table = Table::new(headers);
    rows.into_iter().for_each(|row| table.push(row));
    format!("\n### {title}\n\n{}", table.to_markdown())
}
