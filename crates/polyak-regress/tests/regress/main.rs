//! The crate as its users see it.

mod absorbed;
mod clusters;
mod degenerate;
mod diagnoses;
mod exact;
mod families;
mod far_from_zero;
mod frequencies;
mod intervals;
mod lasting;
mod margins;
mod options;
mod partitions;
mod plain;
mod precision;
mod running;
mod sample;
mod series;
mod small_samples;
mod statistics;
mod wide;
