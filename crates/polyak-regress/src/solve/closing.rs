//! The closing passes: exact Newton steps that measure the gap to the optimum, and close it.

use polyak_table::Outcome;

use crate::data::Columns;
use crate::error::{Error, Result};
use crate::linalg::{Square, dot};
use crate::solve::evaluation::{Evaluation, LossSums, ROUNDING};
use crate::solve::newton::Newton;

/// The gap, in standard errors, at which the passes stop.
pub(crate) const CLOSE_ENOUGH: f64 = 0.05;

/// The same where the passes are cheap, or where the plug-in errors must be exact.
const EXACT: f64 = 1e-6;

/// The passes after which a fit is given up, if its loss has a kink or has stopped falling.
const USUAL_PASSES: usize = 10;
const MAX_PASSES: usize = 30;

/// A Newton step toward an optimum at infinity moves some z by 1, however small the loss.
const RUNAWAY: f64 = 0.5;

/// Such a step counts against a term if that term alone moves some z this far.
const RUNAWAY_TERM: f64 = 0.01;

/// A step that would lower the loss by less than this share of one row's weight gains nothing.
const FLAT: f64 = 1e-3;

/// The step that a pass asks for, and the sums behind it.
#[derive(Debug, Clone)]
pub(crate) struct NewtonStep {
    pub(crate) evaluation: Evaluation,
    pub(crate) sums: LossSums,
    pub(crate) inverse: Square,
    /// See [`Square::inverse`].
    pub(crate) jitter: f64,
    /// The HC0 covariance.
    pub(crate) sandwich: Square,
    pub(crate) step: Vec<f64>,
    /// The step in standard errors, for each kept term in its own units.
    pub(crate) gaps: Vec<f64>,
    /// A bound on how far the step moves any z.
    movement: f64,
    /// The rounding error in z.
    resolution: f64,
}

impl NewtonStep {
    fn new(evaluation: Evaluation, mut sums: LossSums, columns: &Columns) -> Result<Self> {
        if !evaluation.hessian {
            sums.hessian = columns.gram.clone();
        }
        let (inverse, jitter) = sums.hessian.inverse()?;
        let sandwich = inverse.sandwich(&std::mem::take(&mut sums.meat));
        let step = sums.newton_step(&inverse);
        let resolution = ROUNDING
            * sums
                .largest_predictor
                .max(columns.largest_predictor(&evaluation.point));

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
            evaluation,
            sums,
            inverse,
            jitter,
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
    fn is_runaway(&self, columns: &Columns) -> bool {
        // The loss of counts scales with them. Other curvatures vanish under complete separation.
        let is_count = self
            .evaluation
            .objective
            .family
            .rules()
            .properties()
            .outcome
            == Outcome::Count;
        let weight = if is_count {
            self.sums.curvature
        } else {
            columns.mass
        };
        let row_weight = weight / columns.rows as f64;
        self.moves_far() && -dot(&self.sums.gradient, &self.step) < FLAT * row_weight
    }

    /// For each kept term, whether its optimum lies at infinity.
    pub(crate) fn separated(&self, columns: &Columns) -> Vec<bool> {
        let Columns {
            scaling, largest, ..
        } = columns;
        let (mut step, is_runaway) = (self.step.clone(), self.is_runaway(columns));
        scaling.unscale(&mut step);
        // Far out, the standard errors are lost in rounding, so the step's own length counts too.
        let runs = |j: usize| {
            self.gaps[j] > CLOSE_ENOUGH
                || step[j].abs() * scaling.scale[j] * largest[j] > RUNAWAY_TERM
        };
        (0..step.len()).map(|j| is_runaway && runs(j)).collect()
    }

    fn moves_far(&self) -> bool {
        self.evaluation.objective.has_link() && self.movement >= RUNAWAY
    }
}

/// The closing passes under way.
#[derive(Debug, Clone)]
pub(crate) struct Closing {
    newton: Newton,
    /// Where to turn if the loss overflows at the first point.
    fallback: Option<Vec<f64>>,
    tolerance: f64,
    first_gaps: Vec<f64>,
    /// The point of lowest loss.
    best: Option<NewtonStep>,
}

/// Where the closing passes ended.
#[derive(Debug, Clone)]
pub(crate) struct Optimum {
    pub(crate) estimate: Vec<f64>,
    pub(crate) last: NewtonStep,
    pub(crate) first_gaps: Vec<f64>,
    pub(crate) passes: usize,
}

impl Closing {
    pub(crate) fn new(first: Evaluation, fallback: Option<Vec<f64>>, exact: bool) -> Self {
        Self {
            tolerance: if exact && first.objective.tau().is_none() {
                EXACT
            } else {
                CLOSE_ENOUGH
            },
            newton: Newton::new(first),
            fallback,
            first_gaps: Vec::new(),
            best: None,
        }
    }

    /// The pass to run next.
    pub(crate) fn evaluation(&self) -> &Evaluation {
        &self.newton.next
    }

    /// Takes that pass's sums, and gives the result once no more are needed.
    pub(crate) fn advance(&mut self, sums: LossSums, columns: &Columns) -> Result<Option<Optimum>> {
        if self.best.is_none() && !sums.is_finite() {
            self.newton.next.point = self.fallback.take().ok_or_else(Error::overflow)?;
            self.newton.passes += 1;
            return Ok(None);
        }
        let improved = self.newton.advance(sums, |evaluation, sums| {
            let best = NewtonStep::new(evaluation.clone(), sums.clone(), columns)?;
            Ok(self.best.insert(best).step.clone())
        })?;
        let (best, passes) = (
            self.best.take().ok_or_else(Error::overflow)?,
            self.newton.passes,
        );
        if self.first_gaps.is_empty() {
            self.first_gaps.clone_from(&best.gaps);
        }
        let converged = best.is_still() || (best.gap() < self.tolerance && !best.moves_far());
        let has_kink = best.evaluation.objective.tau().is_some();
        let hopeless = passes >= USUAL_PASSES && (has_kink || best.is_runaway(columns));
        if !converged && !hopeless && passes < MAX_PASSES {
            self.best = Some(best);
            return Ok(None);
        }
        // A step that no pass has checked is taken only where Newton's model is sure to hold.
        let trusted = improved && !has_kink && (converged || best.gap() < CLOSE_ENOUGH);
        Ok(Some(Optimum {
            estimate: if trusted {
                &self.newton.next
            } else {
                &best.evaluation
            }
            .point
            .clone(),
            last: best,
            first_gaps: std::mem::take(&mut self.first_gaps),
            passes,
        }))
    }
}
