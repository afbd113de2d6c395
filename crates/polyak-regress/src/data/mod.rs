//! Standardised rows, and passes over them.

mod aliases;
mod batch;
mod moments;
mod scaling;
mod split;
mod view;

pub(crate) use batch::{Batch, scramble};
pub(crate) use moments::{Columns, Moments};
pub(crate) use scaling::Scaling;
pub(crate) use split::{Split, high_leverage, pilot_rows};
pub(crate) use view::{Raw, View};
