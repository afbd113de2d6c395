//! A finished fit, and what can be asked of it without its rows.

mod description;
mod estimate;
mod function;
mod joint;
mod predict;
mod receipt;
mod result;
mod review;
mod simultaneous;
mod term;
mod widen;

pub(crate) use estimate::{Estimate, Information, Problem};
pub use joint::{JointTest, TestKind};
pub use predict::{Prediction, Predictions};
pub(crate) use receipt::{Digest, Receipt};
pub use result::Fit;
pub use term::{Convergence, PathPoint, Term};
pub(crate) use widen::widened;
