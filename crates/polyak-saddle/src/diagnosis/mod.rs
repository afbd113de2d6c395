//! What kind of point this is, and whether SGD will leave it.

mod budget;
mod curvature;
mod differences;
mod estimate;
mod examination;
mod exit;
mod gradient;
mod kinks;
mod lanczos;
mod noise_fit;
mod optimizer;
mod probe;
mod samples;
mod sentences;
mod settings;
mod verdict;

pub use budget::{Progress, Stage};
pub(crate) use curvature::Flatness;
pub use estimate::Estimate;
pub use examination::Examination;
pub use exit::{Exit, ExitTimes};
pub use optimizer::Adam;
pub(crate) use probe::Probe;
pub use settings::{Diagnoser, DiagnoserBuilder};
pub use verdict::{Diagnosis, Doubt, Verdict};
