//! The bootstrap paper's results that need a simulation, run through the engine.

mod conditional;
mod coupling;
mod covariance;
mod coverage;
mod dimension;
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
        conditional::claims(),
        coupling::claims(),
        covariance::claims(),
        coverage::claims(),
        dimension::claims(),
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
