//! The crate as its users see it.

mod degenerate;
mod diagnoses;
mod exact;
mod far_from_zero;
mod intervals;
mod lasting;
mod options;
mod partitions;
mod plain;
mod precision;
mod running;
mod sample;
mod series;
mod small_samples;
