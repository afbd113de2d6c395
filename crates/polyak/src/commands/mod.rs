//! One module for each command, with its own flags.

mod fit;
mod merge;
mod predict;
mod stream;
mod summary;
mod table;

pub(crate) use fit::FitArgs;
pub(crate) use merge::MergeArgs;
pub(crate) use predict::PredictArgs;
pub(crate) use summary::SummaryArgs;
pub(crate) use table::TableArgs;
