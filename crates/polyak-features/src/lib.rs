//! Holds no code: its manifest makes every build in the workspace select the same features.
//!
//! Cargo compiles a dependency again whenever anything beneath it has other features, and faer and
//! parquet take minutes. This package is a default member, and the unpublished packages depend on
//! it. No published crate does, so one that is picked alone gets only what it needs.
