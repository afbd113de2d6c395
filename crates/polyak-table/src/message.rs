//! Messages that name a setting, in the words of the command or of Python.

use std::fmt::Display;

/// How a message spells the settings that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Notation {
    /// As flags of the `polyak` command: `--family logistic`.
    Flags,
    /// As Python's keyword arguments: `family="logistic"`.
    Keywords,
}

/// A setting that a message may offer as a remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Setting {
    /// The column of cluster labels.
    Cluster,
    /// The character that starts a comment line.
    Comment,
    /// Whether the day or the month comes first in a date.
    DateOrder,
    /// The decimal mark.
    Decimal,
    /// The character between cells.
    Delimiter,
    /// Whether the rows are a time series.
    Dependent,
    /// Whether rows with too few cells are dropped.
    DropShort,
    /// The text's encoding.
    Encoding,
    /// The character that protects a quote within quotes.
    Escape,
    /// The kind of regression.
    Family,
    /// The lines under the table.
    Footer,
    /// Whether numbers may have currency and percent signs.
    Formatted,
    /// The kind of interval.
    Interval,
    /// The rows of labels under the header.
    LabelRows,
    /// The confidence level.
    Level,
    /// A factor's declared levels.
    Levels,
    /// The bytes of rows that stay in memory.
    Memory,
    /// The cells that mark a missing value.
    Missing,
    /// Whether the table lacks a header.
    NoHeader,
    /// The character that encloses a cell.
    Quote,
    /// The number of bootstrap replicas.
    Replicas,
    /// Whether each row starts with a name that the header lacks.
    RowNames,
    /// The seed of the random numbers.
    Seed,
    /// The lines above the header.
    Skip,
    /// Whether each row is read only once.
    Stream,
    /// The quantile to fit.
    Tau,
    /// The folder of temporary files.
    TempDir,
    /// The residual at which Huber's loss turns linear.
    Threshold,
    /// The units that may stand beside numbers.
    Units,
    /// The column of weights.
    Weights,
    /// The column that says how many observations each row stands for.
    Frequency,
    /// The condition that a row must meet.
    Where,
    /// The level with which a factor's others are compared.
    Baseline,
    /// The power of the mean in Tweedie's variance.
    Power,
    /// Whether average marginal effects are wanted.
    Margins,
}

/// The kind of value that a setting takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Switch,
    Number,
    Text,
}

impl Setting {
    fn flag_and_value(self) -> (&'static str, Value) {
        match self {
            Self::Cluster => ("cluster", Value::Text),
            Self::Comment => ("comment", Value::Text),
            Self::DateOrder => ("date-order", Value::Text),
            Self::Decimal => ("decimal", Value::Text),
            Self::Delimiter => ("delimiter", Value::Text),
            Self::Dependent => ("dependent", Value::Switch),
            Self::DropShort => ("drop-short", Value::Switch),
            Self::Encoding => ("encoding", Value::Text),
            Self::Escape => ("escape", Value::Text),
            Self::Family => ("family", Value::Text),
            Self::Footer => ("footer", Value::Number),
            Self::Formatted => ("formatted", Value::Switch),
            Self::Interval => ("interval", Value::Text),
            Self::LabelRows => ("label-rows", Value::Number),
            Self::Level => ("level", Value::Number),
            Self::Levels => ("levels", Value::Text),
            Self::Memory => ("memory", Value::Text),
            Self::Missing => ("na", Value::Text),
            Self::NoHeader => ("no-header", Value::Switch),
            Self::Quote => ("quote", Value::Text),
            Self::Replicas => ("replicas", Value::Number),
            Self::RowNames => ("row-names", Value::Switch),
            Self::Seed => ("seed", Value::Number),
            Self::Skip => ("skip", Value::Number),
            Self::Stream => ("stream", Value::Switch),
            Self::Tau => ("tau", Value::Number),
            Self::TempDir => ("temp-dir", Value::Text),
            Self::Threshold => ("threshold", Value::Number),
            Self::Units => ("units", Value::Text),
            Self::Weights => ("weights", Value::Text),
            Self::Frequency => ("frequency", Value::Text),
            Self::Where => ("where", Value::Text),
            Self::Baseline => ("baseline", Value::Text),
            Self::Power => ("power", Value::Number),
            Self::Margins => ("margins", Value::Switch),
        }
    }

