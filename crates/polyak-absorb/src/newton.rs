//! Newton's method on the coefficients and all the effects, at one full pass a step.
//!
//! With M and B the pass's products and sums by slot, solve S·Γ = B. Then M − ΓᵀB − QᵀΓ, for
//! Q = B − SΓ, holds the Hessian and the score of the coefficients with the effects removed. Its
//! error is of second order in Γ's. The last column of Γ is the effects' own step.

use faer::Mat;

use crate::error::Error;
use crate::family::Family;
use crate::frame::{add_scaled, dot};
use crate::panel::{At, Panel, Point};
use crate::reduced::{Plan, Solver};
use crate::rows::Rows;
use crate::sums::{Spread, Sums, add_product};

/// A column is collinear if what is its own is less than the first share of its variation within
/// the groups, or the second of all its variation. Centring a group loses fewer digits than a solve.
const COLLINEAR: (f64, f64) = (1e-10, 1e-14);
/// The gap from which one more step ends the fit, and the gap that needs no step.
const CLOSE: f64 = 1e-2;
const EXACT: f64 = 1e-4;
/// After a step of more than this gap, a rough solve serves for the next.
const FAR: f64 = 30.0;
const FULL_PASSES: usize = 200;
/// The most that an effect moves on its own in a step. Curvatures say nothing of points further off.
const STRIDE: f64 = 10.0;

pub(crate) struct Newton<'a, R> {
    panel: &'a Panel<'a, R>,
    solver: Solver,
    pub(crate) point: Point,
    /// Γ: for each slot, its effects on the columns and then on the working residual.
    pub(crate) projections: Vec<f64>,
    /// The columns whose coefficients do not move.
    pub(crate) held: Vec<bool>,
    /// H⁻¹, with zeros for the held columns.
    pub(crate) inverse: Mat<f64>,
    spreads: Vec<Spread>,
    /// The loss of a perfect fit, and Σh at the start.
    least_loss: f64,
    size: f64,
}

/// How a run of steps ended.
pub(crate) struct Outcome {
    pub(crate) gap: f64,
    pub(crate) converged: bool,
    pub(crate) separated: Vec<bool>,
}

struct Step {
    coefficients: Vec<f64>,
    /// Twice the fall in the loss that it promises.
    decrement: f64,
    solved: bool,
}

impl<'a, R: Rows> Newton<'a, R> {
    /// Takes the first step, by weighted least squares, and finds the collinear columns.
    pub(crate) fn start(panel: &'a Panel<'a, R>, plan: Plan) -> Result<Self, Error<R::Error>> {
        let (d, slots) = (panel.origin.len(), panel.census.slot_count);
        let sums = Sums::take(panel, At::Start, Some(plan.storage))?;
        if !sums.are_finite() {
            return Err(Error::Overflow);
        }
        let variation = |spread: &Spread| {
            (spread.squares - spread.sum * (spread.sum / sums.curvature)).max(0.0)
        };
        let floor = |j: usize| {
            (COLLINEAR.0 * sums.products[(j, j)]).max(COLLINEAR.1 * variation(&sums.spreads[j]))
        };
        let floors = Vec::from_iter((0..=d).map(floor));
        let mut tolerances = Vec::from_iter(floors.iter().map(|floor| 1e-4 * floor));
        let share = if panel.family == Family::Linear {
            1e-16
        } else {
            1e-8
        };
        tolerances[d] = share * sums.products[(d, d)].max(sums.spreads[d].squares * 1e-4);
        let mut newton = Self {
            panel,
            solver: Solver::new(plan),
            point: Point {
                coefficients: vec![0.0; d],
                effects: vec![0.0; slots],
            },
            projections: vec![0.0; slots * (d + 1)],
            held: vec![false; d],
            inverse: Mat::new(),
            spreads: sums.spreads.clone(),
            least_loss: sums.loss,
            size: sums.curvature,
        };
        let step = newton.step(sums, true, &tolerances, &floors)?;
        newton.held = (0..d).map(|j| newton.inverse[(j, j)] == 0.0).collect();
        newton.point = newton.moved(&step.coefficients, 1.0, 1.0);
        Ok(newton)
    }

