//! Fits that tune themselves.

mod coverage;
mod models;

use crate::Claim;

pub(crate) fn claims() -> Vec<Claim> {
    coverage::claims()
}
