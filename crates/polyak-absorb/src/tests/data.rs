//! Simulated panels, and rows that are read in the order given.

use std::convert::Infallible;

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, Poisson, StandardNormal};
use rand_pcg::Pcg64;

use crate::{Chunk, Family, Rows, Slices};

pub(super) const FAMILIES: [Family; 3] = [Family::Linear, Family::Poisson, Family::Logistic];

#[derive(Clone)]
pub(super) struct Data {
    pub(super) y: Vec<f64>,
    pub(super) x: Vec<Vec<f64>>,
    pub(super) factors: Vec<Vec<u32>>,
    pub(super) weights: Vec<f64>,
    pub(super) offsets: Vec<f64>,
}

/// `rows` rows of a first factor with `each` to a level, and of others whose `levels` are drawn.
pub(super) fn factors(rows: u32, each: u32, levels: &[u32]) -> Vec<Vec<u32>> {
    let mut rng = Pcg64::seed_from_u64(1);
    let mut factors = vec![Vec::from_iter((0..rows).map(|row| row / each))];
    for &count in levels {
        factors.push((0..rows).map(|_| rng.random_range(0..count)).collect());
    }
    factors
}

impl Data {
    /// Two columns that go with the effects, and whose true coefficients are 0.5 and −0.25.
    pub(super) fn draw(family: Family, factors: Vec<Vec<u32>>, weighted: bool) -> Self {
        let (mut rng, n) = (Pcg64::seed_from_u64(2), factors[0].len());
        let mut normals =
            |n: usize| -> Vec<f64> { StandardNormal.sample_iter(&mut rng).take(n).collect() };
        let mut effects = vec![0.0; n];
        for codes in &factors {
            let by_level = normals(count(codes));
            effects
                .iter_mut()
                .zip(codes)
                .for_each(|(sum, &code)| *sum += 0.4 * by_level[code as usize]);
        }
        let mut column = || {
            Vec::from_iter(
                normals(n)
                    .iter()
                    .zip(&effects)
                    .map(|(x, effect)| x + effect),
            )
        };
        let x = vec![column(), column()];
        let spread = if weighted { 0.5 } else { 0.0 };
        let weights = Vec::from_iter(normals(n).iter().map(|z| (spread * z).exp()));
        let offsets = Vec::from_iter(normals(n).iter().map(|z| spread * z));
        let outcome = |row: usize| {
            let z = 0.5 * x[0][row] - 0.25 * x[1][row] + effects[row] + offsets[row];
            match family {
                Family::Linear => z + rng.sample::<f64, _>(StandardNormal),
                Family::Poisson => rng.sample(Poisson::new(z.exp()).unwrap()),
                Family::Logistic => f64::from(rng.random_bool(1.0 / (1.0 + (-z).exp()))),
            }
        };
        Self {
            y: (0..n).map(outcome).collect(),
            x,
            factors,
            weights,
            offsets,
        }
    }

    /// The given rows, in that order.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(column: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| column[row]).collect()
        }
        Self {
            y: pick(&self.y, rows),
            x: self.x.iter().map(|column| pick(column, rows)).collect(),
            factors: self.factors.iter().map(|codes| pick(codes, rows)).collect(),
            weights: pick(&self.weights, rows),
            offsets: pick(&self.offsets, rows),
        }
    }

    pub(super) fn shuffled(&self) -> Self {
        let mut rows = Vec::from_iter(0..self.y.len());
        rand::seq::SliceRandom::shuffle(&mut rows[..], &mut Pcg64::seed_from_u64(3));
        self.select(&rows)
    }

    pub(super) fn slices(&self) -> Slices<'_> {
        let x = Vec::from_iter(self.x.iter().map(Vec::as_slice));
        let factors = Vec::from_iter(self.factors.iter().map(Vec::as_slice));
        let slices = Slices::new(&self.y, &x, &factors).unwrap();
        slices
            .with_weights(&self.weights)
            .unwrap()
            .with_offsets(&self.offsets)
            .unwrap()
    }

    /// The rows as they are, cut after every `size`.
    pub(super) fn cut(&self, size: usize) -> Cut<'_> {
        let levels = self.factors.iter().map(|codes| count(codes)).collect();
        Cut {
            data: self,
            size,
            levels,
            counts: false,
        }
    }
}

pub(super) fn count(codes: &[u32]) -> usize {
    codes.iter().max().map_or(0, |&code| code as usize + 1)
}

pub(super) struct Cut<'a> {
    pub(super) data: &'a Data,
    pub(super) size: usize,
    pub(super) levels: Vec<usize>,
    pub(super) counts: bool,
}

impl Rows for Cut<'_> {
    type Error = Infallible;

    fn columns(&self) -> usize {
        self.data.x.len()
    }

    fn levels(&self) -> &[usize] {
        &self.levels
    }

    fn chunks(&self) -> usize {
        self.data.y.len().div_ceil(self.size)
    }

    fn read(&self, chunk: usize, out: &mut Chunk) -> Result<(), Infallible> {
        let data = self.data;
        for row in (0..data.y.len()).skip(chunk * self.size).take(self.size) {
            out.x.extend(data.x.iter().map(|column| column[row]));
            out.y.push(data.y[row]);
            out.weights.extend(data.weights.get(row));
            out.offsets.extend(data.offsets.get(row));
            out.codes
                .extend(data.factors.iter().map(|codes| codes[row]));
        }
        Ok(())
    }

    fn weights_are_counts(&self) -> bool {
        self.counts
    }
}
