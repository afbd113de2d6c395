use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Dxsm;

/// Gaussian rows of about unit length with outcomes of 0 or 1, which suit every loss.
pub struct Regression {
    /// The number of columns.
    pub dim: usize,
    /// The rows, one after another.
    pub x: Vec<f64>,
    /// The outcomes.
    pub y: Vec<f64>,
}

impl Regression {
    /// The same rows on every call.
    pub fn new(rows: usize, dim: usize) -> Self {
        let mut rng = Pcg64Dxsm::seed_from_u64(1);
        let scale = (dim as f64).sqrt().recip();
        let x: Vec<f64> = (0..rows * dim)
            .map(|_| scale * rng.sample::<f64, _>(StandardNormal))
            .collect();
        let outcome = |row: &[f64]| f64::from(row.iter().sum::<f64>() > rng.sample(StandardNormal));
        let y = x.chunks(dim).map(outcome).collect();
        Self { dim, x, y }
    }

    /// The rows as a CSV file with six decimals, and the columns y, x0, x1, ….
    pub fn to_csv(&self) -> String {
        let header = (0..self.dim).fold("y".to_owned(), |line, j| format!("{line},x{j}"));
        let line = |(row, y): (&[f64], &f64)| {
            row.iter()
                .fold(y.to_string(), |line, x| format!("{line},{x:.6}"))
        };
        let lines = std::iter::once(header).chain(self.x.chunks(self.dim).zip(&self.y).map(line));
        lines.map(|line| line + "\n").collect()
    }
}
