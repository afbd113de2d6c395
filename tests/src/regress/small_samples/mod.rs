//! The regression where few rows, events or clusters decide a term, or the rows come in parts.
//!
//! Each interval must cover, or the fit must warn. Where a method can be right, it must be quiet.

mod clusters;
mod joint;
mod parts;
mod quantiles;
mod smooth;
mod trial;

use crate::Claim;

pub(super) fn claims() -> Vec<Claim> {
    let lists = [
        quantiles::claims(),
        smooth::claims(),
        clusters::claims(),
        joint::claims(),
        parts::claims(),
    ];
    lists.into_iter().flatten().map(Claim::slow).collect()
}