    fn keyword(self) -> String {
        self.flag_and_value().0.replace('-', "_")
    }

    /// This setting with a value, as part of a message.
    pub(crate) fn to(self, value: impl Display) -> Message {
        Message::new(|notation| notation.assignment(self, &value.to_string()))
    }

    /// This switch, turned on.
    pub(crate) fn on(self) -> Message {
        self.to("")
    }

    /// This setting with a value for one column.
    pub(crate) fn to_pair(self, column: &str, value: &str) -> Message {
        Message {
            flags: Notation::Flags.assignment(self, &format!("{column}={value}")),
            keywords: format!("{}={{{column:?}: {value:?}}}", self.keyword()),
        }
    }

    /// This setting with a list of values, which the command takes as a row of CSV.
    pub(crate) fn to_list(self, values: &[&str]) -> Message {
        let cell = |value: &&str| match value.contains([',', '"']) {
            true => format!("\"{}\"", value.replace('"', "\"\"")),
            false => (*value).to_owned(),
        };
        let row = values.iter().map(cell).collect::<Vec<_>>().join(",");
        Message {
            flags: Notation::Flags.assignment(self, &row),
            keywords: format!("{}={values:?}", self.keyword()),
        }
    }
}

impl Notation {
    /// The setting's name, such as `--cluster` or `` `cluster` ``.
    pub fn name(self, setting: Setting) -> String {
        match (self, setting) {
            (Self::Flags, _) => format!("--{}", setting.flag_and_value().0),
            (Self::Keywords, Setting::Stream) => "a stream".to_owned(),
            (Self::Keywords, _) => format!("`{}`", setting.keyword()),
        }
    }

    /// The setting with a value, ready to be typed. A switch is turned on, whatever `value` is.
    ///
    /// ```
    /// use polyak_table::{Notation, Setting};
    ///
    /// assert_eq!(Notation::Flags.assignment(Setting::Delimiter, ";"), "--delimiter ';'");
    /// assert_eq!(Notation::Keywords.assignment(Setting::Delimiter, ";"), r#"delimiter=";""#);
    /// assert_eq!(Notation::Keywords.assignment(Setting::Skip, "3"), "skip=3");
    /// ```
    pub fn assignment(self, setting: Setting, value: &str) -> String {
        let ((flag, kind), keyword) = (setting.flag_and_value(), setting.keyword());
        match (self, kind) {
            (Self::Flags, Value::Switch) => format!("--{flag}"),
            (Self::Flags, _) => format!("--{flag} {}", shell_word(value)),
            (Self::Keywords, Value::Switch) => format!("{keyword}=True"),
            (Self::Keywords, Value::Number) => format!("{keyword}={value}"),
            (Self::Keywords, Value::Text) => format!("{keyword}={value:?}"),
        }
    }
}

fn shell_word(text: &str) -> String {
    let is_safe = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    if !text.is_empty() && text.chars().all(is_safe) {
        text.to_owned()
    } else if text == "'" {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// A text in both notations. One that names no setting comes from anything that prints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Message {
    pub(crate) flags: String,
    pub(crate) keywords: String,
}

impl Message {
    pub(crate) fn new(word: impl Fn(Notation) -> String) -> Self {
        Self {
            flags: word(Notation::Flags),
            keywords: word(Notation::Keywords),
        }
    }
}

impl<T: Display> From<T> for Message {
    fn from(text: T) -> Self {
        Self::new(|_| text.to_string())
    }
}

/// What can fill a `{}` of [`message!`].
pub(crate) trait Worded {
    fn worded(&self, notation: Notation) -> String;
}

impl Worded for Setting {
    fn worded(&self, notation: Notation) -> String {
        notation.name(*self)
    }
}

impl Worded for Message {
    fn worded(&self, notation: Notation) -> String {
        match notation {
            Notation::Flags => self.flags.clone(),
            Notation::Keywords => self.keywords.clone(),
        }
    }
}

impl<T: Worded> Worded for &T {
    fn worded(&self, notation: Notation) -> String {
        T::worded(self, notation)
    }
}

/// As `format!`, where each `{}` takes a [`Setting`] or another [`Message`].
macro_rules! message {
    ($template:literal $(, $part:expr)+ $(,)?) => {
        $crate::message::Message::new(|notation| {
            format!($template $(, $crate::message::Worded::worded(&$part, notation))+)
        })
    };
}

pub(crate) use message;
