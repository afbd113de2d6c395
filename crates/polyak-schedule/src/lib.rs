#![doc = include_str!("../README.md")]

mod averaging;
mod error;
mod schedule;
mod steps;

pub use averaging::Averaging;
pub use error::ScheduleError;
pub use schedule::Schedule;
pub use steps::{Constant, FromFn, Polynomial, Tabulated, from_fn};
