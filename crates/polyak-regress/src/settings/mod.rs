//! The settings of a fit.

mod builder;
mod check;
mod choices;
mod list;
mod method;
mod options;

pub use builder::OptionsBuilder;
pub use choices::IntervalKind;
pub use list::DEFAULT_SEED;
pub(crate) use list::Settings;
pub(crate) use method::Method;
pub use options::{MAX_REPLICAS, Options};
