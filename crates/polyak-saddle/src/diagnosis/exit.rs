//! Whether SGD leaves along a direction of negative curvature, and when.

use polyak_oracle::Draw;

use super::Probe;
use super::curvature::{Curvature, Descent};
use super::gradient::Gradient;
use crate::ExitLaw;
use crate::error::{Error, RunError};
use crate::exit_law::spread_factor;
use crate::linalg::{dot, moved, norm};

/// The way out of a point with confirmed negative curvature.
#[derive(Debug, Clone, PartialEq)]
pub struct Exit {
    direction: Vec<f64>,
    radius: f64,
    noise_to_inject: f64,
    pub(super) variance: f64,
    law: Option<ExitLaw>,
    /// The law if the slope is as large as its confidence limit allows.
    pub(super) fastest_law: Option<ExitLaw>,
    injected_law: ExitLaw,
}

impl Exit {
    /// The unit vector along which SGD leaves soonest or, if it is stuck, along which to inject
    /// noise. It points downhill, where the slope can be measured.
    pub fn direction(&self) -> &[f64] {
        &self.direction
    }

    /// The distance from the crest that counts as having left.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The law of the steps to leave, or none if SGD is stuck.
    ///
    /// A slope that cannot be told from zero is taken as zero.
    pub fn law(&self) -> Option<&ExitLaw> {
        self.law.as_ref()
    }

    /// Whether neither noise nor gradient acts along any descent direction that was found.
    pub fn is_stuck(&self) -> bool {
        self.law.is_none()
    }

    /// A standard deviation for [noise along the direction](crate::methods::Perturbation::directed)
    /// that frees a stuck run quickly, yet spreads it over only a tenth of the radius.
    pub fn noise_to_inject(&self) -> f64 {
        self.noise_to_inject
    }

    /// The law of the steps to leave under that noise alone.
    pub fn injected_law(&self) -> &ExitLaw {
        &self.injected_law
    }

    fn new(
        step: f64,
        descent: &Descent<'_>,
        gradient: &Gradient,
        radius: f64,
    ) -> Result<Self, Error> {
        let Descent { index, ritz, rate } = *descent;
        // An inexact direction picks up a share of the other directions' noise and gradient.
        let leak = (2.0 * ritz.angle)
            .min(0.03 / (ritz.vector.len() as f64).sqrt())
            .max(1e-8);
        let trace = leak * (gradient.variance.estimate + gradient.squared.estimate).sqrt();
        let beyond_leak = |size: f64| if size > trace { size } else { 0.0 };

        let variance = beyond_leak(gradient.covariance[(index, index)].sqrt()).powi(2);
        let slope = gradient.slopes[index];
        let certain = slope.lower > 0.0 || slope.upper < 0.0;
        let law = |slope: f64| match ExitLaw::with_slope(
            step,
            rate,
            variance,
            radius,
            beyond_leak(slope.abs()),
        ) {
            Err(Error::Stuck) => Ok(None),
            law => law.map(Some),
        };
        let injected = (radius / 10.0).powi(2) / spread_factor(step, rate);
        let downhill = if slope.lower > trace { -1.0 } else { 1.0 };
        Ok(Self {
            direction: ritz.vector.iter().map(|entry| downhill * entry).collect(),
            radius,
            noise_to_inject: injected.sqrt(),
            variance,
            law: law(if certain { slope.estimate } else { 0.0 })?,
            fastest_law: law(slope.lower.abs().max(slope.upper.abs()))?,
            injected_law: ExitLaw::new(step, rate, injected, radius)?,
        })
    }

    fn median(&self) -> f64 {
        self.law.map_or(f64::INFINITY, |law| law.median())
    }
}

impl<O: Draw> Probe<'_, O> {
    /// The quickest exit along a confirmed descent direction, if there is one.
    pub(super) fn exit(
        &self,
        curvature: &Curvature,
        gradient: &Gradient,
        batch: &[O::Sample],
    ) -> Result<Option<Exit>, RunError<O::Error>> {
        let tau = self.settings.tau_for(curvature);
        let mut exits = Vec::new();
        if curvature.converged(tau) {
            // Far below τ, a negative curvature may be the error of a difference.
            for descent in curvature.descents(tau / 100.0) {
                let radius = match self.settings.radius {
                    Some(radius) => radius,
                    None => self
                        .linear_reach(&descent, batch)
                        .map_err(RunError::Oracle)?,
                };
                exits.push(Exit::new(self.settings.step, &descent, gradient, radius)?);
            }
        }
        Ok(exits
            .into_iter()
            .min_by(|a, b| a.median().total_cmp(&b.median())))
    }

    /// How far the slope along a descent direction stays within a fifth of linear, on both sides.
    fn linear_reach(&self, descent: &Descent<'_>, batch: &[O::Sample]) -> Result<f64, O::Error> {
        let Descent { ritz, .. } = descent;
        let is_linear = |distance: f64| {
            let [behind, here, ahead] = self.slopes_around(&ritz.vector, distance, batch)?;
            let close = |change: f64| (change / (distance * ritz.value) - 1.0).abs() <= 0.2;
            Ok(close(ahead - here) && close(here - behind))
        };
        // Working outwards keeps the oracle from being asked far outside the region.
        let farthest = 1.0 + norm(self.point);
        let mut reach = farthest / 1024.0;
        while reach < farthest && is_linear(2.0 * reach)? {
            reach *= 2.0;
        }
        for factor in [0.5, 0.25, 0.125].map(f64::exp2) {
            if reach < farthest && is_linear(factor * reach)? {
                reach *= factor;
            }
        }
        Ok(reach)
    }

    /// The batch's slope along `direction` at −`distance`, at the point and at +`distance`.
    fn slopes_around(
        &self,
        direction: &[f64],
        distance: f64,
        batch: &[O::Sample],
    ) -> Result<[f64; 3], O::Error> {
        let sides = [-distance, 0.0, distance].into_iter();
        let points: Vec<f64> = sides
            .flat_map(|side| moved(self.point, side, direction))
            .collect();
        let (mut gradients, mut slopes) = (points.clone(), [0.0; 3]);
        for sample in batch {
            self.oracle.gradients(&points, sample, &mut gradients)?;
            for (slope, gradient) in slopes.iter_mut().zip(gradients.chunks(direction.len())) {
                *slope += dot(gradient, direction) / batch.len() as f64;
            }
        }
        Ok(slopes)
    }
}
