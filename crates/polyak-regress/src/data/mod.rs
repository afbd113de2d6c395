//! Standardised rows, and passes over them.

mod aliases;
mod batch;
mod moments;
mod rank;
mod scaling;
mod shear;
mod split;
mod view;

pub(crate) use batch::{Batch, scramble};
pub(crate) use moments::{Columns, Moments};
pub(crate) use rank::Standardised;
pub(crate) use scaling::Scaling;
pub(crate) use shear::{Shear, Shears};
pub(crate) use split::{Split, high_leverage, pilot_rows};
pub(crate) use view::{Raw, View};
