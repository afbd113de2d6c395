//! A curve kept in a file, against which later runs are judged.

mod comparison;
mod file;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub use comparison::{Change, Comparison, Shift};

use self::comparison::Criteria;
use crate::error::BaselineFault;
use crate::{Curve, Error};

const UPDATE: &str = "POLYAK_UPDATE";

/// A curve on file, which guards later runs in level as well as in slope.
///
/// The curve is of something that should be small, such as an error or a cost, and its grid runs
/// towards the limit: rising sample sizes, or falling step sizes.
#[derive(Debug, Clone, PartialEq)]
pub struct Baseline {
    path: PathBuf,
    criteria: Criteria,
    update: Option<Update>,
}

/// What a [`Baseline`] writes when its file is unusable, or a run is not the same.
///
/// The variable `POLYAK_UPDATE` holds one of these in lower case. If it is unset or `auto`, the
/// choice is [`No`](Self::No) where the variable `CI` is set, and [`New`](Self::New) elsewhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// Nothing.
    No,
    /// The run's curve, beside the file and with `.new` added to its name. Rename it to accept it.
    New,
    /// The run's curve, over the file.
    Always,
    /// As `Always`, even if the run is the same: to record one with more replications.
    Force,
}

impl Baseline {
    /// The baseline at `path`. Under `cargo test`, a relative path starts from the package's folder.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            criteria: Criteria::default(),
            update: None,
        }
    }

    /// The probability that an unchanged experiment is called better or worse, over the randomness
    /// of both runs. It is 10⁻⁴ by default, shared between level and slope.
    #[must_use]
    pub fn false_alarm(mut self, false_alarm: f64) -> Self {
        self.criteria.false_alarm = false_alarm;
        self
    }

    /// Lets the level move by this share, such as 0.05, and the slope by this amount. Both are
    /// 10⁻⁹ by default, which allows for rounding alone.
    #[must_use]
    pub fn tolerance(mut self, level: f64, slope: f64) -> Self {
        (self.criteria.level, self.criteria.slope) = (level, slope);
        self
    }

    /// The rise in level, as a share, that the two runs must be able to see. Noisier runs that show
    /// no change are inconclusive. It is 0.25 by default.
    #[must_use]
    pub fn resolution(mut self, resolution: f64) -> Self {
        self.criteria.resolution = resolution;
        self
    }

    /// Chooses what is written, whatever the environment says.
    #[must_use]
    pub fn update(self, update: Update) -> Self {
        let update = Some(update);
        Self { update, ..self }
    }

    /// Judges a curve against the file, and then [updates](Update) it. A curve that has just become
    /// the baseline is judged against itself.
    ///
    /// # Errors
    /// If the file is missing, damaged, on another grid or cannot be written; if a setting is out
    /// of range; or if the curve is too doubtful to be recorded.
    pub fn judge(&self, curve: &Curve) -> Result<Comparison, Error> {
        self.criteria.validate()?;
        let update = self.update.map_or_else(Update::from_environment, Ok)?;
        let judged = self
            .read(curve.grid())
            .map(|recorded| self.criteria.compare(&recorded, curve));
        let same = matches!(&judged, Ok(it) if it.change() == Change::Same);
        let (path, pending) = (&self.path, self.pending());
        let unusable = comparison::doubt(curve);

        let advice = match (update, unusable) {
            (Update::No | Update::New | Update::Always, _) if same => {
                if update != Update::No {
                    remove(&pending)?;
                }
                return judged;
            }
            (Update::Always | Update::Force, Some(doubt)) => {
                let message = format!("this run cannot become {}: {doubt}", path.display());
                return Err(BaselineFault::Doubtful.saying(message));
            }
            (Update::Always | Update::Force, None) => {
                write(path, curve)?;
                remove(&pending)?;
                let advice = format!("Recorded in {}.", path.display());
                return Ok(self.criteria.compare(curve, curve).advising(advice));
            }
            (_, Some(doubt)) => format!("This run cannot become the baseline: {doubt}."),
            (Update::New, None) => {
                write(&pending, curve)?;
                let (pending, path) = (pending.display(), path.display());
                format!("To accept this run, rename {pending} to {path} and commit it.")
            }
            (Update::No, None) => format!(
                "To accept this run, repeat it with {UPDATE}=always and commit {}.",
                path.display()
            ),
        };
        match judged {
            Ok(comparison) => Ok(comparison.advising(advice)),
            Err(Error::Baseline { fault, message }) => {
                Err(fault.saying(format!("{message}. {advice}")))
            }
            Err(other) => Err(other),
        }
    }

    fn pending(&self) -> PathBuf {
        self.path.with_added_extension("new")
    }

    fn read(&self, grid: &[f64]) -> Result<Curve, Error> {
        let path = self.path.display();
        let bytes = fs::read(&self.path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                BaselineFault::Missing.saying(format!("there is no baseline at {path}"))
            }
            _ => inaccessible("read", &self.path, &error),
        })?;
        let recorded = file::parse(&String::from_utf8_lossy(&bytes)).map_err(|cause| {
            BaselineFault::Damaged.saying(format!(
                "the baseline {path} is damaged: {cause}. Restore it from version control"
            ))
        })?;
        // A grid made with `powf` may differ in its last bits between machines.
        let agree = |(old, new): (&f64, &f64)| (old / new - 1.0).abs() < 1e-12;
        let old = recorded.grid();
        if old.len() != grid.len() || !old.iter().zip(grid).all(agree) {
            return Err(BaselineFault::Mismatched.saying(format!(
                "the baseline {path} is on the grid {old:?}, but this run is on {grid:?}"
            )));
        }
        Ok(recorded)
    }
}

