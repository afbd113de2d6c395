//! Arithmetic over numbered inputs, for transformed columns and for functions of coefficients.

use std::collections::BTreeSet;

use super::syntax::{Fault, Form, Link, Operator, Tree};
use crate::cell::{Mode, days, tidy};
use crate::error::{quoted, suggestion};

type Function = fn(f64) -> f64;

const FUNCTIONS: [(&str, Function); 15] = [
    ("I", |x| x),
    ("log", f64::ln),
    ("log1p", f64::ln_1p),
    ("exp", f64::exp),
    ("sqrt", f64::sqrt),
    ("abs", f64::abs),
    ("log2", f64::log2),
    ("log10", f64::log10),
    ("expm1", f64::exp_m1),
    ("floor", f64::floor),
    ("ceiling", f64::ceil),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("as.numeric", |x| x),
    ("as.Date", f64::floor),
];

pub(crate) const FACTOR_FUNCTIONS: [&str; 3] = ["factor", "C", "as.factor"];

/// What the names in a tree stand for.
pub(crate) trait Scope {
    /// The input that the whole of `tree` names, if it names one.
    fn input(&mut self, tree: &Tree) -> Result<Option<usize>, Fault>;

    /// An input that reads the column `name` in this way, if names stand for columns.
    fn column(&mut self, name: &str, mode: Mode) -> Option<usize>;
}

#[derive(Clone, Debug)]
pub(crate) enum Program {
    Constant(f64),
    Input(usize),
    Apply(Function, Box<Program>),
    Fold(Box<Program>, Vec<(Operator, Program)>),
}

impl Program {
    pub(crate) fn compile(tree: &Tree, scope: &mut impl Scope) -> Result<Self, Fault> {
        if let Some(input) = scope.input(tree)? {
            return Ok(Self::Input(input));
        }
        match &tree.form {
            Form::Number(number) => Ok(Self::Constant(*number)),
            Form::Truth(truth) => Ok(Self::Constant(f64::from(*truth))),
            Form::Plus(inner) | Form::Brackets(inner) => Self::compile(inner, scope),
            Form::Minus(inner) => Ok(Self::compile(inner, scope)?.then(|x| -x)),
            Form::Not(inner) => Ok(Self::compile(inner, scope)?.then(not)),
            Form::Call(name, arguments) => Self::call(tree.at, name, arguments, scope),
            Form::Chain(first, links) => Self::chain(first, links, scope),
            Form::Text(text) if let Some(days) = days(text, None) => Ok(Self::Constant(days)),
            Form::Text(_) => Err(Fault::new(
                tree.at,
                "text can only be compared with a column, by == or !=, unless it is a date such as \
                 \"2024-01-31\"; put a name in `backquotes`",
            )),
            Form::Dot | Form::Name(_) => Err(Fault::new(
                tree.at,
                format!("{tree} cannot be used in arithmetic"),
            )),
        }
    }

    pub(crate) fn sum(programs: Vec<Self>) -> Option<Self> {
        let mut programs = programs.into_iter();
        Some(Self::Fold(
            Box::new(programs.next()?),
            programs.map(|next| (Operator::Plus, next)).collect(),
        ))
    }

    pub(crate) fn inputs(&self) -> BTreeSet<usize> {
        match self {
            Self::Constant(_) => BTreeSet::new(),
            Self::Input(index) => [*index].into(),
            Self::Apply(_, argument) => argument.inputs(),
            Self::Fold(first, steps) => steps
                .iter()
                .flat_map(|(_, step)| step.inputs())
                .chain(first.inputs())
                .collect(),
        }
    }

    /// As `compile`, where a bare column is read in `mode`.
    fn read_as(mode: Mode, tree: &Tree, scope: &mut impl Scope) -> Result<Self, Fault> {
        match &tree.form {
            Form::Name(name) if let Some(input) = scope.column(name, mode) => {
                Ok(Self::Input(input))
            }
            _ => Self::compile(tree, scope),
        }
    }

    fn then(self, function: Function) -> Self {
        Self::Apply(function, Box::new(self))
    }

