//! The crate's one error, and the wording that its messages share.

use std::fmt::Display;

use crate::message::{Message, Notation, Worded, message};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a formula or a table was refused.
///
/// The message names the file, line and column, the value met, and the way out. `Display` calls
/// a setting by its flag in the `polyak` command, such as `--decimal` for
/// [`Source::decimal`](crate::Source::decimal).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", message.flags)]
pub struct Error {
    kind: ErrorKind,
    message: Message,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A formula or an expression is malformed.
    Formula,
    /// A setting is invalid, or does not suit the formula.
    Setting,
    /// A name heads no column, or more than one.
    Column,
    /// The rows break a rule.
    Data,
    /// The input is past one of the [`limits`](crate::limits).
    Limit,
    /// The input or the temporary file could not be read or written.
    Io,
    /// The function given to [`Source::watch`](crate::Source::watch) asked to stop.
    Cancelled,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The message, with its settings spelt in `notation`.
    pub fn worded(&self, notation: Notation) -> String {
        self.message.worded(notation)
    }

    pub(crate) fn data(message: impl Into<Message>) -> Self {
        ErrorKind::Data.because(message)
    }

    pub(crate) fn unreadable(name: &str, cause: impl Display) -> Self {
        ErrorKind::Io.because(format!("cannot read {name}: {cause}"))
    }

    pub(crate) fn adding(self, note: &str) -> Self {
        self.kind.because(message!("{} ({note})", self.message))
    }

    /// A fault in one cell. `place` is a file and a line.
    pub(crate) fn cell(place: &str, column: &str, problem: impl Into<Message>) -> Self {
        let problem = problem.into();
        Self::data(message!("{place}, column {column}: {}", problem))
    }
}

impl ErrorKind {
    pub(crate) fn because(self, message: impl Into<Message>) -> Error {
        Error {
            kind: self,
            message: message.into(),
        }
    }
}

/// The name among `known` that `name` is most likely a misspelling of, if any is close.
///
/// ```
/// assert_eq!(polyak_table::nearest("tenrue", ["wage", "tenure"]), Some("tenure"));
/// assert_eq!(polyak_table::nearest("height", ["wage", "tenure"]), None);
/// ```
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = |text: &str| text.chars().take(100).collect::<String>().to_lowercase();
    let name = folded(name);
    let length = name.chars().count();
    known
        .into_iter()
        .filter_map(|candidate| {
            let other = folded(candidate);
            let edits = strsim::osa_distance(&name, &other);
            let longer = length.max(other.chars().count());
            let extends = length >= 3 && other.starts_with(&name);
            (2 * edits <= longer || extends).then_some((edits, candidate))
        })
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}

/// A user's text for a message: in quotes, cut short, and with control characters spelt out.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut shown = String::from('"');
    for (count, character) in text.chars().enumerate() {
        if count == SHOWN {
            shown.push('…');
            break;
        } else if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown + "\""
}

/// The first few of `names`, quoted.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(12).map(quoted).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The end of a message about an unknown name: the nearest known one, or else a list of `what`.
pub(crate) fn suggestion<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str> + Clone,
    what: &str,
) -> String {
    match nearest(name, known.clone()) {
        Some(near) => format!("did you mean {}?", quoted(near)),
        None => format!("the {what} are {}", listed(known)),
    }
}
