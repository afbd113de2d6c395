//! Some rows at the estimate: their slopes, leverages and influences on each term.

use crate::data::{Batch, Scaling};
use crate::family::Objective;
use crate::linalg::{Square, dot};

/// A fit follows a row of this leverage whatever its noise, so no residual shows that noise and no
/// resampling can.
pub(super) const FULL_LEVERAGE: f64 = 0.99;

/// The inverse Hessian, and the units in which influences are given.
pub(super) struct Frame<'a> {
    pub(super) scaling: &'a Scaling,
    pub(super) inverse: &'a Square,
    /// The terms' model-based standard errors.
    pub(super) units: Vec<f64>,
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
    /// H⁻¹x on each term, over its unit.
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
        frame.inverse.apply_rows(&batch.x, &mut self.effects);
        let lists = [
            &mut self.slopes,
            &mut self.curvatures,
            &mut self.stiffnesses,
            &mut self.noises,
            &mut self.variances,
        ];
        lists.into_iter().for_each(Vec::clear);
        for (i, solved) in self.effects.chunks_exact(batch.dim).enumerate() {
            let (a, x) = (batch.weight(i), batch.row(i));
            let local = objective.at(x, self.predictors[i], batch.y[i]);
            let residual = batch.y[i] - self.predictors[i];
            self.slopes
                .push(a * objective.noisy_slope(x, residual, local.slope, batch.positions[i]));
            self.curvatures.push(a * local.curvature);
            self.stiffnesses.push(a * local.stiffness);
            self.noises
                .push(a * objective.expected_noise(local.curvature));
            self.variances.push(dot(x, solved));
        }
        frame.to_effects(&mut self.effects);
    }

    pub(super) fn leverage(&self, i: usize) -> f64 {
        self.curvatures[i] * self.variances[i]
    }

    pub(super) fn effects(&self, i: usize) -> &[f64] {
        let dim = self.effects.len() / self.slopes.len();
        &self.effects[i * dim..][..dim]
    }
}
