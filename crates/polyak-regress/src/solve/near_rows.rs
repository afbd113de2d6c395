//! The exact solution of a quantile regression, by Portnoy and Koenker's (1997) reduction.
//!
//! A row far from the fit stays on its side of it, so its loss is linear and counts only through
//! the gradient. The rows near the fit make a linear programme that is small enough to solve.

use serde::{Deserialize, Serialize};

use crate::data::{Batch, Columns, scramble};
use crate::error::Result;
use crate::family::Objective;
use crate::linalg::{Square, add_scaled, dot};
use crate::solve::interior_point::Programme;

/// The values that the rows near the fit may hold: 16 MB, and twice that while they are chosen.
const HELD_VALUES: usize = 1 << 21;

/// The share of the Hessian that is added to the programme. It keeps the solution finite and
/// unique, and is far too small to move it off a vertex.
const RIDGE: f64 = 1e-5;

/// A step that moves some row by more than this many times the band's width is not believed.
const LONGEST_REACH: f64 = 4.0;

/// How many rows a pass is to keep, and how it measures their nearness.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Band {
    pub(super) capacity: usize,
    /// (XᵀX)⁻¹: the fit is less sure at a row of high leverage, which is so the nearer.
    inverse_gram: Square,
}

/// The distinct rows nearest to the fit.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct NearRows {
    capacity: usize,
    rows: Vec<Row>,
    /// The rank of the nearest row that was left out, if any was.
    limit: Option<Rank>,
    /// The Hessian of a quadratic that was added to the loss; empty if none was.
    pub(super) penalty: Square,
}

/// A row's distance from the fit, and a hash that brings equal rows together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Rank(u64, u64);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Row {
    rank: Rank,
    x: Vec<f64>,
    outcome: f64,
    residual: f64,
    weight: f64,
    /// The equal rows that it stands for.
    count: u64,
    /// What the distance is measured in.
    unit: f64,
}

/// The step to the solution of the reduced programme.
pub(super) struct Reduced {
    /// None if it is so long that many of the far rows would change sides.
    pub(super) step: Option<Vec<f64>>,
    /// Whether it may take some of them across.
    pub(super) leaves_band: bool,
}

impl Band {
    /// About √(nd) rows lie within a standard error of a median's fit.
    pub(super) fn new(columns: &Columns) -> Result<Self> {
        let dim = columns.scaling.dim();
        let wanted = (3.0 * (columns.rows as f64 * dim as f64).sqrt()) as usize;
        Ok(Self {
            capacity: wanted.max(500 + 50 * dim).min(most_rows(dim)),
            inverse_gram: columns.gram.approximate_inverse()?,
        })
    }

    pub(super) fn widen(&mut self) {
        self.capacity = (4 * self.capacity).min(most_rows(self.inverse_gram.dim()));
    }

    pub(super) fn add(
        &self,
        near: &mut NearRows,
        batch: &Batch,
        objective: &Objective,
        predictors: &[f64],
    ) {
        let mut solved = Vec::new();
        self.inverse_gram.apply_rows(&batch.x, &mut solved);
        let rows = solved
            .chunks_exact(batch.dim)
            .enumerate()
            .map(|(i, solved)| {
                let (x, residual) = (batch.row(i), batch.y[i] - predictors[i]);
                let unit = objective.spread_at(x) * dot(x, solved).abs().sqrt();
                let hash = x
                    .iter()
                    .fold(residual.to_bits(), |hash, it| scramble(hash) ^ it.to_bits());
                // Numbers that are not negative are in the order of their bits.
                let rank = Rank((residual / unit).abs().to_bits(), scramble(hash));
                Row {
                    rank,
                    x: x.to_vec(),
                    outcome: batch.y[i],
                    count: 1,
                    residual,
                    weight: batch.weight(i),
                    unit,
                }
            });
        near.capacity = self.capacity;
        near.extend(rows);
    }
}

fn most_rows(dim: usize) -> usize {
    (HELD_VALUES / (dim + 10)).max(10 * dim)
}

impl NearRows {
    pub(crate) fn absorb(&mut self, other: Self) {
        self.capacity = self.capacity.max(other.capacity);
        self.limit = self.limit.into_iter().chain(other.limit).min();
        self.extend(other.rows.into_iter());
    }

    fn extend(&mut self, rows: impl Iterator<Item = Row>) {
        let limit = self.limit;
        self.rows
            .extend(rows.filter(|row| limit.is_none_or(|limit| row.rank < limit)));
        if self.rows.len() > 2 * self.capacity {
            self.trim();
        }
    }

    /// Equal rows become one, with their weights added: heaped outcomes have few distinct ones.
    pub(super) fn trim(&mut self) {
        let limit = self.limit;
        self.rows
            .retain(|row| limit.is_none_or(|limit| row.rank < limit));
        self.rows.sort_by_key(|row| row.rank);
        self.rows.dedup_by(|row, first| {
            let is_equal = row.rank.1 == first.rank.1;
            if is_equal {
                (first.weight, first.count) = (first.weight + row.weight, first.count + row.count);
            }
            is_equal
        });
        self.limit = self.rows.get(self.capacity).map(|row| row.rank).or(limit);
        self.rows.truncate(self.capacity);
    }

    /// The outcome, residual and count of each distinct row, the nearest first, until there are `rows`.
    pub(super) fn nearest(&self, rows: f64) -> Vec<[f64; 3]> {
        let mut left = rows;
        let wanted = self.rows.iter().take_while(|row| {
            left -= row.count as f64;
            left + row.count as f64 > 0.0
        });
        wanted
            .map(|row| [row.outcome, row.residual, row.count as f64])
            .collect()
    }

    /// Solves the programme, given the gradient and the smoothed Hessian of all the rows.
    pub(super) fn solve(
        &self,
        objective: &Objective,
        gradient: &[f64],
        hessian: &Square,
    ) -> Option<Reduced> {
        let tau = objective.tau().filter(|_| !self.rows.is_empty())?;
        let mut programme = Programme {
            tau,
            x: self.rows.iter().flat_map(|row| &row.x).copied().collect(),
            residuals: self.rows.iter().map(|row| row.residual).collect(),
            weights: self.rows.iter().map(|row| row.weight).collect(),
            linear: gradient.to_vec(),
            quadratic: hessian.scaled(RIDGE),
            scale: objective.bandwidth,
        };
        programme.quadratic.add_scaled(1.0, &self.penalty);
        for row in &self.rows {
            let slope = f64::from(row.residual < 0.0) - tau;
            add_scaled(&mut programme.linear, -row.weight * slope, &row.x);
        }
        let step = programme.solve();
        let width = self
            .limit
            .map_or(f64::INFINITY, |limit| f64::from_bits(limit.0));
        let reach = |row: &Row| match dot(&row.x, &step) {
            moved if objective.is_on_kink(&row.x, moved) => 0.0,
            moved => moved.abs() / (row.unit * width),
        };
        let reach = self.rows.iter().map(reach).fold(0.0, f64::max);
        Some(Reduced {
            leaves_band: reach > 1.0,
            step: (reach <= LONGEST_REACH).then_some(step),
        })
    }
}
