//! The factors behind a formula's bar.

use super::arithmetic::FACTOR_FUNCTIONS;
use super::syntax::{Fault, Form, Operator, Tree};
use crate::error::ErrorKind;
use crate::limits::ABSORBED;

/// A right-hand side in two: the terms, and the columns of each absorbed factor.
pub(super) fn split(right: &Tree) -> Result<(&Tree, Vec<Vec<String>>), Fault> {
    let (terms, links) = match &right.form {
        Form::Chain(terms, links) if links[0].operator == Operator::Or => (terms, links),
        _ => return Ok((right, Vec::new())),
    };
    if let Some(second) = links.get(1) {
        let problem = "there can be one bar; join absorbed factors by +, as in y ~ x | a + b, and \
                       name the clusters apart from the formula. Instrumental variables are not fitted";
        return Err(Fault::new(second.at, problem));
    }
    if links[0].operand.names().len() > ABSORBED {
        let problem = format!("more than the limit of {ABSORBED} columns are named behind the bar");
        return Err(Fault::new(links[0].at, problem).of_kind(ErrorKind::Limit));
    }
    let mut factors: Vec<Vec<String>> = Vec::new();
    for tree in joined_by(&links[0].operand, &[Operator::Plus]) {
        let parts = joined_by(tree, &[Operator::Power, Operator::Colon]).into_iter();
        let columns = parts.map(column).collect::<Result<Vec<_>, _>>()?;
        let is_same = |other: &Vec<String>| {
            other.iter().all(|name| columns.contains(name))
                && columns.iter().all(|name| other.contains(name))
        };
        if !factors.iter().any(is_same) {
            factors.push(columns);
        }
    }
    Ok((terms, factors))
}

fn joined_by<'a>(tree: &'a Tree, operators: &[Operator]) -> Vec<&'a Tree> {
    match &tree.form {
        Form::Brackets(inner) => joined_by(inner, operators),
        Form::Chain(first, links)
            if links.iter().all(|link| operators.contains(&link.operator)) =>
        {
            let operands = [&**first]
                .into_iter()
                .chain(links.iter().map(|link| &link.operand));
            operands
                .flat_map(|operand| joined_by(operand, operators))
                .collect()
        }
        _ => vec![tree],
    }
}

fn column(tree: &Tree) -> Result<String, Fault> {
    match &tree.argument_of(&FACTOR_FUNCTIONS).unwrap_or(tree).form {
        Form::Name(name) => Ok(name.clone()),
        _ => Err(Fault::new(
            tree.at,
            format!(
                "{tree} cannot be absorbed; behind the bar stand columns and their combinations, as in y ~ x | worker + firm^year"
            ),
        )),
    }
}
