//! The quartiles of all the rows' residuals, from histograms of a narrow window around each.

use serde::{Deserialize, Serialize};

use crate::linalg::add_scaled;

const BINS: usize = 256;

/// Where a quartile is looked for.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Window {
    pub(super) centre: f64,
    pub(super) half_width: f64,
}

/// The count and the range of the residuals in a bin. Tied residuals are thus found exactly.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Bin {
    count: u64,
    low: f64,
    high: f64,
}

impl Bin {
    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        (self.low, self.high) = (self.low.min(other.low), self.high.max(other.high));
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Histogram {
    pub(super) rows: u64,
    below: u64,
    bins: Vec<Bin>,
    /// Σx over the rows in the window.
    columns: Vec<f64>,
    /// Σa·g·x over the rows below its centre.
    pub(super) lower_gradient: Vec<f64>,
}

impl Histogram {
    pub(super) fn new(dim: usize) -> Self {
        let (low, high) = (f64::INFINITY, f64::NEG_INFINITY);
        Self {
            rows: 0,
            below: 0,
            bins: vec![
                Bin {
                    count: 0,
                    low,
                    high
                };
                BINS
            ],
            columns: vec![0.0; dim],
            lower_gradient: vec![0.0; dim],
        }
    }

    pub(super) fn add(&mut self, window: Window, x: &[f64], residual: f64, slope: f64) {
        let place = 0.5 + 0.5 * (residual - window.centre) / window.half_width;
        self.rows += 1;
        if place <= 0.5 {
            add_scaled(&mut self.lower_gradient, slope, x);
        }
        if place < 0.0 {
            self.below += 1;
        } else if let Some(bin) = self.bins.get_mut((place * BINS as f64) as usize) {
            bin.absorb(Bin {
                count: 1,
                low: residual,
                high: residual,
            });
            add_scaled(&mut self.columns, 1.0, x);
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.rows += other.rows;
        self.below += other.below;
        self.bins
            .iter_mut()
            .zip(&other.bins)
            .for_each(|(ours, &theirs)| ours.absorb(theirs));
        add_scaled(&mut self.columns, 1.0, &other.columns);
        add_scaled(&mut self.lower_gradient, 1.0, &other.lower_gradient);
    }

    /// The quantile `p`, if it is in the window.
    pub(super) fn quantile(&self, p: f64) -> Option<f64> {
        let place = p * (self.rows - 1) as f64;
        let (low, high) = (
            self.ranked(place.floor() as u64)?,
            self.ranked(place.ceil() as u64)?,
        );
        Some(low + place.fract() * (high - low))
    }

    /// The residual that has `rank` others before it.
    fn ranked(&self, rank: u64) -> Option<f64> {
        let mut rank = rank.checked_sub(self.below)?;
        for bin in &self.bins {
            if rank < bin.count {
                let share = rank as f64 / (bin.count - 1).max(1) as f64;
                return Some(bin.low + share * (bin.high - bin.low));
            }
            rank -= bin.count;
        }
        None
    }

    fn inside(&self) -> f64 {
        self.bins.iter().map(|bin| bin.count).sum::<u64>().max(1) as f64
    }

    /// How far the quantile moves for each row that crosses it.
    pub(super) fn spacing(&self, window: Window) -> f64 {
        2.0 * window.half_width / self.inside()
    }

    /// The mean of the columns at the quantile, which falls by this as θ rises.
    pub(super) fn mean_row(&self) -> Vec<f64> {
        let inside = self.inside();
        self.columns.iter().map(|sum| sum / inside).collect()
    }
}
