//! Notices rows far outside the pilot, for which its step sizes were not made.

use crate::data::Batch;
use crate::diagnose::{Cause, Finding};
use crate::error::Result;
use crate::family::Objective;
use crate::fit::Estimate;
use crate::linalg::{Square, dot};
use crate::run::stream::products::apply_by_position;

const MOST_LEVERAGE: f64 = 0.1;

#[derive(Debug, Clone)]
pub(crate) struct Outliers {
    /// (XᵀX)⁻¹ of the rows before the descent.
    pub(crate) inverse_gram: Square,
    pub(crate) count: u64,
    pub(crate) worst: Option<Outlier>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Outlier {
    pub(crate) leverage: f64,
    pub(crate) position: u64,
    /// The standardised column that adds most to the leverage.
    pub(crate) column: usize,
}

impl Outliers {
    pub(super) fn new(gram: &Square) -> Result<Self> {
        Ok(Self {
            inverse_gram: gram.approximate_inverse()?,
            count: 0,
            worst: None,
        })
    }

    pub(super) fn watch(&mut self, batch: &Batch, objective: &Objective) {
        let solved = apply_by_position(&self.inverse_gram, batch);
        for (i, solved) in solved.chunks_exact(batch.dim).enumerate() {
            let x = batch.row(i);
            let leverage = batch.weight(i) * objective.exposure(batch.offset(i)) * dot(x, solved);
            if leverage <= MOST_LEVERAGE {
                continue;
            }
            self.count += 1;
            if self.worst.is_none_or(|worst| leverage > worst.leverage) {
                let part = |j: usize| x[j] * solved[j];
                let column = (0..batch.dim)
                    .max_by(|&a, &b| part(a).total_cmp(&part(b)))
                    .unwrap_or(0);
                self.worst = Some(Outlier {
                    leverage,
                    position: batch.positions[i],
                    column,
                });
            }
        }
    }

    pub(super) fn finding(&self, fit: &Estimate) -> Option<Finding> {
        let Outlier {
            leverage,
            position,
            column,
        } = self.worst?;
        let cause = Cause::Outlier {
            count: self.count,
            limit: MOST_LEVERAGE,
            row: position + 1,
            leverage,
        };
        Some(Finding::new(
            cause,
            vec![fit.names()[fit.scaling.kept[column]].clone()],
        ))
    }
}
