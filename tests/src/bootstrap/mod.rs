//! The bootstrap paper's results that need a simulation, run through the engine.

mod coupling;
mod covariance;
mod coverage;
mod distance;
mod ensemble;
mod five_dimensions;
mod moments;
mod prediction;
mod remainder;
mod replicas;
mod setting;
mod tails;
mod validity;

use crate::Claim;

pub(crate) fn claims() -> Vec<Claim> {
    let lists = [
        coupling::claims(),
        covariance::claims(),
        coverage::claims(),
        distance::claims(),
        five_dimensions::claims(),
        moments::claims(),
        remainder::claims(),
        replicas::claims(),
        tails::claims(),
        validity::claims(),
    ];
    lists.into_iter().flatten().collect()
}