    /// Steps until the gap is small. The last pass and solve are at the point where it ends.
    pub(crate) fn run(&mut self) -> Result<Outcome, Error<R::Error>> {
        let (d, is_linear) = (self.held.len(), self.panel.family == Family::Linear);
        let mut sums = self.first_sums()?;
        let (mut passes, mut last) = (0, vec![0.0; d]);
        let mut last_gap = if is_linear { FAR } else { 2.0 * FAR };
        loop {
            let (loss, dispersion) = (sums.loss, self.dispersion(sums.loss));
            let pivot = |j: usize| {
                if self.held[j] {
                    f64::INFINITY
                } else {
                    1.0 / self.inverse[(j, j)]
                }
            };
            let is_rough = last_gap > FAR;
            let (columns, effects) = match is_rough {
                true => (1e-5, 1e-7 * last_gap * last_gap),
                false => (1e-9, 1e-10),
            };
            let mut tolerances = Vec::from_iter((0..d).map(|j| columns * pivot(j)));
            tolerances.push(effects * dispersion);
            let floors = Vec::from_iter((0..d).map(|j| 1e-13 * sums.products[(j, j)]));
            let step = self.step(sums, false, &tolerances, &floors)?;
            let gap = (step.decrement / dispersion).sqrt();
            // A finite optimum shrinks the steps, while separation keeps them at about 1 in z.
            let keeps_moving = |(j, step): (usize, &f64)| {
                !is_linear && step.abs() * self.spreads[j].reach > 0.05 && step / last[j] > 0.5
            };
            let outcome = Outcome {
                gap,
                converged: gap < CLOSE && step.solved,
                separated: step
                    .coefficients
                    .iter()
                    .enumerate()
                    .map(keeps_moving)
                    .collect(),
            };
            let is_done = !is_rough && (gap < EXACT || (gap < CLOSE && last_gap < CLOSE));
            if is_done || !step.solved || passes >= FULL_PASSES {
                return Ok(outcome);
            }
            // A rough solve can understate the gap.
            last_gap = if is_rough { gap.max(CLOSE) } else { gap };

            let own_steps = self.projections.iter().skip(d).step_by(d + 1);
            let longest = own_steps.fold(STRIDE, |longest, step| longest.max(step.abs()));
            let own_share = if is_linear { 1.0 } else { STRIDE / longest };
            let highest = if is_linear {
                f64::MAX
            } else {
                loss + 1e-11 * (self.size + loss.abs())
            };
            let mut length = 1.0;
            sums = loop {
                let trial = self.moved(&step.coefficients, own_share, length);
                let sums = self.sums(&trial)?;
                passes += 1;
                if sums.are_finite() && (sums.loss <= highest || length == 0.0) {
                    self.point = trial;
                    break sums;
                }
                if length == 0.0 {
                    return Err(Error::Overflow);
                }
                length *= length.clamp(0.01, 0.5);
                if length < 1e-40 {
                    (length, passes) = (0.0, FULL_PASSES);
                }
            };
            last = step.coefficients;
        }
    }

    /// The sums at the current point, which is drawn towards zero while they overflow.
    fn first_sums(&mut self) -> Result<Sums, Error<R::Error>> {
        for _ in 0..20 {
            let sums = self.sums(&self.point.clone())?;
            if sums.are_finite() {
                return Ok(sums);
            }
            let Point {
                coefficients,
                effects,
            } = &mut self.point;
            coefficients
                .iter_mut()
                .chain(effects)
                .for_each(|value| *value *= 0.1);
        }
        Err(Error::Overflow)
    }

    fn sums(&mut self, point: &Point) -> Result<Sums, Error<R::Error>> {
        // The matrix of a linear fit never changes.
        let storage = (self.panel.family != Family::Linear).then(|| {
            self.solver.forget();
            self.solver.plan.storage
        });
        Sums::take(self.panel, At::New(point), storage)
    }

