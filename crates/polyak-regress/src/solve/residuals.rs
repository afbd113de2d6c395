//! The scales that quantile and Huber loss take from the residuals.

use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::data::{Batch, View};
use crate::error::{Error, Result};
use crate::family::{Family, HUBER_TUNING, Loss, Objective, kernel};
use crate::linalg::{Square, add_scaled, dot};

/// The most rows whose residuals are sorted: more than any pilot holds.
const SAMPLE_ROWS: u64 = 1 << 17;

/// Huber's threshold in interquartile ranges, of which the normal law's is 1.35.
pub(super) const THRESHOLD_IN_RANGES: f64 = HUBER_TUNING / 1.35;

/// The rounds that fit the rows' spreads, each of which can shrink one tenfold.
const SPREAD_ROUNDS: usize = 3;

/// A spread below this share of the predictors' size is rounding error.
const ROUNDING: f64 = 1e-14;

/// How fast the bandwidth shrinks with the rows: for smoothing the loss, and for a density.
pub(crate) const SMOOTHING_RATE: f64 = 0.4;
pub(crate) const DENSITY_RATE: f64 = 0.3;

/// The sorted y − z of a sample of rows, each over its row's spread.
pub(crate) struct Residuals {
    sorted: Vec<f64>,
    dim: usize,
    resolution: f64,
}

impl Residuals {
    /// Those of the first rows, of which there must be one.
    pub(crate) fn of(rows: &View<'_>, objective: &Objective, theta: &[f64]) -> Result<Self> {
        let (sample, _) = rows.split_at(SAMPLE_ROWS);
        let (mut sorted, mut size) = (Vec::new(), 0.0);
        let add = |(residuals, size): &mut (Vec<f64>, f64), batch: &Batch| {
            let mut predictors = Vec::new();
            batch.predictors(theta, &mut predictors);
            let residual =
                |i: usize| (batch.y[i] - predictors[i]) / objective.spread_at(batch.row(i));
            residuals.extend((0..batch.rows()).map(residual));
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

    /// The density at the quantile `tau` over a kernel's estimate of it, if its logarithm is linear
    /// there. In a tail, the kernel reaches into the far denser middle.
    pub(super) fn kernel_factor(&self, tau: f64, bandwidth: f64) -> f64 {
        let (centre, mut mass, mut moment) = (self.quantile(tau), f64::MIN_POSITIVE, 0.0);
        for distance in self.sorted.iter().map(|it| (it - centre) / bandwidth) {
            let height = kernel(distance, 1.0);
            (mass, moment) = (mass + height, moment + height * distance);
        }
        (-0.5 * (moment / mass).powi(2)).exp()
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
        Loss::new(Family::Huber, THRESHOLD_IN_RANGES * spread)
    }
}

/// Fits the rows' spreads, by regressing the logarithms of the residuals' sizes on the columns.
/// One bandwidth for all would see too few rows wherever the outcome is spread widely. The XᵀX of
/// an `average_row` of weight 1 is added, in case the sample misses a level.
pub(super) fn fit_spread(
    objective: &mut Objective,
    rows: &View<'_>,
    theta: &[f64],
    average_row: &Square,
) -> Result<()> {
    let (sample, dim) = (rows.split_at(SAMPLE_ROWS).0, theta.len());
    let mut gram = average_row.clone();
    let add = |gram: &mut Square, batch: &Batch| gram.add_outer(&batch.x, &vec![1.0; batch.rows()]);
    sample.fold(
        dim * dim,
        || Square::zeros(dim),
        add,
        |part| gram.add_scaled(1.0, &part),
    )?;
    let inverse = gram.approximate_inverse()?;

    objective.spread = vec![0.0; dim];
    for _ in 0..SPREAD_ROUNDS {
        let residuals = Residuals::of(&sample, objective, theta)?;
        // The fit passes through some rows, whose logarithms would be infinite.
        let least = (0.1 * residuals.typical_size()).max(residuals.resolution);
        let size = |residual: f64| (residual.abs() + least).ln();
        let mean = residuals.sorted.iter().map(|&it| size(it)).sum::<f64>() / sample.rows() as f64;
        let mut products = vec![0.0; dim];
        let add = |products: &mut Vec<f64>, batch: &Batch| {
            for (i, x) in batch.x.chunks_exact(dim).enumerate() {
                let residual = batch.y[i] - dot(x, theta) - batch.offset(i);
                add_scaled(products, size(residual / objective.spread_at(x)) - mean, x);
            }
        };
        sample.fold(
            dim,
            || vec![0.0; dim],
            add,
            |part| add_scaled(&mut products, 1.0, &part),
        )?;
        add_scaled(&mut objective.spread, 1.0, &inverse.apply(&products));
    }
    Ok(())
}

fn mean_size(values: &[f64]) -> f64 {
    values.iter().map(|value| value.abs()).sum::<f64>() / values.len() as f64
}
