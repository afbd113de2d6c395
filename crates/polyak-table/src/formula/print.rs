//! Prints a tree as R deparses it, which is how terms get their names.

use std::fmt::{self, Display, Formatter};

use super::lexer::is_word_part;
use super::syntax::{Form, Operator, Tree};

impl Display for Tree {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.form {
            Form::Number(number) => out.write_str(&shortest(*number)),
            Form::Truth(truth) => out.write_str(crate::cell::TRUTHS[usize::from(*truth)]),
            Form::Text(text) => enclose(out, text, '"'),
            Form::Name(name) if is_plain(name) => out.write_str(name),
            Form::Name(name) => enclose(out, name, '`'),
            Form::Dot => out.write_str("."),
            Form::Plus(inner) => write!(out, "+{inner}"),
            Form::Minus(inner) => write!(out, "-{inner}"),
            Form::Not(inner) => write!(out, "!{inner}"),
            Form::Brackets(inner) => write!(out, "({inner})"),
            Form::Named(name, value) => write!(out, "{name} = {value}"),
            Form::Call(name, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(Self::to_string).collect();
                write!(out, "{name}({})", arguments.join(", "))
            }
            Form::Chain(first, links) => {
                write!(out, "{first}")?;
                links.iter().try_for_each(|link| {
                    let space = if link.operator.is_tight() { "" } else { " " };
                    write!(
                        out,
                        "{space}{}{space}{}",
                        link.operator.sign(),
                        link.operand
                    )
                })
            }
        }
    }
}

impl Operator {
    pub(super) fn sign(self) -> &'static str {
        let found = Self::SIGNS.iter().rfind(|(_, operator)| *operator == self);
        found.map_or("", |(sign, _)| sign)
    }

    fn is_tight(self) -> bool {
        matches!(
            self,
            Self::Over | Self::Power | Self::Colon | Self::Remainder | Self::Quotient
        )
    }
}

/// Whether R writes this name without backquotes.
fn is_plain(name: &str) -> bool {
    let starts_well = match name.strip_prefix('.') {
        Some(rest) => rest.starts_with(|next: char| !next.is_ascii_digit()),
        None => name.starts_with(char::is_alphabetic),
    };
    starts_well && name.chars().all(is_word_part) && !crate::cell::TRUTHS.contains(&name)
}

fn enclose(out: &mut Formatter<'_>, text: &str, quote: char) -> fmt::Result {
    let text = text
        .replace('\\', "\\\\")
        .replace(quote, &format!("\\{quote}"));
    write!(out, "{quote}{text}{quote}")
}

/// Fixed notation, unless scientific notation is shorter: `10000`, but `1e+05`.
fn shortest(number: f64) -> String {
    let fixed = number.to_string();
    let scientific = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let scientific = format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0));
    if scientific.len() < fixed.len() {
        scientific
    } else {
        fixed
    }
}
