//! `cargo xtask verify`.

mod baseline;
mod json;
mod junit;
mod page;
mod results;
mod summary;
mod terminal;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use polyak_claims::{Claim, Effort, Run};

use self::baseline::Baseline;
use self::results::{Results, Verified};
use crate::record::Origin;
use crate::{Result, root, write};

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
    /// Where to write the page, its figures, summary.md and report.json [default: target/verify]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Also fail if a measurement has moved from an earlier report's, by more than both runs' errors
    #[arg(long, value_name = "REPORT.json")]
    baseline: Option<PathBuf>,
    /// If every claim passes, record their measurements in this baseline, and keep its other claims
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// Write the verdicts as JUnit XML too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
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
        let baseline = self.baseline.as_ref().map(|path| {
            let path = path.to_string_lossy();
            format!("--baseline {}", shlex::try_quote(&path).unwrap_or_default())
        });
        let words = [
            Some("cargo xtask verify"),
            filter,
            effort.as_deref(),
            Some(&seed),
            baseline.as_deref(),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn filter(&self) -> &str {
        self.filter.as_deref().unwrap_or_default()
    }

    fn select(&self, mut claims: Vec<Claim>) -> Result<Vec<Claim>> {
        let filter = self.filter();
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

pub(crate) fn run(options: &Options) -> Result<()> {
    let claims = options.select(polyak_claims::claims())?;
    if options.list {
        return Ok(terminal::list(&claims)?);
    }
    // Whatever can go wrong with a file does so now, and not after minutes of work.
    let origin = Origin::now(options.seed, options.effort_name());
    let baseline = options.baseline.as_deref();
    let baseline = baseline.map(|path| Baseline::read(path, &origin));
    let baseline = baseline.transpose()?;
    let saved = options.save_baseline.as_deref();
    let saved = saved.map(|path| Baseline::to_refresh(path, &origin, options.filter()));
    let saved = saved.transpose()?;
    let folder = options.out.clone();
    let folder = folder.unwrap_or_else(|| root().join("target/verify"));
    fs::create_dir_all(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    if let Some(path) = &options.junit {
        write(path, "")?;
    }

    let gone = |baseline: &Baseline| baseline.gone(&claims, options.filter());
    let results = Results {
        options,
        origin,
        gone: baseline.iter().flat_map(gone).collect(),
        claims: verify(options, claims, baseline.as_ref())?,
    };
    write_files(&folder, &results)?;
    terminal::conclude(&results, &folder.join("index.html"))?;
    match (results.failures().next(), saved) {
        (None, None) => Ok(()),
        (None, Some(saved)) => saved.refresh(&results),
        (Some(_), None) => Err("not every claim passed".into()),
        (Some(_), Some(_)) => Err("not every claim passed, so no baseline was saved".into()),
    }
}

fn verify(
    options: &Options,
    claims: Vec<Claim>,
    baseline: Option<&Baseline>,
) -> Result<Vec<Verified>> {
    let run = Run::new(options.effort(), options.seed);
    let progress = terminal::Progress::new(&claims)?;
    let verify = |claim: Claim| {
        progress.start(&claim);
        let start = Instant::now();
        let report = claim.verify(&run);
        let drift = baseline.map(|baseline| baseline.compare(claim.id(), &report));
        let verified = Verified {
            claim,
            report,
            drift: drift.transpose()?,
            time: start.elapsed(),
        };
        progress.finish(&verified)?;
        Ok(verified)
    };
    claims.into_iter().map(verify).collect()
}

fn write_files(folder: &Path, results: &Results) -> Result<()> {
    let report = format!("{:#}\n", json::report(results));
    write(&folder.join("report.json"), &report)?;
    write(&folder.join("summary.md"), &summary::render(results))?;
    for (name, html) in page::render(results) {
        write(&folder.join(name), &html)?;
    }
    for (name, svg) in results.claims.iter().flat_map(Verified::figure_files) {
        write(&folder.join(name), svg)?;
    }
    let junit = results.options.junit.as_ref();
    junit.map_or(Ok(()), |path| write(path, &junit::render(results)))
}
