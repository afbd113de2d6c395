//! A variable of a formula, and how its slot comes from the cells.

use super::inputs::Inputs;
use super::plan::Plan;
use crate::cell::Mode;
use crate::design::Kind;
use crate::edition::Edition;
use crate::formula::{Curve, FACTOR_FUNCTIONS, Fault, Form, Program, Tree};
use crate::message::{Setting, message};
use crate::model::{Model, Outcome};

/// What the formula says of a variable's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A bare column, whose cells decide.
    Open,
    Number,
    Factor,
    /// A comparison, with the levels FALSE and TRUE.
    Truth,
    /// A binary outcome that is shares if any value lies between 0 and 1, and else a factor.
    Share,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    /// The column, if the variable is no more than one or its `factor()`.
    pub(crate) column: Option<String>,
    pub(crate) role: Role,
    pub(crate) declared: Option<Vec<String>>,
    /// If it is a basis, the slot holds the argument.
    pub(crate) curve: Option<Curve>,
    pub(super) recipe: Recipe,
}

#[derive(Debug)]
pub(super) enum Recipe {
    Absent,
    /// An input that no other slot uses, as it is.
    Cells(usize),
    Computed(Program),
    /// The successes and the failures, of which the slot holds the share.
    Counted([Program; 2]),
}

impl Variable {
    /// `kind` is the variable's type, if that is known.
    pub(super) fn new(
        (model, edition): (&Model, Edition),
        tree: &Tree,
        is_outcome: bool,
        kind: Option<&Kind>,
        inputs: &mut Inputs,
    ) -> Result<Self, Fault> {
        let is_binary = is_outcome && model.outcome_kind() == Outcome::Binary;
        let number = |curve, recipe| Self {
            name: tree.to_string(),
            column: None,
            role: Role::Number,
            declared: None,
            curve,
            recipe,
        };
        if is_outcome && let Some(counts) = tree.arguments_of("cbind") {
            return match counts {
                [successes, failures] if is_binary => Ok(number(
                    None,
                    Recipe::Counted([inputs.compile(successes)?, inputs.compile(failures)?]),
                )),
                _ => Err(Fault::new(
                    tree.at,
                    message!(
                        "cbind(successes, failures) counts a binary outcome, and needs {}; fit several outcomes one at a time",
                        Setting::Family.to("logistic")
                    ),
                )),
            };
        }
        if let Some((argument, curve)) = Curve::of(tree)? {
            if is_outcome
                && (model.outcome_kind() != Outcome::Real || !matches!(curve, Curve::Scaled { .. }))
            {
                return Err(Fault::new(
                    tree.at,
                    "only scale() applies to an outcome, and only to one that may be any number",
                ));
            }
            return Ok(number(
                Some(curve),
                Recipe::Computed(inputs.compile(argument)?),
            ));
        }

        let name = tree.to_string();
        let wrapped = tree.argument_of(&FACTOR_FUNCTIONS);
        let inner = wrapped.unwrap_or(tree);
        let column = match &inner.form {
            Form::Name(column) => Some(column.clone()),
            _ => None,
        };
        let is_meant =
            |(factor, _): &(&str, _)| *factor == name || Some(*factor) == column.as_deref();
        let declared = model
            .declared_levels()
            .find(is_meant)
            .map(|(_, levels)| levels.to_vec());
        let has_trials =
            model.has_frequencies() || model.weights_column().is_some() && edition > Edition::First;
        let role = match column {
            _ if is_outcome && !is_binary => Role::Number,
            _ if inner.is_logical() => Role::Truth,
            _ if wrapped.is_some() => Role::Factor,
            _ if is_outcome
                && has_trials
                && declared.is_none()
                && kind.is_none_or(|kind| *kind == Kind::Number) =>
            {
                Role::Share
            }
            _ if is_outcome => Role::Factor,
            Some(_) if declared.is_some() => Role::Factor,
            Some(_) => Role::Open,
            None => Role::Number,
        };
        let mode = match (role, kind) {
            (Role::Open, None) => Some(Mode::Open),
            (Role::Open, Some(Kind::Number)) => Some(Mode::Mixed),
            (Role::Open | Role::Factor, _) => Some(Mode::Label),
            (Role::Share, _) => Some(Mode::Share),
            (Role::Number | Role::Truth, _) => None,
        };
        let recipe = match column.as_deref().zip(mode) {
            Some((column, mode)) => Recipe::Cells(inputs.add(column, mode)),
            None => Recipe::Computed(inputs.compile(inner)?),
        };
        Ok(Self {
            name,
            column,
            role,
            declared,
            curve: None,
            recipe,
        })
    }

    /// What a message about one of its cells calls it.
    pub(crate) fn title(&self) -> &str {
        self.column.as_deref().unwrap_or(&self.name)
    }

    /// Whether a setting that names a factor means this one.
    pub(crate) fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.title() == name
    }
}

impl Plan {
    /// The columns that a variable of the right-hand side reads.
    pub(crate) fn columns_of(&self, slot: usize) -> Vec<&str> {
        let inputs = match &self.variables[slot].recipe {
            Recipe::Cells(input) => [*input].into(),
            Recipe::Computed(program) => program.inputs(),
            Recipe::Absent | Recipe::Counted(_) => [].into(),
        };
        inputs
            .into_iter()
            .map(|input| self.inputs[input].column.as_str())
            .collect()
    }

    /// The columns that the offsets read.
    pub(crate) fn offset_columns(&self) -> impl Iterator<Item = &str> {
        let inputs = self.offset.iter().flat_map(|(_, program)| program.inputs());
        inputs.map(|input| self.inputs[input].column.as_str())
    }
}
