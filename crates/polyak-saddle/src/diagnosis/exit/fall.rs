//! How far the loss falls along a line, as the integral of its slope on fresh samples.

use polyak_oracle::Draw;

use crate::diagnosis::estimate::Tally;
use crate::diagnosis::probe::DEFAULT_SAMPLES;
use crate::diagnosis::{Estimate, Probe};

/// The line is followed for this many times 1 + ‖w‖.
const FARTHEST: f64 = 8.0;
/// The places in a stretch of the line at which the loss is compared.
const PLACES: u32 = 32;

#[derive(Debug, Clone, Copy)]
pub(super) struct Fall {
    /// 1 along the direction, and −1 against it.
    pub(super) side: f64,
    pub(super) depth: Estimate,
    /// The distance at which the loss is lowest.
    pub(super) bottom: f64,
    /// The distance at which it falls fastest, if that is clearly faster than at the point.
    pub(super) steepest: Option<f64>,
}

impl<O: Draw> Probe<'_, O> {
    /// The fall on the downhill side or, if the `slope` is 0, on the side where it is clearly more.
    pub(super) fn best_fall(
        &self,
        direction: &[f64],
        slope: Estimate,
        reach: f64,
    ) -> Result<Fall, O::Error> {
        let is_level = slope.estimate == 0.0;
        let stretches = (FARTHEST * self.extent / reach).log2().max(0.0) as usize + 1;
        let cost = 4 * stretches * if is_level { 2 } else { 1 };
        let wanted = self.given.settings.samples.unwrap_or(DEFAULT_SAMPLES) / 10;
        let samples = self.meter.grant(wanted, cost).max(4);
        let fall = |side: f64| self.fall(direction, side, slope, reach, samples);
        if !is_level {
            return fall(-slope.estimate.signum());
        }
        let (along, against) = (fall(1.0)?, fall(-1.0)?);
        let is_deeper = against.depth.lower > 1.01 * along.depth.upper;
        let alone_bends = against.steepest.is_some() && along.steepest.is_none();
        Ok(if is_deeper || alone_bends {
            against
        } else {
            along
        })
    }

    /// Goes outwards in stretches that double, until the loss clearly rises. Each sample gives the
    /// change of its slope from the point, which cancels most of its noise.
    fn fall(
        &self,
        direction: &[f64],
        side: f64,
        slope: Estimate,
        reach: f64,
        samples: usize,
    ) -> Result<Fall, O::Error> {
        let (level, incline) = (self.given.settings.level, side * slope.estimate);
        let mut fall = Fall {
            side,
            depth: Estimate::around(0.0, 0.0),
            bottom: 0.0,
            steepest: None,
        };
        let (mut from, mut to) = (0.0_f64, reach);
        let (mut rise, mut squared_margin, mut steepening) = (0.0, 0.0, 0.0);
        loop {
            let (mut changes, distances) = (Vec::new(), [from, from.midpoint(to), to]);
            self.for_each_group(samples, 4, samples, |group| {
                let [here] = self.slopes(direction, [0.0], group)?;
                let slopes = self.slopes(direction, distances.map(|it| side * it), group)?;
                changes.push(slopes.map(|slope| side * (slope - here)));
                Ok(())
            })?;
            let tally = |weights: [f64; 3]| -> Tally {
                let weighted = |it: &[f64; 3]| it.iter().zip(weights).map(|(a, b)| a * b).sum();
                changes.iter().map(weighted).collect()
            };
            let over = |share: f64| tally(simpson(share).map(|weight| weight * (to - from)));
            let whole = over(1.0);
            if !(whole.mean() + whole.variance()).is_finite() {
                return Ok(fall);
            }

            let places = (1..=PLACES).map(|place| f64::from(place) / f64::from(PLACES));
            let heights = places.map(|share| {
                let distance = from + share * (to - from);
                (
                    rise + over(share).mean() + incline * distance,
                    share,
                    distance,
                )
            });
            let lowest = heights.min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((height, share, bottom)) = lowest.filter(|it| -it.0 > fall.depth.estimate) {
                let margin = over(share).margin(level).hypot(slope.margin() * bottom);
                fall.depth = Estimate::around(-height, (squared_margin + margin * margin).sqrt());
                fall.bottom = bottom;
            }
            let (middle, end) = (tally([0.0, 1.0, 0.0]), tally([0.0, 0.0, 1.0]));
            for (change, distance) in [(middle, distances[1]), (end, to)] {
                if change.mean() < steepening && change.mean() + 2.0 * change.std_error() < 0.0 {
                    (steepening, fall.steepest) = (change.mean(), Some(distance));
                }
            }
            let rises = incline + end.mean() > end.std_error();
            if rises || 2.0 * to > FARTHEST * self.extent || !self.meter.allows(4 * 4) {
                return Ok(fall);
            }
            rise += whole.mean();
            squared_margin += whole.margin(level).powi(2);
            (from, to) = (to, 2.0 * to);
        }
    }
}

/// The weights of the values at 0, ½ and 1 in the integral of their parabola from 0 to `x`.
fn simpson(x: f64) -> [f64; 3] {
    let (square, cube) = (x * x, 2.0 * x * x * x / 3.0);
    [
        x - 1.5 * square + cube,
        2.0 * (square - cube),
        cube - 0.5 * square,
    ]
}
