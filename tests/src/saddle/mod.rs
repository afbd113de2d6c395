//! The claims of Vlaski and Sayed, and of the diagnosis that is built on them.

mod constants;
mod coverage;
mod descent;
mod deviation;
mod exit_time;
mod one_step;
mod paths;
mod runs;
mod section_iv;
mod tied;
mod verdicts;

use crate::Claim;

pub(crate) fn claims() -> Vec<Claim> {
    let groups = [
        constants::claims(),
        one_step::claims(),
        deviation::claims(),
        descent::claims(),
        exit_time::claims(),
        tied::claims(),
        section_iv::claims(),
        verdicts::claims(),
        coverage::claims(),
    ];
    groups.into_iter().flatten().collect()
}
