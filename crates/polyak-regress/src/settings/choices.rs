//! The settings that are chosen by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::family::Family;

/// How an interval and its p-value are made.
// Serde may write the variants by position: add new ones at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum IntervalKind {
    /// The estimate ± a multiple of the replicas' standard deviation. The multiple is Student's t,
    /// with [degrees of freedom](crate::Term::degrees_of_freedom) from the rows or clusters.
    Normal,
    /// The replicas' quantiles, reflected about the estimate.
    Basic,
    /// The replicas' quantiles.
    Percentile,
    /// The estimate ± z·se, with the plug-in (HC0) standard error. It needs no replicas. With G
    /// clusters the error is the usual corrected one (CR1), and z is Student's t with G − 1 degrees of freedom.
    Sandwich,
    /// The normal interval, made about 1.6 times as long so that it holds at every number of rows
    /// at once. A stream may then be stopped on what it shows.
    Anytime,
}

impl IntervalKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Normal,
        Self::Basic,
        Self::Percentile,
        Self::Sandwich,
        Self::Anytime,
    ];

    /// The name that [`FromStr`] reads.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Basic => "basic",
            Self::Percentile => "percentile",
            Self::Sandwich => "sandwich",
            Self::Anytime => "anytime",
        }
    }

    /// Checks that `replicas` replicas can give an interval of this kind and level.
    pub(crate) fn check(self, level: f64, replicas: usize) -> Result<()> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::usage(format!(
                "level is {level}, but must be above 0 and below 1, such as 0.95"
            )));
        }
        let Some(of_replicas) = self.of_replicas() else {
            return Ok(());
        };
        let needed = of_replicas.replicas_needed(level)?;
        if replicas < needed {
            return Err(Error::usage(format!(
                "replicas is {replicas}, but a {self} interval at level {level} needs at least {needed}"
            )));
        }
        Ok(())
    }

    /// Whether it allows for a standard error that comes from few rows.
    pub(crate) fn is_corrected(self) -> bool {
        matches!(self, Self::Normal | Self::Anytime)
    }

    /// The engine's interval of the same name, for the kinds that use replicas.
    pub(crate) fn of_replicas(self) -> Option<polyak_engine::IntervalKind> {
        match self {
            Self::Normal | Self::Anytime => Some(polyak_engine::IntervalKind::Normal),
            Self::Basic => Some(polyak_engine::IntervalKind::Basic),
            Self::Percentile => Some(polyak_engine::IntervalKind::Percentile),
            Self::Sandwich => None,
        }
    }
}

fn choose<T: Copy + fmt::Display>(setting: &str, name: &str, all: &[T]) -> Result<T> {
    let names: Vec<String> = all.iter().map(T::to_string).collect();
    match names.iter().position(|n| n.eq_ignore_ascii_case(name)) {
        Some(index) => Ok(all[index]),
        None => Err(Error::usage(format!(
            "{setting} is {name:?}, but must be one of {}",
            names.join(", ")
        ))),
    }
}

impl FromStr for Family {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let aliases = |it: &Self| it.rules().properties().aliases;
        let known = Self::ALL.iter().find(|it| {
            aliases(it)
                .iter()
                .any(|alias| alias.eq_ignore_ascii_case(name))
        });
        known.map_or_else(|| choose("family", name, Self::ALL), |&it| Ok(it))
    }
}

impl FromStr for IntervalKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        choose("interval", name, Self::ALL)
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Display for IntervalKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
