//! The outcome of each row, and how much the row counts.

use std::mem::take;

use super::evaluate::Evaluation;
use super::variable::Recipe;
use crate::cell::{Cells, MISSING};
use crate::formula::Program;
use crate::message::{Setting, message};
use crate::model::Outcome;

/// How far from a whole number trials may be, as when they are worked out from rounded shares.
const ROUNDING: f64 = 1e-3;

impl Evaluation<'_> {
    /// The outcomes for a fit, and the trials if the formula counts them.
    pub(super) fn outcome(&mut self) -> (Cells, Option<Vec<f64>>) {
        let variable = &self.plan.variables[0];
        if let Recipe::Counted(counts) = &variable.recipe {
            let (shares, trials) = self.counted(&variable.name, counts);
            return (Cells::numbers(shares), Some(trials));
        }
        let cells = self.variable(0);
        let (values, name) = (&cells.values, &variable.name);
        match self.plan.model.outcome_kind() {
            Outcome::Count if let Some(row) = self.first_used(values, |count| count < 0.0) => {
                let problem = format!("the count is {}, and cannot be negative", values[row]);
                self.fail_cell(row, variable.title(), problem);
            }
            Outcome::Positive if let Some(row) = self.first_used(values, |size| size <= 0.0) => {
                let (size, filter) = (values[row], Setting::Where.to(format!("{name} > 0")));
                let problem = message!(
                    "the outcome is {size}, and must be above zero; leave such rows out by {}, or fit zeros too by {}",
                    filter,
                    Setting::Family.to("tweedie")
                );
                self.fail_cell(row, variable.title(), problem);
            }
            _ => {}
        }
        (cells, None)
    }

    fn counted(&mut self, name: &str, counts: &[Program; 2]) -> (Vec<f64>, Vec<f64>) {
        let [successes, failures] = counts.each_ref().map(|count| self.compute(name, count));
        let trials: Vec<_> = successes
            .iter()
            .zip(&failures)
            .map(|(one, other)| one + other)
            .collect();
        let is_faulty = |&row: &usize| {
            let is_whole =
                (trials[row] - trials[row].round()).abs() <= ROUNDING && trials[row] > 0.5;
            self.is_used[row] && (successes[row].min(failures[row]) < 0.0 || !is_whole)
        };
        if let Some(row) = (0..self.parsed.rows).find(is_faulty) {
            let problem = format!(
                "there are {} successes and {} failures, but neither may be negative, and they must add up to a whole number",
                successes[row], failures[row]
            );
            self.fail_cell(row, name, problem);
        }
        let shares = successes
            .iter()
            .zip(&trials)
            .map(|(successes, trials)| successes / trials);
        (
            shares.collect(),
            trials.into_iter().map(f64::round).collect(),
        )
    }

    /// The outcomes beside predictions. They stop no row: one that has no value is missing.
    pub(super) fn observed_outcome(&mut self) -> Cells {
        let (variable, rows) = (&self.plan.variables[0], 0..self.parsed.rows);
        let values: Vec<_> = match &variable.recipe {
            Recipe::Absent => return Cells::numbers(vec![0.0; rows.end]),
            Recipe::Cells(input) => return take(&mut self.parsed.columns[*input]),
            Recipe::Computed(program) => rows.map(|row| self.value(program, row)).collect(),
            Recipe::Counted(counts) => rows
                .map(|row| {
                    let [successes, failures] =
                        counts.each_ref().map(|count| self.value(count, row));
                    successes / (successes + failures)
                })
                .collect(),
        };
        let mut cells = variable.role.cells(values.clone());
        for (cell, value) in cells.values.iter_mut().zip(values) {
            if !value.is_finite() {
                *cell = MISSING;
            }
        }
        cells
    }

    pub(super) fn weights(&mut self) -> Option<Cells> {
        let input = self.plan.weights?;
        let cells = take(&mut self.parsed.columns[input]);
        if let Some(row) =
            self.first_used(&cells.values, |weight| weight < 0.0 || weight.is_infinite())
        {
            let problem = format!(
                "the weight is {}, and must be finite and not negative",
                cells.values[row]
            );
            self.fail_cell(row, &self.plan.inputs[input].column, problem);
        }
        Some(cells)
    }

    pub(super) fn frequencies(&mut self, trials: Option<Vec<f64>>) -> Option<Cells> {
        let Some(input) = self.plan.frequency else {
            return trials.map(Cells::numbers);
        };
        let mut values = take(&mut self.parsed.columns[input].values);
        let is_faulty =
            |count: f64| !((0.0..2f64.powi(53)).contains(&count) && count.fract() == 0.0);
        if let Some(row) = self.first_used(&values, is_faulty) {
            let count = values[row];
            let problem = message!(
                "the frequency is {count}, and must be a whole number and not negative; other weights go to {}",
                Setting::Weights
            );
            self.fail_cell(row, &self.plan.inputs[input].column, problem);
        }
        for (count, trials) in values.iter_mut().zip(trials.into_iter().flatten()) {
            *count *= trials;
        }
        Some(Cells::numbers(values))
    }
}
