//! Newton's method with a backtracking line search.

use crate::data::View;
use crate::error::{Error, Result};
use crate::family::Loss;
use crate::linalg::{Square, add_scaled, dot, moved};
use crate::solve::evaluation::{Evaluation, LossSums, ROUNDING};

/// A difference of losses under this share of their terms' sizes may be rounding error.
const LOSS_ROUNDING: f64 = 1e-12;

/// The passes of [`minimise`], whose rows are few enough to read many times.
const MAX_PASSES: usize = 100;

/// A step of this many squared standard errors, summed over the terms, is the last.
const LAST_STEP: f64 = 0.01;

/// The shortest share of a step worth trying.
const SHORTEST: f64 = 1e-12;

/// The search. Its caller runs each pass, on one machine or many, and says when to stop.
#[derive(Debug, Clone)]
pub(crate) struct Newton {
    /// The pass to run next.
    pub(crate) next: Evaluation,
    pub(crate) passes: usize,
    /// The point of lowest loss, and its sums.
    best: Option<(Vec<f64>, LossSums)>,
    /// The share of the step from there that is being tried.
    share: f64,
}

impl Newton {
    pub(crate) fn new(next: Evaluation) -> Self {
        Self {
            next,
            passes: 0,
            best: None,
            share: 1.0,
        }
    }

    /// Goes on with another loss, whose values cannot be compared with the earlier ones.
    pub(crate) fn change_loss(&mut self, loss: Loss) {
        (self.next.objective.loss, self.best) = (loss, None);
    }

    /// Takes the next pass's sums. If the loss fell, it moves on by the step that `direction`
    /// finds there, and returns true. Otherwise it tries a shorter step.
    pub(crate) fn advance(
        &mut self,
        sums: LossSums,
        direction: impl FnOnce(&Evaluation, &LossSums) -> Result<Vec<f64>>,
    ) -> Result<bool> {
        self.passes += 1;
        if let Some((from, best)) = &self.best {
            let step = moved(&self.next.point, -1.0, from);
            let rise = rise(best, &step, &sums, self.next.band.is_none());
            if rise > 0.0 {
                // The minimum of the parabola through both losses, kept from a tenth to a half.
                let descent = -dot(&best.gradient, &step);
                let minimum = 0.5 * descent / (rise + descent);
                let shorter = if minimum > 0.1 { minimum.min(0.5) } else { 0.1 };
                self.next.point = moved(from, shorter, &step);
                self.share *= shorter;
                return Ok(false);
            }
        } else if !sums.is_finite() {
            return Err(Error::overflow());
        }
        let point = moved(&self.next.point, 1.0, &direction(&self.next, &sums)?);
        self.best = Some((std::mem::replace(&mut self.next.point, point), sums));
        self.share = 1.0;
        Ok(true)
    }
}

/// How much the loss rises along `step`. Where that is lost in the losses' rounding, as it is
/// beside one wild outcome, the two gradients of a smooth loss tell.
fn rise(from: &LossSums, step: &[f64], to: &LossSums, is_smooth: bool) -> f64 {
    let rise = to.loss - from.loss;
    if !to.is_finite() {
        f64::INFINITY
    } else if rise.abs() > LOSS_ROUNDING * from.loss_size {
        rise
    } else if is_smooth {
        0.5 * (dot(&from.gradient, step) + dot(&to.gradient, step))
    } else {
        0.0
    }
}

/// What is added to the rows' loss, or to their Hessian alone.
#[derive(Clone, Copy)]
pub(crate) enum Penalty<'a> {
    /// ½(θ − centre)ᵀ·matrix·(θ − centre), given the matrix and the centre.
    Quadratic(&'a Square, &'a [f64]),
    /// This matrix times the mean curvature. It holds still the directions that the rows do not
    /// see, and moves no optimum.
    Damping(&'a Square),
}

impl Penalty<'_> {
    pub(crate) fn add_to(&self, sums: &mut LossSums, point: &[f64]) {
        match *self {
            Self::Quadratic(matrix, centre) => {
                let away = moved(point, -1.0, centre);
                let pull = matrix.apply(&away);
                let value = 0.5 * dot(&away, &pull);
                sums.loss += value;
                sums.loss_size += value;
                add_scaled(&mut sums.gradient, 1.0, &pull);
                sums.hessian.add_scaled(1.0, matrix);
            }
            Self::Damping(matrix) => sums.hessian.add_scaled(sums.mean_curvature(), matrix),
        }
    }
}

/// Moves the evaluation's point to the minimum of the penalised loss, and returns the sums, penalty
/// included, from just before the last step.
pub(crate) fn minimise(
    evaluation: &mut Evaluation,
    rows: &View<'_>,
    penalty: Penalty<'_>,
) -> Result<LossSums> {
    evaluation.hessian = true;
    let mut newton = Newton::new(evaluation.clone());
    loop {
        let mut sums = newton.next.run(rows)?;
        penalty.add_to(&mut sums, &newton.next.point);
        let mut is_last = false;
        newton.advance(sums, |_, sums| {
            let step = sums.newton_step(&sums.hessian.approximate_inverse()?);
            is_last = -dot(&sums.gradient, &step) <= LAST_STEP * sums.dispersion()
                || sums.misfit <= ROUNDING * sums.largest_predictor;
            Ok(step)
        })?;
        let is_stuck = newton.passes == MAX_PASSES || newton.share < SHORTEST;
        let ends =
            |(from, _): &mut (Vec<f64>, _)| is_last || is_stuck || *from == newton.next.point;
        if let Some((from, sums)) = newton.best.take_if(ends) {
            evaluation.point = if is_last { newton.next.point } else { from };
            return Ok(sums);
        }
    }
}
