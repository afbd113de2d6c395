//! The syntax tree, and a parser with R's precedence.

use super::habits;
use super::lexer::{Token, tokens};
use crate::error::{Error, ErrorKind};
use crate::limits::{FORMULA_BYTES, FORMULA_DEPTH};
use crate::message::{Message, message};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Plus,
    Minus,
    Times,
    Over,
    Remainder,
    Quotient,
    Within,
    Colon,
    Power,
    /// `pmin` and `pmax`, which have no signs.
    Least,
    Greatest,
}

const NOT_PRECEDENCE: u8 = 3;
const COMPARISON_PRECEDENCE: u8 = 4;
const SIGN_PRECEDENCE: u8 = 9;

impl Operator {
    /// No sign comes after one that starts it, and an operator prints as its last sign.
    pub(super) const SIGNS: [(&str, Self); 18] = [
        ("**", Self::Power),
        ("==", Self::Equal),
        ("!=", Self::Unequal),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("%%", Self::Remainder),
        ("%/%", Self::Quotient),
        ("%in%", Self::Within),
        ("|", Self::Or),
        ("&", Self::And),
        ("<", Self::Less),
        (">", Self::Greater),
        ("+", Self::Plus),
        ("-", Self::Minus),
        ("*", Self::Times),
        ("/", Self::Over),
        (":", Self::Colon),
        ("^", Self::Power),
    ];

    fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Equal
            | Self::Unequal
            | Self::Less
            | Self::AtMost
            | Self::Greater
            | Self::AtLeast => COMPARISON_PRECEDENCE,
            Self::Plus | Self::Minus => 5,
            Self::Times | Self::Over => 6,
            Self::Remainder | Self::Quotient | Self::Within => 7,
            Self::Colon => 8,
            Self::Power | Self::Least | Self::Greatest => 10,
        }
    }

    pub(super) fn is_logical(self) -> bool {
        self.precedence() <= COMPARISON_PRECEDENCE
    }
}

/// A piece of a formula, with the byte offset at which it starts.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub(crate) at: usize,
    pub(crate) form: Form,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Number(f64),
    Truth(bool),
    Text(String),
    Name(String),
    Dot,
    Plus(Box<Tree>),
    Minus(Box<Tree>),
    Not(Box<Tree>),
    Brackets(Box<Tree>),
    Call(String, Vec<Tree>),
    /// An argument with its name.
    Named(String, Box<Tree>),
    /// Operators of one precedence, left to right. A long sum thus makes no deep tree.
    Chain(Box<Tree>, Vec<Link>),
}

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub(super) at: usize,
    pub(super) operator: Operator,
    pub(super) operand: Tree,
}

impl Tree {
    /// Visits this tree and all that it holds, left to right.
    pub(super) fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        match &self.form {
            Form::Plus(inner)
            | Form::Minus(inner)
            | Form::Not(inner)
            | Form::Brackets(inner)
            | Form::Named(_, inner) => {
                inner.visit(visitor);
            }
            Form::Call(_, arguments) => arguments.iter().for_each(|tree| tree.visit(visitor)),
            Form::Chain(first, links) => {
                first.visit(visitor);
                links.iter().for_each(|link| link.operand.visit(visitor));
            }
            _ => {}
        }
    }

    /// The names in this tree, with their offsets.
    pub(super) fn names(&self) -> Vec<(usize, &str)> {
        let mut names = Vec::new();
        self.visit(&mut |tree| {
            if let Form::Name(name) = &tree.form {
                names.push((tree.at, name.as_str()));
            }
        });
        names
    }

    /// Whether it has an `ifelse()`, and so may have a value where a column has none.
    pub(crate) fn has_choice(&self) -> bool {
        let mut found = false;
        self.visit(&mut |tree| found |= tree.arguments_of("ifelse").is_some());
        found
    }

    pub(super) fn is_comparison(&self) -> bool {
        matches!(&self.form, Form::Chain(_, links) if links[0].operator.precedence() == COMPARISON_PRECEDENCE)
            || self.membership().is_some()
    }

    /// The two sides of `x %in% c(1, 2)` or `x %in% 1:5`. Between terms, `%in%` nests them.
    pub(super) fn membership(&self) -> Option<(&Self, &Self)> {
        let (value, set) = self.sides_of(Operator::Within)?;
        let has_no_names =
            set.names().is_empty() && !matches!(set.form, Form::Dot | Form::Brackets(_));
        (has_no_names || set.arguments_of("c").is_some()).then_some((value, set))
    }

    /// The operands, if this is one use of `operator`.
    pub(super) fn sides_of(&self, operator: Operator) -> Option<(&Self, &Self)> {
        match &self.form {
            Form::Chain(first, links) if links.len() == 1 && links[0].operator == operator => {
                Some((first, &links[0].operand))
            }
            _ => None,
        }
    }

    /// The arguments, if this is a call of `function`.
    pub(crate) fn arguments_of(&self, function: &str) -> Option<&[Self]> {
        match &self.form {
            Form::Call(name, arguments) if name == function => Some(arguments),
            _ => None,
        }
    }

    /// The argument, if this is a call of one of `functions` with one argument.
    pub(crate) fn argument_of(&self, functions: &[&str]) -> Option<&Self> {
        match &self.form {
            Form::Call(name, arguments) if functions.contains(&name.as_str()) => arguments
                .first()
                .filter(|only| arguments.len() == 1 && !matches!(only.form, Form::Named(..))),
            _ => None,
        }
    }
}

