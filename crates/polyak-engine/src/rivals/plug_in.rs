//! Chen, Lee, Tong and Zhang's plug-in (2020): Ĥ⁻¹ŜĤ⁻ᵀ, from means along the main path.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef};

use super::Scaled;
use crate::{Error, IntervalKind};

/// The differences' step, as a share of the coordinate.
const STEP: f64 = 1e-6;

#[derive(Debug, Clone)]
pub(crate) struct PlugIn {
    pub(crate) count: u64,
    /// The summed Jacobians of the gradients, column after column.
    pub(crate) jacobian: Vec<f64>,
    /// The summed outer products of the gradients.
    pub(crate) products: Vec<f64>,
}

fn shifted(coordinate: f64) -> f64 {
    match coordinate.abs() < 1e-100 {
        true => STEP,
        false => coordinate * (1.0 + STEP),
    }
}

impl PlugIn {
    pub(crate) fn new(dim: usize) -> Self {
        Self {
            count: 0,
            jacobian: vec![0.0; dim * dim],
            products: vec![0.0; dim * dim],
        }
    }

    /// Appends the d points whose gradients give the Jacobian at `iterate`.
    pub(crate) fn append_points(iterate: &[f64], points: &mut Vec<f64>) {
        for (j, &coordinate) in iterate.iter().enumerate() {
            let place = points.len() + j;
            points.extend(iterate);
            points[place] = shifted(coordinate);
        }
    }

    /// Takes the `gradient` at `iterate`, and those at its points.
    pub(crate) fn add(&mut self, iterate: &[f64], gradient: &[f64], nearby: &[f64]) {
        let dim = iterate.len();
        self.count = self.count.saturating_add(1);
        for j in 0..dim {
            let per_unit = (shifted(iterate[j]) - iterate[j]).recip();
            for i in 0..dim {
                self.jacobian[j * dim + i] += (nearby[j * dim + i] - gradient[i]) * per_unit;
                self.products[j * dim + i] += gradient[i] * gradient[j];
            }
        }
    }

    pub(super) fn scaled(&self, estimate: &[f64], samples_before: u64) -> Result<Scaled, Error> {
        let (dim, count) = (estimate.len(), self.count as f64);
        let jacobian = MatRef::from_column_major_slice(&self.jacobian, dim, dim);
        let inverse: Mat<f64> = jacobian.partial_piv_lu().inverse();
        let weighted = &inverse * MatRef::from_column_major_slice(&self.products, dim, dim);
        let share = count / (count + samples_before as f64);
        let variance = |j| share * (weighted.row(j) * inverse.row(j).transpose());
        let scales: Vec<f64> = (0..dim).map(|j| variance(j).sqrt()).collect();
        // Beyond this variance inflation, the differences' rounding decides the inverse.
        let determined = |j| (inverse[(j, j)] * jacobian[(j, j)]).abs() < 1e8;
        if !(0..dim).all(|j| determined(j) && scales[j].is_finite()) {
            let why = "the mean Jacobian is singular, as at a flat direction or under a gradient \
                       that is constant between jumps";
            return Err(IntervalKind::PlugIn.unavailable(why));
        }
        let centres = estimate.to_vec();
        Ok(Scaled { centres, scales })
    }
}
