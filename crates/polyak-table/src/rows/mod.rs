//! From pieces of a source to compact rows.
//!
//! A compact row has one number, or *slot*, for each variable of the formula, so a factor takes
//! one slot however many columns of the model matrix it will fill.

mod audit;
mod compact;
mod evaluate;
mod inputs;
mod plan;
mod reader;
mod totals;

pub(crate) use audit::marker_notice;
pub(crate) use compact::CompactRows;
pub(crate) use plan::{Layout, Plan, Purpose, Role, Variable};
pub(crate) use reader::Pipeline;
pub use reader::Reader;
