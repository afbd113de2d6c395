//! `index.html`, and the pages of topics.

use polyak_claims::{Finding, GLOSSARY, GROUPS, Group, Topic, Verdict};
use polyak_report::{Cell, Mark, Page, Section, Table};

use super::{Results, Verified};

const INDEX: &str = "index.html";
const GUIDE: &str = "Each claim is an experiment on the code that users run. A measurement passes \
    if it lies in its accepted range, which is the expected one widened by Monte Carlo error, and if \
    that range rejects every control, a deliberately wrong variant. On a correct build a claim fails \
    for at most one seed in 10 000. A number after ± is one standard error.";
const ERRATA: &str = "Statements that fail as printed, and their repairs. They concern the one \
    version of the paper that we had, whose number we do not know. Later ones may have mended them.";

/// Each page's file name and text.
pub(super) fn render(results: &Results) -> Vec<(String, String)> {
    let mut topics: Vec<&Topic> = Vec::new();
    for (topic, _) in results.claims.iter().filter_map(|it| it.claim.topic()) {
        if !topics.contains(&topic) {
            topics.push(topic);
        }
    }
    let page = |topic: &&Topic| (file(topic), topic_page(results, topic).to_html());
    let index = (INDEX.to_owned(), index(results, &topics).to_html());
    topics.iter().map(page).chain([index]).collect()
}

fn file(topic: &Topic) -> String {
    format!("{}.html", topic.name)
}

/// Failures, then the main results, and then every claim, folded away.
fn index(results: &Results, topics: &[&Topic]) -> Page {
    let failures = results.failures();
    let failures = failures.map(|failure| details(results, failure));
    let others = topics.iter().map(|topic| {
        let section = Section::new(topic.title);
        let section = topic
            .introduction
            .iter()
            .take(1)
            .fold(section, Section::paragraph);
        section.link("Open the page", file(topic))
    });
    let main = GROUPS.iter().filter_map(|it| main_results(results, it));
    let all = GROUPS.iter().filter_map(|it| all_claims(results, it));
    let guide = Section::new("How claims are judged")
        .folded()
        .paragraph(GUIDE)
        .code(results.options.command(results.options.filter.as_deref()));
    let notation = Section::new("Notation of the bootstrap paper").facts(GLOSSARY);
    let page = Page::new("polyak: claims checked by experiment").subtitle(subtitle(results));
    failures
        .chain(main)
        .chain(others)
        .chain(all)
        .chain(uncompared(results))
        .chain([guide, notation.folded()])
        .fold(page, Page::section)
}

fn subtitle(results: &Results) -> String {
    format!("{} {}", results.tally(), results.origin)
}

fn main_results(results: &Results, group: &Group) -> Option<Section> {
    let card = |result: &Verified| {
        let (title, sentence) = result.claim.headline()?;
        let card = Section::new(title).mark(mark(result.verdict()));
        let figure = result.report.all_figures().take(1).cloned();
        let card = figure.fold(card.paragraph(sentence), Section::figure);
        let id = result.claim.id();
        Some((id.contains("/theorem-"), card.link(id, format!("#{id}"))))
    };
    let mut cards: Vec<_> = results.in_group(group).filter_map(card).collect();
    // A paper's theorems come before the other results.
    cards.sort_by_key(|&(is_theorem, _)| !is_theorem);
    let section = Section::new(group.title).summary(group.about);
    (!cards.is_empty()).then(|| section.cards(cards.into_iter().map(|(_, card)| card)))
}

#[derive(PartialEq)]
enum Kind {
    Result,
    Lemma,
    Erratum,
}

fn kind(id: &str) -> Kind {
    let lemmas = ["/lemma-", "/proposition-", "/corollary-"];
    if id.ends_with("/counterexample") || id.ends_with("/corrected") {
        Kind::Erratum
    } else if lemmas.iter().any(|word| id.contains(word)) {
        Kind::Lemma
    } else {
        Kind::Result
    }
}

fn all_claims(results: &Results, group: &Group) -> Option<Section> {
    let claims: Vec<&Verified> = results.in_group(group).collect();
    let of_kind = |wanted: Kind| -> Vec<&Verified> {
        let is_wanted = |result: &&Verified| kind(result.claim.id()) == wanted;
        claims.iter().copied().filter(is_wanted).collect()
    };
    let list = |section: Section, claims: &[&Verified]| {
        let folded = |result: &&Verified| match result.passed() {
            true => details(results, result).folded(),
            // Its anchor belongs to the copy at the top of the page.
            false => details(results, result).id("").folded(),
        };
        claims.iter().map(folded).fold(section, Section::subsection)
    };
    let heading = |title: &str, claims: &[&Verified]| {
        let passed = claims.iter().filter(|result| result.passed()).count();
        let summary = format!("{passed} of {} passed", claims.len());
        Section::new(title).summary(summary).folded()
    };
    let title = format!("{}: every claim", group.title);
    let mut section = list(heading(&title, &claims), &of_kind(Kind::Result));
    for (title, opening, claims) in [
        (
            "Lemmas, propositions and corollaries",
            None,
            of_kind(Kind::Lemma),
        ),
        ("Errata", Some(ERRATA), of_kind(Kind::Erratum)),
    ] {
        if !claims.is_empty() {
            let part = opening
                .iter()
                .fold(heading(title, &claims), Section::paragraph);
            section = section.subsection(list(part, &claims));
        }
    }
    (!claims.is_empty()).then_some(section)
}

fn uncompared(results: &Results) -> Option<Section> {
    let remarks = results.uncompared();
    let section = Section::new("Not compared with the baseline");
    (!remarks.is_empty()).then(|| section.facts(remarks))
}

fn topic_page(results: &Results, topic: &Topic) -> Page {
    let opening = topic.introduction.iter();
    let opening = opening.fold(Section::new(""), Section::paragraph);
    let section = |result: &Verified| {
        let (_, heading) = result.claim.topic().filter(|(its, _)| *its == topic)?;
        let section = Section::new(heading).mark(mark(result.verdict()));
        let section = section.paragraph(result.claim.statement());
        let figures = result.report.figures.iter().cloned();
        let section = tables_and_notes(figures.fold(section, Section::figure), result);
        let id = result.claim.id();
        Some(section.link(format!("The checks of {id}"), format!("{INDEX}#{id}")))
    };
    let page = Page::new(topic.title).subtitle(results.origin.to_string());
    let sections = results.claims.iter().filter_map(section);
    sections.fold(page.section(opening), Page::section)
}

fn mark(verdict: Verdict) -> Mark {
    match verdict {
        Verdict::Pass => Mark::Pass,
        Verdict::Inconclusive => Mark::Inconclusive,
        _ => Mark::Fail,
    }
}

fn details(results: &Results, result: &Verified) -> Section {
    let Verified { claim, report, .. } = result;
    let mark = mark(result.verdict());
    let mut section = Section::new(claim.id())
        .id(claim.id())
        .mark(mark)
        .summary(result.summary())
        .paragraph(claim.statement());
    if !result.passed() {
        let objections = result.objections().into_iter();
        section = objections.fold(section, |section, text| section.note(mark, text));
        section = section.code(results.options.command(Some(claim.id())));
    }
    if !report.findings.is_empty() {
        section = section.table(&table(&report.findings));
    }
    section = report.all_figures().cloned().fold(section, Section::figure);
    tables_and_notes(section, result)
}

fn tables_and_notes(section: Section, Verified { report, .. }: &Verified) -> Section {
    let section = report.tables.iter().fold(section, Section::table);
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
