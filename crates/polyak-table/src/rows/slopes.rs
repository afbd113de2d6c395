//! The derivatives of a row's slots with respect to the columns that they come from.

use std::collections::BTreeMap;

use super::inputs::Input;
use super::plan::Plan;
use super::variable::{Recipe, Role, Variable};
use crate::formula::Program;

/// A derivative that rows keep.
#[derive(Debug)]
pub(super) struct Slope {
    /// The variable, or `None` for the offset.
    of: Option<usize>,
    column: String,
    pub(super) program: Program,
    /// The inputs that read the column.
    pub(super) moving: Vec<usize>,
}

/// Where a row has a derivative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Derivative {
    One,
    Slot(usize),
}

impl Derivative {
    pub(crate) fn in_row(self, row: &[f64]) -> f64 {
        match self {
            Self::One => 1.0,
            Self::Slot(slot) => row[slot],
        }
    }
}

/// The derivatives that are neither 0 nor 1 everywhere.
pub(super) fn of(variables: &[Variable], offset: Option<&Program>, inputs: &[Input]) -> Vec<Slope> {
    let computed = variables
        .iter()
        .enumerate()
        .skip(1)
        .filter_map(|(slot, variable)| match &variable.recipe {
            Recipe::Computed(Program::Input(_)) => None,
            Recipe::Computed(program) if variable.role == Role::Number => {
                Some((Some(slot), program))
            }
            _ => None,
        });
    let mut slopes = Vec::new();
    for (of, program) in computed.chain(offset.map(|program| (None, program))) {
        let mut by_column = BTreeMap::<_, Vec<_>>::new();
        for input in program.smooth_inputs() {
            if inputs[input].mode().is_arithmetic() {
                by_column
                    .entry(&inputs[input].column)
                    .or_default()
                    .push(input);
            }
        }
        slopes.extend(by_column.into_iter().map(|(column, moving)| Slope {
            of,
            column: column.clone(),
            program: program.clone(),
            moving,
        }));
    }
    slopes
}

impl Plan {
    /// The derivative of a numeric variable, or of the offset for `None`, unless it is always zero.
    pub(crate) fn derivative(&self, of: Option<usize>, column: &str) -> Option<Derivative> {
        if let Some(Recipe::Cells(input) | Recipe::Computed(Program::Input(input))) =
            of.map(|slot| &self.variables[slot].recipe)
        {
            return (self.inputs[*input].column == column).then_some(Derivative::One);
        }
        let position = self
            .slopes
            .iter()
            .position(|slope| slope.of == of && slope.column == column)?;
        Some(Derivative::Slot(self.layout.first_slope + position))
    }
}
