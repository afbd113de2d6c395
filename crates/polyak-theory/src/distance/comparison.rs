//! Distances between two Gaussians.

use std::fmt;

use faer::MatRef;

use super::gaussian::{Gaussian, Relative};
use crate::error::{Result, require_size};
use crate::matrix::dot;
use crate::normal_cdf;
use crate::special::QuadraticForm;

/// Variances whose ratio is this close to 1 count as equal, and so do brackets this narrow.
const ROUNDING: f64 = 1e-12;

/// Two numbers between which a distance lies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bracket {
    lower: f64,
    upper: f64,
}

impl Bracket {
    fn new(lower: f64, upper: f64) -> Self {
        let upper = upper.min(1.0);
        let lower = if upper - lower <= ROUNDING {
            upper
        } else {
            lower
        };
        Self { lower, upper }
    }

    /// The distance is at least this.
    pub fn lower(&self) -> f64 {
        self.lower
    }

    /// The distance is at most this.
    pub fn upper(&self) -> f64 {
        self.upper
    }

    /// The distance, if the two ends meet.
    pub fn exact(&self) -> Option<f64> {
        (self.lower == self.upper).then_some(self.upper)
    }
}

impl fmt::Display for Bracket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.exact().is_none() {
            self.lower.fmt(f)?;
            f.write_str(" to ")?;
        }
        self.upper.fmt(f)
    }
}

impl Gaussian {
    /// The convex distance (5): the most that the two laws differ on a convex set.
    ///
    /// It is exact, and equals the total variation distance, in one dimension, for equal
    /// covariances, and (to about 10⁻⁹) for equal means when one covariance dominates the other.
    /// Otherwise the lower end is attained by a slab or an ellipsoidal cylinder, and the upper end
    /// bounds the total variation distance. For equal means it never exceeds [`lemma18_bound`].
    ///
    /// # Errors
    /// If the dimensions differ, or the laws are too far apart for double precision.
    pub fn convex_distance(&self, other: &Self) -> Result<Bracket> {
        let relative = self.relative_to(other)?;
        let Relative {
            means, variances, ..
        } = &relative;
        let along_axes = || means.iter().zip(variances).map(|(&m, &v)| on_line(m, v));
        if self.dim() == 1 {
            let exact = on_line(means[0], variances[0]);
            return Ok(Bracket::new(exact, exact));
        }

        let wider = widening(variances.iter().copied());
        let narrower = widening(variances.iter().map(|v| v.recip()));
        let shift = dot(means, means).sqrt();
        let moved = on_line(shift, 1.0);
        let lower = along_axes().fold(wider.max(narrower) - moved, f64::max);
        let spread = (wider + narrower).min(frobenius_bound(variances));
        let upper = (moved + spread).min(along_axes().sum());
        Ok(Bracket::new(
            lower.max(along_shift(&relative, shift)),
            upper,
        ))
    }

    /// The most that two laws on the line differ on a half-line. It sees about half of a
    /// difference in variance.
    ///
    /// # Errors
    /// Unless both laws are one-dimensional, and close enough for double precision.
    pub fn kolmogorov_distance(&self, other: &Self) -> Result<f64> {
        require_size("the Gaussian", self.dim(), 1)?;
        let relative = self.relative_to(other)?;
        let [first, second] = gaps_at_crossings(relative.means[0], relative.variances[0]);
        Ok(first.abs().max(second.abs()))
    }
}

/// Lemma 18's bound (353) on the total variation distance, and so on the convex distance,
/// between N(0, Σ₁) and N(0, Σ₂): 3/2·‖Σ₂^(−½)Σ₁Σ₂^(−½) − I‖_F.
///
/// # Errors
/// Unless both matrices are symmetric, positive definite and of one size.
pub fn lemma18_bound(sigma1: MatRef<'_, f64>, sigma2: MatRef<'_, f64>) -> Result<f64> {
    let relative = Gaussian::centred(sigma1)?.relative_to(&Gaussian::centred(sigma2)?)?;
    Ok(frobenius_bound(&relative.variances))
}

fn frobenius_bound(variances: &[f64]) -> f64 {
    1.5 * variances.iter().fold(0.0, |norm, v| (v - 1.0).hypot(norm))
}

/// The distance between the projections on the line through the two means.
fn along_shift(relative: &Relative, shift: f64) -> f64 {
    if shift == 0.0 {
        return 0.0;
    }
    let axes = relative.means.iter().zip(&relative.variances);
    on_line(shift, axes.map(|(m, v)| (m / shift).powi(2) * v).sum())
}

/// The total variation distance between N(0, I) and N(0, diag(v)) on the axes with v > 1.
/// The first density is the greater one on an ellipsoid, so a convex set attains it.
fn widening(variances: impl Iterator<Item = f64>) -> f64 {
    let wider: Vec<f64> = variances.filter(|&v| v > 1.0 + ROUNDING).collect();
    match wider[..] {
        [] => 0.0,
        [variance] => on_line(0.0, variance),
        _ => {
            let radius = wider.iter().map(|v| v.ln()).sum();
            let standard = QuadraticForm::central(wider.iter().map(|v| (v - 1.0) / v));
            let wide = QuadraticForm::central(wider.iter().map(|v| v - 1.0));
            (standard.cdf(radius) - wide.cdf(radius)).max(0.0)
        }
    }
}

/// The convex distance between N(0, 1) and N(`mean`, `variance`).
fn on_line(mean: f64, variance: f64) -> f64 {
    let [first, second] = gaps_at_crossings(mean, variance);
    (first - second).abs()
}

/// Up to a common sign, the differences between the distribution functions of N(0, 1) and
/// N(`mean`, `variance`) at the two points where their densities cross.
fn gaps_at_crossings(mean: f64, variance: f64) -> [f64; 2] {
    // Make the narrower law the standard one, and measure the other by its own deviation.
    let narrow = variance.min(variance.recip()).max(1e-300);
    let (ratio, shift) = (narrow.sqrt(), mean.abs() / variance.sqrt().max(1.0));
    if shift > 100.0 {
        return [0.0, 1.0];
    }
    // The crossings solve (1 − ratio²)x² + 2·ratio·shift·x = shift² − ln ratio².
    let (square, constant) = (1.0 - narrow, shift * shift - narrow.ln());
    let root = ratio * shift + (shift * shift - square * narrow.ln()).sqrt();
    if root == 0.0 {
        return [0.0; 2];
    }
    [-root / square, constant / root].map(|x| normal_cdf(x) - normal_cdf(ratio * x - shift))
}
