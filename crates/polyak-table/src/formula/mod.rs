//! R's model formulas.

mod absorbed;
mod arguments;
mod arithmetic;
mod condition;
mod curve;
mod expression;
mod habits;
mod lexer;
mod print;
mod program;
mod syntax;
mod terms;

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

pub(crate) use arithmetic::{FACTOR_FUNCTIONS, Scope};
pub(crate) use condition::Condition;
pub(crate) use curve::{Curve, Spline};
pub use expression::Expression;
pub(crate) use program::Program;
use syntax::Parser;
pub(crate) use syntax::{Fault, Form, Tree};
pub(crate) use terms::Terms;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::FORMULA_DEPTH;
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
/// | `.` | every named column but the outcome's, the weights, the frequencies, the clusters and those absorbed |
/// | `- 1`, `+ 0` | no intercept |
/// | `factor(k)`, `C(k)`, `as.factor(k)` | treat numbers as levels |
/// | `offset(log(t))` | a term whose coefficient is 1 |
/// | `I(...)` | arithmetic: `+ - * / ^ %% %/%`, `== != < <= > >=`, `& \| !`, and `g == "text"` |
/// | `log`, `log1p`, `log2`, `log10`, `exp`, `expm1`, `sqrt`, `abs`, `floor`, `ceiling`, `sin`, `cos`, `asinh` | functions of one argument |
/// | `ifelse(x > 0, x, 0)`, `pmin(x, 9)`, `pmax(x, 0)`, `g %in% c("a", "b")` | choices |
/// | `scale(x)`, `poly(x, 2)`, `bs(x, df = 5)`, `ns(x, knots = c(1, 2))` | bases, which a [`Design`](crate::Design) fixes |
/// | `cbind(successes, failures) ~ x` | a binary outcome, counted |
/// | `y ~ x \| worker + firm^year` | effects that are [absorbed](Self::absorbed) |
/// | `as.numeric(t)` | dates as days since 1970, and lengths of time as seconds |
/// | `I(t >= "2016-01-01")`, `as.Date(t)` | compare with a date; a date without its time of day |
/// | `` `hours per week` `` | any other name |
///
/// A formula prints as R prints it, and two formulas are equal if they print alike.
#[derive(Clone, Serialize)]
#[serde(into = "String")]
pub struct Formula(Arc<Parsed>);

struct Parsed {
    typed: String,
    printed: String,
    outcome: Tree,
    /// With any bar, and what stands behind it.
    right: Tree,
    terms: Tree,
    absorbed: Vec<Vec<String>>,
    absorbed_names: Vec<String>,
    /// The most variables in an interaction.
    longest_product: usize,
}

impl Formula {
    /// Parses `text`.
    ///
    /// # Errors
    ///
    /// If it is malformed or past a [limit](crate::limits). The message points at the place.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(text, FORMULA_DEPTH)
    }

    /// Parses what was saved, perhaps by the first release, which put no limit on an interaction.
    pub(crate) fn saved(text: &str) -> Result<Self> {
        Self::new(text, usize::MAX)
    }

    fn new(text: &str, longest_product: usize) -> Result<Self> {
        let (outcome, right) = Parser::new(text, &[])
            .and_then(Parser::formula)
            .map_err(|fault| fault.shown_in(text))?;
        let (terms, absorbed) = absorbed::split(&right).map_err(|fault| fault.shown_in(text))?;
        let formula = Self(Arc::new(Parsed {
            typed: text.to_owned(),
            printed: format!("{outcome} ~ {right}"),
            outcome,
            terms: terms.clone(),
            right,
            absorbed_names: absorbed.iter().map(|columns| columns.join("^")).collect(),
            absorbed,
            longest_product,
        }));
        crate::rows::Plan::check(&formula)?;
        Ok(formula)
    }

    /// The factors behind the bar, such as `worker` and `firm^year`.
    ///
    /// They have no columns, and stand in for the intercept: the design lacks one, but its factors
    /// lose their baselines.
    pub fn absorbed(&self) -> &[String] {
        &self.0.absorbed_names
    }

    /// The columns of each absorbed factor.
    pub(crate) fn absorbed_columns(&self) -> &[Vec<String>] {
        &self.0.absorbed
    }

    /// The terms, where `.` stands for the columns `dot`.
    pub(crate) fn terms(&self, dot: &[String]) -> Result<Terms> {
        let Parsed {
            outcome,
            terms,
            absorbed,
            longest_product,
            ..
        } = &*self.0;
        let mut terms = Terms::expand(outcome, terms, dot, *longest_product)
            .map_err(|fault| self.explain(fault))?;
        terms.intercept &= absorbed.is_empty();
        Ok(terms)
    }

    /// Whether the outcome is `cbind(successes, failures)`.
    pub(crate) fn has_trials(&self) -> bool {
        self.0.outcome.arguments_of("cbind").is_some()
    }

    pub(crate) fn has_dot(&self) -> bool {
        let mut found = false;
        self.0
            .right
            .visit(&mut |tree| found |= matches!(tree.form, Form::Dot));
        found
    }

    /// How to absorb the combination of `columns`.
    pub(crate) fn advice_to_absorb(&self, columns: &[&str]) -> String {
        let printed = |column: &&str| {
            Tree {
                at: 0,
                form: Form::Name((*column).to_owned()),
            }
            .to_string()
        };
        let factor = columns.iter().map(printed).collect::<Vec<_>>().join("^");
        format!(
            "absorb it by moving it behind a bar, as in {} ~ x | {factor}",
            self.0.outcome
        )
    }

    /// Fails if effects are absorbed, which `what` cannot do.
    pub(crate) fn refuse_absorbed(&self, what: &str) -> Result<()> {
        match self.absorbed().first() {
None => Ok(()),
Some(factor) => Err(ErrorKind::Setting.because(format!(
"{what} cannot absorb the effects of {factor}, which takes many passes over all the rows \
                 together; fit them as one table, or keep the factor among the terms"
))),
}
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

impl<'de> Deserialize<'de> for Formula {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::saved(&String::deserialize(input)?).map_err(serde::de::Error::custom)
    }
}

impl From<Formula> for String {
    /// The text as it was typed.
    fn from(formula: Formula) -> Self {
        formula.0.typed.clone()
    }
}
