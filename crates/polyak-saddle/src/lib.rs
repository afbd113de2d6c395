#![doc = include_str!("../README.md")]

mod diagnosis;
mod driver;
mod error;
mod exit_law;
mod guarantees;
pub mod landscape;
mod linalg;
pub mod methods;
mod short_term;
mod wording;

pub use diagnosis::{
    Adam, Diagnoser, DiagnoserBuilder, Diagnosis, Doubt, Estimate, Examination, Exit, ExitTimes,
    Progress, Stage, Verdict,
};
pub use driver::{Driver, Escape, Inference};
pub use error::{Error, RunError};
pub use exit_law::ExitLaw;
pub use guarantees::{
    CovarianceSmoothness, GrowthFactor, Guarantees, NoiseBound, Region, SaddleGuarantees,
    Smoothness,
};
pub use short_term::{Coupled, ShortTermModel, ShortTermMoments};
pub use {
    faer, polyak_engine as engine, polyak_oracle as oracle, polyak_schedule as schedule, rand,
};
