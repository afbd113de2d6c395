//! The methods that the paper compares. Each is an oracle for the engine's one recursion (3).
//!
//! | Method | Oracle |
//! |---|---|
//! | gradient descent (4) | [`Exact::new(oracle)`](Exact) |
//! | SGD (5) | `oracle` |
//! | mini-batches | [`MiniBatch::new(oracle, size)`](MiniBatch) |
//! | any of them perturbed: (6), (7), (57) | [`Perturbed::new(method, perturbation)`](Perturbed) |
//! | noise that grows with the gradient (16) | [`RelativeNoise::new(method, β)`](RelativeNoise) |

mod exact;
mod perturbed;
mod relative;

pub use exact::Exact;
pub use perturbed::{Perturbation, Perturbed};
pub use polyak_oracle::MiniBatch;
pub use relative::RelativeNoise;
