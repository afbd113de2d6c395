//! A fit of rows that lie in partitions, for any engine that can run a function on each.
//!
//! A [`Driver`] hands out one task a round. The engine calls [`run`] on every partition and gives
//! the summaries back. Tasks and summaries are bytes, whose size depends on the terms and replicas
//! but not on the rows, except for a bounded pilot sample. Partitions may be sorted, be empty or
//! lack levels, and clusters may span them.
//!
//! ```
//! use polyak_regress::partition::{self, Driver};
//! use polyak_regress::table::Column;
//! use polyak_regress::{Options, Source};
//!
//! let source = |index: usize| {
//!     let x: Vec<f64> = (0..50).map(|i| (50 * index + i) as f64).collect();
//!     let y: Vec<f64> = x.iter().map(|x| 2.0 * x + x.sin()).collect();
//!     Source::columns([("x", Column::from(x)), ("y", Column::from(y))])
//! };
//! let mut driver = Driver::new(&Options::builder("y ~ x").build()?, 3)?;
//! let fit = loop {
//!     let task = driver.task()?;
//!     let summaries = (0..3).map(|index| partition::run(&task, index, source(index)));
//!     if let Some(fit) = driver.advance(&summaries.collect::<Result<Vec<_>, _>>()?)? {
//!         break fit;
//!     }
//! };
//! assert!((fit.terms()[1].estimate.unwrap() - 2.0).abs() < 0.01);
//! # Ok::<(), polyak_regress::Error>(())
//! ```

mod driver;
mod message;
mod worker;

pub use driver::Driver;
pub use message::combine;
pub use worker::{run, run_stashed, stash};
