//! The closing passes: exact Newton steps that measure the gap to the optimum, and close it.
//!
//! The caller runs each pass, on one machine or many, and hands back its sums.

use polyak_oracle::Loss;

use crate::error::{Error, Result};
use crate::matrix::{Square, dot, moved};
use crate::moments::Columns;
use crate::sums::{Probe, ROUNDING, Sums};

/// The gap, in standard errors, at which the passes stop.
pub(crate) const CLOSE_ENOUGH: f64 = 0.05;

/// The same where the passes are cheap, or where the plug-in errors must be exact.
const EXACT: f64 = 1e-6;

/// The passes after which a fit is given up, if its loss has a kink or has stopped falling.
const USUAL_PASSES: usize = 10;
const MAX_PASSES: usize = 30;

/// A Newton step toward an optimum at infinity moves some z by 1, however small the loss.
pub(crate) const RUNAWAY: f64 = 0.5;

/// A step that would lower the loss by less than this share of one row's weight gains nothing.
const FLAT: f64 = 1e-3;

/// What a pass found at a point.
#[derive(Debug, Clone)]
pub(crate) struct Measured {
    pub(crate) probe: Probe,
    pub(crate) sums: Sums,
    pub(crate) inverse: Square,
    /// The HC0 covariance.
    pub(crate) sandwich: Square,
    pub(crate) step: Vec<f64>,
    /// The step in standard errors, for each kept term in its own units.
    pub(crate) gaps: Vec<f64>,
    /// A bound on how far the step moves any z.
    pub(crate) movement: f64,
    /// The rounding error in z.
    resolution: f64,
}

impl Measured {
    pub(crate) fn new(probe: Probe, mut sums: Sums, columns: &Columns) -> Result<Self> {
        if !probe.hessian {
            sums.hessian = columns.gram.clone();
        }
        let inverse = sums.hessian.inverse()?;
        let sandwich = inverse.sandwich(&std::mem::take(&mut sums.meat));
        let step = sums.newton_step(&inverse);
        let resolution = ROUNDING
            * sums
                .largest_predictor
                .max(columns.largest_predictor(&probe.point));

        // A term that fits its rows exactly has no error, and its step is rounding: 0/0.
        let least_noise = resolution * (sums.curvature / columns.rows as f64).sqrt();
        let floors = columns.scaling.std_errors(&inverse);
        let errors = columns.scaling.std_errors(&sandwich);
        let mut gaps = step.clone();
        columns.scaling.unscale(&mut gaps);
        for ((gap, error), floor) in gaps.iter_mut().zip(errors).zip(floors) {
            *gap = gap.abs() / error.max(least_noise * floor).max(f64::MIN_POSITIVE);
        }
        let movement = columns.largest_predictor(&step);
        Ok(Self {
            probe,
            sums,
            inverse,
            sandwich,
            step,
            gaps,
            movement,
            resolution,
        })
    }

    fn gap(&self) -> f64 {
        self.gaps.iter().copied().fold(0.0, f64::max)
    }

    pub(crate) fn is_perfect(&self) -> bool {
        self.sums.misfit <= self.resolution
    }

    /// Whether the step is lost in rounding.
    pub(crate) fn is_still(&self) -> bool {
        self.is_perfect() || self.movement <= self.resolution
    }

    /// Whether a long step is asked for that would gain nothing: the mark of separation.
    pub(crate) fn is_runaway(&self, columns: &Columns) -> bool {
        // Logistic curvature vanishes under complete separation; Poisson loss scales with the counts.
        let weight = match self.probe.criterion.loss {
            Loss::Poisson => self.sums.curvature,
            _ => columns.mass,
        };
        let row_weight = weight / columns.rows as f64;
        self.moves_far() && -dot(&self.sums.gradient, &self.step) < FLAT * row_weight
    }

    fn moves_far(&self) -> bool {
        self.probe.criterion.has_link() && self.movement >= RUNAWAY
    }
}

/// The closing passes under way.
#[derive(Debug, Clone)]
pub(crate) struct Closing {
    next: Probe,
    /// Where to turn if the loss overflows at the first point.
    fallback: Option<Vec<f64>>,
    tolerance: f64,
    passes: usize,
    first_gaps: Vec<f64>,
    /// The point of lowest loss.
    best: Option<Measured>,
}

/// Where the closing passes ended.
#[derive(Debug, Clone)]
pub(crate) struct Closed {
    pub(crate) estimate: Vec<f64>,
    pub(crate) last: Measured,
    pub(crate) first_gaps: Vec<f64>,
    pub(crate) passes: usize,
}

impl Closing {
    pub(crate) fn new(first: Probe, fallback: &[f64], exact: bool) -> Self {
        Self {
            tolerance: if exact && first.criterion.tau().is_none() {
                EXACT
            } else {
                CLOSE_ENOUGH
            },
            next: first,
            fallback: Some(fallback.to_vec()),
            passes: 0,
            first_gaps: Vec::new(),
            best: None,
        }
    }

    /// The pass to run next.
    pub(crate) fn probe(&self) -> &Probe {
        &self.next
    }

    /// Takes that pass's sums, and gives the result once no more are needed.
    pub(crate) fn advance(&mut self, sums: Sums, columns: &Columns) -> Result<Option<Closed>> {
        self.passes += 1;
        let tried = |best: &Measured| moved(&self.next.point, -1.0, &best.probe.point);
        let (best, improved) = match self.best.take().map(|best| (tried(&best), best)) {
            Some((step, best)) if best.sums.rise(&step, &sums) > 0.0 => {
                self.next.point =
                    moved(&best.probe.point, best.sums.backtrack(&step, &sums), &step);
                (best, false)
            }
            None if !sums.is_finite() => {
                self.next.point = self.fallback.take().ok_or_else(Error::overflow)?;
                return Ok(None);
            }
            _ => {
                let best = Measured::new(self.next.clone(), sums, columns)?;
                self.next.point = moved(&best.probe.point, 1.0, &best.step);
                (best, true)
            }
        };
        if self.first_gaps.is_empty() {
            self.first_gaps.clone_from(&best.gaps);
        }
        let converged = best.is_still() || (best.gap() < self.tolerance && !best.moves_far());
        let has_kink = best.probe.criterion.tau().is_some();
        let hopeless = self.passes >= USUAL_PASSES && (has_kink || best.is_runaway(columns));
        if !converged && !hopeless && self.passes < MAX_PASSES {
            self.best = Some(best);
            return Ok(None);
        }
        // A step that no pass has checked is taken only where Newton's model is sure to hold.
        let trusted = improved && !has_kink && (converged || best.gap() < CLOSE_ENOUGH);
        Ok(Some(Closed {
            estimate: if trusted { &self.next } else { &best.probe }.point.clone(),
            last: best,
            first_gaps: std::mem::take(&mut self.first_gaps),
            passes: self.passes,
        }))
    }
}
