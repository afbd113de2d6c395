//! Compiles arithmetic, for transformed columns and for functions of coefficients.

use super::arguments::{bind, items};
use super::curve::CURVES;
use super::habits;
use super::program::{FUNCTIONS, NEGATIVE, NOT, Program};
use super::syntax::{Fault, Form, Link, Operator, Tree};
use crate::cell::{Mode, days, tidy};
use crate::error::{quoted, suggestion};

pub(crate) const FACTOR_FUNCTIONS: [&str; 3] = ["factor", "C", "as.factor"];

/// What the names in a tree stand for.
pub(crate) trait Scope {
    /// The input that the whole of `tree` names, if it names one.
    fn input(&mut self, tree: &Tree) -> Result<Option<usize>, Fault>;

    /// An input that reads the column `name` in this way, if names stand for columns.
    fn column(&mut self, name: &str, mode: Mode) -> Option<usize>;
}

/// A scope with no names.
struct Constants;

impl Scope for Constants {
    fn input(&mut self, tree: &Tree) -> Result<Option<usize>, Fault> {
        match tree.form {
            Form::Name(_) => Err(Fault::new(
                tree.at,
                format!("expected a number or \"text\" here, and not the name {tree}"),
            )),
            _ => Ok(None),
        }
    }

    fn column(&mut self, _: &str, _: Mode) -> Option<usize> {
        None
    }
}

