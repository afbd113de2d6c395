//! One pass over the rows for the exact loss and its derivatives at a point.

use polyak_oracle::LinearLoss;
use polyak_table::Outcome;
use serde::{Deserialize, Serialize};

use crate::data::{Batch, View};
use crate::error::Result;
use crate::family::{Objective, kernel};
use crate::linalg::{Square, add_scaled, all_finite};
use crate::solve::dispersion::DispersionSums;
use crate::solve::goodness::Goodness;
use crate::solve::near_rows::{Band, NearRows};
use crate::solve::threshold::{ThresholdSums, Windows};

/// Predictors that differ by less than this share of their size are equal but for rounding.
pub(crate) const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// What a kink's bandwidth is divided by, to see whether the density of the residuals is smooth.
pub(crate) const NARROWINGS: [f64; 3] = [1.0, 4.0, 16.0];

/// What a pass is to measure.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Evaluation {
    pub(crate) objective: Objective,
    /// The width over which quantile loss is smoothed, or 0.
    pub(crate) smoothing: f64,
    pub(crate) point: Vec<f64>,
    pub(crate) hessian: bool,
    pub(crate) meat: bool,
    /// Under quantile loss, the rows to keep for an exact step.
    pub(crate) band: Option<Band>,
    /// Under Huber's loss, where to look for the quartiles that give its threshold.
    pub(crate) windows: Option<Windows>,
}

/// Sums over rows with prior weight a, slope g and curvature h.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct LossSums {
    pub(crate) loss: f64,
    /// Σa·|loss|, the scale of the loss's rounding error.
    pub(crate) loss_size: f64,
    pub(crate) gradient: Vec<f64>,
    /// The sandwich's Σa·h·xxᵀ and Σ(a·g)²·xxᵀ; empty unless asked for.
    pub(crate) hessian: Square,
    pub(crate) meat: Square,
    /// Σa·h, Σa·exposure and Σ(a·g)².
    pub(crate) curvature: f64,
    pub(crate) mass: f64,
    pub(crate) squares: f64,
    /// Under quantile loss, the weight within each narrowed bandwidth, and the rows on the fit.
    pub(crate) nearby: [f64; NARROWINGS.len()],
    pub(crate) on_kink: u64,
    pub(crate) near: NearRows,
    pub(crate) threshold: Option<ThresholdSums>,
    /// These two are measured with the meat.
    pub(crate) of_dispersion: Option<DispersionSums>,
    pub(crate) goodness: Goodness,
    /// The largest |z|, and the largest distance in z from a row to its own best fit.
    pub(crate) largest_predictor: f64,
    pub(crate) misfit: f64,
}

impl Evaluation {
    /// Asks for neither matrix, and for no smoothing.
    pub(crate) fn new(objective: Objective, point: Vec<f64>) -> Self {
        Self {
            objective,
            smoothing: 0.0,
            point,
            hessian: false,
            meat: false,
            band: None,
            windows: None,
        }
    }

    pub(crate) fn run(&self, rows: &View<'_>) -> Result<LossSums> {
        let mut total = self.zeros();
        let add = |sums: &mut LossSums, batch: &Batch| self.add(sums, batch);
        let size =
            2 * self.point.len().pow(2) + self.band.as_ref().map_or(0, |_| rows.task_values());
        rows.fold(size, || self.zeros(), add, |part| total.absorb(part))?;
        total.near.trim();
        total.hessian.mirror();
        total.meat.mirror();
        Ok(total)
    }

    pub(crate) fn with_matrices(self) -> Self {
        Self {
            hessian: true,
            meat: true,
            ..self
        }
    }

    /// The Hessian alone, at the same point.
    pub(crate) fn hessian_of(&self, rows: &View<'_>) -> Result<Square> {
        let evaluation = Self {
            hessian: true,
            meat: false,
            ..self.clone()
        };
        Ok(evaluation.run(rows)?.hessian)
    }

    fn zeros(&self) -> LossSums {
        let matrix = |wanted: bool| Square::zeros(if wanted { self.point.len() } else { 0 });
        LossSums {
            gradient: vec![0.0; self.point.len()],
            hessian: matrix(self.hessian),
            meat: matrix(self.meat),
            threshold: self.windows.map(|_| ThresholdSums::new(self.point.len())),
            of_dispersion: self
                .objective
                .dispersion()
                .filter(|_| self.meat)
                .map(|_| DispersionSums::new(self.point.len())),
            ..LossSums::default()
        }
    }

