//! The values of a policy, with intervals, from one trajectory.
//!
//! A machine wears through five states. The policy repairs it in the last, and it earns less as it
//! wears. TD(0) fits a line to the states' values. A line cannot fit them exactly, so its errors
//! are correlated along the trajectory, and the bootstrap must be told so.

use polyak_engine::oracle::from_fn;
use polyak_engine::rand::RngExt;
use polyak_engine::schedule::{Averaging, Polynomial};
use polyak_engine::{IntervalKind, Settings, Sgd};

const REWARDS: [f64; 5] = [3.0, 2.8, 2.0, 0.5, -4.0];
const WEAR: f64 = 0.2;
const DISCOUNT: f64 = 0.8;

fn features(state: usize) -> [f64; 2] {
    [1.0, state as f64 / 2.0 - 1.0]
}

fn value(theta: &[f64], state: usize) -> f64 {
    features(state)
        .iter()
        .zip(theta)
        .map(|(x, theta)| x * theta)
        .sum()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let td = from_fn(2, |theta, &(state, next): &(usize, usize), gradient| {
        let error = value(theta, state) - REWARDS[state] - DISCOUNT * value(theta, next);
        gradient.copy_from_slice(&features(state).map(|x| error * x));
    })
    .with_chain(&[0.0], |rng, chain| {
        let state = chain[0] as usize;
        let next = (state + usize::from(rng.random_bool(WEAR))) % REWARDS.len();
        chain[0] = next as f64;
        (state, next)
    });
    let settings = Settings::new(Polynomial::new(3.0, 100.0, 0.6)?)
        .averaging(Averaging::burn_in(10_000))
        .replicas(200)
        .dependent();
    let mut sgd = Sgd::new(td, settings)?;
    sgd.run_chain(100_000)?;

    let result = sgd.bootstrap();
    println!("state   value   95% interval");
    for state in 0..REWARDS.len() {
        let interval =
            result.interval_of(|theta| value(theta, state), 0.95, IntervalKind::Normal)?;
        let estimate = value(result.estimate(), state);
        println!(
            "{state:5} {estimate:7.3}   {:.3} to {:.3}",
            interval.lower, interval.upper
        );
    }
    for warning in result.warnings() {
        println!("{}: {warning}", warning.code());
    }
    Ok(())
}
