//! Verdicts.

use crate::markup::Element;

/// A verdict, shown as a word and in colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mark {
    /// As it should be.
    Pass,
    /// Not as it should be.
    Fail,
    /// Needs the reader's attention.
    Warning,
    /// The evidence cannot tell.
    Inconclusive,
}

impl Mark {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Warning => "warning",
            Self::Inconclusive => "inconclusive",
        }
    }

    pub(crate) fn badge(self) -> Element {
        Element::new("span")
            .set("class", format_args!("mark {}", self.word()))
            .text(self.word())
    }
}
