//! Runs that check themselves, other step rules, and other intervals from the same run.

mod comparison;
mod grid;
mod optimizers;
mod practice;
mod published;
pub(crate) mod rows;
pub(crate) mod trial;

use crate::Claim;

pub(crate) fn claims() -> Vec<Claim> {
    let groups = [
        grid::claims(),
        practice::claims(),
        optimizers::claims(),
        published::claims(),
        comparison::claims(),
    ];
    groups.into_iter().flatten().collect()
}
