//! The columns to read, each with the way to read it, collected from a formula's variables.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::plan::{Recipe, Role, Variable};
use crate::cell::Mode;
use crate::design::Kind;
use crate::formula::{FACTOR_FUNCTIONS, Fault, Form, Program, Scope, Tree};
use crate::model::{Model, Outcome};

#[derive(Debug)]
pub(super) struct Input {
    pub(super) column: String,
    mode: Mode,
    /// Set once an open column needs no more spellings. This saves time and changes no result.
    is_numeric: AtomicBool,
}

impl Input {
    pub(super) fn stop_spelling(&self) {
        self.is_numeric.store(true, Relaxed);
    }

    pub(super) fn mode(&self) -> &Mode {
        if self.mode == Mode::Open && self.is_numeric.load(Relaxed) {
            &Mode::Mixed
        } else {
            &self.mode
        }
    }
}

#[derive(Default)]
pub(super) struct Inputs {
    pub(super) list: Vec<Input>,
    /// The inputs of arithmetic, which several variables may share.
    shared: HashMap<(String, Mode), usize>,
}

impl Inputs {
    pub(super) fn add(&mut self, column: &str, mode: Mode) -> usize {
        self.list.push(Input {
            column: column.to_owned(),
            mode,
            is_numeric: AtomicBool::new(false),
        });
        self.list.len() - 1
    }

    fn share(&mut self, column: &str, mode: Mode) -> usize {
        let key = (column.to_owned(), mode.clone());
        let input = self
            .shared
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.add(column, mode));
        self.shared.insert(key, input);
        input
    }

    pub(super) fn variable(
        &mut self,
        model: &Model,
        tree: &Tree,
        is_outcome: bool,
        kind: Option<&Kind>,
    ) -> Result<Variable, Fault> {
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
        let role = match column {
            _ if is_outcome && model.outcome_kind() != Outcome::Binary => Role::Number,
            _ if inner.is_logical() => Role::Truth,
            _ if is_outcome || wrapped.is_some() => Role::Factor,
            Some(_) if declared.is_some() => Role::Factor,
            Some(_) => Role::Open,
            None => Role::Number,
        };
        let recipe = match (&column, role, kind) {
            (Some(column), Role::Open, None) => Recipe::Cells(self.add(column, Mode::Open)),
            (Some(column), Role::Open, Some(Kind::Number)) => {
                Recipe::Cells(self.add(column, Mode::Mixed))
            }
            (Some(column), Role::Open | Role::Factor, _) => {
                Recipe::Cells(self.add(column, Mode::Label))
            }
            _ => Recipe::Computed(Program::compile(inner, self)?),
        };
        Ok(Variable {
            name,
            column,
            role,
            declared,
            recipe,
        })
    }
}

impl Scope for Inputs {
    fn input(&mut self, tree: &Tree) -> Result<Option<usize>, Fault> {
        Ok(match &tree.form {
            Form::Name(column) => Some(self.share(column, Mode::Number)),
            _ => None,
        })
    }

    fn column(&mut self, column: &str, mode: Mode) -> Option<usize> {
        Some(self.share(column, mode))
    }
}
