//! What makes a standard error noisier than that of least squares: rare events, and the density at
//! a quantile.
//!
//! With prior weight a, curvature h and effect e on a term, a row supplies s = a·h·e² of the term's
//! model-based variance.

use std::f64::consts::SQRT_2;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use serde::{Deserialize, Serialize};

use crate::data::Batch;
use crate::family::{Objective, Shape};
use crate::linalg::{Square, add_scaled, dot, vectorised};
use crate::variance::influence::{FULL_LEVERAGE, Influences};

/// Sums over rows, with one value a term.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RowSums {
    /// Σs, over the rows of full leverage and over those on a kink.
    pub(crate) full_leverage: Vec<f64>,
    on_kink: Vec<f64>,
    /// Σs, and at a kink Σs² and Σs·leverage.
    shares: Vec<f64>,
    squares: Vec<f64>,
    leveraged: Vec<f64>,
    /// At a kink, Σ(a·e)² and Σ(a·e)⁴. Under a link the second is Σs·c²·e², where c = h′/h, and
    /// each term also has a column of Σs·c·x.
    seconds: Vec<f64>,
    fourths: Vec<f64>,
    tilts: Square,
    /// ½Σa·h′·(xᵀH⁻¹x)·x, one value a standardised column.
    pub(crate) skew: Vec<f64>,
}

/// What is added to a term's 1/(degrees of freedom) and to its shortfall.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Excess {
    pub(super) scarcity: f64,
    pub(super) shortfall: f64,
}

impl RowSums {
    pub(super) fn new(dim: usize, objective: &Objective) -> Self {
        let zeros = || vec![0.0; dim];
        Self {
            full_leverage: zeros(),
            on_kink: zeros(),
            shares: zeros(),
            squares: zeros(),
            leveraged: zeros(),
            seconds: zeros(),
            fourths: zeros(),
            tilts: Square::zeros(if objective.has_link() { dim } else { 0 }),
            skew: zeros(),
        }
    }

    pub(super) fn add(&mut self, batch: &Batch, rows: &Influences, objective: &Objective) {
        vectorised(
            #[inline(always)]
            || self.add_inline(batch, rows, objective),
        );
    }

    #[inline(always)]
    fn add_inline(&mut self, batch: &Batch, rows: &Influences, objective: &Objective) {
        let (dim, shape) = (batch.dim, objective.shape);
        let (mut shares, mut tilted, mut tilting) = (vec![0.0; dim], Vec::new(), Vec::new());
        let mut skews = vec![0.0; batch.rows()];
        for (i, count, effects) in rows.each() {
            let (curvature, leverage, x) =
                (count * rows.curvatures[i], rows.leverage(i), batch.row(i));
            shares
                .iter_mut()
                .zip(effects)
                .for_each(|(share, e)| *share = curvature * e * e);
            add_scaled(&mut self.shares, 1.0, &shares);
            if leverage > FULL_LEVERAGE {
                add_scaled(&mut self.full_leverage, 1.0, &shares);
            }
            match shape {
                Shape::Quadratic | Shape::Clipped => {}
                Shape::Kinked => {
                    self.squares
                        .iter_mut()
                        .zip(&shares)
                        .for_each(|(sum, s)| *sum += s * s);
                    add_scaled(&mut self.leveraged, leverage, &shares);
                    for ((second, fourth), e) in
                        self.seconds.iter_mut().zip(&mut self.fourths).zip(effects)
                    {
                        let square = (rows.noises[i] * e).powi(2);
                        (*second, *fourth) = (*second + square, *fourth + square * square);
                    }
                    if objective.is_on_kink(x, batch.y[i] - rows.predictors[i]) {
                        add_scaled(&mut self.on_kink, 1.0, &shares);
                    }
                }
                Shape::Linked => {
                    let growth = objective.curvature_growth(rows.predictors[i]);
                    for ((sum, share), e) in self.fourths.iter_mut().zip(&shares).zip(effects) {
                        *sum += share * (growth * e).powi(2);
                    }
                    if batch.is_sparse() {
                        for (j, value) in batch.entries(i) {
                            add_scaled(self.tilts.row_mut(j), growth * value, &shares);
                        }
                    } else {
                        tilted.extend(shares.iter().map(|share| growth * share));
                        tilting.extend_from_slice(x);
                    }
                    skews[i] = 0.5 * growth * count * leverage;
                }
            }
        }
        if shape == Shape::Linked {
            batch.add_rows(&mut self.skew, &skews);
        }
        if !tilted.is_empty() {
            matmul(
                MatMut::from_column_major_slice_mut(&mut self.tilts.values, dim, dim),
                Accum::Add,
                MatRef::from_column_major_slice(&tilted, dim, rows.measured.len()),
                MatRef::from_row_major_slice(&tilting, rows.measured.len(), dim),
                1.0,
                Par::Seq,
            );
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        for (ours, theirs) in [
            (&mut self.full_leverage, &other.full_leverage),
            (&mut self.on_kink, &other.on_kink),
            (&mut self.shares, &other.shares),
            (&mut self.squares, &other.squares),
            (&mut self.leveraged, &other.leveraged),
            (&mut self.seconds, &other.seconds),
            (&mut self.fourths, &other.fourths),
            (&mut self.tilts.values, &other.tilts.values),
            (&mut self.skew, &other.skew),
        ] {
            add_scaled(ours, 1.0, theirs);
        }
    }

    /// The excess of term j.
    pub(super) fn excess(
        &self,
        j: usize,
        objective: &Objective,
        inverse: &Square,
        dispersion: f64,
    ) -> Excess {
        let share = self.shares[j];
        if !share.is_normal() {
            return Excess::default();
        }
        if let Some(tau) = objective.tau() {
            // The variance goes as 1/density², and the kernel counts the density from few rows.
            // The slopes' noise is that of the count beyond the quantile, not that of least squares.
            let (of_density, of_rows) = (
                self.squares[j] / (share * share),
                self.fourths[j] / self.seconds[j].powi(2),
            );
            let of_slopes = (1.0 - 2.0 * tau).powi(2) / (2.0 * tau * (1.0 - tau)) - 1.0;
            // The fit draws some rows onto itself, where they raise the density. Student's t
            // already allows for one.
            let drawn = (SQRT_2 * (self.leveraged[j] / share - of_density)).clamp(0.0, 0.5);
            return Excess {
                scarcity: (2.0 * (of_density - of_rows) + of_slopes * of_rows).max(0.0),
                shortfall: 1.0 - (1.0 - drawn).powi(2),
            };
        }
        if !objective.has_link() {
            return Excess::default();
        }
        // The variance of the sandwich, less the part that moves the true variance with it.
        let tilt = &Vec::from_iter((0..inverse.dim()).map(|i| self.tilts.get(i, j)));
        let variance = dispersion * (self.fourths[j] - dot(tilt, &inverse.apply(tilt)));
        let scarcity = (0.5 * variance / (share * share)).clamp(0.0, 0.5);
        Excess {
            scarcity,
            shortfall: scarcity,
        }
    }

    /// For each term, the share of the density that comes from rows which lie on the fit, beyond
    /// those that any exact fit passes through.
    pub(crate) fn tied_shares(&self) -> Vec<f64> {
        let share = |j: usize| (self.on_kink[j] - SQRT_2 * self.leveraged[j]) / self.shares[j];
        (0..self.shares.len()).map(share).collect()
    }
}
