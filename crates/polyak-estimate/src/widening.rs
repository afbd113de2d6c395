//! What an interval allows for beside the standard error: that the error is itself uncertain.

use polyak_engine::{Bootstrap, student_multiplier};

use crate::error::{Error, Result};
use crate::linalg::{as_columns, columns, largest, ratio};

#[derive(Debug, Clone)]
pub(crate) struct Widening {
    /// For each coordinate, the number ν of rows or clusters that decide it.
    pub(crate) effective_rows: Vec<f64>,
    /// For the rows that the fit has used up.
    pub(crate) stretch: f64,
    /// The degrees of freedom in a stream's replicas, and in its blocks. Otherwise infinite.
    pub(crate) replica_freedom: f64,
    pub(crate) block_freedom: f64,
    pub(crate) rows: f64,
}

impl Widening {
    /// For a fit that estimates `parameters` from so many `rows`.
    pub(crate) fn new(effective_rows: Vec<f64>, rows: f64, parameters: usize) -> Self {
        Self {
            effective_rows,
            stretch: (rows / (rows - parameters as f64 + 1.0)).sqrt().max(1.0),
            replica_freedom: f64::INFINITY,
            block_freedom: f64::INFINITY,
            rows,
        }
    }

    /// What replaces the normal quantile `z` in coordinate `j`: √(ν/(ν − 1)) times Student's t.
    pub(crate) fn multiplier(&self, z: f64, j: usize) -> f64 {
        let rows = self.effective_rows[j];
        let freedom = combined(&[rows - 1.0, self.replica_freedom, self.block_freedom]);
        student_multiplier(z, freedom) * self.stretch * (rows / (rows - 1.0)).sqrt()
    }

    /// The engine's result, whose bands and regions are widened as a typical coordinate is.
    pub(crate) fn bootstrap(
        &self,
        estimate: Vec<f64>,
        replicas: Vec<f64>,
    ) -> Result<Bootstrap, Error> {
        let bootstrap = Bootstrap::new(estimate, replicas)?;
        let mut rows = self.effective_rows.clone();
        rows.sort_by(f64::total_cmp);
        let freedom = combined(&[rows[rows.len() / 2] - 1.0, self.block_freedom]);
        Ok(bootstrap.with_data_degrees_of_freedom(freedom.max(1.0))?)
    }

    /// A function that shares ρ² of its variance with a coordinate has ρ⁴ of that one's 1/ν.
    pub(crate) fn mapped(&self, old: &Bootstrap, new: &Bootstrap) -> Self {
        let standardised = |of: &Bootstrap| {
            let mut replicas = as_columns(of.replicas(), of.dim()).transpose().to_owned();
            for (mut column, estimate) in replicas.col_iter_mut().zip(of.estimate()) {
                column
                    .as_mut()
                    .iter_mut()
                    .for_each(|value| *value -= estimate);
                let length = column.norm_l2();
                column
                    .iter_mut()
                    .for_each(|value| *value = ratio(*value, length));
            }
            replicas
        };
        let correlations = standardised(old).transpose() * standardised(new);
        let most = largest(self.effective_rows.iter().copied());
        let effective = |correlations: &[f64]| {
            let shares = correlations
                .iter()
                .zip(&self.effective_rows)
                .map(|(rho, rows)| rho.powi(4) / rows);
            largest(shares).recip().clamp(2.0, most.max(2.0))
        };
        Self {
            effective_rows: columns(&correlations).map(effective).collect(),
            ..*self
        }
    }
}

/// Independent errors in a variance add up as the reciprocals of their degrees of freedom.
fn combined(freedoms: &[f64]) -> f64 {
    freedoms.iter().map(|it| it.recip()).sum::<f64>().recip()
}
