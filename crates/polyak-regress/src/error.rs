use polyak_engine::save::SaveError;
use polyak_table::Notation;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no result. Its `Display` is the whole message.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// The message with keywords in place of the command's flags.
    in_keywords: String,
}

/// What an [`Error`] blames.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad setting or formula.
    Usage,
    /// Rows that cannot be read, or that cannot support the model.
    Data,
    /// The arithmetic failed, as when a recursion diverges.
    Fit,
    /// A saved state or a message that is damaged, or that belongs to another fit.
    State,
    /// A file could not be read or written.
    Io,
    /// The observer asked to stop.
    Cancelled,
}

impl Error {
    /// What the error blames.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the settings are at fault, as opposed to the data or the machine.
    pub fn is_usage(&self) -> bool {
        self.kind == ErrorKind::Usage
    }

    /// The message, with any setting that it names written as a flag or as a keyword.
    pub fn worded(&self, notation: Notation) -> String {
        match notation {
            Notation::Flags => self.message.clone(),
            _ => self.in_keywords.clone(),
        }
    }

    pub(crate) fn naming(kind: ErrorKind, message: impl Fn(Notation) -> String) -> Self {
        Self {
            kind,
            message: message(Notation::Flags),
            in_keywords: message(Notation::Keywords),
        }
    }

    fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self::naming(kind, |_| message.clone())
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub(crate) fn fit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Fit, message)
    }

    pub(crate) fn state(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::State, message)
    }

    pub(crate) fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, message)
    }

    pub(crate) fn overflow() -> Self {
        Self::fit(
            "the loss overflows on these rows; look for extreme values in the columns and the offset",
        )
    }

    /// The same error, with advice after its message.
    pub(crate) fn with_note(self, note: impl Fn(Notation) -> String) -> Self {
        Self::naming(self.kind, |it| format!("{}; {}", self.worded(it), note(it)))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the fit was cancelled")
    }
}

impl From<polyak_table::Error> for Error {
    fn from(error: polyak_table::Error) -> Self {
        use polyak_table::ErrorKind as Table;
        let kind = match error.kind() {
            Table::Formula | Table::Setting => ErrorKind::Usage,
            Table::Io => ErrorKind::Io,
            Table::Cancelled => return Self::cancelled(),
            _ => ErrorKind::Data,
        };
        Self::naming(kind, |notation| error.worded(notation))
    }
}

impl From<polyak_engine::Error> for Error {
    fn from(error: polyak_engine::Error) -> Self {
        match error {
            polyak_engine::Error::TooFewReplicas { .. } => Self::usage(error.to_string()),
            _ => Self::fit(error.to_string()),
        }
    }
}

impl From<SaveError> for Error {
    fn from(error: SaveError) -> Self {
        match error {
            SaveError::Io { .. } => Self::io(error.to_string()),
            _ => Self::state(error.to_string()),
        }
    }
}

impl From<polyak_oracle::OracleError> for Error {
    fn from(error: polyak_oracle::OracleError) -> Self {
        Self::usage(error.to_string())
    }
}

impl From<polyak_schedule::ScheduleError> for Error {
    fn from(error: polyak_schedule::ScheduleError) -> Self {
        Self::usage(error.to_string())
    }
}
