#![doc = include_str!("../README.md")]

mod absorbed;
mod bias;
mod census;
mod covariance;
mod error;
mod family;
mod frame;
mod newton;
mod panel;
mod reduced;
mod rows;
mod slices;
mod sums;
#[cfg(test)]
mod tests;

pub use absorbed::{Absorbed, Partialled, fit};
pub use error::Error;
pub use family::Family;
pub use rows::{Chunk, Rows};
pub use slices::Slices;
