//! The papers' claims as experiments, with snapshots and reference values.
//!
//! `cargo xtask verify` runs them. `docs/harness.md` says how to add one.

// Each group is built alone for now, and none uses the whole framework.
#![allow(dead_code, unused_imports)]

#[cfg(feature = "bootstrap")]
mod bootstrap;
mod framework;
mod glossary;
#[cfg(feature = "regress")]
mod regress;
#[cfg(feature = "saddle")]
mod saddle;
#[cfg(feature = "statements")]
mod statements;

pub(crate) use framework::{Check, Context, Outcome, Result, figure, property};
pub use framework::{Claim, Effort, Finding, Report, Run};
pub use glossary::GLOSSARY;
pub use polyak_rates::{Control, Verdict};

/// Every claim, in the order of the numbers in their ids.
pub fn claims() -> Vec<Claim> {
    let groups: Vec<Vec<Claim>> = vec![
        #[cfg(feature = "bootstrap")]
        bootstrap::claims(),
        #[cfg(feature = "statements")]
        statements::claims(),
        #[cfg(feature = "saddle")]
        saddle::claims(),
        #[cfg(feature = "regress")]
        regress::claims(),
    ];
    let mut claims: Vec<Claim> = groups.into_iter().flatten().collect();
    claims.sort_by_cached_key(Claim::sort_key);
    claims
}
