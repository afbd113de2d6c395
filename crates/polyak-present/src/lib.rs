#![doc = include_str!("../README.md")]

mod comparison;
mod facts;
mod figures;
mod page;
mod text;
mod view;

pub use comparison::Comparison;
pub use page::Origin;
pub use view::{Refusal, View, ratio_name};
