//! The negative binomial's dispersion α, by maximum likelihood.

use serde::{Deserialize, Serialize};

use crate::data::Batch;
use crate::family::dispersion_slopes;
use crate::linalg::{Square, add_scaled};
use crate::solve::nuisance::{Alone, Influence, Nuisance};

/// An α that adds less than this share to a typical count's variance stands for 0.
const NEGLIGIBLE: f64 = 1e-6;
/// The most that one step multiplies or divides α by, since the loss need not be convex in it.
const LONGEST_STEP: f64 = 30.0;

/// Sums over rows with prior weight a, whose loss has slope s in α and g in z.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct DispersionSums {
    /// Σa·s, Σa·∂s/∂α and Σ(a·s)².
    slopes: [f64; 3],
    /// Σa·y and Σa·y².
    counts: [f64; 2],
    /// Σa·(∂s/∂z)·x and Σa²·s·g·x.
    cross: Vec<f64>,
    products: Vec<f64>,
}

impl DispersionSums {
    pub(super) fn new(dim: usize) -> Self {
        Self {
            cross: vec![0.0; dim],
            products: vec![0.0; dim],
            ..Self::default()
        }
    }

    /// `slopes` holds each row's a·g.
    pub(super) fn add(&mut self, batch: &Batch, alpha: f64, predictors: &[f64], slopes: &[f64]) {
        for (i, (&z, &y)) in predictors.iter().zip(&batch.y).enumerate() {
            let (a, own) = (batch.weight(i), dispersion_slopes(alpha, z, y));
            let each = a * own.first / batch.frequency(i);
            add_scaled(
                &mut self.slopes,
                a,
                &[own.first, own.second, own.first * each],
            );
            add_scaled(&mut self.counts, a, &[y, y * y]);
            batch.add_row(&mut self.cross, a * own.cross, i);
            batch.add_row(&mut self.products, each * slopes[i], i);
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        add_scaled(&mut self.slopes, 1.0, &other.slopes);
        add_scaled(&mut self.counts, 1.0, &other.counts);
        add_scaled(&mut self.cross, 1.0, &other.cross);
        add_scaled(&mut self.products, 1.0, &other.products);
    }

    fn least(&self) -> f64 {
        NEGLIGIBLE * self.counts[0] / self.counts[1]
    }

    /// Whether the counts vary no more than Poisson's, so that the estimate is 0.
    pub(crate) fn is_at_zero(&self, alpha: f64) -> bool {
        self.slopes[0] >= 0.0 && alpha <= 2.0 * self.least()
    }

    /// The next α for a fixed θ, by a guarded Newton step.
    pub(super) fn next(&self, alpha: f64) -> f64 {
        let [first, second, _] = self.slopes;
        let wanted = match second > 0.0 {
            // From the left the loss is convex, so the steps do not overshoot.
            true if first < 0.0 => return alpha - first / second,
            true => alpha - first / second,
            false => alpha * LONGEST_STEP.powf(-first.signum()),
        };
        wanted.max(alpha / LONGEST_STEP).max(self.least())
    }

    /// None unless α is near enough to a minimum for Newton's model to hold.
    pub(super) fn nuisance(&self, alpha: f64, inverse_hessian: &Square) -> Option<Nuisance> {
        let [first, second, squares] = self.slopes;
        let over_second =
            |values: &[f64], sign: f64| values.iter().map(|it| sign * it / second).collect();
        let alone = Alone {
            wanted: alpha - first / second,
            influence: Influence::ByScore {
                alpha,
                factor: -second.recip(),
            },
            variance: squares / (second * second),
            covariance: over_second(&self.products, 1.0),
            response: over_second(&self.cross, -1.0),
        };
        (first.abs() < 0.25 * alpha * second)
            .then(|| Nuisance::new(alone, &self.cross, inverse_hessian))
    }
}
