//! The settings of a fit.

mod builder;
mod choices;
mod list;
mod options;

pub use builder::OptionsBuilder;
pub use choices::IntervalKind;
pub use list::DEFAULT_SEED;
pub(crate) use list::Settings;
pub use options::{MAX_REPLICAS, Options};
