//! The ways to run a fit.

mod earlier;
pub(crate) mod local;
pub(crate) mod merge;
pub mod partition;
pub(crate) mod plain;
mod stages;
pub(crate) mod stream;
