//! The crate as its users meet it.

#[cfg(feature = "parquet")]
mod arrow;
mod cells;
mod formulas;
mod properties;
mod saved;
mod shards;
mod spellings;
mod spool;
mod streams;
mod support;
