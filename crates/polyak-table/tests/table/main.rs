//! The crate as its users meet it.

#[cfg(feature = "parquet")]
mod arrow;
mod cells;
mod doubts;
mod folders;
mod formulas;
mod layouts;
mod limits;
mod properties;
mod quantities;
mod saved;
mod shards;
mod spellings;
mod spool;
mod streams;
mod support;
#[cfg(feature = "parquet")]
mod typed;
