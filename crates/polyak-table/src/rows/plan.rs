//! Which cells a model needs, and how each slot of a compact row comes from them.

use std::collections::{HashMap, HashSet};

use super::inputs::{Input, Inputs};
use super::layout::Layout;
use super::slopes::{self, Slope};
use super::variable::{Recipe, Role, Variable};
use crate::cell::Mode;
use crate::design::Kind;
use crate::edition::Edition;
use crate::error::{Error, ErrorKind, Result, nearest, quoted};
use crate::formula::{Condition, Formula, Program, Terms};
use crate::limits::LEVELS;
use crate::message::{Setting, message};
use crate::model::{Model, Outcome, combined};
use crate::source::Header;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Fit,
    /// Every row is read, without its weights and clusters. The outcome is left out, as zeros.
    Predict,
}

/// What prediction reads besides the terms.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    pub(crate) has_outcomes: bool,
    pub(crate) carried: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) model: Model,
    pub(crate) edition: Edition,
    pub(crate) purpose: Purpose,
    /// The columns that `.` stands for.
    pub(crate) dot: Vec<String>,
    pub(crate) terms: Terms,
    pub(crate) variables: Vec<Variable>,
    pub(crate) layout: Layout,
    pub(super) inputs: Vec<Input>,
    pub(super) lenient: Vec<Program>,
    /// The name and the sum of the offsets.
    pub(super) offset: Option<(String, Program)>,
    pub(super) filter: Option<(String, Program)>,
    pub(super) weights: Option<usize>,
    pub(super) frequency: Option<usize>,
    /// The name of each kind of cluster, and the inputs that it combines.
    pub(super) clusters: Vec<(String, Vec<usize>)>,
    /// The inputs that each absorbed factor combines.
    pub(super) absorbed: Vec<Vec<usize>>,
    pub(super) slopes: Vec<Slope>,
    pub(super) carried: Vec<usize>,
}

impl Plan {
    /// Finds the faults that need no table.
    pub(crate) fn check(formula: &Formula) -> Result<()> {
        // Two columns that no header can have stand for the dot.
        let dot = [" 1".to_owned(), " 2".to_owned()];
        let outcome = if formula.has_trials() {
            Outcome::Binary
        } else {
            Outcome::Real
        };
        let model = Model::new(formula.clone()).outcome(outcome);
        Self::new(&model, &dot, Edition::CURRENT, Purpose::Fit, &[]).map(drop)
    }

    pub(crate) fn check_condition(condition: &Condition) -> Result<()> {
        condition.compile(&mut Inputs::default()).map(drop)
    }

    /// `kinds` are the variables' types, or empty while those are unknown.
    pub(crate) fn new(
        model: &Model,
        dot: &[String],
        edition: Edition,
        purpose: Purpose,
        kinds: &[Kind],
    ) -> Result<Self> {
        Self::with_extras(model, dot, edition, purpose, kinds, &Extras::default())
    }

    pub(crate) fn with_extras(
        model: &Model,
        dot: &[String],
        edition: Edition,
        purpose: Purpose,
        kinds: &[Kind],
        extras: &Extras,
    ) -> Result<Self> {
        let (formula, is_fit) = (model.formula(), purpose == Purpose::Fit);
        let terms = formula.terms(dot)?;
        if terms.terms.is_empty() && !terms.intercept {
            return Err(no_terms(formula));
        }
        let mut inputs = Inputs::default();
        let mut variables = Vec::new();
        for (slot, tree) in terms.variables.iter().enumerate() {
            let new = |inputs: &mut Inputs| {
                Variable::new((model, edition), tree, slot == 0, kinds.get(slot), inputs)
            };
            let variable = if slot > 0 || is_fit {
                new(&mut inputs)
            } else if extras.has_outcomes {
                inputs.optionally(new)
            } else {
                new(&mut Inputs::default()).map(|variable| Variable {
                    recipe: Recipe::Absent,
                    ..variable
                })
            };
            variables.push(variable.map_err(|fault| formula.explain(fault))?);
        }
        let offsets = terms.offsets.iter().map(|tree| inputs.compile(tree));
        let offsets = offsets
            .collect::<Result<_, _>>()
            .map_err(|fault| formula.explain(fault))?;
        let names: Vec<_> = terms
            .offsets
            .iter()
            .map(|tree| format!("offset({tree})"))
            .collect();
        let offset = Program::sum(offsets).map(|sum| (names.join(" + "), sum));

        let [weights, frequency] = [model.weights_column(), model.frequency_column()]
            .map(|column| Some(inputs.add(column.filter(|_| is_fit)?, Mode::Number)));
        let mut add_all = |columns: Vec<&str>, mode: Mode| -> Vec<usize> {
            columns
                .iter()
                .map(|column| inputs.add(column, mode.clone()))
                .collect()
        };
        let clusters = model
            .cluster_names()
            .filter(|_| is_fit)
            .map(|name| (name.to_owned(), add_all(combined(name), Mode::Key(edition))))
            .collect();
        let absorbed: Vec<_> = formula
            .absorbed_columns()
            .iter()
            .map(|columns| {
                add_all(
                    columns.iter().map(String::as_str).collect(),
                    Mode::Identifier,
                )
            })
            .collect();
        let carried = inputs.optionally(|inputs| {
            extras
                .carried
                .iter()
                .map(|column| inputs.add(column, Mode::Verbatim))
                .collect()
        });
        let filter = match model.condition().filter(|_| is_fit) {
            Some(condition) => Some((
                condition.printed.clone(),
                inputs.leniently(|inputs| condition.compile(inputs))?,
            )),
            None => None,
        };
        let slopes = if is_fit && model.has_slopes() {
            slopes::of(
                &variables,
                offset.as_ref().map(|(_, sum)| sum),
                &inputs.list,
            )
        } else {
            Vec::new()
        };

        let extras = [
            offset.is_some(),
            weights.is_some(),
            is_fit && model.cluster_column().is_some(),
            is_fit && model.second_cluster_column().is_some(),
            is_fit && model.has_frequencies(),
        ];
        let plan = Self {
            model: model.clone(),
            edition,
            purpose,
            dot: dot.to_vec(),
            terms,
            layout: Layout::new(variables.len(), extras, absorbed.len(), slopes.len()),
            variables,
            inputs: inputs.list,
            lenient: inputs.lenient,
            offset,
            filter,
            weights,
            frequency,
            clusters,
            absorbed,
            slopes,
            carried,
        };
        plan.check_declarations()?;
        Ok(plan)
    }

