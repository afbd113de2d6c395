//! From pieces of a source to compact rows.
//!
//! A compact row has one number, or *slot*, for each variable of the formula, so a factor takes
//! one slot however many columns of the model matrix it will fill.

mod audit;
mod compact;
mod evaluate;
mod identifiers;
mod inputs;
mod layout;
mod omit;
mod outcome;
mod plan;
mod reader;
mod slopes;
mod totals;
mod variable;

pub(crate) use audit::marker_notice;
pub(crate) use compact::CompactRows;
pub(crate) use layout::Layout;
pub(crate) use plan::{Plan, Purpose};
pub(crate) use reader::Pipeline;
pub use reader::Reader;
pub(crate) use slopes::Derivative;
pub(crate) use variable::{Role, Variable};
