//! What a run found, against the claims' own bands and against the baseline together.

use std::time::Duration;

use polyak_claims::{Claim, Group, Report, Verdict};

use super::Options;
use super::baseline::Drift;
use crate::record::Origin;

pub(super) struct Results<'a> {
    pub(super) options: &'a Options,
    pub(super) origin: Origin,
    pub(super) claims: Vec<Verified>,
    /// The ids that the baseline has, and this run should have had.
    pub(super) gone: Vec<String>,
}

/// A claim that has been run.
pub(super) struct Verified {
    pub(super) claim: Claim,
    pub(super) report: Report,
    /// None without a baseline.
    pub(super) drift: Option<Drift>,
    pub(super) time: Duration,
}

impl Results<'_> {
    pub(super) fn failures(&self) -> impl Iterator<Item = &Verified> {
        self.claims.iter().filter(|result| !result.passed())
    }

    pub(super) fn in_group(&self, group: &Group) -> impl Iterator<Item = &Verified> {
        let prefix = format!("{}/", group.name);
        let belongs = move |result: &&Verified| result.claim.id().starts_with(&prefix);
        self.claims.iter().filter(belongs)
    }

    /// The claims that the baseline does not wholly guard, each with the reason.
    pub(super) fn uncompared(&self) -> Vec<(&str, String)> {
        let new = self
            .claims
            .iter()
            .filter_map(|result| Some((result.claim.id(), result.drift.as_ref()?.remark()?)));
        let gone = self.gone.iter();
        let gone = gone.map(|id| (id.as_str(), "in the baseline, but no longer run".to_owned()));
        new.chain(gone).collect()
    }

    pub(super) fn tally(&self) -> String {
        let (count, seconds) = (self.claims.len(), seconds(&self.claims));
        let passed = count - self.failures().count();
        let mut text = format!("{passed} of {count} claims passed, in {seconds:.0} s.");
        if self.options.baseline.is_some() {
            let drifts = || self.claims.iter().flat_map(|result| &result.drift);
            let compared: usize = drifts().map(|drift| drift.compared).sum();
            let moved: usize = drifts().map(|drift| drift.moved.len()).sum();
            text += &format!(" {moved} of {compared} measurements moved from the baseline.");
        }
        text
    }
}

pub(super) fn seconds<'a>(results: impl IntoIterator<Item = &'a Verified>) -> f64 {
    let times = results.into_iter().map(|result| result.time);
    times.sum::<Duration>().as_secs_f64()
}

impl Verified {
    fn moved(&self) -> &[String] {
        self.drift.as_ref().map_or(&[], |drift| &drift.moved)
    }

    pub(super) fn verdict(&self) -> Verdict {
        match self.moved() {
            [] => self.report.verdict(),
            _ => Verdict::Fail,
        }
    }

    pub(super) fn passed(&self) -> bool {
        self.verdict() == Verdict::Pass
    }

    /// One line on the first thing that went wrong, or else on the headline.
    pub(super) fn summary(&self) -> String {
        match self.moved() {
            [first, ..] if self.report.passed() => first.clone(),
            _ => self.report.summary(),
        }
    }

    pub(super) fn objections(&self) -> Vec<String> {
        let mut objections = self.report.objections();
        objections.extend_from_slice(self.moved());
        objections
    }

    /// The figures' file names, with their SVG.
    pub(super) fn figure_files(&self) -> impl Iterator<Item = (String, &str)> {
        let stem = self.claim.id().replace('/', "-");
        let figures = self.report.all_figures().zip(1..);
        figures.map(move |(figure, number)| (format!("{stem}.{number}.svg"), figure.svg()))
    }
}