    /// The plan for fitting `model` to a table with this header.
    pub(super) fn for_header(model: &Model, header: &Header) -> Result<Self> {
        let formula = model.formula();
        let mut spelling = HashMap::new();
        let clusters = || {
            model
                .cluster_names()
                .flat_map(|name| header.of_cluster(name))
        };
        for name in model.other_columns().chain(clusters()) {
            let position = header.find(name, formula).map_err(|fault| match model.condition() {
// A shell takes the quotes from g != "b".
Some(condition) if condition.compares_with(name) => fault.adding(&format!("if {name} is a value, put it in quotes, and the whole condition in other quotes")),
_ => fault,
})?;
            spelling.entry(position).or_insert(name);
        }
        let others = formula
            .outcome_columns()
            .chain(model.weights_column())
            .chain(model.frequency_column())
            .chain(clusters())
            .chain(
                formula
                    .absorbed_columns()
                    .iter()
                    .flatten()
                    .map(String::as_str),
            );
        let others: HashSet<_> = others.flat_map(|name| header.matches(name)).collect();
        let dot = if formula.has_dot() {
            &header.names[..]
        } else {
            &[]
        };
        let dot = dot
            .iter()
            .enumerate()
            .filter(|&(at, _)| !others.contains(&at) && header.is_variable(at));
        let dot: Vec<_> = dot
            .map(|(at, name)| {
                spelling
                    .get(&at)
                    .map_or(name.clone(), |&name| name.to_owned())
            })
            .collect();
        Self::new(model, &dot, Edition::CURRENT, Purpose::Fit, &[])
    }

    fn check_declarations(&self) -> Result<()> {
        let refuse = |setting: Setting, name: &str, problem: &str| {
            let name = quoted(name);
            Err(ErrorKind::Setting
                .because(message!("{} is given for {name}, but {problem}", setting)))
        };
        let check_is_factor = |setting: Setting, name: &str| {
            let factors = self
                .variables
                .iter()
                .filter(|variable| match variable.role {
                    Role::Open | Role::Factor | Role::Share => true,
                    Role::Truth => setting == Setting::Baseline,
                    Role::Number => false,
                });
            if factors.clone().any(|variable| variable.answers_to(name)) {
                return Ok(());
            }
            if self
                .model
                .formula()
                .absorbed()
                .iter()
                .any(|factor| factor == name)
            {
                return refuse(
                    setting,
                    name,
                    "it is absorbed, and so its levels have no order",
                );
            }
            let near = nearest(name, factors.map(Variable::title));
            let help = near.map_or(String::new(), |near| {
                format!("; did you mean {}?", quoted(near))
            });
            refuse(
                setting,
                name,
                &format!("it is no factor of the formula{help}"),
            )
        };
        for (name, levels) in self.model.declared_levels() {
            check_is_factor(Setting::Levels, name)?;
            let distinct: HashSet<_> = levels.iter().filter(|level| !level.is_empty()).collect();
            if distinct.len() < levels.len().max(2) || levels.len() > LEVELS {
                let problem =
                    format!("it takes from 2 to {LEVELS} levels, none of them empty or repeated");
                return refuse(Setting::Levels, name, &problem);
            }
            if self.variables[0].answers_to(name) && levels.len() > 2 {
                return refuse(Setting::Levels, name, "a binary outcome has two values");
            }
        }
        self.model
            .baselines()
            .try_for_each(|(name, _)| check_is_factor(Setting::Baseline, name))
    }

    pub(crate) fn term_name(&self, term: &[usize]) -> String {
        term.iter()
            .map(|&slot| self.variables[slot].name.as_str())
            .collect::<Vec<_>>()
            .join(":")
    }

    /// The column that each input reads in a table with this header.
    pub(super) fn columns_in<'a>(&'a self, header: &Header) -> Vec<&'a str> {
        let mut columns: Vec<_> = self.columns().collect();
        for (name, inputs) in &self.clusters {
            if let [whole] = header.of_cluster(name)[..] {
                inputs.iter().for_each(|&input| columns[input] = whole);
            }
        }
        columns
    }

    /// The columns to read.
    pub(super) fn columns(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().map(|input| input.column.as_str())
    }

    /// Says that the numbers of the variable in `slot` need not keep their spellings.
    pub(crate) fn stop_spelling(&self, slot: usize) {
        if let Recipe::Cells(input) = self.variables[slot].recipe {
            self.inputs[input].stop_spelling();
        }
    }
}

fn no_terms(formula: &Formula) -> Error {
    ErrorKind::Formula.because(match formula.absorbed() {
        [] => format!("the formula {formula} has no terms and no intercept"),
        _ => format!("the formula {formula} has no terms, and absorbed effects stand in for the intercept; add a term before the bar"),
    })
}
