//! `cargo xtask verify`.

mod json;
mod page;
mod terminal;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use polyak_claims::{Claim, Effort, Report, Run};

use crate::{Result, root};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the claims whose ids start with this
    filter: Option<String>,
    /// Run a subset of the claims, at small sizes
    #[arg(long, conflicts_with = "full")]
    quick: bool,
    /// Go to larger n, with more runs
    #[arg(long)]
    full: bool,
    /// The seed of all randomness
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Print the claims' ids and statements, and run nothing
    #[arg(long)]
    list: bool,
    /// Where to write the page, its figures and report.json [default: target/verify]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

/// A claim that has been run.
struct Verified {
    claim: Claim,
    report: Report,
    time: Duration,
}

impl Options {
    fn effort(&self) -> Effort {
        match (self.quick, self.full) {
            (true, _) => Effort::Quick,
            (_, true) => Effort::Full,
            _ => Effort::Default,
        }
    }

    fn effort_name(&self) -> String {
        format!("{:?}", self.effort()).to_lowercase()
    }

    /// The command that repeats this run for the claims under `filter`.
    fn command(&self, filter: Option<&str>) -> String {
        let effort =
            (self.effort() != Effort::Default).then(|| format!("--{}", self.effort_name()));
        let seed = format!("--seed {}", self.seed);
        let words = [
            Some("cargo xtask verify"),
            filter,
            effort.as_deref(),
            Some(&seed),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn select(&self, mut claims: Vec<Claim>) -> Result<Vec<Claim>> {
        let filter = self.filter.as_deref().unwrap_or_default();
        claims.retain(|claim| claim.id().starts_with(filter));
        if claims.is_empty() {
            let hint = "`cargo xtask verify --list` prints them";
            return Err(format!("no claim's id starts with {filter:?}; {hint}").into());
        }
        claims.retain(|claim| claim.runs_at(self.effort()));
        if claims.is_empty() {
            return Err(format!("--quick leaves out every claim under {filter:?}").into());
        }
        Ok(claims)
    }
}

impl Verified {
    /// The figures' file names, with their SVG.
    fn figure_files(&self) -> impl Iterator<Item = (String, &str)> {
        let stem = self.claim.id().replace('/', "-");
        let figures = self.report.figures.iter().zip(1..);
        figures.map(move |(figure, number)| (format!("{stem}.{number}.svg"), figure.svg()))
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let claims = options.select(polyak_claims::claims())?;
    if options.list {
        return Ok(terminal::list(&claims)?);
    }
    let folder = options
        .out
        .clone()
        .unwrap_or_else(|| root().join("target/verify"));
    fs::create_dir_all(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;

    let run = Run::new(options.effort(), options.seed);
    let progress = terminal::Progress::new(&claims)?;
    let mut results = Vec::new();
    for claim in claims {
        progress.start(&claim);
        let start = Instant::now();
        let report = claim.verify(&run);
        let verified = Verified {
            claim,
            report,
            time: start.elapsed(),
        };
        progress.finish(&verified)?;
        results.push(verified);
    }
    drop(progress);

    write_files(&folder, options, &results)?;
    terminal::explain_failures(options, &results)?;
    let page = folder.join("index.html");
    writeln!(
        io::stderr(),
        "\n{}\nSee {}",
        tally(&results),
        page.display()
    )?;
    match results.iter().all(|result| result.report.passed()) {
        true => Ok(()),
        false => Err("not every claim passed".into()),
    }
}

fn tally(results: &[Verified]) -> String {
    let passed = results
        .iter()
        .filter(|result| result.report.passed())
        .count();
    let seconds = results
        .iter()
        .map(|result| result.time)
        .sum::<Duration>()
        .as_secs_f64();
    format!(
        "{passed} of {} claims passed, in {seconds:.0} s.",
        results.len()
    )
}

fn write_files(folder: &Path, options: &Options, results: &[Verified]) -> Result<()> {
    let write = |name: &str, contents: &str| {
        let path = folder.join(name);
        fs::write(&path, contents).map_err(|error| format!("{}: {error}", path.display()))
    };
    write(
        "report.json",
        &format!("{:#}\n", json::report(options, results)),
    )?;
    write("index.html", &page::render(options, results))?;
    for (name, svg) in results.iter().flat_map(Verified::figure_files) {
        write(&name, svg)?;
    }
    Ok(())
}
