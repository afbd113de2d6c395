//! Standardised rows, and passes over them.

mod aliases;
mod batch;
mod columns;
mod moments;
mod outcomes;
mod rank;
mod scaling;
mod shear;
mod sparse;
mod split;
mod view;

pub(crate) use batch::{Batch, scramble};
pub(crate) use columns::Columns;
pub(crate) use moments::Moments;
pub(crate) use rank::Standardised;
pub(crate) use scaling::Scaling;
pub(crate) use shear::{Shear, Shears};
pub(crate) use sparse::{EntryScaling, sparse_columns};
pub(crate) use split::{Split, high_leverage, pilot_rows};
pub(crate) use view::{Chunked, Raw, View};
