//! Predictions, gathered into columns.

use numpy::{PyArray1, PyArrayMethods};
use polyak_regress::Prediction;
use pyo3::prelude::*;

use crate::arrays::Matrix;

/// The estimate, its standard error and interval, and the residual.
const NUMBERS: usize = 5;

#[derive(Default)]
pub(crate) struct Gathered {
    numbers: Vec<f64>,
    kept: Vec<Vec<String>>,
    problems: usize,
    first_problem: Option<String>,
}

/// Each row's numbers; each kept column; how many rows have a problem; the first.
pub(crate) type Columns<'py> = (Matrix<'py>, Vec<Vec<String>>, usize, Option<String>);

impl Gathered {
    pub(crate) fn keeping(columns: usize) -> Self {
        Self {
            kept: vec![Vec::new(); columns],
            ..Self::default()
        }
    }

    pub(crate) fn push(&mut self, row: Prediction) {
        let numbers = [
            row.estimate,
            row.std_error,
            row.lower,
            row.upper,
            row.residual,
        ];
        self.numbers
            .extend(numbers.map(|it| it.unwrap_or(f64::NAN)));
        for (column, cell) in self.kept.iter_mut().zip(row.carried) {
            column.push(cell);
        }
        self.problems += usize::from(row.problem.is_some());
        self.first_problem = self.first_problem.take().or(row.problem);
    }

    pub(crate) fn into_columns(self, py: Python) -> PyResult<Columns> {
        let shape = [self.numbers.len() / NUMBERS, NUMBERS];
        let numbers = PyArray1::from_vec(py, self.numbers).reshape(shape)?;
        Ok((numbers, self.kept, self.problems, self.first_problem))
    }
}
