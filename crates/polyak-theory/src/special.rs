//! Distribution functions of Gaussians and of their quadratic forms.

use std::f64::consts::{PI, SQRT_2};

use faer::c64;

/// Φ(x), the standard normal distribution function.
pub fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x / SQRT_2)
}

/// The least x ≥ 0 at which `reached` holds, given that it goes on holding. Infinite if none.
pub(crate) fn first_where(reached: impl Fn(f64) -> bool) -> f64 {
    if reached(0.0) {
        return 0.0;
    }
    let (mut low, mut high) = (0.0, 1.0_f64);
    while high.is_finite() && !reached(high) {
        (low, high) = (high, 2.0 * high);
    }
    loop {
        let middle = f64::midpoint(low, high);
        if middle <= low || middle >= high {
            return high;
        }
        *(if reached(middle) { &mut high } else { &mut low }) = middle;
    }
}

/// Σ (σⱼZⱼ + mⱼ)² for independent standard normal Zⱼ, held as the pairs (σⱼ², mⱼ²).
pub(crate) struct QuadraticForm(Vec<(f64, f64)>);

impl QuadraticForm {
    pub(crate) fn new(variances: &[f64], means: &[f64]) -> Self {
        let terms = variances.iter().zip(means);
        Self(terms.map(|(&v, m)| (v.max(0.0), m * m)).collect())
    }

    pub(crate) fn central(variances: impl Iterator<Item = f64>) -> Self {
        Self(variances.map(|variance| (variance, 0.0)).collect())
    }

    /// P(form ≤ t) to about 10⁻⁹: the Bromwich integral of its Laplace transform, by the
    /// trapezoidal rule, with the alternating tail summed by repeated averaging.
    pub(crate) fn cdf(&self, t: f64) -> f64 {
        /// The rule's error is e^(−DAMPING), and rounding is amplified by e^(DAMPING/2).
        const DAMPING: f64 = 24.0;
        const AVERAGED: usize = 20;

        let terms = || self.0.iter().map(|&(v, m)| (v / t, m / t));
        let mean: f64 = terms().map(|(v, m)| v + m).sum();
        let variance: f64 = terms().map(|(v, m)| 2.0 * v * (v + 2.0 * m)).sum();
        let sd = variance.sqrt();
        // So far below the mean, the probability is under 10⁻¹⁰, and the transform would overflow.
        if mean > 1e20 || !sd.is_finite() || (1.0 - mean).abs() >= 50.0 * sd {
            return f64::from(mean <= 1.0);
        }
        let term = |k: usize| {
            let s = c64::new(DAMPING / 2.0, PI * k as f64);
            let exponent: c64 = terms()
                .map(|(v, m)| {
                    let stretch = 1.0 + 2.0 * v * s;
                    -0.5 * stretch.ln() - m * s / stretch
                })
                .sum();
            ((exponent + s).exp() / s).re
        };
        let direct = 40 + (3.0 / sd).min(1e6) as usize;
        let mut sum = 0.5 * term(0) + (1..direct).map(term).sum::<f64>();
        let mut partial: [f64; AVERAGED] = std::array::from_fn(|k| {
            sum += term(direct + k);
            sum
        });
        for length in (1..AVERAGED).rev() {
            for k in 0..length {
                partial[k] = f64::midpoint(partial[k], partial[k + 1]);
            }
        }
        partial[0].clamp(0.0, 1.0)
    }

    pub(crate) fn quantile(&self, level: f64) -> f64 {
        first_where(|t| self.cdf(t) >= level)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_far_from_zero_is_resolved_however_narrow_it_is() {
        for mean in [10.0, 100.0, 1000.0] {
            let form = QuadraticForm::new(&[1.0], &[mean]);
            // (Z + m)² ≤ (m + z)² just when Z ≤ z, but for a tail under 10⁻⁸⁰.
            for (z, expected) in [(-2.0, 0.022_750_132), (0.0, 0.5), (1.0, 0.841_344_746)] {
                let found = form.cdf((mean + z) * (mean + z));
                assert!((found - expected).abs() < 1e-7, "{mean} {z}: {found}");
            }
        }
    }
}
