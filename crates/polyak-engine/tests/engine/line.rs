//! Least squares on an intercept and two columns, whose true coefficients are all zero.

use polyak_engine::oracle::{Markov, Oracle};
use polyak_engine::schedule::{Averaging, Polynomial};
use polyak_engine::{Bootstrap, Settings, Warning};
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Dxsm;

/// x, and then y.
pub(crate) type Row = [f64; 4];

/// The columns and the noise are autoregressions with this coefficient, and unit variance.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line(pub(crate) f64);

impl Oracle for Line {
    type Sample = Row;
    type Error = &'static str;

    fn dim(&self) -> usize {
        3
    }

    fn gradient(&self, theta: &[f64], row: &Row, out: &mut [f64]) -> Result<(), &'static str> {
        let residual = (0..3).map(|j| theta[j] * row[j]).sum::<f64>() - row[3];
        (0..3).for_each(|j| out[j] = residual * row[j]);
        if row[0] == 0.0 { Err("no row") } else { Ok(()) }
    }
}

impl Markov for Line {
    fn initial_state<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Vec<f64>, &'static str> {
        Ok((0..3).map(|_| rng.sample(StandardNormal)).collect())
    }

    fn transition<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        state: &mut [f64],
    ) -> Result<Row, &'static str> {
        for entry in &mut *state {
            let shock: f64 = rng.sample(StandardNormal);
            *entry = self.0 * *entry + (1.0 - self.0 * self.0).sqrt() * shock;
        }
        Ok([1.0, state[0], state[1], state[2]])
    }
}

impl Line {
    pub(crate) fn rows(self, count: usize) -> Vec<Row> {
        let mut rng = Pcg64Dxsm::seed_from_u64(1);
        let mut state = self.initial_state(&mut rng).unwrap();
        (0..count)
            .map(|_| self.transition(&mut rng, &mut state).unwrap())
            .collect()
    }
}

pub(crate) fn steps() -> Polynomial {
    Polynomial::new(0.5, 50.0, 0.6).unwrap()
}

/// Steps that suit the line.
pub(crate) fn settings(burn_in: u64) -> Settings<Polynomial> {
    Settings::new(steps())
        .replicas(60)
        .averaging(Averaging::burn_in(burn_in))
}

pub(crate) fn codes(result: &Bootstrap) -> Vec<&'static str> {
    result.warnings().iter().map(Warning::code).collect()
}
