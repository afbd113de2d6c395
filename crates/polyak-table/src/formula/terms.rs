//! Expands a right-hand side into terms, by the rules of R's `terms.formula`.

use std::collections::{HashMap, HashSet};

use super::habits;
use super::syntax::{Fault, Form, Link, Operator, Tree};
use crate::error::ErrorKind;
use crate::limits::{FORMULA_DEPTH, TERMS};

/// A product of variables, as their ascending positions.
pub(crate) type Term = Vec<usize>;

/// How many terms an expansion may form on its way, so that a hopeless one stops at once.
const WORK: usize = 250 * TERMS;

#[derive(Clone, Debug)]
pub(crate) struct Terms {
    /// The variables in use, in order of appearance. The first is the outcome.
    pub(crate) variables: Vec<Tree>,
    /// Main effects first, then pairs, and so on.
    pub(crate) terms: Vec<Term>,
    pub(crate) offsets: Vec<Tree>,
    pub(crate) intercept: bool,
}

impl Terms {
    /// `dot` holds the columns that `.` stands for.
    pub(super) fn expand(
        outcome: &Tree,
        right: &Tree,
        dot: &[String],
        longest_product: usize,
    ) -> Result<Self, Fault> {
        let mut expansion = Expansion {
            dot,
            longest_product,
            variables: Vec::new(),
            positions: HashMap::new(),
            intercept: true,
            work: 0,
        };
        expansion.variable(outcome);
        let mut terms = expansion.terms(right, true)?;
        terms.sort_by_key(Vec::len);
        let Expansion {
            variables,
            intercept,
            ..
        } = expansion;

        let mut offsets = Vec::new();
        let mut kept = Vec::new();
        for term in terms {
            let offset = term
                .iter()
                .find_map(|&index| variables[index].argument_of(&["offset"]));
            match offset {
                _ if term == [0] => {
                    return Err(Fault::new(
                        outcome.at,
                        "the outcome is also among the terms",
                    ));
                }
                Some(offset) if term.len() == 1 => offsets.push(offset.clone()),
                Some(offset) => {
                    return Err(Fault::new(
                        offset.at,
                        "an offset cannot be part of an interaction",
                    ));
                }
                None => kept.push(term),
            }
        }
        if kept.len() + usize::from(intercept) > TERMS {
            return Err(too_many(right.at));
        }
        Ok(Self {
            variables,
            terms: kept,
            offsets,
            intercept,
        }
        .without_unused_variables())
    }

    fn without_unused_variables(mut self) -> Self {
        let mut used: Vec<usize> = self.terms.iter().flatten().copied().chain([0]).collect();
        used.sort_unstable();
        used.dedup();
        for index in self.terms.iter_mut().flatten() {
            *index = used.partition_point(|other| other < index);
        }
        self.variables = used
            .iter()
            .map(|&index| self.variables[index].clone())
            .collect();
        self
    }
}

struct Expansion<'a> {
    dot: &'a [String],
    longest_product: usize,
    variables: Vec<Tree>,
    positions: HashMap<String, usize>,
    intercept: bool,
    work: usize,
}

