//! A finished fit, and what can be asked of it without its rows.

mod absorption;
mod description;
mod dispersion;
mod estimate;
mod function;
mod joint;
mod margins;
mod predict;
mod receipt;
mod result;
mod review;
mod simultaneous;
mod statistics;
mod term;
mod widen;

pub use absorption::{AbsorbedFactor, Absorption, Effect};
pub(crate) use dispersion::Dispersion;
pub(crate) use estimate::{Estimate, Information, Problem, SecondWay};
pub use joint::{JointTest, TestKind};
pub(crate) use margins::Margin;
pub use predict::{Prediction, Predictions};
pub(crate) use receipt::{Digest, Receipt};
pub use result::Fit;
pub use statistics::Statistics;
pub use term::{Convergence, PathPoint, Term};
pub(crate) use widen::widened;
