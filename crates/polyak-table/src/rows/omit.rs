//! Which rows of a piece are left out: those that fail the filter, and those that miss a value.

use super::evaluate::{Evaluation, has_any};
use super::variable::Recipe;
use crate::cell::{MISSING, is_missing};
use crate::formula::Program;
use crate::rows::Purpose;

/// Why a row is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    Filter,
    /// This input is missing, or gives the row no weight.
    Input(usize),
}

impl Evaluation<'_> {
    /// Each row that is left out with each cause, in order. A row that fails the filter has no other.
    pub(super) fn omit_rows(&mut self) -> Vec<(usize, Cause)> {
        let (plan, rows) = (self.plan, self.parsed.rows);
        plan.lenient.iter().for_each(|program| self.excuse(program));
        for input in plan.weights.into_iter().chain(plan.frequency) {
            let zeros = self.parsed.columns[input]
                .values
                .iter_mut()
                .filter(|weight| **weight == 0.0);
            zeros.for_each(|weight| *weight = MISSING);
        }
        let mut omitted = Vec::new();
        if let Some((_, condition)) = &plan.filter {
            for row in 0..rows {
                if self.value(condition, row) == 0.0 {
                    self.is_used[row] = false;
                    omitted.push((row, Cause::Filter));
                }
            }
        }
        let candidates = || (0..rows).filter(|&row| self.is_used[row]);
        for (input, cells) in self.parsed.columns.iter().enumerate() {
            if plan.inputs[input].is_needed && has_any(&cells.values, f64::is_nan) {
                let missing = candidates().filter(|&row| is_missing(cells.values[row]));
                omitted.extend(missing.map(|row| (row, Cause::Input(input))));
            }
        }
        if let (Recipe::Counted(counts), Purpose::Fit) = (&plan.variables[0].recipe, plan.purpose)
            && let Some(input) = counts.iter().flat_map(Program::inputs).next_back()
        {
            let empty = candidates()
                .filter(|&row| counts.iter().all(|count| self.value(count, row) == 0.0));
            omitted.extend(empty.map(|row| (row, Cause::Input(input))));
        }
        omitted
            .iter()
            .for_each(|&(row, _)| self.is_used[row] = false);
        omitted.sort();
        omitted
    }

    /// Where `program` has a value without some of its cells, puts zeros in their place, so that
    /// they neither drop the row nor break a rule.
    fn excuse(&mut self, program: &Program) {
        for input in program.inputs() {
            for row in 0..self.parsed.rows {
                if self.parsed.columns[input].values[row].is_nan()
                    && !self.value(program, row).is_nan()
                {
                    self.parsed.columns[input].values[row] = 0.0;
                }
            }
        }
    }
}