/// A problem at a byte offset of a formula.
#[derive(Debug)]
pub(crate) struct Fault {
    at: usize,
    kind: ErrorKind,
    problem: Message,
}

impl Fault {
    pub(crate) fn new(at: usize, problem: impl Into<Message>) -> Self {
        Self {
            at,
            kind: ErrorKind::Formula,
            problem: problem.into(),
        }
    }

    pub(super) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// The problem, above the text around it and a caret.
    pub(super) fn shown_in(self, text: &str) -> Error {
        const REACH: usize = 50;
        let printable = |character: char| {
            if character.is_control() {
                ' '
            } else {
                character
            }
        };
        let (before, after) = text.split_at_checked(self.at).unwrap_or((text, ""));
        let hidden = before.chars().count().saturating_sub(REACH);
        let mut line = String::from(if hidden > 0 { "…" } else { "" });
        line.extend(before.chars().skip(hidden).map(printable));
        let indent = " ".repeat(line.chars().count());
        line.extend(after.chars().take(REACH).map(printable));
        line.extend(after.chars().nth(REACH).map(|_| '…'));
        self.kind
            .because(message!("{}\n  {line}\n  {indent}^", self.problem))
    }
}

pub(super) struct Parser {
    /// The tokens still to come, last first.
    ahead: Vec<(usize, Token)>,
    depth: usize,
}

impl Parser {
    pub(super) fn new(text: &str, known: &[&str]) -> Result<Self, Fault> {
        if text.len() > FORMULA_BYTES {
            let problem = format!(
                "the text has {} bytes, and the limit is {FORMULA_BYTES}",
                text.len()
            );
            return Err(Fault::new(0, problem).of_kind(ErrorKind::Limit));
        }
        let mut ahead = tokens(text, known)?;
        ahead.reverse();
        Ok(Self { ahead, depth: 0 })
    }

    /// The outcome and the right-hand side.
    pub(super) fn formula(mut self) -> Result<(Tree, Tree), Fault> {
        let has_tilde = self.ahead.iter().any(|(_, token)| *token == Token::Tilde);
        if !has_tilde && let Some((at, _)) = self.ahead.iter().rfind(|next| next.1 == Token::Assign)
        {
            return Err(Fault::new(
                *at,
                "a formula takes ~ after the outcome, as in y ~ x + g",
            ));
        }
        if !has_tilde || self.peek().1 == Token::Tilde {
            let problem = "a formula is an outcome, a ~ and terms, as in y ~ x + g";
            return Err(Fault::new(self.peek().0, problem));
        }
        let outcome = self.tree(0)?;
        self.expect(&Token::Tilde, "~")?;
        Ok((outcome, self.expression()?))
    }

    pub(super) fn expression(mut self) -> Result<Tree, Fault> {
        let tree = self.tree(0)?;
        self.expect(&Token::End, "an operator such as +")?;
        Ok(tree)
    }

    fn peek(&self) -> &(usize, Token) {
        self.ahead.last().unwrap_or(&(0, Token::End))
    }

    fn take_if(&mut self, token: &Token) -> bool {
        self.ahead.pop_if(|next| next.1 == *token).is_some()
    }

    fn expect(&mut self, token: &Token, wanted: &str) -> Result<(), Fault> {
        if self.take_if(token) {
            return Ok(());
        }
        let (at, met) = self.peek();
        let problem = match met {
            Token::Close => "this ) closes nothing".to_owned(),
            Token::Assign => "write == to compare".to_owned(),
            Token::OpenSquare => habits::SQUARE_BRACKETS.to_owned(),
            Token::Tilde => habits::SECOND_TILDE.to_owned(),
            Token::Word(word) if let Some(advice) = habits::of_word(word) => advice.to_owned(),
            Token::Word(_) | Token::Number(_) => {
                format!("expected {wanted}; put a name with spaces in `backquotes`")
            }
            _ => format!("expected {wanted}"),
        };
        Err(Fault::new(*at, problem))
    }

