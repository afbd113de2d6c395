//! A condition on rows.

use super::arithmetic::Scope;
use super::program::Program;
use super::syntax::{Fault, Form, Operator, Parser, Tree};
use crate::error::Result;

/// Arithmetic that is TRUE or FALSE. Two conditions are equal if they print alike.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub(crate) typed: String,
    pub(crate) printed: String,
    tree: Tree,
}

impl Condition {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let tree = Parser::new(text, &[])
            .and_then(Parser::expression)
            .map_err(|fault| fault.shown_in(text))?;
        if !tree.is_logical() {
            let example = match tree.form {
                Form::Name(_) => format!("{tree} == 1 or {tree} == TRUE"),
                _ => "age >= 18 & region != \"north\"".to_owned(),
            };
            let problem = format!("rows are chosen by a condition, such as {example}");
            return Err(Fault::new(tree.at, problem).shown_in(text));
        }
        Ok(Self {
            typed: text.to_owned(),
            printed: tree.to_string(),
            tree,
        })
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        self.tree.names().into_iter().map(|(_, name)| name)
    }

    /// Whether `name` stands after `==` or `!=`, where text might be meant.
    pub(crate) fn compares_with(&self, name: &str) -> bool {
        let mut found = false;
        self.tree.visit(&mut |tree| {
            let sides = tree
                .sides_of(Operator::Equal)
                .or_else(|| tree.sides_of(Operator::Unequal));
            found |= sides.is_some_and(
                |(_, right)| matches!(&right.form, Form::Name(other) if other == name),
            );
        });
        found
    }

    pub(crate) fn compile(&self, scope: &mut impl Scope) -> Result<Program> {
        Program::compile(&self.tree, scope).map_err(|fault| fault.shown_in(&self.typed))
    }
}

impl PartialEq for Condition {
    fn eq(&self, other: &Self) -> bool {
        self.printed == other.printed
    }
}

impl Eq for Condition {}
