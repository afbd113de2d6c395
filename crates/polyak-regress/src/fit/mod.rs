//! A finished fit, and what can be asked of it without its rows.

mod description;
mod estimate;
mod function;
mod joint;
mod predict;
mod result;
mod simultaneous;
mod term;

pub(crate) use estimate::{Estimate, Information, Problem};
pub use joint::JointTest;
pub use predict::{Prediction, Predictions};
pub use result::Fit;
pub use term::{Convergence, PathPoint, Term};
