//! Cuts a formula into tokens.

use super::habits;
use super::syntax::{Fault, Operator};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Text(String),
    /// A bare word, which may be a keyword or a function.
    Word(String),
    /// A name that can be nothing else.
    Name(String),
    Operator(Operator),
    Not,
    Tilde,
    Open,
    Close,
    Comma,
    /// The `=` after an argument's name.
    Assign,
    OpenSquare,
    CloseSquare,
    End,
}

pub(super) fn is_word_part(character: char) -> bool {
    character.is_alphanumeric()
        || matches!(character, '.' | '_')
        || unicode_normalization::char::is_combining_mark(character)
}

/// The tokens of `text` with their byte offsets. Each of the `known` names is one token,
/// whatever it holds.
pub(super) fn tokens(text: &str, known: &[&str]) -> Result<Vec<(usize, Token)>, Fault> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let at = text.len() - rest.len();
        let after_word = matches!(tokens.last(), Some((_, Token::Word(_))));
        let (token, length) = match known_name(rest, known).filter(|_| !after_word) {
            Some(name) => (Token::Name(name.to_owned()), name.len()),
            None => token(rest).map_err(|problem| Fault::new(at, problem))?,
        };
        tokens.push((at, token));
        rest = rest[length..].trim_start();
    }
    tokens.push((text.len(), Token::End));
    Ok(tokens)
}

fn known_name<'a>(rest: &str, known: &[&'a str]) -> Option<&'a str> {
    let ends_there =
        |after: &str| !after.starts_with(is_word_part) && !after.trim_start().starts_with('(');
    known
        .iter()
        .copied()
        .filter(|name| !name.is_empty() && rest.strip_prefix(name).is_some_and(ends_there))
        .max_by_key(|name| name.len())
}

/// The token that starts `rest`, and its length in bytes.
fn token(rest: &str) -> Result<(Token, usize), String> {
    if let Some(advice) = habits::of_sign(rest) {
        return Err(advice.to_owned());
    }
    if let Some(&(sign, operator)) = Operator::SIGNS.iter().find(|(s, _)| rest.starts_with(s)) {
        return Ok((Token::Operator(operator), sign.len()));
    }
    let first = rest.chars().next().unwrap_or_default();
    let token = match first {
        '~' => Token::Tilde,
        '!' => Token::Not,
        '(' => Token::Open,
        ')' => Token::Close,
        ',' => Token::Comma,
        '`' => return enclosed(rest, first).map(|(name, length)| (Token::Name(name), length)),
        '"' | '\'' => {
            return enclosed(rest, first).map(|(text, length)| (Token::Text(text), length));
        }
        '=' => Token::Assign,
        '[' => Token::OpenSquare,
        ']' => Token::CloseSquare,
        _ if is_word_part(first) => return Ok(word_or_number(rest)),
        _ => {
            return Err(format!(
                "{first:?} has no meaning here; put a column's name in `backquotes`"
            ));
        }
    };
    Ok((token, 1))
}

fn word_or_number(rest: &str) -> (Token, usize) {
    if rest.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && let Ok((number, length)) = fast_float2::parse_partial(rest)
        && !rest[length..].starts_with(is_word_part)
    {
        return (Token::Number(number), length);
    }
    let word = |text: &str| text.find(|next| !is_word_part(next)).unwrap_or(text.len());
    let mut length = word(rest);
    // The name of a function may start with that of its package.
    if let Some(function) = rest[length..].strip_prefix("::") {
        length += "::".len() + word(function);
    }
    (Token::Word(rest[..length].to_owned()), length)
}

/// The text up to the closing `quote`. A backslash protects a quote or a backslash.
fn enclosed(rest: &str, quote: char) -> Result<(String, usize), String> {
    let mut text = String::new();
    let mut characters = rest.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Ok((text, at + 1));
        }
        let protected =
            characters.next_if(|&(_, next)| character == '\\' && (next == quote || next == '\\'));
        text.push(protected.map_or(character, |(_, next)| next));
    }
    Err(format!("this {quote} is never closed"))
}
