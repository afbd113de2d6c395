//! Mehrotra's predictor-corrector method, for a quantile regression that fits in memory.

use faer::linalg::solvers::{Llt, Solve};
use faer::{ColRef, Side};

use crate::linalg::{Square, add_scaled, all_finite, dot};

const MAX_ITERATIONS: usize = 80;

/// The share of the first duality gap, and of the first infeasibility, that may remain.
const TOLERANCE: f64 = 1e-13;

/// The share of the way to the boundary that a step goes.
const CAUTION: f64 = 0.9995;

/// Minimise linear·Δ + ½Δᵀ·quadratic·Δ + Σ weight·ρ_τ(residual − x·Δ).
pub(super) struct Programme {
    pub(super) tau: f64,
    pub(super) x: Vec<f64>,
    pub(super) residuals: Vec<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) linear: Vec<f64>,
    pub(super) quadratic: Square,
    /// A typical size of a residual.
    pub(super) scale: f64,
}

/// A row's variables, all positive, or a change in them.
#[derive(Clone, Copy, Default)]
struct Pairs {
    /// The parts of its residual above and below zero.
    parts: [f64; 2],
    /// The dual variable's distances from its upper and lower bound. At the solution, each part
    /// or its slack is zero.
    slacks: [f64; 2],
}

impl Pairs {
    fn moved(&self, length: f64, change: &Self) -> Self {
        Self {
            parts: [0, 1].map(|k| self.parts[k] + length * change.parts[k]),
            slacks: [0, 1].map(|k| self.slacks[k] + length * change.slacks[k]),
        }
    }

    fn products(&self) -> [f64; 2] {
        [0, 1].map(|k| self.parts[k] * self.slacks[k])
    }

    fn gap(&self) -> f64 {
        self.products().iter().sum()
    }

    /// The row's weight in the Newton system.
    fn stiffness(&self) -> f64 {
        (self.parts[0] / self.slacks[0] + self.parts[1] / self.slacks[1]).recip()
    }
}

impl Programme {
    /// The solution, or the last iterate if rounding stops the method short of it.
    pub(super) fn solve(&self) -> Vec<f64> {
        let start = |(&residual, &weight): (&f64, &f64)| Pairs {
            parts: [residual, -residual].map(|part| part.max(0.0) + self.scale),
            slacks: [0.5 * weight; 2],
        };
        let mut rows: Vec<Pairs> = self
            .residuals
            .iter()
            .zip(&self.weights)
            .map(start)
            .collect();
        let (mut step, mut infeasibility) = (vec![0.0; self.linear.len()], 1.0);
        let mass: f64 = self.weights.iter().sum();
        for _ in 0..MAX_ITERATIONS {
            let gap: f64 = rows.iter().map(Pairs::gap).sum();
            if gap < TOLERANCE * mass * self.scale && infeasibility < TOLERANCE {
                break;
            }
            let mut matrix = self.quadratic.clone();
            matrix.add_outer(
                &self.x,
                &rows.iter().map(Pairs::stiffness).collect::<Vec<_>>(),
            );
            let Ok(factor) = matrix.view().llt(Side::Lower) else {
                break;
            };
            let (_, predicted) = self.direction(&factor, &step, &rows, |_| [0.0; 2]);
            let length = longest(&rows, &predicted);
            let reached = rows
                .iter()
                .zip(&predicted)
                .map(|(row, by)| row.moved(length, by).gap());
            let target = (reached.sum::<f64>() / gap).powi(3) * 0.5 * gap / mass;
            let aim = |i: usize| {
                predicted[i]
                    .products()
                    .map(|it| target * self.weights[i] - it)
            };
            let (change, changes) = self.direction(&factor, &step, &rows, aim);
            if !all_finite(&change) {
                break;
            }
            let length = CAUTION * longest(&rows, &changes);
            add_scaled(&mut step, length, &change);
            rows.iter_mut()
                .zip(&changes)
                .for_each(|(row, by)| *row = row.moved(length, by));
            infeasibility *= 1.0 - length;
        }
        step
    }

    /// Newton's step toward the point where row i's two products are `aim(i)`.
    fn direction(
        &self,
        factor: &Llt<f64>,
        step: &[f64],
        rows: &[Pairs],
        aim: impl Fn(usize) -> [f64; 2],
    ) -> (Vec<f64>, Vec<Pairs>) {
        let columns = || self.x.chunks_exact(step.len());
        let mut force = self.quadratic.apply(step);
        force
            .iter_mut()
            .zip(&self.linear)
            .for_each(|(force, linear)| *force = -(*force + linear));
        let mut misfits = Vec::with_capacity(rows.len());
        for (i, (row, x)) in rows.iter().zip(columns()).enumerate() {
            let ([above, below], [upper, lower]) = (aim(i), row.slacks);
            let misfit = self.residuals[i] - dot(x, step) - above / upper + below / lower;
            let dual = self.weights[i] * self.tau - upper;
            add_scaled(&mut force, dual + row.stiffness() * misfit, x);
            misfits.push(misfit);
        }
        let change: Vec<f64> = factor
            .solve(ColRef::from_slice(&force))
            .iter()
            .copied()
            .collect();
        let of_row = |(i, (row, x)): (usize, (&Pairs, &[f64]))| {
            let dual = row.stiffness() * (misfits[i] - dot(x, &change));
            let (slacks, aim) = ([-dual, dual], aim(i));
            let part =
                |k: usize| (aim[k] - row.parts[k] * slacks[k]) / row.slacks[k] - row.parts[k];
            Pairs {
                parts: [0, 1].map(part),
                slacks,
            }
        };
        let changes = rows.iter().zip(columns()).enumerate().map(of_row).collect();
        (change, changes)
    }
}

/// The longest step, up to 1, that leaves no variable negative.
fn longest(rows: &[Pairs], changes: &[Pairs]) -> f64 {
    let values = |it: &Pairs| it.parts.into_iter().chain(it.slacks);
    let pairs = rows
        .iter()
        .flat_map(values)
        .zip(changes.iter().flat_map(values));
    pairs
        .map(|(value, change)| -change / value)
        .fold(1.0, f64::max)
        .recip()
}
