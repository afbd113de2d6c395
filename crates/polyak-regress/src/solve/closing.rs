//! The closing passes: exact Newton steps that measure the gap to the optimum, and close it.

use polyak_table::Outcome;

use crate::data::Columns;
use crate::error::{Error, Result};
use crate::family::Objective;
use crate::linalg::{Square, dot, moved};
use crate::solve::evaluation::{Evaluation, LossSums, ROUNDING};
use crate::solve::near_rows::NearRows;
use crate::solve::newton::Newton;
use crate::solve::nuisance::Nuisance;

/// The gap, in standard errors, at which the passes stop.
pub(crate) const CLOSE_ENOUGH: f64 = 0.05;

/// The same where the passes are cheap, or where the plug-in errors must be exact.
const EXACT: f64 = 1e-6;

/// The same for a quantile, and at best for a threshold that is estimated: neither is smooth.
const NEARLY_EXACT: f64 = 1e-3;

/// Under a link, a step that moves no z by more changes no plug-in error in its first four digits.
const SETTLED: f64 = 1e-4;
/// The passes after which a fit is given up, if its loss has a kink or has stopped falling.
const USUAL_PASSES: usize = 10;
const MAX_PASSES: usize = 30;

/// The passes after which Huber's threshold is left as it is, since tied residuals can make it cycle.
const THRESHOLD_PASSES: usize = 20;

/// A step toward an optimum at infinity counts against a term if that term alone moves some z this far.
const RUNAWAY_TERM: f64 = 0.01;

/// A step that would lower the loss by less than this share of one row's weight gains nothing.
const FLAT: f64 = 1e-3;

/// A step is short if the mean square of its moves in z, weighted by curvature, is under this.
const SHORT: f64 = 0.01;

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
    /// The loss's parameter if it is estimated, and its value after the step if that moves it too.
    pub(crate) nuisance: Option<Nuisance>,
    next_parameter: Option<f64>,
    /// That parameter's variance, and its step in standard errors.
    pub(crate) parameter_variance: Option<f64>,
    parameter_gap: f64,
    /// Whether the step leaves out something that the optimum depends on: the kinks, or the parameter.
    pub(crate) is_rough: bool,
    leaves_band: bool,
    /// Under quantile loss, [the rows](NearRows::nearest) within about three standard errors of the fit.
    pub(crate) nearest: Vec<[f64; 3]>,
}

impl NewtonStep {
    fn new(
        evaluation: Evaluation,
        mut sums: LossSums,
        near: &NearRows,
        columns: &Columns,
    ) -> Result<Self> {
        if !evaluation.hessian {
            sums.hessian = columns.gram.clone();
        }
        let (inverse, jitter) = sums.hessian.inverse()?;
        let mut sandwich = inverse.sandwich(&std::mem::take(&mut sums.meat));
        let mut step = sums.newton_step(&inverse);
        let mut is_rough = evaluation.band.is_some() || evaluation.windows.is_some();

        let reduced = near.solve(&evaluation.objective, &sums.gradient, &sums.hessian);
        let leaves_band = reduced.as_ref().is_some_and(|it| it.leaves_band);
        if let Some(exact) = reduced.and_then(|it| it.step) {
            (step, is_rough) = (exact, false);
        }
        let quartiles = sums.threshold.as_ref().zip(evaluation.windows);
        let mut nuisance = quartiles.and_then(|(sums, windows)| sums.threshold(windows, &inverse));
        let (now, mut next_parameter) = (evaluation.objective.loss.parameter, None);
        // No search guards a step that changes the loss, so only a short one may.
        let mut is_short = columns.largest_predictor(&step) < 0.5 * now;
        if let Some(dispersion) = sums.of_dispersion.as_ref().filter(|it| !it.is_at_zero(now)) {
            is_short = -dot(&sums.gradient, &step) < SHORT * sums.curvature;
            (nuisance, is_rough) = (dispersion.nuisance(now, &inverse), true);
            next_parameter = is_short.then(|| dispersion.next(now));
        }
        let (mut parameter_variance, mut parameter_gap) = (None, 0.0);
        if let Some(nuisance) = nuisance.as_ref().filter(|_| is_short) {
            let change = nuisance.couple(&mut step, nuisance.alone.wanted - now);
            next_parameter = Some((now + change).max(0.5 * now));
            let variance;
            (sandwich, variance) = nuisance.sandwich(&sandwich);
            is_rough = false;
            if sums.of_dispersion.is_some() {
                (parameter_variance, parameter_gap) =
                    (Some(variance), change.abs() / variance.sqrt());
            }
        }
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
        let noise = |tau: f64| (columns.rows as f64 * step.len() as f64 * tau * (1.0 - tau)).sqrt();
        let nearest = near.nearest(
            evaluation
                .objective
                .tau()
                .map_or(0.0, |tau| 6.0 * noise(tau)),
        );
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
            nuisance,
            next_parameter,
            parameter_variance,
            parameter_gap,
            is_rough,
            leaves_band,
            nearest,
        })
    }

    fn gap(&self) -> f64 {
        self.gaps.iter().copied().fold(self.parameter_gap, f64::max)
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
        let is_count = self.evaluation.objective.outcome() == Outcome::Count;
        let weight = if is_count {
            self.sums.curvature
        } else {
            columns.mass
        };
        let row_weight = weight / columns.outcomes.observations;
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
        let objective = &self.evaluation.objective;
        objective.has_link()
            && self.movement >= objective.loss.family.rules().properties().runaway_step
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
    pub(crate) objective: Objective,
    pub(crate) last: NewtonStep,
    pub(crate) first_gaps: Vec<f64>,
    pub(crate) passes: usize,
}

