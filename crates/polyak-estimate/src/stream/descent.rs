//! Preconditioned SGD from a pilot, on the engine.
//!
//! The engine is handed each path's direction P·g, so its checks see the samples' influence on each
//! coordinate, whatever the columns' units. Beside it, each sample's gradient is linearised about
//! the running average. The sums of those lines renew P, and close the estimate.

use std::convert::Infallible;

use faer::Mat;
use polyak_engine::oracle::Oracle;
use polyak_engine::schedule::{Averaging, Schedule};
use polyak_engine::{Block, Multipliers, Settings, Sgd, WeightLaw};

use super::StreamSettings;
use super::frame::Frame;
use super::tally::Tally;
use crate::common::{GAMMA, add_scaled, dot, moved};
use crate::error::{Error, Obstacle, Result};
use crate::linalg::{as_columns, columns, inverse, norm, times, transposed_times};
use crate::sanity;
use crate::search::Minimum;

/// A sample is outlying if its own curvature, under the greatest weight, makes the step overshoot,
const MOST_LEVERAGE: f64 = 1.0 / 3.0;
/// or if the step is longer than this many standard errors.
const LONGEST_STEP: f64 = 1.5;

/// An oracle whose sample is the list of its gradients.
pub(crate) struct Given(pub(crate) usize);

impl Oracle for Given {
    type Sample = Vec<f64>;
    type Error = Infallible;

    fn dim(&self) -> usize {
        self.0
    }

    fn gradient(&self, theta: &[f64], given: &Vec<f64>, out: &mut [f64]) -> Result<(), Infallible> {
        self.gradients(theta, given, out)
    }

    /// The last is for the engine's anchor, which only dependent samples have.
    fn gradients(&self, _: &[f64], given: &Vec<f64>, out: &mut [f64]) -> Result<(), Infallible> {
        out.copy_from_slice(&given[..out.len()]);
        Ok(())
    }
}

/// 1/k over the pilot's m samples, which makes each path a running mean, and then (m/k)^¾/m.
pub(crate) struct Steps(pub(crate) u64);

impl Schedule for Steps {
    fn step(&self, k: u64) -> f64 {
        let (k, m) = (k as f64, self.0 as f64);
        if k <= m {
            k.recip()
        } else {
            (m / k).powf(GAMMA) / m
        }
    }
}

/// The samples' pulls as straight lines in u, summed.
pub(crate) struct Lines {
    /// Their value at u = 0.
    pub(crate) intercept: Vec<f64>,
    /// The Jacobian of the samples that the paths stepped on, and that of the outlying ones.
    pub(crate) jacobian: Mat<f64>,
    pub(crate) outlying_jacobian: Mat<f64>,
    /// For each replica, Σ(w − 1)·pull over the outlying ones.
    pub(crate) outlying_pulls: Mat<f64>,
}

pub(crate) struct Descent {
    pub(crate) settings: StreamSettings,
    pub(crate) frame: Frame,
    pub(crate) sgd: Sgd<Given, Steps>,
    pub(crate) lines: Lines,
    pub(crate) tally: Tally,
    /// The inverse of the mean Jacobian J, as it was after so many samples.
    pub(crate) inverse: Mat<f64>,
    pub(crate) renewed_at: u64,
    /// BJ⁻¹, which turns a pull into a direction.
    pub(crate) response: Mat<f64>,
}

impl Descent {
    /// The pilot's samples are still to be [replayed](Self::replay).
    pub(super) fn new(minimum: &Minimum, pilot: u64, settings: StreamSettings) -> Result<Self> {
        let frame = Frame::new(minimum, pilot)?;
        let (rank, jacobian) = (frame.rank(), &minimum.curvature.jacobian);
        let inverse = inverse(jacobian).ok_or(Obstacle::Saddle)?;
        let response = &frame.basis * &inverse;
        let noisy = response.subcols(0, frame.noisy);
        let mut run = Settings::new(Steps(pilot))
            .averaging(Averaging::efficient(0))
            .replicas(settings.replicas)
            .seed(settings.seed);
        if settings.dependent {
            run = run.dependent();
        }
        Ok(Self {
            settings,
            sgd: Sgd::new(Given(frame.dim()), run).map_err(Error::from)?,
            lines: Lines {
                intercept: vec![0.0; rank],
                jacobian: jacobian * pilot as f64,
                outlying_jacobian: Mat::zeros(rank, rank),
                outlying_pulls: Mat::zeros(rank, settings.replicas),
            },
            tally: Tally::new(noisy.row_iter().map(|row| row.norm_l2()).collect()),
            inverse,
            renewed_at: pilot,
            response,
            frame,
        })
    }

    /// The main path, and then the replicas.
    fn paths(&self) -> impl Iterator<Item = &[f64]> {
        let replicas = self.sgd.replica_iterates().chunks_exact(self.frame.dim());
        std::iter::once(self.sgd.iterate()).chain(replicas)
    }

    /// Steps on a sample of the pilot, whose `gradient` at the centre is taken to have the mean slope.
    /// That gives the replicas the pilot's uncertainty, and shows its samples to the engine's checks.
    pub(super) fn replay(&mut self, gradient: &[f64], cluster: Option<u64>) -> Result<(), Error> {
        let pull = transposed_times(&self.frame.basis, gradient);
        let influence = times(&self.response, &pull);
        let mut directions = [self.sgd.iterate(), self.sgd.replica_iterates()].concat();
        for direction in directions.chunks_exact_mut(influence.len()) {
            add_scaled(direction, 1.0, &influence);
        }
        self.advance(directions, &influence, cluster)?;
        self.tally.add(&influence, cluster);
        add_scaled(&mut self.lines.intercept, 1.0, &pull);
        Ok(())
    }

