//! Notices rows far outside the pilot, for which its step sizes were not made.

use serde::{Deserialize, Serialize};

use super::products::apply_by_position;
use crate::batch::Batch;
use crate::criterion::Criterion;
use crate::error::Result;
use crate::matrix::{Square, dot};
use crate::result::Fit;
use crate::warning::{Warning, WarningCode};

const MOST_LEVERAGE: f64 = 0.1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Outliers {
    /// (XᵀX)⁻¹ of the rows before the descent.
    inverse_gram: Square,
    count: u64,
    worst: Option<Outlier>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Outlier {
    leverage: f64,
    position: u64,
    /// The standardised column that adds most to the leverage.
    column: usize,
}

impl Outliers {
    pub(super) fn new(gram: &Square) -> Result<Self> {
        Ok(Self {
            inverse_gram: gram.inverse()?,
            count: 0,
            worst: None,
        })
    }

    pub(super) fn watch(&mut self, batch: &Batch, criterion: Criterion) {
        let solved = apply_by_position(&self.inverse_gram, batch);
        for (i, solved) in solved.chunks_exact(batch.dim).enumerate() {
            let x = batch.row(i);
            let leverage = batch.weight(i) * criterion.exposure(batch.offset(i)) * dot(x, solved);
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

    pub(super) fn warning(&self, fit: &Fit) -> Option<Warning> {
        let worst = self.worst?;
        let term = &fit.names()[fit.scaling.kept[worst.column]];
        let rows = match self.count {
            1 => "1 row lies".into(),
            count => format!("{count} rows lie"),
        };
        let message = format!(
            "{rows} far outside the stream's first rows, with a leverage above {MOST_LEVERAGE} \
             against them. The furthest is used row {}, at {:.2}, mostly through {term}. One pass \
             may misjudge such rows and their share of the error. Check them, or fit all the rows \
             without --stream or --resume.",
            worst.position + 1,
            worst.leverage,
        );
        Some(Warning::new(
            WarningCode::Outlier,
            vec![term.clone()],
            message,
        ))
    }
}
