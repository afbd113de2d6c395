//! Qᵢ, the share of step i in the average, by a backward recursion. Forwards it amplifies rounding.

use faer::Mat;
use polyak_schedule::Schedule;

use super::drift::Drift;
use super::{Linearisation, finite_matrix, finite_vector};
use crate::error::{Result, require, require_n};
use crate::matrix::Spectrum;

/// The most eigenvalues that a [`QSequence`] holds: 2 GiB.
const MOST_EIGENVALUES: u64 = 1 << 28;

impl<S: Schedule> Linearisation<S> {
    /// Qᵢ = αᵢ Σⱼ₌ᵢⁿ⁻¹ ∏ₖ₌ᵢ₊₁ʲ (I − αₖG) (20), in O(nd + d³) time and O(d²) memory.
    ///
    /// # Errors
    /// Unless n ≥ 2, i < n and αᵢ is finite (α₀ is not when k₀ = 0), or if the recursion overflows.
    pub fn q(&self, i: u64, n: u64) -> Result<Mat<f64>> {
        require_n(n)?;
        require_index(i, n)?;
        let step = self.schedule.step(i);
        require("the step size", step, step.is_finite(), "finite")?;
        let dim = self.dim();
        let share = match &self.drift {
            Drift::Symmetric(hessian) => {
                let (gains, _) = self.gains_down_to(&vec![1.0; dim], i, n, |_, _| ());
                hessian.with_values(&gains)
            }
            Drift::General { .. } => {
                let column = |b| {
                    let axis = Vec::from_iter((0..dim).map(|a| f64::from(a == b)));
                    self.gains_down_to(&axis, i, n, |_, _| ()).0
                };
                let columns = Vec::from_iter((0..dim).map(column));
                Mat::from_fn(dim, dim, |a, b| columns[b][a])
            }
        };
        finite_matrix(step * share, n)
    }

    /// Q₀ … Qₙ₋₁, in O(nd) time and memory. If α₀ is not finite, as when k₀ = 0, Q₀ is given as 0:
    /// no sample stands behind it, and [`mean`](Self::mean) does without it.
    ///
    /// # Errors
    /// If G is not symmetric, if n < 2, if nd exceeds 2²⁸, or if the recursion overflows.
    pub fn q_sequence(&self, n: u64) -> Result<QSequence> {
        require_n(n)?;
        let hessian = self.drift.spectrum()?.clone();
        let (dim, length) = (self.dim(), n.saturating_mul(self.dim() as u64));
        let fits = length <= MOST_EIGENVALUES;
        require("n·d", length as f64, fits, "at most 2^28")?;
        let mut eigenvalues = vec![0.0; length as usize];
        self.gains_down_to(&vec![1.0; dim], 0, n, |i, gains| {
            let step = self.schedule.step(i);
            if i > 0 || step.is_finite() {
                let row = &mut eigenvalues[i as usize * dim..];
                row.iter_mut().zip(gains).for_each(|(q, g)| *q = step * g);
            }
        });
        Ok(QSequence {
            hessian,
            eigenvalues: finite_vector(eigenvalues, n)?,
        })
    }

    /// Q₀x₀/(α₀√n), the part of √n(θ̄ₙ − θ*) that the [`start`](Self::start) leaves (65).
    ///
    /// # Errors
    /// If n < 2, or the recursion overflows.
    pub fn mean(&self, n: u64) -> Result<Vec<f64>> {
        require_n(n)?;
        if self.start.iter().all(|&x| x == 0.0) {
            return Ok(vec![0.0; self.dim()]);
        }
        let (gains, total) = self.gains_down_to(&self.start, 0, n, |_, _| ());
        let rotated: Vec<f64> = gains.iter().map(|gain| gain / total.sqrt()).collect();
        finite_vector(self.drift.restore(&rotated), n)
    }

    /// Visits Qᵢx/αᵢ for i = n − 1 … `first`. Gives the last of them, and the weight of the
    /// iterates passed. For a symmetric G and x = (1, …, 1), they are the eigenvalues of Qᵢ/αᵢ.
    fn gains_down_to(
        &self,
        x: &[f64],
        first: u64,
        n: u64,
        mut visit: impl FnMut(u64, &[f64]),
    ) -> (Vec<f64>, f64) {
        let mut total = self.averaging.last_weight(n - 1, &self.schedule);
        let mut gains = Vec::from_iter(x.iter().map(|x| total * x));
        visit(n - 1, &gains);
        for i in (first..n - 1).rev() {
            let weight = self.averaging.weight(i, &self.schedule);
            let step = self.schedule.step(i + 1);
            self.drift.step(&mut gains, step, weight, x);
            total += weight;
            visit(i, &gains);
        }
        (gains, total)
    }
}

fn require_index(i: u64, n: u64) -> Result<()> {
    require("the index i", i as f64, i < n, "less than n").map(drop)
}

/// The matrices Q₀ … Qₙ₋₁ of (20), which share G's eigenvectors.
/// Made by [`Linearisation::q_sequence`].
#[derive(Debug, Clone)]
pub struct QSequence {
    hessian: Spectrum,
    eigenvalues: Vec<f64>,
}

impl QSequence {
    /// Qᵢ.
    ///
    /// # Errors
    /// Unless i < n.
    pub fn matrix(&self, i: u64) -> Result<Mat<f64>> {
        let dim = self.hessian.values.len();
        require_index(i, (self.eigenvalues.len() / dim) as u64)?;
        let row = &self.eigenvalues[i as usize * dim..][..dim];
        Ok(self.hessian.with_values(row))
    }

    /// n rows of d numbers: row i holds the eigenvalues of Qᵢ. Their order is that of a diagonal
    /// G's entries, and otherwise that of G's ascending eigenvalues.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }
}
