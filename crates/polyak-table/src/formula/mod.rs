//! R's model formulas.

mod arithmetic;
mod expression;
mod lexer;
mod print;
mod syntax;
mod terms;

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use arithmetic::{FACTOR_FUNCTIONS, Program, Scope};
pub use expression::Expression;
use syntax::Parser;
pub(crate) use syntax::{Fault, Form, Tree};
pub(crate) use terms::Terms;

use crate::error::{Error, ErrorKind, Result};
use crate::message::Message;

/// A model formula in R's notation, such as `log(wage) ~ age + I(age^2) + region * sex`.
///
/// | Notation | Meaning |
/// |---|---|
/// | `a + b`, `a - b` | add or remove terms |
/// | `a:b` | the interaction alone |
/// | `a * b` | `a + b + a:b` |
/// | `(a + b + c)^2` | main effects and all pairs |
/// | `a / b`, `b %in% a` | `a + a:b`, and `b:a` |
/// | `.` | every named column but the outcome's, the weights and the clusters |
/// | `- 1`, `+ 0` | no intercept |
/// | `factor(k)`, `C(k)`, `as.factor(k)` | treat numbers as levels |
/// | `offset(log(t))` | a term whose coefficient is 1 |
/// | `I(...)` | arithmetic: `+ - * / ^ %% %/%`, `== != < <= > >=`, `& \| !`, and `g == "text"` |
/// | `log`, `log1p`, `log2`, `log10`, `exp`, `expm1`, `sqrt`, `abs`, `floor`, `ceiling`, `sin`, `cos` | functions of one argument |
/// | `as.numeric(t)` | dates as days since 1970, and lengths of time as seconds |
/// | `I(t >= "2016-01-01")`, `as.Date(t)` | compare with a date; a date without its time of day |
/// | `` `hours per week` `` | any other name |
///
/// A formula prints as R prints it, and two formulas are equal if they print alike.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Formula(Arc<Parsed>);

struct Parsed {
    typed: String,
    printed: String,
    outcome: Tree,
    right: Tree,
}

impl Formula {
    /// Parses `text`.
    ///
    /// # Errors
    ///
    /// If it is malformed or past a [limit](crate::limits). The message points at the place.
    pub fn parse(text: &str) -> Result<Self> {
        let (outcome, right) = Parser::new(text, &[])
            .and_then(Parser::formula)
            .map_err(|fault| fault.shown_in(text))?;
        let printed = format!("{outcome} ~ {right}");
        let formula = Self(Arc::new(Parsed {
            typed: text.to_owned(),
            printed,
            outcome,
            right,
        }));
        crate::rows::Plan::check(&formula)?;
        Ok(formula)
    }

    /// The terms, where `.` stands for the columns `dot`.
    pub(crate) fn terms(&self, dot: &[String]) -> Result<Terms> {
        Terms::expand(&self.0.outcome, &self.0.right, dot).map_err(|fault| self.explain(fault))
    }

    pub(crate) fn has_dot(&self) -> bool {
        let mut found = false;
        self.0
            .right
            .visit(&mut |tree| found |= matches!(tree.form, Form::Dot));
        found
    }

    pub(crate) fn outcome_columns(&self) -> impl Iterator<Item = &str> {
        self.0.outcome.names().into_iter().map(|(_, name)| name)
    }

    /// Every column that is named, even if only to be removed.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        self.mentions().map(|(_, name)| name)
    }

    fn mentions(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0
            .outcome
            .names()
            .into_iter()
            .chain(self.0.right.names())
    }

    pub(crate) fn explain(&self, fault: Fault) -> Error {
        fault.shown_in(&self.0.typed)
    }

    /// A problem with `column`, pointing at its place in the formula if it has one.
    pub(crate) fn blame(&self, column: &str, problem: Message) -> Error {
        match self.mentions().find(|(_, name)| *name == column) {
            Some((at, _)) => self.explain(Fault::new(at, problem).of_kind(ErrorKind::Column)),
            None => ErrorKind::Column.because(problem),
        }
    }

    /// Whether `name` stands in the text without the backquotes that it needs.
    pub(crate) fn spells_out(&self, name: &str) -> bool {
        let mut places = self.0.typed.match_indices(name);
        !name.chars().all(lexer::is_word_part)
            && places.any(|(at, _)| !self.0.typed[..at].ends_with('`'))
    }
}

impl Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0.printed)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Formula").field(&self.0.printed).finish()
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.0.printed == other.0.printed
    }
}

impl Eq for Formula {}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Formula {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl From<Formula> for String {
    /// The text as it was typed.
    fn from(formula: Formula) -> Self {
        formula.0.typed.clone()
    }
}