impl Closing {
    pub(crate) fn new(first: Evaluation, fallback: Option<Vec<f64>>, exact: bool) -> Self {
        Self {
            tolerance: match (&first.band, first.windows) {
                (None, None) if exact => EXACT,
                (None, _) if !exact => CLOSE_ENOUGH,
                _ => NEARLY_EXACT,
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
    pub(crate) fn advance(
        &mut self,
        mut sums: LossSums,
        columns: &Columns,
    ) -> Result<Option<Optimum>> {
        if self.best.is_none() && !sums.is_finite() {
            self.newton.next.point = self.fallback.take().ok_or_else(Error::overflow)?;
            self.newton.passes += 1;
            return Ok(None);
        }
        let mut near = std::mem::take(&mut sums.near);
        near.trim();
        let improved = self.newton.advance(sums, |evaluation, sums| {
            let best = NewtonStep::new(evaluation.clone(), sums.clone(), &near, columns)?;
            Ok(self.best.insert(best).step.clone())
        })?;
        let (best, passes) = (
            self.best.take().ok_or_else(Error::overflow)?,
            self.newton.passes,
        );
        if self.first_gaps.is_empty() {
            self.first_gaps.clone_from(&best.gaps);
        }
        self.prepare_next(&best, improved)?;
        let is_settled = best.gap() < NEARLY_EXACT
            && best.evaluation.objective.has_link()
            && best.movement < SETTLED;
        let is_near =
            (best.gap() < self.tolerance || is_settled) && !best.moves_far() && !best.is_rough;
        let converged = is_near || best.is_perfect() || (best.is_still() && !best.is_rough);
        let has_kink = best.evaluation.band.is_some();
        let hopeless = passes >= USUAL_PASSES && (has_kink || best.is_runaway(columns));
        if !converged && !hopeless && passes < MAX_PASSES {
            self.best = Some(best);
            return Ok(None);
        }
        // A step that no pass has checked is taken only where Newton's model is sure to hold.
        let trusted = improved && !has_kink && (converged || best.gap() < CLOSE_ENOUGH);
        let end = if trusted {
            &self.newton.next
        } else {
            &best.evaluation
        };
        Ok(Some(Optimum {
            estimate: end.point.clone(),
            objective: end.objective.clone(),
            last: best,
            first_gaps: std::mem::take(&mut self.first_gaps),
            passes,
        }))
    }

    /// Adapts the next pass's band, windows and threshold to what the last ones found.
    fn prepare_next(&mut self, best: &NewtonStep, improved: bool) -> Result<()> {
        let newton = &mut self.newton;
        if let Some(band) = newton
            .next
            .band
            .as_mut()
            .filter(|_| best.leaves_band || !improved)
        {
            band.widen();
        }
        if let Some((sums, windows)) = best.sums.threshold.as_ref().zip(best.evaluation.windows) {
            let step = moved(&newton.next.point, -1.0, &best.evaluation.point);
            newton.next.windows =
                (newton.passes < THRESHOLD_PASSES).then(|| sums.next_windows(windows, &step));
        }
        if let Some(parameter) = best.next_parameter {
            newton.change_loss(newton.next.objective.loss.with(parameter)?);
        }
        Ok(())
    }
}
