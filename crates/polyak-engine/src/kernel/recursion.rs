use polyak_oracle::{LinearLoss, Loss};

use super::InstructionSet;
use crate::Multipliers;

/// What fixes the update of every path, apart from the rows.
#[derive(Clone, Copy)]
pub(super) struct Recursion<'a> {
    pub(super) loss: &'a (dyn LinearLoss + Sync),
    pub(super) damped: bool,
    pub(super) thinned: bool,
    pub(super) multipliers: &'a Multipliers,
    pub(super) instructions: InstructionSet,
}

/// Whether a step can need damping. Most cannot, and so skip a division.
///
/// The `gain` α·w·a·(x·u) is how far the step moves its own row's predictor per unit of slope.
#[inline(always)]
pub(super) fn may_overshoot(loss: Option<Loss>, gain: f64, y: f64) -> bool {
    let greatest_stiffness = match loss {
        Some(Loss::Squared | Loss::Huber { .. }) => 1.0,
        Some(Loss::Logistic) => y.abs().max((1.0 - y).abs()),
        Some(Loss::Quantile { .. }) => 0.0,
        _ => f64::INFINITY,
    };
    gain.abs() * greatest_stiffness > 0.99
}
