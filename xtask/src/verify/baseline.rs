//! `--baseline` and `--save-baseline`: this run's measurements against an earlier run's.

use std::path::{Path, PathBuf};

use polyak_claims::{Claim, Finding, Report};
use polyak_rates::{Band, Estimate, Guard, Verdict};
use polyak_report::number::significant;

use super::{Results, Verified};
use crate::record::{CheckRecord, ClaimRecord, Measurement, Origin, Record};
use crate::{Result, write};

/// An unchanged claim moves for at most this share of seeds. Its measurements divide it.
const FALSE_ALARM: f64 = 1e-5;
/// Machines agree to rounding, which long sums amplify. Some measurements are themselves rounding
/// errors, so there is an absolute allowance too.
const RELATIVE_ROUNDING: f64 = 1e-6;
const ABSOLUTE_ROUNDING: f64 = 1e-9;

pub(super) struct Baseline {
    path: PathBuf,
    claims: Vec<ClaimRecord>,
}

/// One claim against its record.
#[derive(Default)]
pub(super) struct Drift {
    pub(super) compared: usize,
    /// A sentence on each measurement that moved.
    pub(super) moved: Vec<String>,
    /// Whether the whole claim is new.
    new: bool,
    /// The checks that have no record, or one that did not pass.
    new_checks: Vec<String>,
}

/// A quantity's name, its measurement and its record.
type Pair = (String, Estimate, Estimate);

impl Baseline {
    /// A report or a saved baseline that a run from `origin` can be compared with.
    pub(super) fn read(path: &Path, origin: &Origin) -> Result<Self> {
        let name = path.display();
        let remedy = "give a report.json of `cargo xtask verify`, or make one with --save-baseline";
        let record = Record::read(path).map_err(|error| format!("{error}; {remedy}"))?;
        let (theirs, ours) = (&record.origin.effort, &origin.effort);
        if theirs != ours {
            return Err(format!(
                "{name} was made at the {theirs} effort and this run is at the {ours} one, so they \
                 measure at other sizes; use the same effort for both"
            )
            .into());
        }
        if record.claims.is_empty() {
            return Err(format!("{name} holds no claims; {remedy}").into());
        }
        Ok(Self {
            path: path.to_owned(),
            claims: record.claims,
        })
    }

    /// What a run of the claims under `filter` leaves of the baseline at `path`.
    pub(super) fn to_refresh(path: &Path, origin: &Origin, filter: &str) -> Result<Self> {
        if filter.is_empty() || !path.exists() {
            return Ok(Self {
                path: path.to_owned(),
                claims: Vec::new(),
            });
        }
        let mut baseline = Self::read(path, origin)?;
        baseline.claims.retain(|it| !it.id.starts_with(filter));
        Ok(baseline)
    }

    /// Adds the results and saves, with a line for each claim so that a diff names those that changed.
    pub(super) fn refresh(mut self, results: &Results) -> Result<()> {
        self.claims.extend(results.claims.iter().map(record));
        self.claims.sort_by(|left, right| left.id.cmp(&right.id));
        let lines = self.claims.iter().map(serde_json::to_string);
        let lines = lines.collect::<serde_json::Result<Vec<_>>>()?.join(",\n");
        let origin = serde_json::to_string(&results.origin)?;
        let fields = origin.trim_end_matches('}');
        write(
            &self.path,
            &format!("{fields},\"claims\":[\n{lines}\n]}}\n"),
        )
    }

    /// The recorded ids under `filter` that are not among `claims`.
    pub(super) fn gone(&self, claims: &[Claim], filter: &str) -> Vec<String> {
        let ids = self.claims.iter().map(|record| record.id.clone());
        ids.filter(|id| id.starts_with(filter) && claims.iter().all(|claim| claim.id() != id))
            .collect()
    }

    pub(super) fn compare(&self, id: &str, report: &Report) -> Result<Drift> {
        let mut drift = Drift::default();
        let Some(record) = self.claims.iter().find(|record| record.id == id) else {
            drift.new = true;
            return Ok(drift);
        };
        let mut unmatched: Vec<&CheckRecord> = record.checks.iter().collect();
        let mut pairs = Vec::new();
        for finding in measured(report) {
            let place = unmatched.iter().position(|it| it.name == finding.name);
            let check = place.map(|place| unmatched.remove(place));
            match check.filter(|check| check.passed != Some(false)) {
                Some(check) => pairs.extend(quantities(finding, check, record)),
                None => drift.new_checks.push(finding.name.clone()),
            }
        }
        drift.compared = pairs.len();
        let false_alarm = FALSE_ALARM / pairs.len() as f64;
        for pair in pairs {
            drift.moved.extend(movement(pair, false_alarm)?);
        }
        Ok(drift)
    }
}

/// The checks that measure a number. The others are facts, which hold or not.
fn measured(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|it| it.judgement.is_some())
}

fn quantities(finding: &Finding, check: &CheckRecord, claim: &ClaimRecord) -> Vec<Pair> {
    let name = &finding.name;
    // The claim's own number is its first check's. If a report has two, both must hold.
    let headline = Measurement {
        measured: claim.measured,
        ..check.measurement
    };
    let differs =
        std::ptr::eq(check, &claim.checks[0]) && headline.measured != check.measurement.measured;
    let candidates = [
        (
            name.clone(),
            Some(finding.measured),
            Some(check.measurement),
        ),
        (
            name.clone(),
            Some(finding.measured),
            differs.then_some(headline),
        ),
        (
            format!("the mean logarithm of the curve in \"{name}\""),
            finding.log_level,
            check.log_level,
        ),
    ];
    let both = |(name, new, old): (_, Option<Estimate>, Option<Measurement>)| {
        Some((name, new?, old?.estimate()?))
    };
    candidates.into_iter().filter_map(both).collect()
}

fn movement((name, new, old): Pair, false_alarm: f64) -> Result<Option<String>> {
    let rounding = RELATIVE_ROUNDING * old.value().abs() + ABSOLUTE_ROUNDING;
    let guard = Guard::new(Band::equal(0.0).tolerance(rounding)).false_alarm(false_alarm);
    // The difference takes this run's degrees of freedom, which at one effort are the record's too.
    let judgement = guard.judge(new.minus(old))?;
    Ok((judgement.verdict() == Verdict::Fail).then(|| {
        let change = significant(new.value() - old.value(), 2);
        let limit = significant(judgement.limits().1, 2);
        format!("{name} moved from the baseline's {old} to {new}: by {change}, where chance allows {limit}")
    }))
}

fn record(result: &Verified) -> ClaimRecord {
    let check = |finding: &Finding| CheckRecord {
        name: finding.name.clone(),
        measurement: finding.measured.into(),
        log_level: finding.log_level.map(Measurement::from),
        accepted: None,
        passed: None,
    };
    ClaimRecord {
        id: result.claim.id().to_owned(),
        measured: None,
        passed: None,
        checks: measured(&result.report).map(check).collect(),
    }
}

impl Drift {
    /// For `report.json`.
    pub(super) fn word(&self) -> &'static str {
        match (self.moved.is_empty(), self.remark()) {
            (false, _) => "moved",
            (true, Some(_)) => "new",
            (true, None) => "same",
        }
    }

    /// What could not be compared.
    pub(super) fn remark(&self) -> Option<String> {
        match (self.new, &self.new_checks[..]) {
            (true, _) => Some("new since the baseline".to_owned()),
            (false, []) => None,
            (false, names) => Some(format!(
                "the baseline has no passing record of: {}",
                names.join("; ")
            )),
        }
    }
}
