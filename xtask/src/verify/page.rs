//! `index.html`.

use polyak_claims::{Finding, GLOSSARY, Verdict};
use polyak_report::{Cell, Mark, Page, Section, Table};

use super::{Options, Verified, tally};

const GUIDE: &str = "Each claim is an experiment on the code that users run. A measurement passes \
    if it lies in its accepted range, which is the expected one widened by Monte Carlo error, and if \
    that range rejects every control, a deliberately wrong variant. On a correct build a claim fails \
    for at most one seed in 10 000. A number after ± is one standard error.";

pub(super) fn render(options: &Options, results: &[Verified]) -> String {
    let guide = Section::new("")
        .paragraph(GUIDE)
        .code(options.command(options.filter.as_deref()));
    let page = Page::new("polyak: claims checked by experiment")
        .subtitle(tally(results))
        .contents()
        .section(guide)
        .section(Section::new("Notation of the bootstrap paper").facts(GLOSSARY));
    results
        .iter()
        .map(|result| section(options, result))
        .fold(page, Page::section)
        .to_html()
}

fn mark(verdict: Verdict) -> Mark {
    match verdict {
        Verdict::Pass => Mark::Pass,
        Verdict::Inconclusive => Mark::Inconclusive,
        _ => Mark::Fail,
    }
}

fn section(options: &Options, Verified { claim, report, .. }: &Verified) -> Section {
    let mark = mark(report.verdict());
    let mut section = Section::new(claim.id())
        .id(claim.id())
        .mark(mark)
        .summary(report.summary())
        .paragraph(claim.statement());
    if !report.passed() {
        section = report
            .objections()
            .iter()
            .fold(section, |it, text| it.note(mark, text));
        section = section.code(options.command(Some(claim.id())));
    }
    if !report.findings.is_empty() {
        section = section.table(&table(&report.findings));
    }
    section = report
        .figures
        .iter()
        .cloned()
        .fold(section, Section::figure);
    report.notes.iter().fold(section, Section::paragraph)
}

fn table(findings: &[Finding]) -> Table {
    let mut table = Table::new(["Check", "Measured", "Expected", "Accepted", "Verdict"]);
    let mut push = |texts: [String; 4], mark: Mark| {
        table.push(texts.into_iter().map(Cell::from).chain([mark.into()]));
    };
    for finding in findings {
        let (measured, accepted) = match &finding.judgement {
            Some(judgement) => (
                finding.measured.to_string(),
                judgement.accepted().to_string(),
            ),
            None => Default::default(),
        };
        let (name, expected) = (finding.name.clone(), finding.expected.clone());
        push([name, measured, expected, accepted], mark(finding.verdict));
        for control in finding.controls() {
            let name = format!("↳ control: {}", control.name());
            let verdict = if control.rejected() {
                Mark::Pass
            } else {
                Mark::Inconclusive
            };
            push(
                [
                    name,
                    control.estimate().to_string(),
                    "rejected".into(),
                    String::new(),
                ],
                verdict,
            );
        }
    }
    table
}
