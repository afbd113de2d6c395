//! The papers' exact and deterministic statements, and the counterexamples to those
//! that are false as printed.

mod case;
mod comparison;
mod constants;
mod counterexamples;
mod decomposition;
mod efficient;
mod inequality;
mod last_iterate;
mod limit;
mod lower_bound;
mod repairs;
mod response;
mod shares;
mod smoothness;
mod sums;
mod validation;

use crate::Claim;

pub(crate) fn claims() -> Vec<Claim> {
    let groups = [
        comparison::claims(),
        constants::claims(),
        decomposition::claims(),
        efficient::claims(),
        counterexamples::claims(),
        repairs::claims(),
        last_iterate::claims(),
        limit::claims(),
        lower_bound::claims(),
        shares::claims(),
        smoothness::claims(),
        sums::claims(),
        validation::claims(),
    ];
    groups.into_iter().flatten().collect()
}
