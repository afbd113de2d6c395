//! Every fit is held against Newton's method on a dense design with all the dummies.

mod data;
mod exact;
mod fits;
mod input;
mod solvers;
