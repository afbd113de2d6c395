//! The convex distance on the line, where the convex sets are the intervals.

use std::f64::consts::FRAC_PI_2;

use crate::error::{Result, require, require_finite, require_size};
use crate::{Gaussian, normal_cdf};

/// A distance measured on samples.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SampleDistance {
    pub(super) value: f64,
    pub(super) noise_floor: f64,
}

impl SampleDistance {
    /// The measured distance.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// What large independent samples of these sizes measure on average when the laws agree.
    /// A value that is not well above it says nothing about the distance.
    pub fn noise_floor(&self) -> f64 {
        self.noise_floor
    }

    /// The range of a Brownian bridge has the mean √(π/2).
    fn from_range(range: Range, inverse_size: f64) -> Self {
        Self {
            value: range.high.gap - range.low.gap,
            noise_floor: (FRAC_PI_2 * inverse_size).sqrt(),
        }
    }
}

/// Kuiper's statistic, sup(F − G) − inf(F − G): the convex distance between two samples on the line.
///
/// # Errors
/// If a sample is empty or not finite.
pub fn kuiper(first: &[f64], second: &[f64]) -> Result<SampleDistance> {
    require_sample(first)?;
    require_sample(second)?;
    let inverse_size = (first.len() as f64).recip() + (second.len() as f64).recip();
    let range = Range::between(first.to_vec(), second.to_vec());
    Ok(SampleDistance::from_range(range, inverse_size))
}

/// The convex distance between a sample on the line and a Gaussian.
///
/// # Errors
/// If the sample is empty or not finite, or the law is not one-dimensional.
pub fn kuiper_to_gaussian(sample: &[f64], law: &Gaussian) -> Result<SampleDistance> {
    require_sample(sample)?;
    require_size("the Gaussian", law.dim(), 1)?;
    let (mean, sd) = (law.mean()[0], law.covariance()[(0, 0)].sqrt());
    let (size, mut range) = (sample.len() as f64, Range::default());
    for (rank, x) in sorted(sample.to_vec()).into_iter().enumerate() {
        let below = rank as f64 / size - normal_cdf((x - mean) / sd);
        range.include(x, below);
        range.include(x, below + size.recip());
    }
    Ok(SampleDistance::from_range(range, size.recip()))
}

fn require_sample(sample: &[f64]) -> Result<()> {
    require("a sample's size", 0.0, !sample.is_empty(), "at least 1")?;
    require_finite("a value of the sample", sample)
}

fn sorted(mut sample: Vec<f64>) -> Vec<f64> {
    sample.sort_unstable_by(f64::total_cmp);
    sample
}

/// A value of F − G, and where it is taken.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extreme {
    pub(super) at: f64,
    pub(super) gap: f64,
}

impl Default for Extreme {
    fn default() -> Self {
        let at = f64::NEG_INFINITY;
        Self { at, gap: 0.0 }
    }
}

/// The least and the greatest value of F − G.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Range {
    pub(super) low: Extreme,
    pub(super) high: Extreme,
}

impl Range {
    pub(super) fn between(first: Vec<f64>, second: Vec<f64>) -> Self {
        let samples = [sorted(first), sorted(second)];
        let (mut range, mut passed) = (Self::default(), [0, 0]);
        while let (Some(x), Some(y)) = (samples[0].get(passed[0]), samples[1].get(passed[1])) {
            let at = x.min(*y);
            // Ties move both functions at once. A NaN is passed too, so the walk always ends.
            let [f, g] = [0, 1].map(|side| {
                let (sample, passed) = (&samples[side], &mut passed[side]);
                let rest = sample[*passed..].iter();
                *passed += rest.take_while(|&&x| x <= at || x.is_nan()).count();
                *passed as f64 / sample.len() as f64
            });
            range.include(at, f - g);
        }
        range
    }

    fn include(&mut self, at: f64, gap: f64) {
        if gap < self.low.gap {
            self.low = Extreme { at, gap };
        } else if gap > self.high.gap {
            self.high = Extreme { at, gap };
        }
    }
}
