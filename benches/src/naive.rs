use polyak_engine::schedule::{Polynomial, Schedule};
use polyak_engine::{Multipliers, WeightLaw};

use crate::Regression;

/// The replicas as one would first write them: a loop over replicas inside a loop over rows.
///
/// It takes the kernel's own two-point weights, so that only the recursion is compared.
pub struct NaiveReplicas {
    schedule: Polynomial,
    multipliers: Multipliers,
    steps: u64,
    weights: Vec<f64>,
    iterates: Vec<f64>,
    sums: Vec<f64>,
}

impl NaiveReplicas {
    /// Replicas that start at zero.
    pub fn new(dim: usize, replicas: usize, schedule: Polynomial) -> Self {
        Self {
            schedule,
            multipliers: Multipliers::new(WeightLaw::default(), 0),
            steps: 0,
            weights: vec![0.0; replicas],
            iterates: vec![0.0; replicas * dim],
            sums: vec![0.0; replicas * dim],
        }
    }

    /// Takes every replica through `rows`, under the loss with this `slope(z, y)`.
    pub fn push(&mut self, rows: &Regression, slope: impl Fn(f64, f64) -> f64) {
        for (x, &y) in rows.x.chunks_exact(rows.dim).zip(&rows.y) {
            self.steps += 1;
            let step = self.schedule.step(self.steps);
            self.multipliers.fill(self.steps, &mut self.weights);
            let paths = self
                .iterates
                .chunks_exact_mut(rows.dim)
                .zip(self.sums.chunks_exact_mut(rows.dim));
            for ((iterate, sum), weight) in paths.zip(&self.weights) {
                let z = iterate.iter().zip(x).map(|(theta, x)| theta * x).sum();
                let length = step * weight * slope(z, y);
                for ((theta, sum), x) in iterate.iter_mut().zip(sum).zip(x) {
                    *sum += *theta;
                    *theta -= length * x;
                }
            }
        }
        std::hint::black_box(&self.sums);
    }
}