    /// Where the next sample's gradients are needed: on each path, at the average, and a step to
    /// either side of that along each column of the basis.
    pub(super) fn points(&self) -> Vec<f64> {
        let frame = &self.frame;
        let mut points = [self.sgd.iterate(), self.sgd.replica_iterates()].concat();
        for point in points.chunks_exact_mut(frame.dim()) {
            add_scaled(point, 1.0, &frame.centre);
        }
        let average = frame.theta(&self.sgd.average());
        points.extend(&average);
        for (column, &step) in columns(&frame.basis).zip(&frame.steps) {
            for step in [step, -step] {
                points.extend(average.iter().zip(column).map(|(a, b)| a + step * b));
            }
        }
        points
    }

    /// Steps on a later sample, given its gradients at the [`points`](Self::points).
    pub(super) fn step(&mut self, gradients: &[f64], cluster: Option<u64>) -> Result<(), Error> {
        let (frame, sample) = (&self.frame, self.sgd.steps() + 1);
        let (dim, rank, paths) = (frame.dim(), frame.rank(), self.settings.replicas + 1);
        sanity::require_bounded(&gradients[paths * dim..][..dim], &[sample as usize - 1])?;
        let pulls = frame.basis.transpose() * as_columns(gradients, dim);
        let (pull, average) = (pulls.col_as_slice(paths), self.sgd.average());
        let influence = times(&self.response, pull);
        let jacobian = Mat::from_fn(rank, rank, |l, k| {
            let [ahead, behind] = [1, 2].map(|side| pulls[(l, paths + 2 * k + side)]);
            let slope = (ahead - behind) / (2.0 * frame.steps[k]);
            if slope.is_finite() { slope } else { 0.0 }
        });

        let step = Steps(frame.pilot).step(sample);
        let is_within = |pull: &[f64], std_errors: f64| {
            step * (sample as f64).sqrt() * norm(&pull[..frame.noisy]) <= std_errors
        };
        let leverage: f64 = (0..rank)
            .map(|k| self.inverse.row(k) * jacobian.col(k))
            .sum();
        let ordinary = step * leverage.abs() <= MOST_LEVERAGE && is_within(pull, LONGEST_STEP);
        let offset = transposed_times(&frame.dual, &average);
        let intercept = moved(pull, -1.0, &times(&jacobian, &offset));

        if ordinary {
            let mut directions = Vec::with_capacity((paths + 1) * dim);
            let exact = &self.response * pulls.subcols(0, paths);
            for ((path, own), exact) in self.paths().zip(columns(&pulls)).zip(columns(&exact)) {
                // A path that has left θ's domain, or is near its edge, is drawn back in a line.
                match is_within(own, 2.0 * LONGEST_STEP) && dot(exact, exact).is_finite() {
                    true => directions.extend(exact),
                    false => {
                        directions.extend(moved(&influence, 1.0, &moved(path, -1.0, &average)))
                    }
                }
            }
            self.advance(directions, &influence, cluster)?;
            self.lines.jacobian += jacobian;
        } else {
            self.advance(vec![0.0; paths * dim], &vec![0.0; dim], cluster)?;
            self.set_aside(pull, &jacobian, cluster);
        }
        self.tally.add(&influence, cluster);
        add_scaled(&mut self.lines.intercept, 1.0, &intercept);
        if sample >= self.renewed_at + self.renewed_at / 4 {
            self.renew();
        }
        Ok(())
    }

    fn advance(
        &mut self,
        mut directions: Vec<f64>,
        at_average: &[f64],
        cluster: Option<u64>,
    ) -> Result<(), Error> {
        directions.extend(at_average);
        let stepped = match cluster {
            Some(cluster) => self.sgd.push_keyed(&directions, cluster),
            None => self.sgd.push(&directions),
        };
        stepped.map_err(|polyak_engine::RunError::Engine(error)| error.into())
    }

    /// The paths stand still for an outlying sample. Its weights are kept, to be added at the end.
    fn set_aside(&mut self, pull: &[f64], jacobian: &Mat<f64>, cluster: Option<u64>) {
        let key = match self.settings.dependent {
            true => Block::containing(self.sgd.steps()).start(),
            false => cluster.unwrap_or(self.sgd.steps()),
        };
        let mut weights = vec![0.0; self.settings.replicas];
        Multipliers::new(WeightLaw::default(), self.settings.seed).fill(key, &mut weights);
        for (replica, weight) in weights.iter().enumerate() {
            let sums = self.lines.outlying_pulls.col_as_slice_mut(replica);
            add_scaled(sums, weight - 1.0, pull);
        }
        self.lines.outlying_jacobian += jacobian;
    }

    fn renew(&mut self) {
        self.renewed_at = self.sgd.steps();
        if let Some(inverse) = inverse(&(&self.lines.jacobian / self.renewed_at as f64)) {
            self.response = &self.frame.basis * &inverse;
            self.inverse = inverse;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_make_a_running_mean_of_the_pilot_and_then_fall_more_slowly() {
        let steps = [1, 4, 100, 1600].map(|k| Steps(100).step(k));
        assert_eq!(steps, [1.0, 0.25, 0.01, 0.01 / 8.0]);
    }
}