    /// Parses operators that bind tighter than `floor`.
    fn tree(&mut self, floor: u8) -> Result<Tree, Fault> {
        let mut tree = self.operand()?;
        while let &(at, Token::Operator(operator)) = self.peek()
            && operator.precedence() > floor
        {
            self.ahead.pop();
            let precedence = operator.precedence();
            let operand = match operator {
                Operator::Power => self.nested(at, precedence - 1)?,
                _ => self.tree(precedence)?,
            };
            let link = Link {
                at,
                operator,
                operand,
            };
            match &mut tree.form {
                Form::Chain(_, links) if links[0].operator.precedence() == precedence => {
                    if precedence == COMPARISON_PRECEDENCE {
                        return Err(Fault::new(
                            at,
                            "join two comparisons with &, as in a < x & x < b",
                        ));
                    }
                    links.push(link);
                }
                _ => {
                    tree = Tree {
                        at: tree.at,
                        form: Form::Chain(Box::new(tree), vec![link]),
                    }
                }
            }
        }
        Ok(tree)
    }

    fn nested(&mut self, at: usize, floor: u8) -> Result<Tree, Fault> {
        if self.depth == FORMULA_DEPTH {
            let problem = format!("this is nested deeper than the limit of {FORMULA_DEPTH}");
            return Err(Fault::new(at, problem).of_kind(ErrorKind::Limit));
        }
        self.depth += 1;
        let tree = self.tree(floor);
        self.depth -= 1;
        tree
    }

    fn operand(&mut self) -> Result<Tree, Fault> {
        let (at, token) = self.ahead.pop().unwrap_or((0, Token::End));
        let form = match token {
            Token::Number(number) if number.is_finite() => Form::Number(number),
            Token::Number(_) => return Err(Fault::new(at, "this number is too large")),
            Token::Text(text) => Form::Text(text),
            Token::Name(name) => Form::Name(name),
            Token::Word(word) if self.take_if(&Token::Open) => {
                // What follows may not parse, and would then hide the advice.
                if let Some(advice) = habits::of_function(&word) {
                    return Err(Fault::new(at, advice));
                }
                Form::Call(word, self.arguments(at)?)
            }
            Token::Word(word) => match word.as_str() {
                "." => Form::Dot,
                "TRUE" | "FALSE" => Form::Truth(word == "TRUE"),
                _ => Form::Name(word),
            },
            Token::Operator(Operator::Plus) => Form::Plus(self.nested(at, SIGN_PRECEDENCE)?.into()),
            Token::Operator(Operator::Minus) => {
                Form::Minus(self.nested(at, SIGN_PRECEDENCE)?.into())
            }
            Token::Not => Form::Not(self.nested(at, NOT_PRECEDENCE)?.into()),
            Token::Open => {
                let inner = self.nested(at, 0)?;
                if self.peek().1 == Token::Comma {
                    self.list(at, inner, &Token::Close, ")")?
                } else {
                    self.expect(&Token::Close, ")")?;
                    Form::Brackets(inner.into())
                }
            }
            Token::OpenSquare => {
                let first = self.nested(at, 0)?;
                self.list(at, first, &Token::CloseSquare, "]")?
            }
            _ => return Err(Fault::new(at, "expected a name, a number or (")),
        };
        Ok(Tree { at, form })
    }

    /// The rest of one of Python's tuples or lists, which stand for R's `c()`.
    fn list(&mut self, at: usize, first: Tree, end: &Token, sign: &str) -> Result<Form, Fault> {
        let mut items = vec![first];
        while self.take_if(&Token::Comma) && self.peek().1 != *end {
            items.push(self.nested(at, 0)?);
        }
        self.expect(end, sign)?;
        Ok(Form::Call("c".to_owned(), items))
    }

    fn arguments(&mut self, at: usize) -> Result<Vec<Tree>, Fault> {
        let mut arguments = vec![self.argument(at)?];
        while self.take_if(&Token::Comma) {
            arguments.push(self.argument(at)?);
        }
        self.expect(&Token::Close, ")")?;
        Ok(arguments)
    }

    fn argument(&mut self, call: usize) -> Result<Tree, Fault> {
        let [
            ..,
            (_, Token::Assign),
            (at, Token::Word(name) | Token::Name(name)),
        ] = &self.ahead[..]
        else {
            return self.nested(call, 0);
        };
        let (at, name) = (*at, name.clone());
        self.ahead.truncate(self.ahead.len() - 2);
        let mut value = self.nested(call, 0)?;
        // A setting is never a column, so the other spellings of TRUE and FALSE are safe here.
        if let Form::Name(word) = &value.form
            && ["raw", "intercept", "center", "scale"].contains(&name.as_str())
            && ["T", "True", "F", "False"].contains(&word.as_str())
        {
            value.form = Form::Truth(word.starts_with('T'));
        }
        let form = Form::Named(name, value.into());
        Ok(Tree { at, form })
    }
}