impl Program {
    pub(crate) fn compile(tree: &Tree, scope: &mut impl Scope) -> Result<Self, Fault> {
        if let Some(input) = scope.input(tree)? {
            return Ok(Self::Input(input));
        }
        if let Some((value, set)) = tree.membership() {
            return Self::membership(value, items(set), scope);
        }
        match &tree.form {
            Form::Named(..) => Err(Fault::new(
                tree.at,
                "write == to compare; this function takes no named arguments",
            )),
            Form::Number(number) => Ok(Self::Constant(*number)),
            Form::Truth(truth) => Ok(Self::Constant(f64::from(*truth))),
            Form::Plus(inner) | Form::Brackets(inner) => Self::compile(inner, scope),
            Form::Minus(inner) => Ok(Self::compile(inner, scope)?.then(NEGATIVE)),
            Form::Not(inner) => Ok(Self::compile(inner, scope)?.then(NOT)),
            Form::Call(name, arguments) => Self::call(tree.at, name, arguments, scope),
            Form::Chain(first, links) => Self::chain(first, links, scope),
            Form::Text(text) if let Some(days) = days(text, None) => Ok(Self::Constant(days)),
            Form::Text(_) => Err(Fault::new(
                tree.at,
                "text can only be compared with a column, by ==, != or %in%, unless it is a date such as \
                 \"2024-01-31\"; put a name in `backquotes`",
            )),
            Form::Dot | Form::Name(_) => Err(Fault::new(
                tree.at,
                format!("{tree} cannot be used in arithmetic"),
            )),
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

    fn call(
        at: usize,
        name: &str,
        arguments: &[Tree],
        scope: &mut impl Scope,
    ) -> Result<Self, Fault> {
        match name {
            "ifelse" => return Self::choice(at, arguments, scope),
            "pmin" | "pmax" => {
                let operator = if name == "pmin" {
                    Operator::Least
                } else {
                    Operator::Greatest
                };
                let operands = arguments.iter().map(|tree| Self::compile(tree, scope));
                return Self::joined(operator, operands.collect::<Result<_, _>>()?)
                    .filter(|_| arguments.len() > 1)
                    .ok_or_else(|| {
                        Fault::new(at, format!("{name}() takes two arguments or more"))
                    });
            }
            _ if arguments.len() > 1 && FACTOR_FUNCTIONS.contains(&name) => {
                return Err(Fault::new(at, habits::levels(name)));
            }
            _ => {}
        }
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
            (Some(_), _) if name == "log" => "log() takes one argument; for another base, write log2(x), log10(x) or I(log(x) / log(3))".to_owned(),
            (Some(_), _) => format!("{name}() takes one argument"),
            _ if name == "offset" || FACTOR_FUNCTIONS.contains(&name) => {
                format!("{name}() takes one argument, and stands as a term of its own")
            }
            _ if CURVES.contains(&name) => format!(
                "{name}() depends on all the rows, so it stands as a term of its own or in an \
                 interaction, with any arithmetic inside it, as in {name}(log(x)); write a square as poly(x, 2)"
            ),
            _ if name == "cbind" => "cbind(successes, failures) stands alone, before the ~".to_owned(),
            _ if name == "c" => "a list of values goes after %in%, or gives a spline its knots".to_owned(),
            _ => {
                let known = ["factor", "offset", "ifelse", "pmin", "pmax", "scale", "poly", "bs", "ns"]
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

    fn choice(at: usize, arguments: &[Tree], scope: &mut impl Scope) -> Result<Self, Fault> {
        let [Some(condition), Some(yes), Some(no)] =
            bind("ifelse", ["test", "yes", "no"], arguments)?
        else {
            return Err(Fault::new(
                at,
                "ifelse() takes a condition and two values, as in ifelse(x > 0, x, 0)",
            ));
        };
        if let Some(text) = [yes, no]
            .iter()
            .find(|tree| matches!(&tree.form, Form::Text(text) if days(text, None).is_none()))
        {
            let problem = format!(
                "ifelse() gives numbers; for two groups, write the condition as a term, I({condition})"
            );
            return Err(Fault::new(text.at, problem));
        }
        let [condition, yes, no] = [condition, yes, no].map(|tree| Self::compile(tree, scope));
        Ok(Self::Choice(Box::new([condition?, yes?, no?])))
    }

    fn membership(value: &Tree, set: &[Tree], scope: &mut impl Scope) -> Result<Self, Fault> {
        let text = |tree: &Tree| match &tree.form {
            Form::Text(text) => Some(tidy(text).into_owned()),
            _ => None,
        };
        if let Form::Name(name) = &value.form
            && let Some(texts) = set.iter().map(text).collect()
            && let Some(input) = scope.column(name, Mode::OneOf(texts))
        {
            return Ok(Self::Input(input));
        }
        let run = |item: &Tree| {
            let (first, last) = item.sides_of(Operator::Colon).unwrap_or((item, item));
            let (first, last) = (first.constant()?, last.constant()?);
            Ok((first.min(last), first.max(last)))
        };
        let runs = set.iter().map(run).collect::<Result<_, _>>()?;
        Ok(Self::Among(Box::new(Self::compile(value, scope)?), runs))
    }

    fn chain(first: &Tree, links: &[Link], scope: &mut impl Scope) -> Result<Self, Fault> {
        if let [link] = links
            && matches!(link.operator, Operator::Equal | Operator::Unequal)
            && let (Form::Name(name), Form::Text(text)) | (Form::Text(text), Form::Name(name)) =
                (&first.form, &link.operand.form)
            && let Some(input) = scope.column(name, Mode::OneOf(vec![tidy(text).into_owned()]))
        {
            let equal = Self::Input(input);
            return Ok(if link.operator == Operator::Equal {
                equal
            } else {
                equal.then(NOT)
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
            Operator::Within => Err(Fault::new(link.at, "in arithmetic, %in% takes a list, as in g %in% c(\"a\", \"b\") or (x %% 4) %in% c(1, 2)")),
            Operator::Colon => Err(Fault::new(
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
}

impl Tree {
    /// The finite number that this comes to, if it names no column.
    pub(super) fn constant(&self) -> Result<f64, Fault> {
        Some(Program::compile(self, &mut Constants)?.value(&|_| f64::NAN))
            .filter(|number| number.is_finite())
            .ok_or_else(|| Fault::new(self.at, format!("{self} is not a finite number")))
    }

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
            Form::Chain(_, links) => links[0].operator.is_logical() || self.membership().is_some(),
            _ if let Some([_, yes, no]) = self.arguments_of("ifelse") => {
                yes.is_logical() && no.is_logical()
            }
            _ => self.argument_of(&["I"]).is_some_and(Self::is_logical),
        }
    }
}
