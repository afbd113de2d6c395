//! The families. To add one, implement [`rules::Rules`] in a file of its own, and list it.

mod binomial;
mod gamma;
mod huber;
mod linear;
mod list;
mod log_link;
mod logistic;
mod loss;
mod negative_binomial;
mod objective;
mod poisson;
mod probit;
mod quantile;
mod rules;
mod tweedie;

pub(crate) use huber::HUBER_TUNING;
pub use list::Family;
pub(crate) use loss::Loss;
pub(crate) use negative_binomial::dispersion_slopes;
pub(crate) use objective::Objective;
pub(crate) use quantile::kernel;
pub(crate) use rules::{Parameter, Shape, Totals};
