//! Benchmarks of polyak.
