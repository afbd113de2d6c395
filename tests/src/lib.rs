//! The papers' claims as experiments, with snapshots and reference values.
//!
//! `cargo xtask verify` runs them. `docs/harness.md` says how to add one.

mod bootstrap;
mod dependent;
mod estimate;
mod framework;
mod glossary;
mod groups;
#[cfg(doctest)]
mod manual;
mod methods;
mod regress;
mod saddle;
mod statements;

pub(crate) use framework::figure;
pub use framework::{
    Check, Claim, Context, Effort, Finding, Outcome, Report, Result, Run, Topic, property,
};
pub use glossary::GLOSSARY;
pub use groups::{GROUPS, Group};
pub use polyak_rates::{Control, Verdict};

/// Every claim, in the order of the numbers in their ids.
pub fn claims() -> Vec<Claim> {
    let groups = [
        bootstrap::claims(),
        statements::claims(),
        saddle::claims(),
        regress::claims(),
        estimate::claims(),
        dependent::claims(),
        methods::claims(),
    ];
    let mut claims: Vec<Claim> = groups.into_iter().flatten().collect();
    claims.sort_by_cached_key(Claim::sort_key);
    claims
}
