//! One line a claim on standard output; progress and explanations on standard error.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use polyak_claims::{Claim, Verdict};

use super::{Results, Verified};
use crate::Result;

fn id_width(claims: &[Claim]) -> usize {
    claims
        .iter()
        .map(|claim| claim.id().len())
        .max()
        .unwrap_or(0)
}

pub(super) fn list(claims: &[Claim]) -> io::Result<()> {
    let width = id_width(claims);
    let line =
        |claim: &Claim| writeln!(io::stdout(), "{:width$}  {}", claim.id(), claim.statement());
    claims.iter().try_for_each(line)
}

pub(super) struct Progress {
    bar: ProgressBar,
    width: usize,
}

impl Progress {
    pub(super) fn new(claims: &[Claim]) -> Result<Self> {
        let bar = ProgressBar::new(claims.len() as u64)
            .with_style(ProgressStyle::with_template(
                "{bar:24} {pos}/{len} {elapsed} {wide_msg}",
            )?)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(500));
        Ok(Self {
            bar,
            width: id_width(claims),
        })
    }

    pub(super) fn start(&self, claim: &Claim) {
        self.bar.set_message(claim.id().to_owned());
    }

    pub(super) fn finish(&self, result: &Verified) -> io::Result<()> {
        let mark = match result.verdict() {
            Verdict::Pass => "pass".to_owned(),
            other => other.to_string().to_uppercase(),
        };
        let (id, width, seconds) = (result.claim.id(), self.width, result.time.as_secs_f64());
        let line = format!("{mark}  {id:width$} {seconds:5.1} s  {}", result.summary());
        self.bar.inc(1);
        self.bar.suspend(|| writeln!(io::stdout(), "{line}"))
    }
}

pub(super) fn conclude(results: &Results, page: &Path) -> io::Result<()> {
    let mut out = io::stderr().lock();
    for failure in results.failures() {
        let claim = &failure.claim;
        writeln!(out, "\n{}: {}", claim.id(), claim.statement())?;
        for line in failure.objections().iter().flat_map(|it| it.lines()) {
            writeln!(out, "    {line}")?;
        }
        let command = results.options.command(Some(claim.id()));
        writeln!(out, "    repeat with: {command}")?;
    }
    writeln!(out)?;
    for (id, remark) in results.uncompared() {
        writeln!(out, "{id}: {remark}")?;
    }
    writeln!(out, "{}\nSee {}", results.tally(), page.display())
}
