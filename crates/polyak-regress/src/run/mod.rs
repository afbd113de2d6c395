//! The ways to run a fit.

mod absorbed;
mod clustered;
mod earlier;
pub(crate) mod local;
mod margins;
pub(crate) mod merge;
pub mod partition;
mod passes;
pub(crate) mod plain;
mod stages;
pub(crate) mod stream;
