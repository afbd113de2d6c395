//! Runs the real executable, as a user would.

mod analysis;
mod contract;
mod daily;
mod effects;
mod errors;
mod files;
mod format_2;
#[cfg(unix)]
mod manual;
mod questions;
mod reading;
mod safety;
#[cfg(unix)]
mod signals;
mod states;
mod support;
mod tables;
