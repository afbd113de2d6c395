//! Huber's threshold c as part of the estimate.
//!
//! It is a multiple of the residuals' interquartile range, so it moves with θ. Where the noise is
//! skewed θ moves with it too. So Newton's steps solve for both, and both errors count.

use serde::{Deserialize, Serialize};

use crate::linalg::{Square, add_scaled, dot, moved};
use crate::solve::quartiles::{Histogram, Window};
use crate::solve::residuals::{DENSITY_RATE, Residuals, THRESHOLD_IN_RANGES};

const QUARTILES: [f64; 2] = [0.25, 0.75];

/// A bound on the feedback between θ and c, which few rows measure badly.
const LEAST_DAMPING: f64 = 0.25;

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

/// The threshold that one pass asks for, and how it and θ move one another.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Threshold {
    pub(super) wanted: f64,
    quartiles: [f64; 2],
    /// What c gains from a row below the lower quartile, between the two, and above the upper.
    influences: [f64; 3],
    /// The variance of c for a fixed θ, and its covariance with θ for a fixed c.
    variance: f64,
    covariance: Vec<f64>,
    /// ∂c/∂θ, and ∂θ/∂c with the feedback allowed for.
    response: Vec<f64>,
    pull: Vec<f64>,
    damping: f64,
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
    pub(super) fn threshold(
        &self,
        windows: Windows,
        inverse_hessian: &Square,
    ) -> Option<Threshold> {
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
        let shift = inverse_hessian.apply(&self.clipped);
        let damping = (1.0 + dot(&response, &shift)).max(LEAST_DAMPING);
        let gradients = low.lower_gradient.iter().zip(&high.lower_gradient);
        let cross: Vec<f64> = gradients
            .map(|(low, high)| upper * high - lower * low)
            .collect();
        (wanted > 0.0).then(|| Threshold {
            wanted,
            quartiles,
            influences,
            variance: low.rows as f64 * dot(&[0.25, 0.5, 0.25], &influences.map(|it| it * it)),
            covariance: inverse_hessian.apply(&cross),
            response,
            pull: shift.iter().map(|it| -it / damping).collect(),
            damping,
        })
    }
}

impl Threshold {
    /// Turns a change in θ for a fixed c, and a change in c for a fixed θ, into the change in θ
    /// when both are free. It returns that in c.
    pub(crate) fn couple(&self, change: &mut [f64], of_threshold: f64) -> f64 {
        let total = of_threshold + dot(&self.response, change);
        add_scaled(change, total, &self.pull);
        total / self.damping
    }

    /// The covariance of θ, from that for a fixed c.
    pub(super) fn sandwich(&self, fixed: &Square) -> Square {
        let with_response = fixed.apply(&self.response);
        let cross = moved(&with_response, 1.0, &self.covariance);
        let variance = self.variance + dot(&self.response, &moved(&cross, 1.0, &self.covariance));
        let pull = &self.pull;
        Square::from_fn(fixed.dim(), |i, j| {
            fixed.get(i, j) + pull[i] * cross[j] + cross[i] * pull[j] + variance * pull[i] * pull[j]
        })
    }

    /// What a row with this residual adds to c.
    pub(crate) fn influence(&self, residual: f64) -> f64 {
        self.influences[self.quartiles.iter().filter(|&&it| residual > it).count()]
    }

    /// The squared distance, in the metric of the Hessian, that the noise of c moves θ by.
    pub(crate) fn noise(&self, hessian: &Square) -> f64 {
        self.variance * dot(&self.pull, &hessian.apply(&self.pull))
    }
}
