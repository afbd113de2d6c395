//! The crate through its public interface.

mod figures;
mod numbers;
mod tables;