    fn call(
        at: usize,
        name: &str,
        arguments: &[Tree],
        scope: &mut impl Scope,
    ) -> Result<Self, Fault> {
        let function = FUNCTIONS.iter().find(|(known, _)| *known == name);
        let problem = match (function, arguments) {
            (Some(&(_, function)), [argument]) => {
                let argument = match name {
                    "as.numeric" => Self::read_as(Mode::NumberOrTime, argument, scope),
                    "as.Date" => Self::read_as(Mode::Date, argument, scope),
                    _ => Self::compile(argument, scope),
                };
                return Ok(argument?.then(function));
            }
            (Some(_), _) => format!("{name}() takes one argument"),
            _ if name == "offset" || FACTOR_FUNCTIONS.contains(&name) => {
                format!("{name}() takes one argument, and stands as a term of its own")
            }
            _ if name == "poly" => "write a polynomial as x + I(x^2)".to_owned(),
            _ => {
                let known = ["factor", "offset"]
                    .into_iter()
                    .chain(FUNCTIONS.map(|(name, _)| name));
                format!(
                    "there is no function {}; {}",
                    quoted(name),
                    suggestion(name, known, "functions")
                )
            }
        };
        Err(Fault::new(at, problem))
    }

    fn chain(first: &Tree, links: &[Link], scope: &mut impl Scope) -> Result<Self, Fault> {
        if let [link] = links
            && matches!(link.operator, Operator::Equal | Operator::Unequal)
            && let (Form::Name(name), Form::Text(text)) | (Form::Text(text), Form::Name(name)) =
                (&first.form, &link.operand.form)
            && let Some(input) = scope.column(name, Mode::Equals(tidy(text).into_owned()))
        {
            let equal = Self::Input(input);
            return Ok(if link.operator == Operator::Equal {
                equal
            } else {
                equal.then(not)
            });
        }
        // A column that is compared with a date, or taken from one, holds dates.
        let has_date = matches!(links, [link] if first.is_date() || link.operand.is_date());
        let mut operand = |tree| match has_date {
            true => Self::read_as(Mode::Date, tree, scope),
            false => Self::compile(tree, scope),
        };
        let first = operand(first)?;
        let steps = links.iter().map(|link| match link.operator {
            Operator::Colon | Operator::Within => Err(Fault::new(
                link.at,
                format!("{} has no meaning in arithmetic", link.operator.sign()),
            )),
            operator => Ok((operator, operand(&link.operand)?)),
        });
        Ok(Self::Fold(
            Box::new(first),
            steps.collect::<Result<_, _>>()?,
        ))
    }

    pub(crate) fn value(&self, input: &impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Constant(constant) => *constant,
            Self::Input(index) => input(*index),
            Self::Apply(function, argument) => function(argument.value(input)),
            Self::Fold(first, steps) => steps
                .iter()
                .fold(first.value(input), |left, (operator, right)| {
                    operator.apply(left, right.value(input))
                }),
        }
    }
}

fn not(value: f64) -> f64 {
    Operator::Equal.apply(value, 0.0)
}

impl Operator {
    /// A comparison gives 0 or 1. An undefined operand never gives a defined result.
    fn apply(self, left: f64, right: f64) -> f64 {
        if left.is_nan() || right.is_nan() {
            return f64::NAN;
        }
        match self {
            Self::Or => f64::from(left != 0.0 || right != 0.0),
            Self::And => f64::from(left != 0.0 && right != 0.0),
            Self::Equal => f64::from(left == right),
            Self::Unequal => f64::from(left != right),
            Self::Less => f64::from(left < right),
            Self::AtMost => f64::from(left <= right),
            Self::Greater => f64::from(left > right),
            Self::AtLeast => f64::from(left >= right),
            Self::Plus => left + right,
            Self::Minus => left - right,
            Self::Times => left * right,
            Self::Over => left / right,
            Self::Remainder => left - (left / right).floor() * right,
            Self::Quotient => (left / right).floor(),
            Self::Power if right == 2.0 => left * left,
            Self::Power => left.powf(right),
            Self::Colon | Self::Within => f64::NAN,
        }
    }
}

impl Tree {
    /// Whether this is a date that is written out, with or without `as.Date()`.
    fn is_date(&self) -> bool {
        matches!(
            self.argument_of(&["as.Date"]).unwrap_or(self).form,
            Form::Text(_)
        )
    }

    /// Whether R gives this the values TRUE and FALSE, and so treats it as a factor.
    pub(crate) fn is_logical(&self) -> bool {
        match &self.form {
            Form::Truth(_) | Form::Not(_) => true,
            Form::Brackets(inner) => inner.is_logical(),
            Form::Chain(_, links) => links[0].operator.is_logical(),
            _ => self.argument_of(&["I"]).is_some_and(Self::is_logical),
        }
    }
}