impl Update {
    fn from_environment() -> Result<Self, Error> {
        let read = |name| env::var_os(name).map(|value| value.to_string_lossy().into_owned());
        Self::named(read(UPDATE).as_deref(), read("CI").as_deref())
    }

    fn named(name: Option<&str>, ci: Option<&str>) -> Result<Self, Error> {
        let in_ci = !matches!(ci, None | Some("" | "0" | "false"));
        Ok(match name.unwrap_or_default() {
            "" | "auto" if in_ci => Self::No,
            "" | "auto" | "new" => Self::New,
            "no" => Self::No,
            "always" => Self::Always,
            "force" => Self::Force,
            other => Err(BaselineFault::Environment.saying(format!(
                "{UPDATE} is {other:?}, but must be auto, no, new, always or force"
            )))?,
        })
    }
}

fn write(path: &Path, curve: &Curve) -> Result<(), Error> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, file::render(curve)))
        .map_err(|error| inaccessible("written", path, &error))
}

fn remove(path: &Path) -> Result<(), Error> {
    match path.exists() {
        true => fs::remove_file(path).map_err(|error| inaccessible("removed", path, &error)),
        false => Ok(()),
    }
}

fn inaccessible(verb: &str, path: &Path, error: &io::Error) -> Error {
    BaselineFault::Io.saying(format!("{} cannot be {verb}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::Update;

    #[test]
    fn the_environment_chooses_the_update_and_ci_writes_nothing_unasked() {
        for (name, ci, update) in [
            (None, None, Update::New),
            (None, Some("false"), Update::New),
            (None, Some("true"), Update::No),
            (Some("auto"), Some("1"), Update::No),
            (Some("new"), Some("true"), Update::New),
            (Some("no"), None, Update::No),
            (Some("always"), Some("true"), Update::Always),
            (Some("force"), None, Update::Force),
        ] {
            assert_eq!(Update::named(name, ci), Ok(update), "{name:?}, {ci:?}");
        }
        let error = Update::named(Some("yes"), None).unwrap_err().to_string();
        assert!(error.starts_with("POLYAK_UPDATE is \"yes\""), "{error}");
    }
}
