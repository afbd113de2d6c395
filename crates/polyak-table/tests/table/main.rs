//! The crate as its users meet it.

mod absorbed;
#[cfg(feature = "parquet")]
mod arrow;
mod bases;
mod cells;
mod doubts;
mod filters;
mod folders;
mod formulas;
mod frequencies;
mod habits;
mod layouts;
mod limits;
mod margins;
mod prediction;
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
