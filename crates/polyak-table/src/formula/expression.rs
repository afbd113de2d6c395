//! Functions of named numbers.

use super::arithmetic::Scope;
use super::program::Program;
use super::syntax::{Fault, Form, Parser, Tree};
use crate::cell::Mode;
use crate::error::{Result, quoted, suggestion};

/// Arithmetic over named numbers, such as a ratio of two coefficients.
///
/// It has the operators and functions of a formula's `I()`. A name is written as it is printed,
/// whatever it holds, or in backquotes.
///
/// ```
/// let names = ["(Intercept)", "age", "I(age^2)"];
/// let peak = polyak_table::Expression::parse("-age / (2 * I(age^2))", &names)?;
/// assert_eq!(peak.evaluate(&[1.0, 20.0, -0.25]), 40.0);
/// # Ok::<(), polyak_table::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Expression {
    program: Program,
}

impl Expression {
    /// Parses `text`, in which `names[i]` stands for the i-th value.
    ///
    /// # Errors
    ///
    /// If the text is malformed, is past a limit, or uses a name that is not among `names`.
    pub fn parse(text: &str, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut scope = Names {
            names: names.iter().map(AsRef::as_ref).collect(),
        };
        let program = Parser::new(text, &scope.names)
            .and_then(Parser::expression)
            .and_then(|tree| Program::compile(&tree, &mut scope))
            .map_err(|fault| fault.shown_in(text))?;
        Ok(Self { program })
    }

    /// The value at `values`. It is NaN where it is undefined, or if `values` is too short.
    pub fn evaluate(&self, values: &[f64]) -> f64 {
        self.program
            .value(&|index| values.get(index).copied().unwrap_or(f64::NAN))
    }

    /// The positions of the names that occur, in ascending order.
    pub fn uses(&self) -> Vec<usize> {
        self.program.inputs().into_iter().collect()
    }
}

struct Names<'a> {
    names: Vec<&'a str>,
}

impl Scope for Names<'_> {
    fn input(&mut self, tree: &Tree) -> Result<Option<usize>, Fault> {
        let find = |wanted: &str| self.names.iter().position(|name| *name == wanted);
        let found = match &tree.form {
            Form::Call(..) => find(&tree.to_string()),
            Form::Name(name) => {
                // In exp(Intercept), one pair of brackets serves both the call and the name.
                let found = find(name)
                    .or_else(|| find(&tree.to_string()))
                    .or_else(|| find(&format!("({name})")));
                Some(found.ok_or_else(|| {
                    let help = suggestion(name, self.names.iter().copied(), "terms");
                    Fault::new(
                        tree.at,
                        format!("there is no term {}; {help}", quoted(name)),
                    )
                })?)
            }
            _ => None,
        };
        Ok(found)
    }

    fn column(&mut self, _: &str, _: Mode) -> Option<usize> {
        None
    }
}
