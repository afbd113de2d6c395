//! Random rows for the kernel's tests.

use std::ops::Range;

use polyak_engine::Rows;
use polyak_engine::oracle::Loss;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Dxsm;

pub(crate) fn losses() -> [Loss; 5] {
    [
        Loss::Squared,
        Loss::Logistic,
        Loss::Poisson,
        Loss::quantile(0.3).unwrap(),
        Loss::huber(0.4).unwrap(),
    ]
}

pub(crate) struct Data {
    pub(crate) dim: usize,
    pub(crate) x: Vec<f64>,
    pub(crate) u: Vec<f64>,
    pub(crate) y: Vec<f64>,
    pub(crate) offsets: Vec<f64>,
    pub(crate) priors: Vec<f64>,
    pub(crate) centres: Vec<f64>,
    pub(crate) keys: Vec<u64>,
    pub(crate) unweighted: Vec<bool>,
}

impl Data {
    pub(crate) fn new(count: usize, dim: usize, seed: u64) -> Self {
        let mut rng = Pcg64Dxsm::seed_from_u64(seed);
        let mut uniform = |count, range: Range<f64>| -> Vec<f64> {
            (0..count)
                .map(|_| rng.random_range(range.clone()))
                .collect()
        };
        let reach = (dim as f64).sqrt().recip();
        let x = uniform(count * dim, -reach..reach);
        Self {
            dim,
            u: x.iter()
                .zip(uniform(dim, 0.5..2.0).iter().cycle())
                .map(|(x, scale)| x * scale)
                .collect(),
            x,
            y: uniform(count, 0.0..1.0),
            offsets: uniform(count, -1.0..1.0),
            priors: uniform(count, 0.0..2.0),
            centres: uniform(count, -0.05..0.05),
            keys: uniform(count, 0.0..9.0)
                .iter()
                .map(|&key| key as u64)
                .collect(),
            unweighted: uniform(count, 0.0..1.0)
                .iter()
                .map(|&draw| draw < 0.2)
                .collect(),
        }
    }

    pub(crate) fn cells(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.dim..rows.end * self.dim
    }

    pub(crate) fn plain(&self, rows: Range<usize>) -> Rows<'_> {
        Rows::new(&self.x[self.cells(&rows)], &self.y[rows])
    }

    pub(crate) fn with_every_option(&self, rows: Range<usize>) -> Rows<'_> {
        self.plain(rows.clone())
            .directions(&self.u[self.cells(&rows)])
            .offsets(&self.offsets[rows.clone()])
            .prior_weights(&self.priors[rows.clone()])
            .centres(&self.centres[rows.clone()])
            .keys(&self.keys[rows.clone()])
            .unweighted(&self.unweighted[rows])
    }

    /// All rows, in batches that end at `cuts`. Some may be empty.
    pub(crate) fn batches(&self, cuts: &[usize]) -> Vec<Range<usize>> {
        let count = self.y.len();
        let mut ends: Vec<usize> = cuts
            .iter()
            .map(|cut| cut % (count + 1))
            .chain([0, count])
            .collect();
        ends.sort_unstable();
        ends.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }
}
