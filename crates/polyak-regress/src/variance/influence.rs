//! Some rows at the estimate: their slopes, leverages and influences on each term.

use crate::data::{Batch, Scaling, scramble};
use crate::family::Objective;
use crate::linalg::{Square, add_scaled, dot, vectorised};

/// A fit follows a row of this leverage whatever its noise, so no residual shows that noise and no
/// resampling can.
pub(super) const FULL_LEVERAGE: f64 = 0.99;

/// The inverse Hessian, and the units in which influences are given.
pub(super) struct Frame<'a> {
    pub(super) scaling: &'a Scaling,
    pub(super) inverse: &'a Square,
    /// The terms' model-based standard errors.
    pub(super) units: Vec<f64>,
    /// A row of less leverage has its effects measured with a chance in proportion to that leverage.
    pub(super) sampled_under: f64,
    /// Whether a row counts as its observations, which are independent, and not as one of their weight.
    pub(super) by_observation: bool,
}

/// One value a row, where a is its prior weight.
#[derive(Default)]
pub(super) struct Influences {
    pub(super) predictors: Vec<f64>,
    /// a·g, a·h and a·stiffness.
    pub(super) slopes: Vec<f64>,
    pub(super) curvatures: Vec<f64>,
    pub(super) stiffnesses: Vec<f64>,
    /// a times the noise that the model expects of g.
    pub(super) noises: Vec<f64>,
    /// xᵀH⁻¹x.
    pub(super) variances: Vec<f64>,
    /// The rows whose effects are measured, each with the number of rows that it stands for.
    pub(super) measured: Vec<(usize, f64)>,
    /// For each of those, H⁻¹x on each term, over its unit.
    pub(super) effects: Vec<f64>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(scaling: &'a Scaling, inverse: &'a Square) -> Self {
        let usable = |unit: f64| if unit.is_normal() { unit } else { 1.0 };
        let units = scaling
            .std_errors(inverse)
            .into_iter()
            .map(usable)
            .collect();
        Self {
            scaling,
            inverse,
            units,
            sampled_under: 0.0,
            by_observation: false,
        }
    }

    /// The independent rows that row i counts as.
    fn copies(&self, batch: &Batch, i: usize) -> f64 {
        if self.by_observation {
            batch.frequency(i)
        } else {
            1.0
        }
    }

    /// Turns each row's H⁻¹x into its effects.
    pub(super) fn to_effects(&self, solved: &mut [f64]) {
        self.scaling.unscale(solved);
        let factors: Vec<f64> = self.units.iter().map(|unit| unit.recip()).collect();
        for row in solved.chunks_exact_mut(factors.len()) {
            row.iter_mut()
                .zip(&factors)
                .for_each(|(value, factor)| *value *= factor);
        }
    }

    /// The matrix whose column j gives a row's effect on term j.
    pub(super) fn directions(&self) -> Square {
        let mut directions = self.inverse.clone();
        self.to_effects(&mut directions.values);
        directions
    }
}

impl Influences {
    pub(super) fn measure(
        &mut self,
        batch: &Batch,
        objective: &Objective,
        theta: &[f64],
        frame: &Frame<'_>,
    ) {
        batch.predictors(theta, &mut self.predictors);

        let lists = [
            &mut self.slopes,
            &mut self.curvatures,
            &mut self.stiffnesses,
            &mut self.noises,
            &mut self.variances,
        ];
        lists.into_iter().for_each(Vec::clear);
        for i in 0..batch.rows() {
            let (a, x) = (batch.weight(i) / frame.copies(batch, i), batch.row(i));
            let local = objective.at(x, self.predictors[i], batch.y[i]);
            let residual = batch.y[i] - self.predictors[i];
            self.slopes
                .push(a * objective.noisy_slope(x, residual, local.slope, batch.positions[i]));
            self.curvatures.push(a * local.curvature);
            self.stiffnesses.push(a * local.stiffness);
            self.noises
                .push(a * objective.expected_noise(local.curvature));
        }
        match batch.is_sparse() {
            true => self.solve_sparse(batch, frame),
            false => self.solve(batch, frame),
        }
        frame.to_effects(&mut self.effects);
    }

    /// Finds each row's variance, and H⁻¹x for those measured.
    fn solve(&mut self, batch: &Batch, frame: &Frame<'_>) {
        frame.inverse.apply_rows(&batch.x, &mut self.effects);
        self.variances.resize(batch.rows(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                for (i, solved) in self.effects.chunks_exact(batch.dim).enumerate() {
                    self.variances[i] = dot(batch.row(i), solved);
                }
            },
        );
        self.choose(batch, frame);
        for (place, &(i, _)) in self.measured.iter().enumerate() {
            self.effects
                .copy_within(i * batch.dim..(i + 1) * batch.dim, place * batch.dim);
        }
        self.effects.truncate(self.measured.len() * batch.dim);
    }

    fn solve_sparse(&mut self, batch: &Batch, frame: &Frame<'_>) {
        self.variances
            .extend((0..batch.rows()).map(|i| batch.sparse_form(frame.inverse, i)));
        self.choose(batch, frame);
        self.effects.clear();
        self.effects.resize(self.measured.len() * batch.dim, 0.0);
        vectorised(
            #[inline(always)]
            || {
                for (&(i, _), solved) in self
                    .measured
                    .iter()
                    .zip(self.effects.chunks_exact_mut(batch.dim))
                {
                    for (j, value) in batch.entries(i) {
                        add_scaled(solved, value, frame.inverse.row(j));
                    }
                }
            },
        );
    }

    /// Horvitz and Thompson's sample: a row taken with chance p stands for 1/p rows.
    fn choose(&mut self, batch: &Batch, frame: &Frame<'_>) {
        self.measured.clear();
        let sampled_under = frame.sampled_under;
        for (i, &position) in batch.positions.iter().enumerate() {
            let (copies, draw) = (
                frame.copies(batch, i),
                scramble(!position) as f64 / u64::MAX as f64,
            );
            let leverage = copies * self.leverage(i);
            if leverage >= sampled_under || sampled_under == 0.0 {
                self.measured.push((i, copies));
            } else if draw * sampled_under < leverage {
                self.measured.push((i, copies * sampled_under / leverage));
            }
        }
    }

    pub(super) fn leverage(&self, i: usize) -> f64 {
        self.curvatures[i] * self.variances[i]
    }

    /// Each measured row, the number of rows that it stands for, and its effects.
    pub(super) fn each(&self) -> impl Iterator<Item = (usize, f64, &[f64])> {
        let dim = (self.effects.len() / self.measured.len().max(1)).max(1);
        let rows = self.measured.iter().zip(self.effects.chunks_exact(dim));
        rows.map(|(&(i, count), effects)| (i, count, effects))
    }
}
