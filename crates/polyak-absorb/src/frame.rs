//! The rows of one chunk that are in use, and the operations that every pass is made of.
//!
//! A *table* here is a row-major list with `width` values for each row, or for each slot.

use std::ops::Range;

use crate::census::{Census, DROPPED, GROUP};
use crate::rows::Chunk;

/// Rows that share a level of the main factor.
#[derive(Debug, Clone)]
pub(crate) struct Run {
    pub(crate) rows: Range<usize>,
    pub(crate) level: usize,
    pub(crate) is_group: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Frame {
    /// Each row's position in its chunk.
    pub(crate) kept: Vec<usize>,
    pub(crate) runs: Vec<Run>,
    pub(crate) y: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    /// The rows' slots, one after another, and where each row's begin.
    slots: Vec<u32>,
    starts: Vec<usize>,
}

impl Frame {
    pub(crate) fn select(&mut self, chunk: &Chunk, census: &Census) {
        self.kept.clear();
        self.runs.clear();
        self.slots.clear();
        self.starts.clear();
        self.starts.push(0);
        let factors = census.factors();
        for (level, run) in chunk.runs(census.main, factors) {
            let first = self.kept.len();
            for row in run {
                let before = self.slots.len();
                let mut used = chunk.weight(row) > 0.0;
                let codes = &chunk.codes[row * factors..][..factors];
                for (&code, start) in codes.iter().zip(&census.starts) {
                    match census.slots[start + code as usize] {
                        DROPPED => used = false,
                        GROUP => {}
                        slot => self.slots.push(slot),
                    }
                }
                if used {
                    self.kept.push(row);
                    self.starts.push(self.slots.len());
                } else {
                    self.slots.truncate(before);
                }
            }
            if self.kept.len() > first {
                self.runs.push(Run {
                    rows: first..self.kept.len(),
                    level,
                    is_group: census.slots[census.starts[census.main] + level] == GROUP,
                });
            }
        }
        refill(&mut self.y, self.kept.iter().map(|&row| chunk.y[row]));
        refill(
            &mut self.weights,
            self.kept.iter().map(|&row| chunk.weight(row)),
        );
    }

    /// A row's slots, in rising order.
    pub(crate) fn slots(&self, row: usize) -> &[u32] {
        &self.slots[self.starts[row]..self.starts[row + 1]]
    }

    pub(crate) fn groups(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.is_group)
    }

    /// Starts each row of the table with its x less `origin`, and ends it with zeros.
    pub(crate) fn columns(&self, x: &[f64], origin: &[f64], width: usize, table: &mut Vec<f64>) {
        table.clear();
        table.resize(self.kept.len() * width, 0.0);
        let d = origin.len();
        for (out, row) in table.chunks_exact_mut(width.max(1)).zip(&self.kept) {
            for ((out, x), origin) in out.iter_mut().zip(&x[row * d..][..d]).zip(origin) {
                *out = x - origin;
            }
        }
    }

    /// Adds to each row `sign` times its slots' values.
    pub(crate) fn gather(&self, sign: f64, by_slot: &[f64], width: usize, table: &mut [f64]) {
        for (row, out) in table.chunks_exact_mut(width.max(1)).enumerate() {
            for &slot in self.slots(row) {
                add_scaled(out, sign, &by_slot[slot as usize * width..][..width]);
            }
        }
    }

    /// Adds each row, times its curvature, to its slots' values.
    pub(crate) fn scatter(
        &self,
        curvatures: &[f64],
        table: &[f64],
        width: usize,
        by_slot: &mut [f64],
    ) {
        for (row, (values, &h)) in table.chunks_exact(width.max(1)).zip(curvatures).enumerate() {
            for &slot in self.slots(row) {
                add_scaled(&mut by_slot[slot as usize * width..][..width], h, values);
            }
        }
    }

    /// Takes from each row of a group the group's mean, weighted by the curvatures.
    pub(crate) fn centre(&self, curvatures: &[f64], width: usize, table: &mut [f64]) {
        for Run { rows, .. } in self.groups() {
            let h = &curvatures[rows.clone()];
            let table = &mut table[rows.start * width..rows.end * width];
            let scale = 1.0 / h.iter().sum::<f64>();
            // Two columns at a time keep their sums in registers.
            for j in (0..width).step_by(2) {
                let k = (j + 1).min(width - 1);
                let (mut a, mut b) = (0.0, 0.0);
                for (i, h) in h.iter().enumerate() {
                    a += h * table[i * width + j];
                    b += h * table[i * width + k];
                }
                for i in 0..h.len() {
                    let (at_j, at_k) = (table[i * width + j], table[i * width + k]);
                    table[i * width + j] = at_j - a * scale;
                    table[i * width + k] = at_k - b * scale;
                }
            }
        }
    }
}

pub(crate) fn refill<T>(list: &mut Vec<T>, items: impl Iterator<Item = T>) {
    list.clear();
    list.extend(items);
}

#[inline]
pub(crate) fn add_scaled(sums: &mut [f64], scale: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    }
}

#[inline]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
