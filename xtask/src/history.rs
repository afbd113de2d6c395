//! `cargo xtask history`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use polyak_claims::{GROUPS, Group};
use polyak_report::{Axis, Cell, Chart, Color, Figure, Page, Section, Series, Table};

use crate::record::{CheckRecord, ClaimRecord, Record};
use crate::{Result, root, write};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A folder of reports, as NAME.json or NAME/report.json
    folder: PathBuf,
    /// Where to write the page [default: target/verify/history.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// A report, and its name in the folder.
type Named = (String, Record);

pub(crate) fn run(options: &Options) -> Result<()> {
    let reports = read(&options.folder)?;
    let Some((_, latest)) = reports.last() else {
        let folder = options.folder.display();
        let remedy = "copy each run's report.json into it, under a name of its own";
        return Err(format!("{folder} holds no reports; {remedy}").into());
    };
    let subtitle = format!(
        "Each claim's first measurement in {} runs, with bars of ±2 standard errors. Runs at \
         another effort than the last are left out, since they measure at other sizes.",
        reports.len()
    );
    let page = Page::new("polyak: the history of each claim").subtitle(subtitle);
    let groups = GROUPS.iter().filter_map(|it| group(it, latest, &reports));
    let page = groups.fold(page.section(runs(&reports)), Page::section);
    let path = options.out.clone();
    let path = path.unwrap_or_else(|| root().join("target/verify/history.html"));
    write(&path, &page.to_html())?;
    Ok(writeln!(io::stderr(), "See {}", path.display())?)
}

/// The reports from the oldest run to the newest. Those with no time come first, by name.
fn read(folder: &Path) -> Result<Vec<Named>> {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut reports = Vec::new();
    for entry in entries {
        let entry = entry?;
        let path = match entry.path() {
            inner if inner.is_dir() => inner.join("report.json"),
            file => file,
        };
        if path.is_file() && path.extension().is_some_and(|ending| ending == "json") {
            let name = entry.file_name().to_string_lossy().into_owned();
            reports.push((name, Record::read(&path)?));
        }
    }
    reports.sort_by_key(|(name, report)| (report.origin.started, name.clone()));
    Ok(reports)
}

fn runs(reports: &[Named]) -> Section {
    let mut table = Table::new([
        "Run", "Report", "Commit", "Version", "Effort", "Seed", "Failed",
    ]);
    for (run, (name, Record { origin, claims })) in (1_u64..).zip(reports) {
        let failed = claims.iter().filter(|claim| claim.passed == Some(false));
        let failed: Vec<&str> = failed.map(|claim| claim.id.as_str()).collect();
        let texts = [
            name.clone(),
            origin.revision().unwrap_or_default(),
            origin.version.clone().unwrap_or_default(),
            origin.effort.clone(),
            origin.seed.to_string(),
            failed.join(", "),
        ];
        table.push([Cell::from(run)].into_iter().chain(texts.map(Cell::from)));
    }
    Section::new("The runs").table(&table)
}

fn group(group: &Group, latest: &Record, reports: &[Named]) -> Option<Section> {
    let prefix = format!("{}/", group.name);
    let claims = latest.claims.iter().filter(|it| it.id.starts_with(&prefix));
    let figures = claims.filter_map(|claim| chart(claim, &latest.origin.effort, reports));
    let figures: Vec<Figure> = figures.collect();
    (!figures.is_empty()).then(|| {
        figures
            .into_iter()
            .fold(Section::new(group.title), Section::figure)
    })
}

/// A claim that measures nothing draws the failures of its first fact.
fn chart(claim: &ClaimRecord, effort: &str, reports: &[Named]) -> Option<Figure> {
    let measured = claim.checks.iter().find(|check| check.accepted.is_some());
    let latest = measured.or(claim.checks.first())?;
    let mut history: Vec<(f64, bool, &CheckRecord)> = Vec::new();
    for (run, (_, report)) in (1..).map(f64::from).zip(reports) {
        let claims = report.claims.iter().filter(|it| it.id == claim.id);
        for claim in claims.filter(|_| report.origin.effort == effort) {
            let check = claim.checks.iter().find(|it| it.name == latest.name);
            history.extend(check.map(|check| (run, claim.passed != Some(false), check)));
        }
    }
    let series = |label: &str, wanted: bool| {
        let runs = history.iter().filter(|(_, passed, _)| *passed == wanted);
        let (points, bars): (Vec<_>, Vec<_>) = runs
            .filter_map(|(run, _, check)| Some((*run, check.measurement.estimate()?)))
            .map(|(run, it)| ((run, it.value()), 2.0 * it.std_error()))
            .unzip();
        let label = if points.is_empty() { "" } else { label };
        Series::points(label, points).errors(bars)
    };
    let runs = Axis::linear("run").range(0.0, reports.len().max(5) as f64 + 1.0);
    let mut chart = Chart::new(&claim.id, runs, Axis::linear("")).size(340, 190);
    if let Some([low, high]) = latest.accepted {
        let (low, high) = (
            low.unwrap_or(f64::NEG_INFINITY),
            high.unwrap_or(f64::INFINITY),
        );
        chart = chart.with(Series::horizontal_band("accepted", low, high).color(Color::Green));
    }
    let chart = chart
        .with(series("passed", true).color(Color::Blue))
        .with(series("failed", false).color(Color::Red));
    Some(Figure::from(chart).caption(&latest.name))
}
