//! A model whose types and levels are fixed.

mod coding;
mod encode;
mod kind;
mod predict;
mod unite;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use coding::{Coding, Run, codings, runs};
pub(crate) use encode::Translation;
use kind::Lookup;
pub(crate) use kind::{Kind, Order, interleave, share_a_dictionary};
pub(crate) use unite::check_same_model;

use crate::error::{Error, Result};
use crate::model::{Model, Outcome};
use crate::rows::{Layout, Plan, Purpose, Role};

/// A [`Model`] together with its variables' types and levels, which fix the model matrix.
///
/// Columns are named, ordered and coded as R does it, with treatment contrasts. A design is cheap
/// to clone, and its serialised form is stable.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Design(Arc<Inner>);

/// All that is saved. The rest follows from it.
#[derive(Serialize, Deserialize)]
struct Stored {
    model: Model,
    /// The columns that `.` stands for.
    dot: Vec<String>,
    /// The outcome, then each variable in order of its first appearance in the formula.
    kinds: Vec<Kind>,
}

struct Inner {
    plan: Plan,
    kinds: Vec<Kind>,
    lookups: Vec<Lookup>,
    /// The slots that hold levels.
    factors: Vec<usize>,
    codings: Vec<Coding>,
    copies: Vec<Run>,
    /// The positions of the terms that are not among the copies.
    products: Vec<usize>,
    names: Vec<String>,
}

/// The columns of one term of a formula, such as all the levels of a factor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    label: String,
    columns: Range<usize>,
    variables: Vec<String>,
    is_categorical: bool,
}

impl Group {
    /// The term as R labels it, such as `cut` or `age:sex`.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its columns of the model matrix.
    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// The variables that it multiplies.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// Whether they are all factors, so that its columns hold only 0 and 1.
    pub fn is_categorical(&self) -> bool {
        self.is_categorical
    }
}

impl Design {
    pub(crate) fn new(model: &Model, dot: &[String], kinds: Vec<Kind>) -> Result<Self> {
        let plan = Plan::new(model, dot, Purpose::Fit, &kinds)?;
        let suits = |(slot, kind): (usize, &Kind)| match (plan.variables[slot].role, kind.levels())
        {
            (role, None) => matches!(role, Role::Open | Role::Number),
            (role, Some(levels)) => {
                role != Role::Number && levels.len() >= 2 && (slot > 0 || levels.len() == 2)
            }
        };
        if kinds.len() != plan.variables.len() || !kinds.iter().enumerate().all(suits) {
            return Err(Error::data(format!(
                "the design's types do not suit its formula, {}",
                model.formula()
            )));
        }
        let codings = codings(&plan, &kinds)?;
        let mut names = Vec::from_iter(plan.terms.intercept.then(|| "(Intercept)".to_owned()));
        for coding in &codings {
            names.extend((0..coding.columns.len()).map(|index| {
                let parts = coding.column(index).map(|(slot, level)| {
                    let level = level
                        .zip(kinds[slot].levels())
                        .map_or("", |(level, levels)| &levels[level]);
                    format!("{}{level}", plan.variables[slot].name)
                });
                parts.collect::<Vec<_>>().join(":")
            }));
        }
        let (copies, products) = runs(&codings);
        let lookups = kinds.iter().map(Lookup::new).collect();
        let factors = (0..kinds.len())
            .filter(|&slot| kinds[slot] != Kind::Number)
            .collect();
        Ok(Self(Arc::new(Inner {
            plan,
            kinds,
            lookups,
            factors,
            codings,
            copies,
            products,
            names,
        })))
    }

    /// The formula and the other settings.
    pub fn model(&self) -> &Model {
        &self.0.plan.model
    }

    /// The number of columns.
    pub fn dim(&self) -> usize {
        self.0.names.len()
    }

    /// The columns' names, such as `(Intercept)`, `cutGood` and `I(age^2)`.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// Whether the first column is the intercept.
    pub fn has_intercept(&self) -> bool {
        self.0.plan.terms.intercept
    }

    /// Whether the formula has an `offset()`.
    pub fn has_offset(&self) -> bool {
        self.layout().offset.is_some()
    }

    /// The left-hand side of the formula.
    pub fn outcome_name(&self) -> &str {
        &self.0.plan.variables[0].name
    }

    /// The label that is coded 1, if the outcome is [`Outcome::Binary`].
    pub fn event(&self) -> Option<&str> {
        self.outcome_label(1)
    }

    /// The label that is coded 0, if the outcome is [`Outcome::Binary`].
    pub fn non_event(&self) -> Option<&str> {
        self.outcome_label(0)
    }

    fn outcome_label(&self, level: usize) -> Option<&str> {
        let levels = self.0.kinds[0]
            .levels()
            .filter(|_| self.model().outcome_kind() == Outcome::Binary)?;
        Some(&levels[level])
    }

    /// The formula's terms, in the order of their columns. The intercept is not among them.
    pub fn groups(&self) -> Vec<Group> {
        let plan = &self.0.plan;
        let group = |(coding, term): (&Coding, &Vec<usize>)| Group {
            label: plan.term_name(term),
            columns: coding.columns.clone(),
            variables: term
                .iter()
                .map(|&slot| plan.variables[slot].name.clone())
                .collect(),
            is_categorical: coding.parts.iter().all(|part| part.levels.is_some()),
        };
        self.0
            .codings
            .iter()
            .zip(&plan.terms.terms)
            .map(group)
            .collect()
    }

    /// Each factor of the right-hand side with its levels, baseline first.
    pub fn factors(&self) -> Vec<(&str, &[String])> {
        let variables = self.0.plan.variables.iter().zip(&self.0.kinds).skip(1);
        variables
            .filter_map(|(variable, kind)| Some((variable.name.as_str(), kind.levels()?)))
            .collect()
    }

    /// The slots that hold levels.
    pub(crate) fn factor_slots(&self) -> &[usize] {
        &self.0.factors
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.0.plan.layout
    }

    /// A plan for reading more rows of this design.
    pub(crate) fn plan(&self, purpose: Purpose) -> Result<Plan> {
        Plan::new(self.model(), &self.0.plan.dot, purpose, &self.0.kinds)
    }
}

impl PartialEq for Design {
    fn eq(&self, other: &Self) -> bool {
        self.model() == other.model()
            && self.0.plan.dot == other.0.plan.dot
            && self.0.kinds == other.0.kinds
    }
}

impl Eq for Design {}

impl fmt::Debug for Design {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Design")
            .field("model", self.model())
            .field("names", &self.0.names)
            .finish()
    }
}

impl TryFrom<Stored> for Design {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        Self::new(&stored.model, &stored.dot, stored.kinds)
    }
}

impl From<Design> for Stored {
    fn from(design: Design) -> Self {
        let Inner { plan, kinds, .. } = &*design.0;
        Self {
            model: plan.model.clone(),
            dot: plan.dot.clone(),
            kinds: kinds.clone(),
        }
    }
}
