//! What `polyak-regress` shares with this crate. None of it is part of the public API.

use polyak_engine::Settings;
use polyak_engine::schedule::{Averaging, Polynomial, ScheduleError};
use statrs::distribution::StudentsT;

/// The exponent of a descent's steps.
pub const GAMMA: f64 = 0.75;

/// From here on Student's t is taken as the normal variable √((f − ½)·ln(1 + t²/f)), which is
/// right to seven digits, while the incomplete beta function starts to lose them.
const MANY_DEGREES: f64 = 1000.0;

/// α = (m/k)^¾/m at row k, counting the m rows behind the start.
///
/// # Errors
/// If there are no such rows.
pub fn schedule(rows_before: u64) -> Result<Polynomial, ScheduleError> {
    let m = rows_before as f64;
    Polynomial::new(m.powf(GAMMA - 1.0), m, GAMMA)
}

/// The settings of a preconditioned run that goes on from a fit of `rows_before` rows.
///
/// # Errors
/// If there are no such rows.
pub fn settings(rows_before: u64, seed: u64) -> Result<Settings<Polynomial>, ScheduleError> {
    let settings = Settings::new(schedule(rows_before)?);
    Ok(settings
        .averaging(Averaging::efficient(rows_before))
        .seed(seed))
}

/// Student's t with `freedom` degrees, unless it is as good as normal.
pub fn student(freedom: f64) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom)
        .ok()
        .filter(|_| freedom < MANY_DEGREES)
}

/// Σv and Σv² for each term, where a row or cluster of influence e has v = e².
#[derive(Debug, Clone, PartialEq)]
pub struct Powers {
    /// Σv.
    pub first: Vec<f64>,
    /// Σv².
    pub second: Vec<f64>,
}

impl Powers {
    /// The sums over no rows.
    pub fn new(dim: usize) -> Self {
        let (first, second) = (vec![0.0; dim], vec![0.0; dim]);
        Self { first, second }
    }

    /// Adds a row.
    #[inline]
    pub fn add(&mut self, influences: impl Iterator<Item = f64>) {
        for ((first, second), e) in self.first.iter_mut().zip(&mut self.second).zip(influences) {
            *first += e * e;
            *second += (e * e) * (e * e);
        }
    }

    /// Satterthwaite's ν = (Σv)²/Σv² for each term, and at least 2.
    pub fn effective_rows(&self) -> Vec<f64> {
        let pairs = self.first.iter().zip(&self.second);
        pairs
            .map(|(first, second)| (first * first / second).max(2.0))
            .collect()
    }
}

/// Four running sums, which the compiler keeps in vector registers.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let rest = a_rest
        .iter()
        .zip(b_rest)
        .fold(0.0, |sum, (a, b)| sum + a * b);
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

/// total += factor·values.
#[inline]
pub fn add_scaled(total: &mut [f64], factor: f64, values: &[f64]) {
    for (total, value) in total.iter_mut().zip(values) {
        *total += factor * value;
    }
}

/// from + factor·step.
pub fn moved(from: &[f64], factor: f64, step: &[f64]) -> Vec<f64> {
    let mut point = from.to_vec();
    add_scaled(&mut point, factor, step);
    point
}

/// Whether no value is infinite or NaN.
pub fn all_finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}
