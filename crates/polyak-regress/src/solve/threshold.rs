//! Huber's threshold c as part of the estimate.
//!
//! It is a multiple of the residuals' interquartile range, so it moves with θ. Where the noise is
//! skewed θ moves with it too.

use serde::{Deserialize, Serialize};

use crate::linalg::{Square, add_scaled, dot, moved};
use crate::solve::nuisance::{Alone, Influence, Nuisance};
use crate::solve::quartiles::{Histogram, Window};
use crate::solve::residuals::{DENSITY_RATE, Residuals, THRESHOLD_IN_RANGES};

const QUARTILES: [f64; 2] = [0.25, 0.75];

pub(super) type Windows = [Window; 2];

/// Windows around the quartiles of a sample's residuals, for a pass over this many rows.
pub(super) fn windows(sample: &Residuals, rows: u64) -> Windows {
    QUARTILES.map(|p| Window {
        centre: sample.quantile(p),
        half_width: sample.bandwidth(p, rows, DENSITY_RATE),
    })
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ThresholdSums {
    histograms: [Histogram; 2],
    /// The gradient's derivative in c.
    clipped: Vec<f64>,
}

impl ThresholdSums {
    pub(super) fn new(dim: usize) -> Self {
        Self {
            histograms: [(); 2].map(|()| Histogram::new(dim)),
            clipped: vec![0.0; dim],
        }
    }

    /// Adds a row with prior weight a and slope g.
    pub(super) fn add(&mut self, windows: Windows, x: &[f64], residual: f64, a: f64, g: f64) {
        for (histogram, window) in self.histograms.iter_mut().zip(windows) {
            histogram.add(window, x, residual, a * g);
        }
        if g.abs() < residual.abs() {
            add_scaled(&mut self.clipped, a * g.signum(), x);
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        add_scaled(&mut self.clipped, 1.0, &other.clipped);
        for (ours, theirs) in self.histograms.iter_mut().zip(&other.histograms) {
            ours.absorb(theirs);
        }
    }

    /// The windows for a pass after θ has moved by `step`. One that missed its quartile grows.
    pub(super) fn next_windows(&self, windows: Windows, step: &[f64]) -> Windows {
        [0, 1].map(|k| match self.histograms[k].quantile(QUARTILES[k]) {
            Some(quartile) => Window {
                centre: quartile - dot(&self.histograms[k].mean_row(), step),
                ..windows[k]
            },
            None => Window {
                half_width: 4.0 * windows[k].half_width,
                ..windows[k]
            },
        })
    }

    /// None if a window missed its quartile, or the two are equal.
    pub(super) fn threshold(&self, windows: Windows, inverse_hessian: &Square) -> Option<Nuisance> {
        let [low, high] = &self.histograms;
        let quartiles = [low.quantile(QUARTILES[0])?, high.quantile(QUARTILES[1])?];
        let wanted = THRESHOLD_IN_RANGES * (quartiles[1] - quartiles[0]);
        let [lower, upper] =
            [0, 1].map(|k| THRESHOLD_IN_RANGES * self.histograms[k].spacing(windows[k]));
        let influences = [
            0.75 * lower - 0.25 * upper,
            -0.25 * (lower + upper),
            0.75 * upper - 0.25 * lower,
        ];
        let mut response = moved(&low.mean_row(), -1.0, &high.mean_row());
        response
            .iter_mut()
            .for_each(|it| *it *= THRESHOLD_IN_RANGES);

        let gradients = low.lower_gradient.iter().zip(&high.lower_gradient);
        let covariance = gradients
            .map(|(low, high)| upper * high - lower * low)
            .collect();
        let alone = Alone {
            wanted,
            influence: Influence::ByQuartile {
                quartiles,
                amounts: influences,
            },
            variance: low.rows as f64 * dot(&[0.25, 0.5, 0.25], &influences.map(|it| it * it)),
            covariance,
            response,
        };
        (wanted > 0.0).then(|| Nuisance::new(alone, &self.clipped, inverse_hessian))
    }
}
