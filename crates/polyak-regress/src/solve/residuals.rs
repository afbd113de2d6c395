//! The scales that quantile and Huber loss take from the residuals.

use polyak_oracle::Loss;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::data::{Batch, View};
use crate::error::{Error, Result};
use crate::family::HUBER_TUNING;

/// The most rows whose residuals are sorted: more than any pilot holds.
const SAMPLE_ROWS: u64 = 1 << 17;

/// The interquartile range of the normal law.
const NORMAL_IQR: f64 = 1.35;

/// A spread below this share of the predictors' size is rounding error.
const ROUNDING: f64 = 1e-14;

/// How fast the bandwidth shrinks with the rows: for smoothing the loss, and for a density.
pub(crate) const SMOOTHING_RATE: f64 = 0.4;
pub(crate) const DENSITY_RATE: f64 = 0.3;

/// The sorted y − z of a sample of rows.
pub(crate) struct Residuals {
    sorted: Vec<f64>,
    dim: usize,
    resolution: f64,
}

impl Residuals {
    /// Those of the first rows, of which there must be one.
    pub(crate) fn of(rows: &View<'_>, theta: &[f64]) -> Result<Self> {
        let (sample, _) = rows.split_at(SAMPLE_ROWS);
        let (mut sorted, mut size) = (Vec::new(), 0.0);
        let add = |(residuals, size): &mut (Vec<f64>, f64), batch: &Batch| {
            let mut predictors = Vec::new();
            batch.predictors(theta, &mut predictors);
            residuals.extend(batch.y.iter().zip(&predictors).map(|(y, z)| y - z));
            *size += predictors.iter().map(|z| z.abs()).sum::<f64>();
        };
        sample.fold(0, Default::default, add, |part| {
            sorted.extend(part.0);
            size += part.1;
        })?;
        sorted.sort_unstable_by(f64::total_cmp);
        let resolution = (ROUNDING * size / sorted.len() as f64).max(1e-100);
        Ok(Self {
            sorted,
            dim: theta.len(),
            resolution,
        })
    }

    pub(crate) fn quantile(&self, p: f64) -> f64 {
        let place = p * (self.sorted.len() - 1) as f64;
        let (low, high) = (
            self.sorted[place.floor() as usize],
            self.sorted[place.ceil() as usize],
        );
        low + place.fract() * (high - low)
    }

    /// Half the distance between the quantiles τ ± δ, where δ shrinks as a power of the `rows`
    /// that the kernel will be summed over.
    pub(crate) fn bandwidth(&self, tau: f64, rows: u64, rate: f64) -> f64 {
        let (rows, normal) = (rows as f64, Normal::standard());
        let shrinkage = ((self.dim as f64 + rows.ln()) / rows).powf(rate);
        let delta = (shrinkage * normal.pdf(normal.inverse_cdf(tau))).min(0.9 * tau.min(1.0 - tau));
        let half_distance = 0.5 * (self.quantile(tau + delta) - self.quantile(tau - delta));
        half_distance
            .max(1e-3 * self.typical_size())
            .max(self.resolution)
    }

    /// The mean size, without the outer twentieths: wild outcomes must not set the bandwidth.
    fn typical_size(&self) -> f64 {
        let cut = self
            .sorted
            .len()
            .div_ceil(20)
            .min((self.sorted.len() - 1) / 2);
        let trimmed = mean_size(&self.sorted[cut..self.sorted.len() - cut]);
        if trimmed > self.resolution {
            trimmed
        } else {
            mean_size(&self.sorted)
        }
    }

    /// Huber's loss with the threshold that suits these residuals.
    pub(crate) fn huber(&self) -> Result<Loss> {
        let spread = self.quantile(0.75) - self.quantile(0.25);
        if spread <= self.resolution {
            return Err(Error::data(
                "half of the residuals or more are equal, so their interquartile range is 0 and \
                 gives Huber's loss no threshold; set the threshold, or use the linear family",
            ));
        }
        Ok(Loss::huber(HUBER_TUNING * spread / NORMAL_IQR)?)
    }
}

fn mean_size(values: &[f64]) -> f64 {
    values.iter().map(|value| value.abs()).sum::<f64>() / values.len() as f64
}
