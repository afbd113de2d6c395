use faer::{Mat, MatRef};

use crate::error::{self, Error};
use crate::linalg::{Eigen, add_scaled, check_symmetric, dot};

/// The exact moments of the short-term model (44), which freezes the Hessian H and the
/// gradient g at a point w₀:
///
/// x ← (I − μH)x + μg + μs, from x = 0.
///
/// The deviation x is w₀ − w′ (45). The noise s has covariance R + β²∇∇ᵀ, where ∇ = g − Hx is
/// the model's gradient. To run the model beside a real path, see [`Coupled`](crate::Coupled).
#[derive(Debug, Clone)]
pub struct ShortTermModel {
    step: f64,
    relative: f64,
    hessian: Eigen,
    // Both in the Hessian's eigenbasis, where each entry of the moments evolves on its own (104).
    gradient: Vec<f64>,
    noise: Mat<f64>,
}

/// The moments of the deviation x after some steps of a [`ShortTermModel`].
#[derive(Debug, Clone, PartialEq)]
pub struct ShortTermMoments {
    mean: Vec<f64>,
    covariance: Mat<f64>,
}

impl ShortTermModel {
    /// The model for the step size μ, the Hessian H, the gradient g and the noise covariance R.
    ///
    /// # Errors
    /// Unless μ is positive, the sizes agree, H is symmetric and R is a covariance.
    pub fn new(
        step: f64,
        hessian: MatRef<'_, f64>,
        gradient: &[f64],
        noise_covariance: MatRef<'_, f64>,
    ) -> Result<Self, Error> {
        let dim = hessian.nrows();
        let hessian = Eigen::new("hessian", hessian)?;
        error::vector("gradient", gradient, dim)?;
        check_symmetric("noise_covariance", noise_covariance, dim)?;
        Eigen::of_covariance("noise_covariance", noise_covariance)?;
        Ok(Self {
            step: error::positive("step", step)?,
            relative: 0.0,
            gradient: (0..dim).map(|i| dot(hessian.vector(i), gradient)).collect(),
            noise: hessian.vectors.transpose() * noise_covariance * &hessian.vectors,
            hessian,
        })
    }

    /// Sets β, which is 0 at first.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn relative_noise(mut self, relative: f64) -> Result<Self, Error> {
        self.relative = error::non_negative("relative", relative)?;
        Ok(self)
    }

    /// The mean and the covariance of x after `steps` steps, in time logarithmic in `steps`.
    ///
    /// # Errors
    /// If so many steps make the moments overflow.
    pub fn moments(&self, steps: u64) -> Result<ShortTermMoments, Error> {
        let dim = self.gradient.len();
        let mut mean = vec![0.0; dim];
        for i in 0..dim {
            add_scaled(&mut mean, self.mean(i, steps), self.hessian.vector(i));
        }
        let basis = &self.hessian.vectors;
        let rotated = Mat::from_fn(dim, dim, |i, j| self.covariance(i, j, steps));
        let covariance = basis * rotated * basis.transpose();
        let moments = ShortTermMoments { mean, covariance };
        within_range(moments.mean_square(), steps)?;
        Ok(moments)
    }

    /// E[−gᵀx + xᵀHx/2]: the expected change of the quadratic risk (95) after `steps` steps.
    ///
    /// # Errors
    /// If so many steps make it overflow.
    pub fn risk_change(&self, steps: u64) -> Result<f64, Error> {
        let along = |i: usize| {
            let mean = self.mean(i, steps);
            let square = mean * mean + self.covariance(i, i, steps);
            self.hessian.values[i] * square / 2.0 - self.gradient[i] * mean
        };
        within_range((0..self.gradient.len()).map(along).sum(), steps)
    }

    /// The eigenvalue of I − μH along direction `i`.
    fn factor(&self, i: usize) -> f64 {
        1.0 - self.step * self.hessian.values[i]
    }

    fn mean(&self, i: usize, steps: u64) -> f64 {
        self.step * self.gradient[i] * geometric_sum(self.factor(i), 1.0, steps)
    }

    fn covariance(&self, i: usize, j: usize, steps: u64) -> f64 {
        let relative = (self.step * self.relative).powi(2);
        let decay = self.factor(i) * self.factor(j);
        let growth = decay + relative * self.hessian.values[i] * self.hessian.values[j];
        let absolute = self.step.powi(2) * self.noise[(i, j)];
        absolute * geometric_sum(growth, 1.0, steps)
            + relative * self.gradient[i] * self.gradient[j] * geometric_sum(growth, decay, steps)
    }
}

impl ShortTermMoments {
    /// E x (99).
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The covariance of x.
    pub fn covariance(&self) -> MatRef<'_, f64> {
        self.covariance.as_ref()
    }

    /// E‖x‖², which (50) bounds.
    pub fn mean_square(&self) -> f64 {
        dot(&self.mean, &self.mean) + self.covariance.diagonal().column_vector().sum()
    }

    /// E‖x‖⁴ if x is Gaussian, as it is when the noise is Gaussian and β = 0.
    pub fn gaussian_fourth_moment(&self) -> f64 {
        let column =
            |(j, mean): (usize, &f64)| mean * dot(self.covariance.col_as_slice(j), &self.mean);
        let along_mean: f64 = self.mean.iter().enumerate().map(column).sum();
        self.mean_square().powi(2) + 2.0 * self.covariance.squared_norm_l2() + 4.0 * along_mean
    }
}

fn within_range(moment: f64, steps: u64) -> Result<f64, Error> {
    let allowed = "few enough for the moments to stay finite";
    error::require("steps", steps as f64, moment.is_finite(), allowed).map(|_| moment)
}

/// The sum of aⁿ⁻¹⁻ᵏbᵏ over k < n, by doubling: the closed form cancels when a is near b.
fn geometric_sum(a: f64, b: f64, n: u64) -> f64 {
    let (mut sum, mut a_power, mut b_power) = (0.0, 1.0, 1.0);
    for bit in (0..u64::BITS - n.leading_zeros()).rev() {
        sum *= a_power + b_power;
        (a_power, b_power) = (a_power * a_power, b_power * b_power);
        if n >> bit & 1 == 1 {
            sum = a * sum + b_power;
            (a_power, b_power) = (a_power * a, b_power * b);
        }
    }
    sum
}
