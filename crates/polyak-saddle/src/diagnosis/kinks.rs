//! Looking for jumps of the gradient, which exact Hessian products pass over in silence.

use polyak_oracle::Draw;

use super::Probe;
use super::differences::bend;
use super::samples::Group;
use super::verdict::Kinks;
use crate::linalg::{distance, norm, random_unit};

/// The gradients that the search may take, and that one sample may need.
const ALLOWANCE: u64 = 200;
const ONE_SAMPLE: usize = 48;
/// A change within this share of 1 + ‖w‖ counts as a jump.
const NARROW: f64 = 1e-5;

impl<O: Draw> Probe<'_, O> {
    /// The kinks that the differences met, or that lie close by along a random line.
    pub(super) fn kinks_nearby(&self) -> Result<Kinks, O::Error> {
        let direction = random_unit(self.point.len(), &[], &mut *self.rng.borrow_mut());
        let spacing = self.kink_spacing(&direction, self.extent / 1024.0)?;
        Ok(self.kinks(spacing.is_some()))
    }

    /// The kinks along the unit vector `direction`, on which a batch's slope is linear up to
    /// `reach`. With them comes a distance within which a fair share of samples cross one.
    pub(super) fn kinks_along(
        &self,
        direction: &[f64],
        reach: f64,
    ) -> Result<(Kinks, f64), O::Error> {
        // One kink in the whole batch can end the reach, and a single sample's lie further out.
        let farthest = (self.extent / 4.0).max(reach);
        let further = (64.0 * reach).min(farthest);
        let mut spacing = self.kink_spacing(direction, reach)?;
        if spacing.is_none() && further > reach {
            spacing = self.kink_spacing(direction, further)?;
        }
        let crossed = spacing.map_or(reach, |it| (it / 2.0).clamp(reach, farthest));
        Ok((self.kinks(spacing.is_some()), crossed))
    }

    fn kinks(&self, were_found: bool) -> Kinks {
        let differences = self.differences.borrow();
        if differences.have_failed() {
            Kinks::TooClose
        } else if differences.met_kinks || were_found {
            Kinks::Avoided
        } else {
            Kinks::NoneSeen
        }
    }

    /// Roughly how far apart one sample's kinks lie, if any are found within `reach`.
    fn kink_spacing(&self, direction: &[f64], reach: f64) -> Result<Option<f64>, O::Error> {
        let (end, mut searched) = (self.meter.spent() + ALLOWANCE, 0.0);
        while self.meter.spent() < end && self.meter.allows(ONE_SAMPLE) {
            searched += reach;
            if self.jumps(&self.draw(1)?, direction, reach)? {
                return Ok(Some(searched));
            }
        }
        Ok(None)
    }

    /// Halves an interval towards its larger second difference. That falls fourfold each time
    /// on a smooth gradient, twofold at a corner such as Huber's, and not at all around a jump.
    fn jumps(
        &self,
        group: &Group<O::Sample>,
        direction: &[f64],
        reach: f64,
    ) -> Result<bool, O::Error> {
        let at = |place: f64| self.gradient_at(place, direction, group);
        let (mut centre, mut half) = (0.0, reach);
        let mut three = [at(-half)?, at(0.0)?, at(half)?];
        if three[0] == three[1] && three[1] == three[2] && half < self.extent / 4.0 {
            // A loss that is linear here has all its curvature in kinks, if any: look further.
            half = self.extent / 4.0;
            (three[0], three[2]) = (at(-half)?, at(half)?);
        }
        let per_length = (distance(&three[0], &three[1]) + distance(&three[1], &three[2])) / half;
        let rounding = 100.0 * self.precision * (norm(&three[1]) + per_length * self.extent);
        let mut wider = bend(&three[0], &three[1], &three[2]);
        loop {
            let [first, middle, last] = three;
            let size = bend(&first, &middle, &last);
            if size <= rounding || !size.is_finite() {
                return Ok(false);
            }
            if half <= NARROW * self.extent {
                return Ok(size > 0.25 * per_length * half && size > 0.5 * wider);
            }
            if half > 8.0 * NARROW * self.extent {
                wider = size;
            }
            half /= 2.0;
            let (before, after) = (at(centre - half)?, at(centre + half)?);
            (centre, three) = match bend(&first, &before, &middle) > bend(&middle, &after, &last) {
                true => (centre - half, [first, before, middle]),
                false => (centre + half, [middle, after, last]),
            };
        }
    }
}
