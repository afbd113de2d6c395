use polyak_oracle::{LinearLoss, Loss};

use super::InstructionSet;
use crate::Multipliers;

/// How every path of a run steps.
#[derive(Clone, Copy)]
pub(super) struct Rule<'a> {
    pub(super) loss: &'a (dyn LinearLoss + Sync),
    pub(super) damped: bool,
    pub(super) multipliers: &'a Multipliers,
    pub(super) instructions: InstructionSet,
}

/// Whether a step with α·w·a·(x·u) up to `reach` can need damping. Most rows cannot.
#[inline(always)]
pub(super) fn may_overshoot(loss: Option<Loss>, reach: f64, y: f64) -> bool {
    let greatest_stiffness = match loss {
        Some(Loss::Squared | Loss::Huber { .. }) => 1.0,
        Some(Loss::Logistic) => y.abs().max((1.0 - y).abs()),
        Some(Loss::Quantile { .. }) => 0.0,
        _ => f64::INFINITY,
    };
    reach.abs() * greatest_stiffness > 0.99
}
