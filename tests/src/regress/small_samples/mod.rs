//! The regression's intervals when few rows or clusters decide a term.

use crate::Claim;

pub(super) fn claims() -> Vec<Claim> {
    Vec::new()
}
