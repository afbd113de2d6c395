//! The part of `report.json` that is read back. A baseline holds no more than this.

use std::path::Path;
use std::time::UNIX_EPOCH;
use std::{fmt, fs};

use polyak_rates::Estimate;
use serde::{Deserialize, Serialize};
use xshell::{Shell, cmd};

use crate::{Result, root};

#[derive(Deserialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub(crate) origin: Origin,
    pub(crate) claims: Vec<ClaimRecord>,
}

/// What was run, and when. The reports of version 0.1.0 may have only the seed and the effort.
#[derive(Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) version: Option<String>,
    pub(crate) commit: Option<String>,
    /// Whether tracked files differed from that commit.
    pub(crate) modified: Option<bool>,
    /// In seconds since 1970.
    pub(crate) started: Option<u64>,
    pub(crate) seed: u64,
    pub(crate) effort: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ClaimRecord {
    pub(crate) id: String,
    /// A full report repeats its first check's measurement here.
    #[serde(skip_serializing)]
    pub(crate) measured: Option<f64>,
    #[serde(skip_serializing)]
    pub(crate) passed: Option<bool>,
    pub(crate) checks: Vec<CheckRecord>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CheckRecord {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) measurement: Measurement,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) log_level: Option<Measurement>,
    /// A fact has none. An infinite limit is null.
    #[serde(skip_serializing)]
    pub(crate) accepted: Option<[Option<f64>; 2]>,
    #[serde(skip_serializing)]
    pub(crate) passed: Option<bool>,
}

/// A number that is not finite is null.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Measurement {
    pub(crate) measured: Option<f64>,
    pub(crate) std_error: Option<f64>,
}

impl Record {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let text = fs::read_to_string(path).map_err(|error| format!("{name}: {error}"))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("{name} is not a report of the claims: {error}").into())
    }
}

impl Origin {
    /// Outside a git checkout there is no commit.
    pub(crate) fn now(seed: u64, effort: String) -> Self {
        let git = |arguments: &[&str]| {
            let (shell, root) = (Shell::new().ok()?, root());
            let command = cmd!(shell, "git -C {root} {arguments...}");
            command.ignore_stderr().read().ok()
        };
        let changes = git(&["status", "--porcelain", "--untracked-files=no"]);
        Self {
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            commit: git(&["rev-parse", "HEAD"]),
            modified: changes.map(|changes| !changes.is_empty()),
            started: UNIX_EPOCH.elapsed().ok().map(|time| time.as_secs()),
            seed,
            effort,
        }
    }

    /// The commit's first digits, and whether it was modified.
    pub(crate) fn revision(&self) -> Option<String> {
        let digits: String = self.commit.as_ref()?.chars().take(7).collect();
        let modified = self.modified == Some(true);
        Some(digits + if modified { " with changes" } else { "" })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Seed {}, {} effort", self.seed, self.effort)?;
        if let Some(version) = &self.version {
            write!(f, ", version {version}")?;
        }
        if let Some(revision) = self.revision() {
            write!(f, ", commit {revision}")?;
        }
        f.write_str(".")
    }
}

impl Measurement {
    pub(crate) fn estimate(self) -> Option<Estimate> {
        Some(Estimate::new(self.measured?, self.std_error?))
    }
}

impl From<Estimate> for Measurement {
    fn from(estimate: Estimate) -> Self {
        Self {
            measured: Some(estimate.value()),
            std_error: Some(estimate.std_error()),
        }
    }
}
