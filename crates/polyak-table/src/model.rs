//! What to take from a table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::cell::tidy;
use crate::error::Result;
use crate::formula::{Condition, Formula};
use crate::limits::ABSORBED;
use crate::rows::Plan;
use crate::source::folded;

/// The values that an outcome may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// Any finite number. TRUE is 1 and FALSE is 0.
    #[default]
    Real,
    /// Any two values. The later in the levels' order is the event, 1, and the other is 0. In a
    /// model with weights or [frequencies](Model::has_frequencies), it may instead be shares from 0 to 1.
    Binary,
    /// Any finite number that is not negative.
    Count,
    /// Any finite number above zero.
    Positive,
}

/// A formula, and the other columns and rules that turn a table into rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    formula: Formula,
    outcome: Outcome,
    weights: Option<String>,
    cluster: Option<String>,
    second_cluster: Option<String>,
    frequency: Option<String>,
    filter: Option<Condition>,
    levels: BTreeMap<String, Vec<String>>,
    baselines: BTreeMap<String, String>,
    has_slopes: bool,
}

impl Model {
    /// A model with a real outcome, no weights and no clusters.
    pub fn new(formula: Formula) -> Self {
        Self {
            formula,
            outcome: Outcome::Real,
            weights: None,
            cluster: None,
            second_cluster: None,
            frequency: None,
            filter: None,
            levels: BTreeMap::new(),
            baselines: BTreeMap::new(),
            has_slopes: false,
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
    ///
    /// `a^b` stands for the combinations of the columns `a` and `b`, if the table has them.
    #[must_use]
    pub fn cluster(self, column: impl Into<String>) -> Self {
        Self {
            cluster: Some(column.into()),
            ..self
        }
    }

    /// Takes a second kind of clusters from `column`, in the way of [`cluster`](Self::cluster).
    #[must_use]
    pub fn second_cluster(self, column: impl Into<String>) -> Self {
        Self {
            second_cluster: Some(column.into()),
            ..self
        }
    }

    /// Takes from `column` the number of observations that each row stands for. It must be whole
    /// and not negative, and a row of frequency zero is dropped.
    #[must_use]
    pub fn frequency(self, column: impl Into<String>) -> Self {
        Self {
            frequency: Some(column.into()),
            ..self
        }
    }

    /// Fits only the rows that meet `condition`, such as `age >= 18 & region != "north"`. The others
    /// decide no levels and break no rules. Prediction takes every row.
    ///
    /// # Errors
    ///
    /// If it is not a condition in the arithmetic of a formula's `I()`.
    pub fn filter(self, condition: &str) -> Result<Self> {
        let condition = Condition::parse(condition)?;
        Plan::check_condition(&condition)?;
        Ok(Self {
            filter: Some(condition),
            ..self
        })
    }

    /// Puts `level` first among the levels of `factor`, which is named as for
    /// [`levels`](Self::levels). The others keep their order.
    #[must_use]
    pub fn baseline(mut self, factor: impl Into<String>, level: impl AsRef<str>) -> Self {
        self.baselines
            .insert(factor.into(), tidy(level.as_ref()).into_owned());
        self
    }

    /// Keeps with each row the derivatives that [marginal effects](crate::Design::margins) need.
    #[must_use]
    pub fn with_slopes(self) -> Self {
        Self {
            has_slopes: true,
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

    /// The second column of cluster labels.
    pub fn second_cluster_column(&self) -> Option<&str> {
        self.second_cluster.as_deref()
    }

    /// The column of frequencies.
    pub fn frequency_column(&self) -> Option<&str> {
        self.frequency.as_deref()
    }

    /// Whether rows stand for many observations: by a column of frequencies, or because the
    /// outcome is `cbind(successes, failures)`.
    pub fn has_frequencies(&self) -> bool {
        self.frequency.is_some() || self.formula.has_trials()
    }

    /// The condition on rows, as it was typed.
    pub fn filter_expression(&self) -> Option<&str> {
        self.filter
            .as_ref()
            .map(|condition| condition.typed.as_str())
    }

    pub(crate) fn condition(&self) -> Option<&Condition> {
        self.filter.as_ref()
    }

    /// The factors whose baselines were chosen, with those levels.
    pub fn baselines(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.baselines
            .iter()
            .map(|(factor, level)| (factor.as_str(), level.as_str()))
    }

    /// Whether rows keep their derivatives.
    pub fn has_slopes(&self) -> bool {
        self.has_slopes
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
        let mut columns = self.columns().chain(self.cluster_names());
        self.formula.has_dot() || columns.any(|column| folded(column) == name)
    }

    /// Every column that the model names, once for each mention. A cluster `a^b` names two.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.other_columns()
            .chain(self.cluster_names().flat_map(combined))
    }

    /// The columns of all but the clusters.
    pub(crate) fn other_columns(&self) -> impl Iterator<Item = &str> {
        self.formula
            .columns()
            .chain(self.weights_column())
            .chain(self.frequency_column())
            .chain(self.filter.iter().flat_map(Condition::columns))
    }

    pub(crate) fn cluster_names(&self) -> impl Iterator<Item = &str> {
        self.cluster_column()
            .into_iter()
            .chain(self.second_cluster_column())
    }
}

/// The columns that a cluster such as `firm^year` combines. Any other name is one column.
pub(crate) fn combined(name: &str) -> Vec<&str> {
    let parts: Vec<_> = name.split('^').map(str::trim).collect();
    if (2..=ABSORBED).contains(&parts.len()) && !parts.contains(&"") {
        parts
    } else {
        vec![name]
    }
}
