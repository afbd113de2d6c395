//! The families. To add one, implement [`rules::Rules`] in a file of its own, and list it.

mod huber;
mod linear;
mod list;
mod logistic;
mod objective;
mod poisson;
mod quantile;
mod rules;

pub(crate) use huber::HUBER_TUNING;
pub use list::Family;
pub(crate) use objective::Objective;
pub(crate) use quantile::kernel;
pub(crate) use rules::{Shape, Totals};
