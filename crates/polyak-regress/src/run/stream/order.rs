//! Notices rows that are sorted or drifting, which one pass of SGD cannot undo.

use polyak_table::{Block, Design};

use crate::diagnose::{Cause, Finding};

/// The inverse of the false-alarm rate that the checks of one stream aim for.
const ODDS: f64 = 200.0;

/// The mean, sum of squared deviations and range of one column over some rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Summary {
    pub(crate) mean: f64,
    pub(crate) squares: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

/// Summaries of the outcome and then of each term, over a run of rows.
#[derive(Debug, Clone)]
pub(crate) struct Window {
    pub(crate) rows: u64,
    pub(crate) columns: Vec<Summary>,
}

impl Window {
    fn new(columns: usize) -> Self {
        let empty = Summary {
            mean: 0.0,
            squares: 0.0,
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
        };
        Self {
            rows: 0,
            columns: vec![empty; columns],
        }
    }

    fn add(&mut self, y: f64, x: &[f64]) {
        self.rows += 1;
        let share = (self.rows as f64).recip();
        let add = |column: &mut Summary, value: f64| {
            let deviation = value - column.mean;
            column.mean += deviation * share;
            column.squares += deviation * (value - column.mean);
            column.low = column.low.min(value);
            column.high = column.high.max(value);
        };
        add(&mut self.columns[0], y);
        for (column, &value) in self.columns[1..].iter_mut().zip(x) {
            add(column, value);
        }
    }

    fn joined(&self, later: &Self) -> Self {
        let rows = self.rows + later.rows;
        let share = later.rows as f64 / rows as f64;
        let join = |(a, b): (&Summary, &Summary)| {
            let shift = b.mean - a.mean;
            Summary {
                mean: a.mean + shift * share,
                squares: a.squares + b.squares + shift * shift * share * self.rows as f64,
                low: a.low.min(b.low),
                high: a.high.max(b.high),
            }
        };
        Self {
            rows,
            columns: self.columns.iter().zip(&later.columns).map(join).collect(),
        }
    }
}

/// The first check that failed.
#[derive(Debug, Clone)]
pub(crate) struct Drift {
    /// The columns that moved, the clearest first.
    pub(crate) columns: Vec<usize>,
    /// The earlier and the later rows, and the clearest column's mean over each.
    pub(crate) rows: [u64; 2],
    pub(crate) means: [f64; 2],
}

/// Compares the later half of the rows with the earlier half, each time their number doubles.
#[derive(Debug, Clone)]
pub(crate) struct RowOrder {
    /// The rows that make the first earlier half.
    pub(crate) baseline: u64,
    pub(crate) earlier: Window,
    pub(crate) later: Window,
    pub(crate) checks: u64,
    pub(crate) drift: Option<Drift>,
}

impl RowOrder {
    pub(super) fn new(terms: usize, baseline: usize) -> Self {
        Self {
            baseline: baseline as u64,
            earlier: Window::new(terms + 1),
            later: Window::new(terms + 1),
            checks: 0,
            drift: None,
        }
    }

    pub(super) fn add(&mut self, block: &Block) {
        let dim = block.dim();
        for (x, &y) in block.x().chunks_exact(dim).zip(block.y()) {
            if self.drift.is_some() {
                return;
            }
            self.later.add(y, x);
            if self.later.rows == self.earlier.rows.max(self.baseline) {
                self.drift = self.check();
                self.checks += u64::from(self.earlier.rows > 0);
                self.earlier = self.earlier.joined(&self.later);
                self.later = Window::new(dim + 1);
            }
        }
    }

    /// Puts term j at `places[j]` of `terms`. The others were zero in all the rows so far.
    pub(super) fn widen(&mut self, places: &[usize], terms: usize) {
        let place = |column: usize| column.checked_sub(1).map_or(0, |term| 1 + places[term]);
        for window in [&mut self.earlier, &mut self.later] {
            let zeros = Summary {
                mean: 0.0,
                squares: 0.0,
                low: 0.0,
                high: 0.0,
            };
            let old = std::mem::replace(&mut window.columns, vec![zeros; terms + 1]);
            old.into_iter()
                .enumerate()
                .for_each(|(j, it)| window.columns[place(j)] = it);
        }
        let columns = self.drift.iter_mut().flat_map(|it| &mut it.columns);
        columns.for_each(|column| *column = place(*column));
    }

    /// Bernstein's bound on the shift in each column's mean, had the rows been shuffled.
    fn check(&self) -> Option<Drift> {
        let rows = [self.earlier.rows, self.later.rows];
        if rows.contains(&0) {
            return None;
        }
        let [before, after] = rows.map(|rows| rows as f64);
        let means = |j: usize| [self.earlier.columns[j].mean, self.later.columns[j].mean];
        let all = self.earlier.joined(&self.later).columns;
        let surprise = |j: usize| {
            let shift = (means(j)[1] - means(j)[0]).abs();
            let variance = all[j].squares / (before * after);
            let range = (all[j].high - all[j].low) / before.min(after);
            shift * shift / (2.0 * (variance + shift * range / 3.0))
        };
        let limit = (ODDS * all.len() as f64 * (self.checks + 1) as f64).ln();
        let mut columns: Vec<usize> = (0..all.len()).filter(|&j| surprise(j) > limit).collect();
        columns.sort_by(|&a, &b| surprise(b).total_cmp(&surprise(a)));
        let means = means(*columns.first()?);
        Some(Drift {
            columns,
            rows,
            means,
        })
    }

    /// The verdict if the input ended here.
    pub(super) fn finding(&self, design: &Design) -> Option<Finding> {
        let drift = self.drift.clone().or_else(|| self.check())?;
        let name = |column: usize| match column.checked_sub(1) {
            Some(term) => design.names()[term].clone(),
            None => design.outcome_name().to_owned(),
        };
        let terms = drift.columns.iter().filter(|&&j| j > 0).map(|&j| name(j));
        let (column, Drift { rows, means, .. }) = (name(drift.columns[0]), &drift);
        Some(Finding::new(
            Cause::Drift {
                column,
                rows: *rows,
                means: *means,
            },
            terms.collect(),
        ))
    }
}
