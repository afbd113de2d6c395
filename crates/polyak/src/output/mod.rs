//! A fit's results in each format.

mod csv;
mod json;
mod printer;
mod report;

pub(crate) use self::csv::{print_covariance, print_replicas};
pub(crate) use printer::Printer;
pub(crate) use report::Report;
