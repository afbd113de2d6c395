//! Finding the estimate: the pilot, the descent and the closing passes.

mod closing;
mod descent;
mod dispersion;
mod evaluation;
mod goodness;
mod interior_point;
mod near_rows;
mod newton;
mod nuisance;
mod pilot;
mod prior;
mod quartiles;
mod residuals;
mod threshold;

pub(crate) use closing::{CLOSE_ENOUGH, Closing, NewtonStep, Optimum};
pub(crate) use descent::{Descent, Kernel, Preconditioner, Snapshots, Start, Tuning, descend};
pub(crate) use evaluation::{Evaluation, LossSums, NARROWINGS};
pub(crate) use nuisance::Nuisance;
pub(crate) use pilot::Pilot;
pub(crate) use prior::Prior;
pub(crate) use residuals::{DENSITY_RATE, Residuals};