    fn add(&self, sums: &mut LossSums, batch: &Batch) {
        let (objective, has_link) = (&self.objective, self.objective.has_link());
        let mut predictors = Vec::new();
        batch.predictors(&self.point, &mut predictors);
        let is_binary = objective.outcome() == Outcome::Binary;
        let [mut losses, mut slopes, mut curvatures, mut squares] =
            [(); 4].map(|()| Vec::with_capacity(batch.rows()));
        for (i, &y) in batch.y.iter().enumerate() {
            let (a, row, z) = (batch.weight(i), batch.row(i), predictors[i]);
            let (value, local) = objective.smoothed_at(row, z, y, self.smoothing);
            sums.loss += a * value;
            sums.loss_size += a * value.abs();
            sums.mass += a * objective.exposure(batch.offset(i));
            losses.push(value);
            slopes.push(a * local.slope);
            curvatures.push(a * local.curvature);
            let mut misfit = if has_link {
                local.slope / local.curvature
            } else {
                z - y
            };
            let mut square = (a * objective.noisy_slope(row, y - z, local.slope, 0)).powi(2);
            if let Some(frequency) = batch.frequencies.get(i) {
                if is_binary && y > 0.0 && y < 1.0 {
                    // A share stands for successes and failures, which no fit can both match.
                    let of = |outcome: f64| (a * objective.loss.slope(z, outcome)).powi(2);
                    (square, misfit) = (y * of(1.0) + (1.0 - y) * of(0.0), 1.0);
                }
                square /= frequency;
            }
            squares.push(square);
            sums.misfit = sums.misfit.max(misfit.abs());
            sums.largest_predictor = sums.largest_predictor.max(z.abs());
            if self.band.is_some() {
                let distance = (z - y) / (objective.bandwidth * objective.spread_at(row));
                let heights = NARROWINGS.map(|by| kernel(by * distance, 1.0));
                add_scaled(&mut sums.nearby, a / kernel(0.0, 1.0), &heights);
                sums.on_kink += u64::from(objective.is_on_kink(row, z - y));
            }
            if let Some((threshold, windows)) = sums.threshold.as_mut().zip(self.windows) {
                threshold.add(windows, row, y - z, a, local.slope);
            }
        }
        if let Some(band) = &self.band {
            band.add(&mut sums.near, batch, objective, &predictors);
        }
        batch.add_rows(&mut sums.gradient, &slopes);
        sums.curvature += curvatures.iter().sum::<f64>();
        sums.squares += squares.iter().sum::<f64>();
        if self.hessian {
            batch.add_lower(&mut sums.hessian, &curvatures);
        }
        if self.meat {
            batch.add_lower(&mut sums.meat, &squares);
            sums.goodness.add(batch, objective, &predictors, &losses);
        }
        if let Some(dispersion) = &mut sums.of_dispersion {
            dispersion.add(batch, objective.loss.parameter, &predictors, &slopes);
        }
    }
}

impl LossSums {
    pub(crate) fn absorb(&mut self, other: Self) {
        self.loss += other.loss;
        self.loss_size += other.loss_size;
        add_scaled(&mut self.gradient, 1.0, &other.gradient);
        self.hessian.add_scaled(1.0, &other.hessian);
        self.meat.add_scaled(1.0, &other.meat);
        self.curvature += other.curvature;
        self.mass += other.mass;
        self.squares += other.squares;
        add_scaled(&mut self.nearby, 1.0, &other.nearby);
        self.on_kink += other.on_kink;
        self.near.absorb(other.near);
        self.goodness.absorb(&other.goodness);
        if let Some((ours, theirs)) = self.of_dispersion.as_mut().zip(other.of_dispersion) {
            ours.absorb(&theirs);
        }
        if let Some((ours, theirs)) = self.threshold.as_mut().zip(other.threshold) {
            ours.absorb(&theirs);
        }
        self.largest_predictor = self.largest_predictor.max(other.largest_predictor);
        self.misfit = self.misfit.max(other.misfit);
    }

    pub(crate) fn is_finite(&self) -> bool {
        all_finite(&[self.loss, self.squares]) && self.hessian.is_finite() && self.meat.is_finite()
    }

    pub(crate) fn newton_step(&self, inverse_hessian: &Square) -> Vec<f64> {
        inverse_hessian
            .apply(&self.gradient)
            .iter()
            .map(|value| -value)
            .collect()
    }

    /// h̄.
    pub(crate) fn mean_curvature(&self) -> f64 {
        self.curvature / self.mass
    }

    /// What a Newton decrement is divided by to become a squared distance in standard errors.
    pub(crate) fn dispersion(&self) -> f64 {
        self.squares / self.curvature
    }
}
