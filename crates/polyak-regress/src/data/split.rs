//! Chooses the pilot's rows: the first of the shuffled order, and every row of high leverage.

use crate::data::batch::Batch;
use crate::data::columns::Columns;
use crate::data::view::View;
use crate::error::Result;
use crate::family::Objective;
use crate::linalg::{Square, dot};

/// The values of high-leverage rows that are held in memory: 16 MB.
const HELD_VALUES: usize = 1 << 21;

const MAX_PILOT_ROWS: u64 = 100_000;

/// The neighbouring rows that a pilot takes at a time from rows that were not shuffled.
const RUN_ROWS: u64 = 8;

/// With fewer rows to a term on the rarer side of a quantile, SGD meets too few of them.
const SPARSE_TAIL: f64 = 200.0;

/// The rows times squared terms that a quantile pilot, which takes many passes, can afford.
const AFFORDABLE: f64 = 2e8;

/// The number of random rows in the pilot of a fit, of the quantile `tau` if it has one.
pub(crate) fn pilot_rows(rows: u64, dim: usize, tau: Option<f64>) -> u64 {
    let (n, d) = (rows as f64, dim as f64);
    let is_sparse = tau.is_some_and(|tau| n * tau.min(1.0 - tau) < SPARSE_TAIL * d);
    if is_sparse && rows <= MAX_PILOT_ROWS && n * d * d <= AFFORDABLE {
        return rows;
    }
    (rows / 10)
        .clamp(2000, MAX_PILOT_ROWS)
        .max(10 * dim as u64)
        .min(rows)
}

/// A row with more leverage than this is handled exactly, not by a damped step.
pub(crate) fn high_leverage(rows: u64, dim: usize) -> f64 {
    (5.0 * dim as f64 / rows as f64).max(1.0 / 200.0)
}

/// Rows divided into the pilot and the rest.
#[derive(Default)]
pub(crate) struct Split {
    /// The pilot's random rows, which come first.
    head: u64,
    /// The later rows of high leverage.
    extra: Batch,
}

impl Split {
    /// Takes the first rows and no others, for a fit in which no row takes a step of SGD.
    pub(crate) fn first(head: u64) -> Self {
        Self {
            head,
            ..Self::default()
        }
    }

    /// Takes about `size` rows of `rows`, which may be one partition of those that `columns`
    /// describes. If it `keeps_order`, they are runs from all over, and not the first rows.
    pub(crate) fn new(
        rows: &View<'_>,
        size: u64,
        keeps_order: bool,
        columns: &Columns,
        objective: &Objective,
    ) -> Result<Self> {
        let head = if keeps_order && size < rows.rows() {
            0
        } else {
            size
        };
        let (_, tail) = rows.split_at(head);
        let mut found = leverages_over(
            &tail,
            high_leverage(columns.rows, rows.dim()),
            columns,
            objective,
        )?;
        // Any that do not fit are still treated as influential by the replicas.
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        found.truncate(HELD_VALUES / rows.dim());
        let mut positions: Vec<u64> = found.iter().map(|&(position, _)| position).collect();
        let runs = (size - head)
            .min((HELD_VALUES / rows.dim()) as u64)
            .div_ceil(RUN_ROWS);
        let starts = (0..runs).map(|run| run * (rows.rows() / runs));
        positions.extend(starts.flat_map(|start| start..rows.rows().min(start + RUN_ROWS)));
        positions.sort_unstable();
        positions.dedup();
        let extra = tail.gather(&positions)?;
        Ok(Self { head, extra })
    }

    /// The pilot, and the rest.
    pub(crate) fn of<'a>(&'a self, rows: &View<'a>) -> (View<'a>, View<'a>) {
        let (head, tail) = rows.split_at(self.head);
        (head.with(&self.extra), tail.without(&self.extra.positions))
    }
}

/// The position and leverage of each row whose leverage exceeds `limit`. Two bounds spare most
/// rows the product with (XᵀX)⁻¹, and most large files the whole pass.
fn leverages_over(
    rows: &View<'_>,
    limit: f64,
    columns: &Columns,
    objective: &Objective,
) -> Result<Vec<(u64, f64)>> {
    let mut found = Vec::new();
    let inverse = columns.gram.approximate_inverse()?;
    let sizes = Square::from_fn(inverse.dim(), |i, j| inverse.get(i, j).abs());
    if columns.heaviest * dot(&columns.largest, &sizes.apply(&columns.largest)) <= limit {
        return Ok(found);
    }
    let eigenvalue_bound = sizes
        .apply(&vec![1.0; sizes.dim()])
        .into_iter()
        .fold(0.0, f64::max);
    let add = |found: &mut Vec<(u64, f64)>, batch: &Batch| {
        let weight = |i: usize| batch.weight(i) * objective.exposure(batch.offset(i));
        let may_exceed =
            |&i: &usize| weight(i) * dot(batch.row(i), batch.row(i)) * eigenvalue_bound > limit;
        let candidates: Vec<usize> = (0..batch.rows()).filter(may_exceed).collect();
        let (mut x, mut solved) = (Vec::new(), Vec::new());
        candidates
            .iter()
            .for_each(|&i| x.extend_from_slice(batch.row(i)));
        inverse.apply_rows(&x, &mut solved);
        for (&i, solved) in candidates.iter().zip(solved.chunks_exact(batch.dim)) {
            let leverage = weight(i) * dot(batch.row(i), solved);
            if leverage > limit {
                found.push((batch.positions[i], leverage));
            }
        }
    };
    rows.fold(0, Vec::new, add, |part| found.extend(part))?;
    Ok(found)
}
