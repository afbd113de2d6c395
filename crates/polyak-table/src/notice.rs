//! Doubts about how a table was read.

use crate::message::{Message, Notation, Worded};

/// A sign that a table may not mean what it was read as, such as a level called `NULL`.
///
/// The rows were read all the same. The message names the place, the doubt, and how to settle it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub(crate) code: String,
    pub(crate) message: Message,
}

impl Notice {
    pub(crate) fn new(code: &str, message: impl Into<Message>) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
        }
    }

    /// A fixed name for the kind of doubt, such as `missing-marker`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The message, with its settings spelt in `notation`.
    pub fn worded(&self, notation: Notation) -> String {
        self.message.worded(notation)
    }

    /// Joins `notices`, unless they have it already or have enough of its kind: a thousand files
    /// may share one fault.
    pub(crate) fn add_to(self, notices: &mut Vec<Self>) {
        const MOST_OF_A_KIND: usize = 5;
        let alike = notices.iter().filter(|notice| notice.code == self.code);
        if alike.count() < MOST_OF_A_KIND && !notices.contains(&self) {
            notices.push(self);
        }
    }
}
