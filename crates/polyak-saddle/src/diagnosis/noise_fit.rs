//! β and σ of (16), from the noise at gradients of several sizes.

use polyak_oracle::Draw;

use super::Probe;
use super::probe::DEFAULT_SAMPLES;
use crate::NoiseBound;
use crate::error::{RunError, measured};
use crate::linalg::{moved, random_unit};

/// The probes' distances, as shares of the reach. They crowd where the gradient is small.
const SHARES: [f64; 9] = [0.0, 0.0625, -0.125, 0.1875, -0.25, 0.375, -0.5, 0.75, -1.0];

impl<O: Draw> Probe<'_, O> {
    pub(super) fn fit_noise(&self, reach: f64) -> Result<NoiseBound, RunError<O::Error>> {
        let direction = random_unit(self.point.len(), &[], &mut *self.rng.borrow_mut());
        let samples = self.given.settings.samples.unwrap_or(DEFAULT_SAMPLES);
        let mut moments = Vec::new();
        for share in SHARES {
            let point: Vec<f64> = moved(self.point, share * reach, &direction).collect();
            let gradient = self.gradient(&point, &[], samples)?;
            let fourth = measured("fourth moment of the noise", gradient.fourth_moment.upper)?;
            moments.push((gradient.squared.estimate.powi(2), fourth));
        }
        let (slope, intercept) = lowest_line(&moments);
        Ok(NoiseBound::new(slope.powf(0.25), intercept.sqrt())?)
    }
}

/// The slope and intercept, neither negative, of the line above all `points` whose heights have
/// the least sum relative to theirs. The best line touches two points, or one and an axis.
fn lowest_line(points: &[(f64, f64)]) -> (f64, f64) {
    let with_origin = || points.iter().copied().chain([(0.0, 0.0)]);
    let slopes =
        with_origin().flat_map(|(x, y)| with_origin().map(move |(u, v)| (v - y) / (u - x)));
    let resting = |slope: f64| {
        let intercept = points
            .iter()
            .map(|(x, y)| y - slope * x)
            .fold(0.0, f64::max);
        (slope, intercept)
    };
    let cost = |(slope, intercept): (f64, f64)| -> f64 {
        let noisy = points.iter().filter(|(_, y)| *y > 0.0);
        noisy.map(|(x, y)| (slope * x + intercept) / y).sum()
    };
    let lines = slopes
        .filter(|slope| slope.is_finite() && *slope > 0.0)
        .map(resting);
    lines.fold(resting(0.0), |best, line| {
        if cost(line) < cost(best) { line } else { best }
    })
}
