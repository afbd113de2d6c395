//! What to take from a table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::cell::tidy;
use crate::formula::Formula;
use crate::source::folded;

/// The values that an outcome may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// Any finite number. TRUE is 1 and FALSE is 0.
    #[default]
    Real,
    /// Any two values. The later in the levels' order is the event, 1, and the other is 0.
    Binary,
    /// Any finite number that is not negative.
    Count,
}

/// A formula, and the other columns and rules that turn a table into rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    formula: Formula,
    outcome: Outcome,
    weights: Option<String>,
    cluster: Option<String>,
    levels: BTreeMap<String, Vec<String>>,
}

impl Model {
    /// A model with a real outcome, no weights and no clusters.
    pub fn new(formula: Formula) -> Self {
        Self {
            formula,
            outcome: Outcome::Real,
            weights: None,
            cluster: None,
            levels: BTreeMap::new(),
        }
    }

    /// Sets the values that the outcome may take.
    #[must_use]
    pub fn outcome(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    /// Takes the rows' weights from `column`, unscaled. A negative weight is an error, and a
    /// row of weight zero is dropped.
    #[must_use]
    pub fn weights(self, column: impl Into<String>) -> Self {
        Self {
            weights: Some(column.into()),
            ..self
        }
    }

    /// Takes the rows' clusters from `column`. See [`Block::clusters`](crate::Block::clusters).
    #[must_use]
    pub fn cluster(self, column: impl Into<String>) -> Self {
        Self {
            cluster: Some(column.into()),
            ..self
        }
    }

    /// Declares the levels of a factor or of a binary outcome, baseline first.
    ///
    /// `factor` is a column, or a variable such as `factor(month)`. Each level gets its place
    /// even if no row has it, and any other value is an error.
    #[must_use]
    pub fn levels(
        mut self,
        factor: impl Into<String>,
        levels: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let levels = levels
            .into_iter()
            .map(|level| tidy(level.as_ref()).into_owned());
        self.levels.insert(factor.into(), levels.collect());
        self
    }

    /// The formula.
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// The values that the outcome may take.
    pub fn outcome_kind(&self) -> Outcome {
        self.outcome
    }

    /// The column of weights.
    pub fn weights_column(&self) -> Option<&str> {
        self.weights.as_deref()
    }

    /// The column of cluster labels.
    pub fn cluster_column(&self) -> Option<&str> {
        self.cluster.as_deref()
    }

    /// The factors whose levels were declared, with those levels.
    pub fn declared_levels(&self) -> impl Iterator<Item = (&str, &[String])> + Clone {
        self.levels
            .iter()
            .map(|(name, levels)| (name.as_str(), levels.as_slice()))
    }

    /// Whether the column that a table calls `name` may be read. Under a `.`, every one may.
    pub fn reads(&self, name: &str) -> bool {
        let name = folded(name);
        self.formula.has_dot() || self.columns().any(|column| folded(column) == name)
    }

    /// Every column that the model names, once for each mention.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.formula
            .columns()
            .chain(self.weights_column())
            .chain(self.cluster_column())
    }
}
