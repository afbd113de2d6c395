//! From pieces of a source to compact rows: one number for each variable, not yet for each term.

mod batch;
mod evaluate;
mod inputs;
mod plan;
mod reader;

pub(crate) use batch::Batch;
pub(crate) use plan::{Layout, Plan, Purpose, Role, Variable};
pub(crate) use reader::Batches;
pub use reader::Reader;
