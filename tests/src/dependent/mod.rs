//! Samples that depend on their neighbours in time.

use crate::Claim;

pub(crate) fn claims() -> Vec<Claim> {
    Vec::new()
}
