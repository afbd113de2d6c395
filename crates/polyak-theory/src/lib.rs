#![doc = include_str!("../README.md")]

mod assumptions;
pub mod bounds;
mod distance;
mod error;
mod instance;
mod linear;
mod log_value;
mod matrix;
mod special;

pub use assumptions::{Assumption, Assumptions, Condition};
pub use bounds::{Bounds, RateBound, Reading};
pub use distance::{
    Bracket, Gaussian, SampleDistance, Sets, convex_lower_bound, kuiper, kuiper_to_gaussian,
    lemma18_bound,
};
pub use error::Error;
pub use instance::Instance;
pub use linear::{BootstrapCovariance, LinearStatistic, Linearisation, QSequence, SigmaPath};
pub use log_value::LogValue;
pub use special::normal_cdf;
pub use {faer, polyak_oracle as oracle, polyak_schedule as schedule};
