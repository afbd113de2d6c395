//! JUnit XML, which CI services show as tests: a suite for each group and a case for each claim.

use polyak_claims::{GROUPS, Group};
use polyak_report::printable;

use super::results::seconds;
use super::{Results, Verified};

pub(super) fn render(results: &Results) -> String {
    let all: Vec<&Verified> = results.claims.iter().collect();
    let suites: String = GROUPS.iter().filter_map(|it| suite(results, it)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites name=\"polyak claims\" {}>\n{suites}</testsuites>\n",
        counts(&all)
    )
}

fn suite(results: &Results, group: &Group) -> Option<String> {
    let claims: Vec<&Verified> = results.in_group(group).collect();
    let (name, counts) = (group.name, counts(&claims));
    let cases: String = claims.iter().map(|it| case(results, name, it)).collect();
    (!claims.is_empty())
        .then(|| format!("  <testsuite name=\"{name}\" {counts}>\n{cases}  </testsuite>\n"))
}

fn counts(claims: &[&Verified]) -> String {
    let failures = claims.iter().filter(|result| !result.passed()).count();
    let (tests, time) = (claims.len(), seconds(claims.iter().copied()));
    format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"0\" time=\"{time:.3}\"")
}

fn case(results: &Results, group: &str, result: &Verified) -> String {
    let (id, summary) = (result.claim.id(), escape(&result.summary()));
    let body = if result.passed() {
        format!("<system-out>{summary}</system-out>")
    } else {
        let mut lines = vec![result.claim.statement().to_owned()];
        lines.extend(result.objections());
        lines.push(format!(
            "repeat with: {}",
            results.options.command(Some(id))
        ));
        let (verdict, text) = (result.verdict(), escape(&lines.join("\n")));
        format!("<failure type=\"{verdict}\" message=\"{summary}\">{text}</failure>")
    };
    let (name, time) = (escape(id), seconds([result]));
    format!(
        "    <testcase classname=\"{group}\" name=\"{name}\" time=\"{time:.3}\">{body}</testcase>\n"
    )
}

fn escape(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(printable).collect();
    html_escape::encode_double_quoted_attribute(&lines.join("\n")).into_owned()
}
