//! The crate through its public interface.

mod figures;
mod numbers;
mod pages;
mod tables;
