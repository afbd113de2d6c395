//! Two more problems whose samples come from a chain, each with its exact solution.

use std::convert::Infallible;

use polyak_oracle::{Markov, Oracle};
use polyak_theory::normal_cdf;
use rand::{Rng, RngExt};

use crate::methods::rows::{along, autoregress, stationary};

/// TD(0) along a lazy walk round a ring, with a line for the value function. The line cannot fit,
/// so the gradients are correlated in time.
#[derive(Clone, Copy)]
pub(super) struct Ring;

const REWARDS: [f64; 5] = [2.0, 0.0, -1.0, 1.0, -2.0];
const DISCOUNT: f64 = 0.8;
/// The chances of a step back, of none, and of a step on.
const MOVES: [f64; 3] = [0.05, 0.75, 0.2];

fn features(state: usize) -> [f64; 2] {
    [1.0, state as f64 / 2.0 - 1.0]
}

fn moved(state: usize, choice: usize) -> usize {
    (state + REWARDS.len() + choice - 1) % REWARDS.len()
}

impl Ring {
    /// TD's fixed point, by Cramer's rule. The walk's stationary law is uniform.
    pub(super) fn solution() -> [f64; 2] {
        let (mut a, mut b) = ([[0.0; 2]; 2], [0.0; 2]);
        for (state, reward) in REWARDS.into_iter().enumerate() {
            let here = features(state);
            for i in 0..2 {
                b[i] += here[i] * reward;
                for j in 0..2 {
                    let ahead: f64 = (0..3)
                        .map(|it| MOVES[it] * features(moved(state, it))[j])
                        .sum();
                    a[i][j] += here[i] * (here[j] - DISCOUNT * ahead);
                }
            }
        }
        let determinant = a[0][0] * a[1][1] - a[0][1] * a[1][0];
        [
            a[1][1] * b[0] - a[0][1] * b[1],
            a[0][0] * b[1] - a[1][0] * b[0],
        ]
        .map(|it| it / determinant)
    }
}

impl Oracle for Ring {
    /// A state and the next.
    type Sample = [usize; 2];
    type Error = Infallible;

    fn dim(&self) -> usize {
        2
    }

    #[inline]
    fn gradient(
        &self,
        theta: &[f64],
        states: &[usize; 2],
        out: &mut [f64],
    ) -> Result<(), Infallible> {
        let [here, ahead] = states.map(features);
        let value = |at: [f64; 2]| theta[0] * at[0] + theta[1] * at[1];
        let error = value(here) - REWARDS[states[0]] - DISCOUNT * value(ahead);
        out.copy_from_slice(&here.map(|feature| error * feature));
        Ok(())
    }
}

impl Markov for Ring {
    fn initial_state<R: Rng + ?Sized>(&self, _: &mut R) -> Result<Vec<f64>, Infallible> {
        Ok(vec![0.0])
    }

    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<[usize; 2], Infallible> {
        let (here, draw) = (state[0] as usize, rng.random::<f64>());
        let choice = usize::from(draw >= MOVES[0]) + usize::from(draw >= MOVES[0] + MOVES[1]);
        state[0] = moved(here, choice) as f64;
        Ok([here, moved(here, choice)])
    }
}

/// Logistic regression whose column and latent noise are both autoregressions with ρ = 0.9.
#[derive(Clone, Copy)]
pub(super) struct Logistic;

impl Logistic {
    pub(super) const SOLUTION: [f64; 2] = [-0.5, 1.0];
}

fn sigmoid(z: f64) -> f64 {
    (1.0 + (-z).exp()).recip()
}

impl Oracle for Logistic {
    type Sample = ([f64; 2], f64);
    type Error = Infallible;

    fn dim(&self) -> usize {
        2
    }

    #[inline]
    fn gradient(
        &self,
        theta: &[f64],
        (x, y): &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), Infallible> {
        along(x, theta, out, |z| sigmoid(z) - y);
        Ok(())
    }
}

impl Markov for Logistic {
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Vec<f64>, Infallible> {
        Ok(stationary(2, rng))
    }

    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<Self::Sample, Infallible> {
        autoregress(0.9, state, rng);
        let chance = sigmoid(Self::SOLUTION[0] + Self::SOLUTION[1] * state[0]);
        Ok(([1.0, state[0]], f64::from(normal_cdf(state[1]) < chance)))
    }
}
