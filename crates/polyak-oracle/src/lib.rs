#![doc = include_str!("../README.md")]

mod check;
mod closure;
mod error;
mod known;
mod linear_model;
mod loss;
mod mini_batch;
mod oracle;
mod problem;
mod ridge;

pub use check::{CheckError, check_gradient, check_hessian};
pub use closure::{Chain, FromFn, WithDraw, from_fn, try_from_fn};
pub use error::OracleError;
pub use known::{Constants, KnownProblem};
pub use linear_model::LinearModel;
pub use loss::{LinearLoss, Loss};
pub use mini_batch::MiniBatch;
pub use oracle::{Draw, ExactGradient, HessianProduct, Markov, Oracle, Value};
pub use problem::{Noise, TestProblem, TestProblemBuilder};
pub use ridge::Ridge;
pub use {faer, rand};