impl Expansion<'_> {
    fn variable(&mut self, tree: &Tree) -> Term {
        let position = self.positions.entry(tree.to_string()).or_insert_with(|| {
            self.variables.push(tree.clone());
            self.variables.len() - 1
        });
        vec![*position]
    }

    /// `adding` is false under a minus sign, where 1 removes the intercept and 0 restores it.
    fn terms(&mut self, tree: &Tree, adding: bool) -> Result<Vec<Term>, Fault> {
        match &tree.form {
            Form::Number(number) if *number == 0.0 || *number == 1.0 => {
                self.intercept = (*number == 1.0) == adding;
                Ok(Vec::new())
            }
            _ if tree.membership().is_some() => Ok(vec![self.variable(tree)]),
            Form::Name(_) | Form::Call(..) => Ok(vec![self.variable(tree)]),
            Form::Dot => {
                self.spend(tree.at, self.dot.len())?;
                let column = |name: &String| Tree {
                    at: tree.at,
                    form: Form::Name(name.clone()),
                };
                Ok(self
                    .dot
                    .iter()
                    .map(|name| self.variable(&column(name)))
                    .collect())
            }
            Form::Brackets(inner) if inner.is_comparison() => Ok(vec![self.variable(inner)]),
            Form::Plus(inner) | Form::Brackets(inner) => self.terms(inner, adding),
            Form::Minus(inner) => self.terms(inner, !adding).map(|_| Vec::new()),
            Form::Chain(first, links) => {
                if links[0].operator.is_logical() {
                    return Err(needs_identity(&links[0]));
                }
                let mut terms = self.terms(first, adding)?;
                for link in links {
                    terms = self.join(terms, link, adding)?;
                }
                Ok(terms)
            }
            Form::Text(_) => Err(Fault::new(tree.at, "put a column's name in `backquotes`")),
            Form::Number(_) | Form::Truth(_) | Form::Not(_) | Form::Named(..) => Err(Fault::new(
                tree.at,
                format!("{tree} is not a term; arithmetic goes inside I()"),
            )),
        }
    }

    fn join(&mut self, mut left: Vec<Term>, link: &Link, adding: bool) -> Result<Vec<Term>, Fault> {
        if link.operator == Operator::Power {
            return self.power(&left, link);
        }
        let right = self.terms(&link.operand, adding != (link.operator == Operator::Minus))?;
        self.spend(link.at, right.len())?;
        match link.operator {
            Operator::Plus if right.len() == 1 && !left.contains(&right[0]) => left.extend(right),
            Operator::Plus => left = distinct([left, right].concat()),
            Operator::Minus => {
                let removed: HashSet<_> = right.iter().collect();
                left.retain(|term| !removed.contains(term));
            }
            Operator::Colon => left = self.products(link.at, &left, &right)?,
            Operator::Within => left = self.products(link.at, &left, &[union(&right)])?,
            Operator::Times => {
                let products = self.products(link.at, &left, &right)?;
                left = distinct([left, right, products].concat());
            }
            Operator::Over => {
                let products = self.products(link.at, &[union(&left)], &right)?;
                left = distinct([left, products].concat());
            }
            _ => return Err(needs_identity(link)),
        }
        // Some room is left for terms that a later minus sign takes away.
        if left.len() > 2 * TERMS {
            Err(too_many(link.at))
        } else {
            Ok(left)
        }
    }

    fn power(&mut self, base: &[Term], link: &Link) -> Result<Vec<Term>, Fault> {
        // R reads x^2 as x, which is never what was meant.
        let order = match link.operand.form {
            Form::Number(order) if order >= 1.0 && order.fract() == 0.0 && base.len() != 1 => order,
            _ => {
                return Err(Fault::new(
                    link.at,
                    "write a power as I(x^2); among terms, (a + b + c)^2 gives all pairs",
                ));
            }
        };
        let mut terms = base.to_vec();
        for _ in 1..(order as usize).min(base.len()) {
            terms = self.products(link.at, base, &terms)?;
        }
        Ok(terms)
    }

    fn products(&mut self, at: usize, left: &[Term], right: &[Term]) -> Result<Vec<Term>, Fault> {
        self.spend(at, left.len() * right.len())?;
        let pairs = left
            .iter()
            .flat_map(|one| right.iter().map(move |other| union([one, other])));
        let product = |term: Term| {
            if term.len() > self.longest_product {
                let problem =
                    format!("an interaction has more than the limit of {FORMULA_DEPTH} variables");
                return Err(Fault::new(at, problem).of_kind(ErrorKind::Limit));
            }
            Ok(term)
        };
        let products = pairs.filter(|term| !term.is_empty()).map(product);
        Ok(distinct(products.collect::<Result<_, _>>()?))
    }

    fn spend(&mut self, at: usize, terms: usize) -> Result<(), Fault> {
        self.work += terms;
        if self.work > WORK {
            Err(too_many(at))
        } else {
            Ok(())
        }
    }
}

fn union<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Term {
    let mut union: Term = terms.into_iter().flatten().copied().collect();
    union.sort_unstable();
    union.dedup();
    union
}

fn distinct(mut terms: Vec<Term>) -> Vec<Term> {
    let mut seen = HashSet::new();
    terms.retain(|term| seen.insert(term.clone()));
    terms
}

fn needs_identity(link: &Link) -> Fault {
    let problem = match link.operator {
        Operator::Or => habits::RANDOM_EFFECTS.to_owned(),
        operator => format!(
            "{} does not join terms; arithmetic goes inside I()",
            operator.sign()
        ),
    };
    Fault::new(link.at, problem)
}

fn too_many(at: usize) -> Fault {
    Fault::new(
        at,
        format!("the formula expands past the limit of {TERMS} terms"),
    )
    .of_kind(ErrorKind::Limit)
}
