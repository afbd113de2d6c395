use polyak_rates::{Control, Verdict};
use polyak_report::{Figure, Table};

use super::{Check, Finding, Result};

/// A claim may fail for one seed in 10 000. Its measurements share half of that; the other half
/// is for a control that strays into its band.
const FALSE_ALARM: f64 = 5e-5;

/// What an experiment found, before it is judged. The first check is the headline.
#[derive(Default)]
pub struct Outcome {
    checks: Vec<Check>,
    figures: Vec<Figure>,
    tables: Vec<Table>,
    notes: Vec<String>,
}

/// A claim, as judged.
#[derive(Debug, Clone, Default)]
pub struct Report {
    /// Its checks, the headline first.
    pub findings: Vec<Finding>,
    /// The figures that the experiment drew.
    pub figures: Vec<Figure>,
    /// Its tables.
    pub tables: Vec<Table>,
    /// Remarks for the reader.
    pub notes: Vec<String>,
    /// What stopped the experiment, or makes it void.
    pub error: Option<String>,
}

impl Outcome {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a check.
    pub fn check(mut self, check: Check) -> Self {
        self.checks.push(check);
        self
    }

    /// Adds a figure, which comes before those that the checks draw.
    pub fn figure(mut self, figure: impl Into<Figure>) -> Self {
        self.figures.push(figure.into());
        self
    }

    /// Adds a table.
    pub fn table(mut self, table: Table) -> Self {
        self.tables.push(table);
        self
    }

    /// Adds a remark for the reader.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(super) fn judge(self) -> Result<Report> {
        let noisy = self.checks.iter().filter(|check| check.is_noisy()).count();
        let mut report = Report {
            figures: self.figures,
            tables: self.tables,
            notes: self.notes,
            ..Report::default()
        };
        for check in self.checks {
            let finding = check.judge(FALSE_ALARM / noisy.max(1) as f64)?;
            report.findings.push(finding);
        }
        let measured = report
            .findings
            .iter()
            .any(|finding| finding.judgement.is_some());
        if report.findings.is_empty() {
            report.error = Some("the claim checks nothing".to_owned());
        } else if measured && report.controls().next().is_none() {
            report.error = Some("a measured claim needs a control".to_owned());
        }
        Ok(report)
    }
}

impl From<Check> for Outcome {
    fn from(check: Check) -> Self {
        Self::new().check(check)
    }
}

impl FromIterator<Check> for Outcome {
    fn from_iter<I: IntoIterator<Item = Check>>(checks: I) -> Self {
        checks.into_iter().fold(Self::new(), Self::check)
    }
}

impl Report {
    pub(super) fn broken(error: String) -> Self {
        Self {
            error: Some(error),
            ..Self::default()
        }
    }

    /// The worst verdict of its checks, or a failure if the experiment broke.
    pub fn verdict(&self) -> Verdict {
        let any = |verdict| {
            self.findings
                .iter()
                .any(|finding| finding.verdict == verdict)
        };
        if self.error.is_some() || any(Verdict::Fail) {
            Verdict::Fail
        } else if any(Verdict::Inconclusive) {
            Verdict::Inconclusive
        } else {
            Verdict::Pass
        }
    }

    /// Whether the claim passed. An inconclusive one did not.
    pub fn passed(&self) -> bool {
        self.verdict() == Verdict::Pass
    }

    /// The experiment's figures, and then those of its checks.
    pub fn all_figures(&self) -> impl Iterator<Item = &Figure> {
        let of_checks = self.findings.iter().flat_map(|finding| &finding.figure);
        self.figures.iter().chain(of_checks)
    }

    /// The controls of all its checks.
    pub fn controls(&self) -> impl Iterator<Item = &Control> {
        self.findings.iter().flat_map(Finding::controls)
    }

    /// One line on the first check that did not pass, or else on the headline.
    pub fn summary(&self) -> String {
        let failed = self
            .findings
            .iter()
            .find(|finding| finding.verdict != Verdict::Pass);
        let text = match (&self.error, failed.or(self.findings.first())) {
            (None, Some(finding)) => finding.summary(),
            (error, _) => error.clone().unwrap_or_default(),
        };
        text.lines().next().unwrap_or_default().to_owned()
    }

    /// Everything that kept it from passing, a sentence each.
    pub fn objections(&self) -> Vec<String> {
        let explain = |finding: &Finding| {
            let reason = finding.reason.as_ref()?;
            let judged = finding.judgement.as_ref().map(ToString::to_string);
            Some(format!(
                "{}: {}",
                finding.name,
                judged.as_ref().unwrap_or(reason)
            ))
        };
        self.error
            .iter()
            .cloned()
            .chain(self.findings.iter().filter_map(explain))
            .collect()
    }
}

impl Finding {
    fn summary(&self) -> String {
        let Self {
            name,
            expected,
            measured,
            ..
        } = self;
        match self.judgement {
            Some(_) => format!("{name}: {measured} (expected {expected})"),
            None => format!("{name}: {}", self.reason.as_ref().unwrap_or(expected)),
        }
    }

    /// Its controls.
    pub fn controls(&self) -> &[Control] {
        self.judgement
            .as_ref()
            .map_or(&[], |judgement| judgement.controls())
    }
}
