//! Which cells a model needs, and how each slot of a compact row comes from them.

use std::collections::{HashMap, HashSet};

use super::inputs::{Input, Inputs};
use crate::cell::Mode;
use crate::design::Kind;
use crate::edition::Edition;
use crate::error::{ErrorKind, Result, nearest, quoted};
use crate::formula::{Formula, Program, Terms};
use crate::limits::LEVELS;
use crate::message::{Setting, message};
use crate::model::{Model, Outcome};
use crate::source::Header;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Fit,
    /// The outcome, the weights and the clusters are left out, as zeros.
    Predict,
}

/// What the formula says of a variable's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A bare column, whose cells decide.
    Open,
    Number,
    Factor,
    /// A comparison, with the levels FALSE and TRUE.
    Truth,
}

/// A compact row holds the outcome, the other variables, and then those of these that exist.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) offset: Option<usize>,
    pub(crate) weight: Option<usize>,
    pub(crate) cluster: Option<usize>,
    pub(crate) width: usize,
    variables: usize,
}

impl Layout {
    fn new(variables: usize, extras: [bool; 3]) -> Self {
        let mut width = variables;
        let [offset, weight, cluster] = extras.map(|exists| {
            width += usize::from(exists);
            exists.then_some(width - 1)
        });
        Self {
            offset,
            weight,
            cluster,
            width,
            variables,
        }
    }

    pub(crate) fn for_prediction(&self) -> Self {
        Self::new(self.variables, [self.offset.is_some(), false, false])
    }
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    /// The column, if the variable is no more than one or its `factor()`.
    pub(crate) column: Option<String>,
    pub(crate) role: Role,
    pub(crate) declared: Option<Vec<String>>,
    pub(super) recipe: Recipe,
}

impl Variable {
    /// What a message about one of its cells calls it.
    pub(crate) fn title(&self) -> &str {
        self.column.as_deref().unwrap_or(&self.name)
    }
}

#[derive(Debug)]
pub(super) enum Recipe {
    Absent,
    /// An input that no other slot uses, as it is.
    Cells(usize),
    Computed(Program),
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
    /// The name and the sum of the offsets.
    pub(super) offset: Option<(String, Program)>,
    pub(super) weights: Option<usize>,
    pub(super) clusters: Option<usize>,
}

impl Plan {
    /// Finds the faults that need no table.
    pub(crate) fn check(formula: &Formula) -> Result<()> {
        // Two columns that no header can have stand for the dot.
        let dot = [" 1".to_owned(), " 2".to_owned()];
        Self::new(
            &Model::new(formula.clone()).outcome(Outcome::Binary),
            &dot,
            Edition::CURRENT,
            Purpose::Fit,
            &[],
        )
        .map(drop)
    }

    /// `kinds` are the variables' types, or empty while those are unknown.
    pub(crate) fn new(
        model: &Model,
        dot: &[String],
        edition: Edition,
        purpose: Purpose,
        kinds: &[Kind],
    ) -> Result<Self> {
        let formula = model.formula();
        let terms = formula.terms(dot)?;
        if terms.terms.is_empty() && !terms.intercept {
            return Err(ErrorKind::Formula.because(format!(
                "the formula {formula} has no terms and no intercept"
            )));
        }
        let mut inputs = Inputs::default();
        let mut variables = Vec::new();
        for (slot, tree) in terms.variables.iter().enumerate() {
            // The inputs of an outcome that is left out are collected apart, and forgotten.
            let is_absent = slot == 0 && purpose == Purpose::Predict;
            let inputs = if is_absent {
                &mut Inputs::default()
            } else {
                &mut inputs
            };
            let variable = inputs
                .variable(model, tree, slot == 0, kinds.get(slot))
                .map_err(|fault| formula.explain(fault))?;
            variables.push(if is_absent {
                Variable {
                    recipe: Recipe::Absent,
                    ..variable
                }
            } else {
                variable
            });
        }
        let offsets = terms
            .offsets
            .iter()
            .map(|tree| Program::compile(tree, &mut inputs));
        let offsets = offsets
            .collect::<Result<_, _>>()
            .map_err(|fault| formula.explain(fault))?;
        let names: Vec<_> = terms
            .offsets
            .iter()
            .map(|tree| format!("offset({tree})"))
            .collect();
        let offset = Program::sum(offsets).map(|sum| (names.join(" + "), sum));
        let fitted = |column: Option<&str>| {
            column
                .filter(|_| purpose == Purpose::Fit)
                .map(str::to_owned)
        };
        let weights =
            fitted(model.weights_column()).map(|column| inputs.add(&column, Mode::Number));
        let clusters =
            fitted(model.cluster_column()).map(|column| inputs.add(&column, Mode::Key(edition)));

        let layout = Layout::new(
            variables.len(),
            [offset.is_some(), weights.is_some(), clusters.is_some()],
        );
        let (model, dot, inputs) = (model.clone(), dot.to_vec(), inputs.list);
        let plan = Self {
            model,
            edition,
            purpose,
            dot,
            terms,
            variables,
            layout,
            inputs,
            offset,
            weights,
            clusters,
        };
        plan.check_declarations()?;
        Ok(plan)
    }

    /// The plan for fitting `model` to a table with this header.
    pub(super) fn for_header(model: &Model, header: &Header) -> Result<Self> {
        let formula = model.formula();
        let mut spelling = HashMap::new();
        for name in model.columns() {
            spelling.entry(header.find(name, formula)?).or_insert(name);
        }
        let others = formula
            .outcome_columns()
            .chain(model.weights_column())
            .chain(model.cluster_column());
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
        let factors = self
            .variables
            .iter()
            .filter(|variable| matches!(variable.role, Role::Open | Role::Factor));
        for (name, levels) in self.model.declared_levels() {
            let is_meant = |variable: &Variable| variable.name == name || variable.title() == name;
            let distinct: HashSet<_> = levels.iter().filter(|level| !level.is_empty()).collect();
            let problem = if !factors.clone().any(is_meant) {
                let near = nearest(name, factors.map(Variable::title));
                let help = near.map_or(String::new(), |near| {
                    format!("; did you mean {}?", quoted(near))
                });
                format!("it is no factor of the formula{help}")
            } else if distinct.len() < levels.len().max(2) || levels.len() > LEVELS {
                format!("it takes from 2 to {LEVELS} levels, none of them empty or repeated")
            } else if is_meant(&self.variables[0]) && levels.len() > 2 {
                "a binary outcome has two values".to_owned()
            } else {
                continue;
            };
            let name = quoted(name);
            return Err(ErrorKind::Setting.because(message!(
                "{} is given for {name}, but {problem}",
                Setting::Levels
            )));
        }
        Ok(())
    }

    pub(crate) fn term_name(&self, term: &[usize]) -> String {
        term.iter()
            .map(|&slot| self.variables[slot].name.as_str())
            .collect::<Vec<_>>()
            .join(":")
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
