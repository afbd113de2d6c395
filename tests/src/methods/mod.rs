//! Other step rules, and other intervals from the same run.

use crate::Claim;

pub(crate) fn claims() -> Vec<Claim> {
    Vec::new()
}
