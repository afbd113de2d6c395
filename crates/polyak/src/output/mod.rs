//! A fit's results in each format.

mod csv;
mod figures;
mod json;
mod page;
mod printer;
mod text;
mod view;

pub(crate) use self::csv::{print_covariance, print_replicas};
pub(crate) use printer::Printer;
pub(crate) use view::View;
