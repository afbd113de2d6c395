//! Fits that tune themselves, and runs that check themselves.

use crate::Claim;

pub(crate) fn claims() -> Vec<Claim> {
    Vec::new()
}
