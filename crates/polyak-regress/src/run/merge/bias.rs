//! The shards' biases, which add up in a merge while their noise averages out.

use crate::diagnose::{Cause, Withheld};
use crate::error::Result;
use crate::fit::Estimate;
use crate::linalg::{Square, add_scaled, moved};
use crate::run::merge::pool::Member;

/// The bias, in standard errors, that may be left.
const LARGEST_BIAS: f64 = 0.5;

pub(super) struct Bias {
    /// What the loss's third derivative adds to the merged estimate, as in Cox and Snell (1968).
    step: Vec<f64>,
    /// The mean square of the shards' distances from it, in the predictor. The next term of the
    /// series is smaller than the step by about this factor.
    remainder: f64,
    shards: usize,
}

impl Bias {
    pub(super) fn of(members: &[Member<'_>], theta: &[f64], inverse: &Square) -> Result<Self> {
        let (mut gradient, mut squares, mut curvature) = (vec![0.0; theta.len()], 0.0, 0.0);
        for member in members {
            let (information, own) = (member.fit.information()?, &member.fit.theta);
            add_scaled(&mut gradient, 1.0, &member.bend(theta)?);
            squares +=
                own.len() as f64 * information.distance(&moved(own, -1.0, &member.implied(theta)));
            curvature += information.hessian.trace() / own.len() as f64;
        }
        Ok(Self {
            step: inverse.apply(&gradient),
            remainder: squares / curvature,
            shards: members.len(),
        })
    }

    /// Shards that lie too far apart for the series are left as they are.
    pub(super) fn take_from(&self, theta: &mut [f64]) {
        if self.remainder < 1.0 {
            add_scaled(theta, -1.0, &self.step);
        }
    }

    /// Warns if much may be left.
    pub(super) fn examine(&self, merged: &mut Estimate) -> Result<()> {
        let mut biases = merged.in_errors(self.step.clone())?;
        biases
            .iter_mut()
            .for_each(|bias| *bias *= self.remainder.min(1.0));
        if let Some(tau) = merged.objective.tau() {
            // Each shard passes through one row a term, and so miscounts the rows below its fit.
            let miscount = ((self.shards - 1) * merged.scaling.dim()) as f64 * (tau - 0.5).abs();
            biases[0] = miscount / (merged.rows() as f64 * tau * (1.0 - tau)).sqrt();
        }
        let mut examiner = merged.examiner();
        let cause = Cause::SmallShards {
            shards: self.shards,
            bias: examiner.largest(&biases),
        };
        examiner.blame(cause, Withheld::Nothing, |j| biases[j] > LARGEST_BIAS);
        Ok(())
    }
}
