//! What kind of point this is, and whether SGD will leave it.

mod curvature;
mod differences;
mod estimate;
mod exit;
mod gradient;
mod lanczos;
mod noise_fit;
mod probe;
mod sentences;
mod settings;
mod verdict;

pub(crate) use curvature::Flatness;
pub use estimate::Estimate;
pub use exit::Exit;
pub(crate) use probe::Probe;
pub use settings::{Diagnoser, DiagnoserBuilder};
pub use verdict::{Diagnosis, Doubt, Verdict};