    /// The deviance a row, kept above what rounding and separation leave of it in a perfect fit.
    fn dispersion(&self, loss: f64) -> f64 {
        let rows = self.panel.census.observations;
        let floor = match self.panel.family {
            Family::Linear => {
                let scales = self.point.coefficients.iter().chain(&[1.0]);
                let squares = scales
                    .zip(&self.spreads)
                    .map(|(b, spread)| b * b * spread.squares);
                1e-24 * squares.sum::<f64>()
            }
            Family::Poisson => 1e-10 * self.size / rows,
            Family::Logistic => 1e-2 * self.size / rows,
        };
        (2.0 * (loss - self.least_loss) / rows)
            .max(floor)
            .max(f64::MIN_POSITIVE)
    }

    /// Solves for the step. A column whose pivot is under its floor takes none.
    fn step(
        &mut self,
        sums: Sums,
        is_first: bool,
        tolerances: &[f64],
        floors: &[f64],
    ) -> Result<Step, Error<R::Error>> {
        let Sums {
            mut products,
            by_slot,
            assembly,
            ..
        } = sums;
        let d = self.held.len();
        if let Some(assembly) = assembly {
            self.solver.adopt(assembly);
        }
        self.projections
            .iter_mut()
            .skip(d)
            .step_by(d + 1)
            .for_each(|step| *step = 0.0);
        let at = if is_first {
            At::Start
        } else {
            At::Last(&self.point)
        };
        let left = self.solver.solve(
            (self.panel, at),
            by_slot.clone(),
            &mut self.projections,
            tolerances,
        )?;
        let mut explained = Mat::zeros(d + 1, d + 1);
        add_product(&mut explained, &self.projections, &by_slot);
        add_product(&mut explained, &left.residuals, &self.projections);
        products -= &explained;

        let score = Vec::from_iter((0..d).map(|j| products[(j, d)]));
        self.inverse = products.get(..d, ..d).to_owned();
        invert(&mut self.inverse, |j, pivot| {
            !self.held[j] && pivot > floors[j]
        });
        let coefficients = self.solve(&score);
        let decrement = dot(&score, &coefficients) + explained[(d, d)] + left.errors[d];
        if !decrement.is_finite() {
            return Err(Error::Overflow);
        }
        Ok(Step {
            coefficients,
            decrement: decrement.abs(),
            solved: left.converged,
        })
    }

    /// H⁻¹ times `score`.
    pub(crate) fn solve(&self, score: &[f64]) -> Vec<f64> {
        (0..score.len())
            .map(|j| dot(self.inverse.col_as_slice(j), score))
            .collect()
    }

    /// The point `length` along a step of the coefficients, which the effects follow, and along a
    /// share of the effects' own step.
    pub(crate) fn moved(&self, step: &[f64], own_share: f64, length: f64) -> Point {
        let (mut point, d) = (self.point.clone(), step.len());
        add_scaled(&mut point.coefficients, length, step);
        for (effect, row) in point
            .effects
            .iter_mut()
            .zip(self.projections.chunks_exact(d + 1))
        {
            *effect += length * (own_share * row[d] - dot(&row[..d], step));
        }
        point
    }
}

/// Inverts a symmetric matrix by sweeping its columns in order. A column whose pivot is not
/// `usable` is left out, and gets zeros.
fn invert(matrix: &mut Mat<f64>, usable: impl Fn(usize, f64) -> bool) {
    let d = matrix.ncols();
    for k in 0..d {
        let (pivot, mut column) = (matrix[(k, k)], matrix.col_as_slice(k).to_vec());
        matrix.col_mut(k).fill(0.0);
        matrix.row_mut(k).fill(0.0);
        if usable(k, pivot) {
            column[k] = -1.0;
            for j in 0..d {
                add_scaled(matrix.col_as_slice_mut(j), -column[j] / pivot, &column);
            }
        }
    }
    *matrix *= faer::Scale(-1.0);
}
