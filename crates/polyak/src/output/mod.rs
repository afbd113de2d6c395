//! A fit's results in each format.

mod csv;
mod effects;
mod json;
mod printer;
mod report;

pub(crate) use self::csv::{print_covariance, print_replicas};
pub(crate) use printer::{Layout, Printer};
pub(crate) use report::Report;
