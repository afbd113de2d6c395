//! Rows that are gone, and count by the quadratic ½(θ − θ₁)ᵀH₁(θ − θ₁) of their fit.

use crate::data::{Columns, View};
use crate::error::Result;
use crate::family::Objective;
use crate::linalg::Square;
use crate::solve::evaluation::{Evaluation, LossSums};
use crate::solve::near_rows::Band;
use crate::solve::newton::{Penalty, minimise};

/// The share of all the rows' Hessian that is added to it, in case no row curves some direction.
const LEAST_RIDGE: f64 = 1e-10;

pub(crate) struct Prior {
    pub(crate) objective: Objective,
    pub(crate) centre: Vec<f64>,
    pub(crate) hessian: Square,
    /// h̄·XᵀX of the earlier and the new rows, and their number.
    pub(crate) ridge: Square,
    pub(crate) rows: u64,
}

impl Prior {
    /// H₁ with a ridge worth one average row.
    pub(crate) fn firm_hessian(&self) -> Square {
        self.with_ridge((self.rows as f64).recip())
    }

    fn with_ridge(&self, share: f64) -> Square {
        let mut matrix = self.hessian.clone();
        matrix.add_scaled(share, &self.ridge);
        matrix
    }

    /// The first closing pass over the new rows. Newton is eased in by a ridge and by smoothing.
    pub(crate) fn first_closing_pass(
        &self,
        rows: &View<'_>,
        columns: &Columns,
    ) -> Result<Evaluation> {
        let mut pass = Evaluation::new(self.objective.clone(), self.centre.clone());
        let (firm, faint) = (self.firm_hessian(), self.with_ridge(LEAST_RIDGE));
        let easings = [(&firm, 1.0), (&faint, 1.0), (&faint, 0.25)];
        let needed = if self.objective.has_link() { 1 } else { 3 };
        for (matrix, smoothing) in easings.into_iter().take(needed) {
            pass.smoothing = smoothing * self.objective.bandwidth;
            pass.objective.bandwidth = pass.smoothing;
            minimise(&mut pass, rows, Penalty::Quadratic(matrix, &self.centre))?;
        }
        Ok(Evaluation {
            band: self
                .objective
                .tau()
                .map(|_| Band::new(columns))
                .transpose()?,
            ..Evaluation::new(self.objective.clone(), pass.point).with_matrices()
        })
    }

    pub(crate) fn add_to(&self, sums: &mut LossSums, point: &[f64]) {
        Penalty::Quadratic(&self.hessian, &self.centre).add_to(sums, point);
        sums.hessian.add_scaled(LEAST_RIDGE, &self.ridge);
        sums.near.penalty.clone_from(&self.hessian);
        // However well the new rows fit, the earlier ones had noise.
        sums.misfit = f64::INFINITY;
    }
}
