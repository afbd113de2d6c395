//! Hessian products by central differences, which keep clear of kinks.

use polyak_oracle::Draw;

use super::Probe;
use super::samples::Group;
use crate::linalg::{assign, distance, moved, norm};

/// The gradient's changes ahead and behind may differ by this share of their sum.
const ASYMMETRY: f64 = 0.02;
/// What a step that met a kink is divided by, and how often.
const SHRINK: f64 = 8.0;
const RETRIES: usize = 7;

/// What the differences so far have met.
#[derive(Debug, Default)]
pub(super) struct Differences {
    scratch: Vec<f64>,
    /// The length of the longest sound product, beside which a small error does not matter.
    longest: f64,
    products: u64,
    /// The products for which no step was clear of kinks. Each was taken as zero.
    failures: u64,
    pub(super) met_kinks: bool,
}

impl Differences {
    /// Whether too many products failed for the rest to stand for the curvature.
    pub(super) fn have_failed(&self) -> bool {
        100 * self.failures > self.products
    }
}

impl<O: Draw> Probe<'_, O> {
    /// The product with the unit vector `direction`. All gradients use the same sample, so noise
    /// that does not depend on the point cancels.
    ///
    /// A jump of the gradient within the step would add a spike of order 1/step. It shows as a
    /// second difference that is as large as the first, and then the step is shortened.
    pub(super) fn difference(
        &self,
        group: &Group<O::Sample>,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        let (theta, dim) = (self.point, self.point.len());
        let state = &mut *self.differences.borrow_mut();
        state.products += 1;
        state.scratch.resize(6 * dim, 0.0);
        let (points, gradients) = state.scratch.split_at_mut(3 * dim);
        points[2 * dim..].copy_from_slice(theta);

        let mut step = self.given.settings.difference_step * self.extent;
        let mut last_bend = 0.0;
        for retry in 0..=RETRIES {
            assign(&mut points[..dim], moved(theta, step, direction));
            assign(&mut points[dim..2 * dim], moved(theta, -step, direction));
            let asked = if retry == 0 { 3 * dim } else { 2 * dim };
            self.gradients(&points[..asked], group, &mut gradients[..asked])?;
            let [ahead, behind, here] = [0, 1, 2].map(|i| &gradients[i * dim..][..dim]);

            let (change, bend) = (distance(ahead, behind), bend(behind, here, ahead));
            let rounding = 8.0 * self.precision * (norm(here) + self.extent * state.longest);
            let harmless = step * (ASYMMETRY * state.longest).max(self.unfelt_curvature());
            // A number that is not finite goes on to the caller, which names it.
            if bend <= (ASYMMETRY * change).max(harmless) + rounding || !bend.is_finite() {
                // On a smooth gradient the second difference falls only as the step's square.
                state.met_kinks |= bend * SHRINK.powi(3) < last_bend;
                state.longest = state.longest.max(change / (2.0 * step));
                let per_length = 0.5 / step;
                assign(out, moved(ahead, -1.0, behind).map(|it| it * per_length));
                return Ok(());
            }
            // A corner of the gradient, such as Huber's, bends it by no more than the step allows.
            let is_jump = bend > 4.0 * step * state.longest;
            (step, last_bend) = (step / SHRINK, if is_jump { bend } else { 0.0 });
            if step < 1e3 * self.precision * self.extent {
                break;
            }
        }
        state.failures += 1;
        state.met_kinks = true;
        out.fill(0.0);
        Ok(())
    }
}

/// The length of the second difference of three gradients at equal spacing.
pub(super) fn bend(first: &[f64], middle: &[f64], last: &[f64]) -> f64 {
    let entries = first.iter().zip(middle).zip(last);
    let squares = entries.map(|((a, b), c)| ((a - b) + (c - b)).powi(2));
    squares.sum::<f64>().sqrt()
}
