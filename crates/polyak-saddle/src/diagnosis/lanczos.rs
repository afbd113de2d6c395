//! The ends of a spectrum from products alone, with bounds that hold before convergence.

use faer::Mat;
use rand::Rng;

use crate::error::{Error, RunError, measured};
use crate::linalg::{Eigen, add_scaled, bisect, dot, norm, project_out, random_unit, scale};

/// The chance that a random start is so nearly orthogonal to an extreme eigenvector that the
/// bound on that end is wrong.
const MISS_PROBABILITY: f64 = 1e-6;
/// A residual this small beside the largest eigenvalue is rounding, or the error of a difference.
const NEGLIGIBLE: f64 = 1e-9;
/// How many of the lowest Ritz pairs are kept.
const KEPT: usize = 4;

/// An approximate eigenvalue and its unit eigenvector.
#[derive(Debug, Clone)]
pub(super) struct Ritz {
    pub(super) value: f64,
    pub(super) vector: Vec<f64>,
    /// A bound on the sine of the angle to a true eigenvector: the residual over the gap.
    pub(super) angle: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Spectrum {
    /// The lowest Ritz pairs, ascending. There is at least one.
    pub(super) lowest: Vec<Ritz>,
    /// The highest Ritz value.
    pub(super) highest: f64,
    /// All eigenvalues lie between these, but for `MISS_PROBABILITY`.
    pub(super) floor: f64,
    pub(super) ceiling: f64,
    pub(super) steps: usize,
}

impl Spectrum {
    /// The largest size of a Ritz value.
    pub(super) fn radius(&self) -> f64 {
        self.lowest[0].value.abs().max(self.highest.abs())
    }

    /// How far below the lowest Ritz value the lowest eigenvalue can be.
    pub(super) fn slack(&self) -> f64 {
        self.lowest[0].value - self.floor
    }
}

/// Runs Lanczos's method with full reorthogonalisation, from a random start, on the orthogonal
/// complement of `excluded`. That complement must not be empty.
pub(super) fn lanczos<E>(
    dim: usize,
    excluded: &[Vec<f64>],
    max_steps: usize,
    rng: &mut impl Rng,
    mut product: impl FnMut(&[f64]) -> Result<Vec<f64>, E>,
) -> Result<Spectrum, RunError<E>> {
    let room = dim - excluded.len();
    let mut process = Process::default();
    let mut current = random_unit(dim, excluded, rng);
    let mut next_check = 10;
    loop {
        let image = product(&current).map_err(RunError::Oracle)?;
        current = process.advance(current, image, excluded)?;
        let steps = process.basis.len();
        if steps == room {
            process.off_diagonal[steps - 1] = 0.0;
        }
        let last = steps >= max_steps || process.is_exhausted();
        if last || steps == next_check {
            let spectrum = process.spectrum(room)?;
            if last || is_settled(&spectrum) {
                return Ok(spectrum);
            }
            next_check += (steps / 5).max(5);
        }
    }
}

/// Whether more steps would change nothing. Descent directions must be exact, because the
/// question whether any noise acts along them is a delicate one.
fn is_settled(spectrum: &Spectrum) -> bool {
    let exact = |ritz: &Ritz| ritz.value >= 0.0 || ritz.angle <= NEGLIGIBLE;
    spectrum.slack() <= 0.01 * spectrum.lowest[0].value.abs() && spectrum.lowest.iter().all(exact)
}

/// The orthonormal basis, and the tridiagonal matrix of the operator in it.
#[derive(Default)]
struct Process {
    basis: Vec<Vec<f64>>,
    diagonal: Vec<f64>,
    off_diagonal: Vec<f64>,
}

impl Process {
    /// Adds `vector`, whose product is `image`, and returns the next one.
    fn advance(
        &mut self,
        vector: Vec<f64>,
        mut image: Vec<f64>,
        excluded: &[Vec<f64>],
    ) -> Result<Vec<f64>, Error> {
        self.diagonal
            .push(measured("curvature", dot(&vector, &image))?);
        self.basis.push(vector);
        // One pass leaves rounding errors as large as the remainder, when that is small.
        for _ in 0..2 {
            project_out(&mut image, excluded.iter().chain(&self.basis));
        }
        let length = measured("curvature", norm(&image))?;
        self.off_diagonal.push(length);
        scale(&mut image, length.recip());
        Ok(image)
    }

    /// Whether the basis spans an invariant subspace, and so has met every distinct eigenvalue.
    fn is_exhausted(&self) -> bool {
        let entries = self.diagonal.iter().chain(&self.off_diagonal);
        let size = entries.fold(0.0, |size, entry| entry.abs().max(size));
        self.off_diagonal
            .last()
            .is_some_and(|&last| last <= NEGLIGIBLE * size)
    }

    fn spectrum(&self, room: usize) -> Result<Spectrum, Error> {
        let steps = self.basis.len();
        let matrix = Mat::from_fn(steps, steps, |i, j| match i.abs_diff(j) {
            0 => self.diagonal[i],
            1 => self.off_diagonal[i.min(j)],
            _ => 0.0,
        });
        let eigen = Eigen::new("the Lanczos matrix", matrix.as_ref())?;
        let (lowest, highest) = (eigen.values[0], eigen.values[steps - 1]);
        Ok(Spectrum {
            lowest: (0..steps.min(KEPT)).map(|i| self.ritz(&eigen, i)).collect(),
            highest,
            floor: lowest - self.overhang(&eigen.values, lowest, room),
            ceiling: highest + self.overhang(&eigen.values, highest, room),
            steps,
        })
    }

    fn ritz(&self, eigen: &Eigen, index: usize) -> Ritz {
        let (value, weights) = (eigen.values[index], eigen.vector(index));
        let mut vector = vec![0.0; self.basis[0].len()];
        for (weight, basis) in weights.iter().zip(&self.basis) {
            add_scaled(&mut vector, *weight, basis);
        }
        // The sign is arbitrary, so fix it: the largest entry is positive.
        let largest = vector
            .iter()
            .copied()
            .max_by(|a, b| a.abs().total_cmp(&b.abs()));
        scale(&mut vector, largest.map_or(1.0, f64::signum));

        let last = weights.len() - 1;
        let residual = (self.off_diagonal[last] * weights[last]).abs();
        let others = eigen.values.iter().enumerate().filter(|&(i, _)| i != index);
        let gap = others.fold(value.abs(), |gap, (_, other)| {
            gap.min((other - value).abs())
        });
        let angle = (residual / gap).min(1.0);
        Ritz {
            value,
            vector,
            angle,
        }
    }

    /// How far the spectrum can reach beyond the extreme Ritz value `end`.
    ///
    /// The next basis vector is p(H) times the start, for p(t) = Π(t − θᵢ)/Πβᵢ, and it has unit
    /// length. So |p(λ)| is at most the reciprocal of the start's component along the
    /// eigenvector, which is below η with probability at most η√(2M/π).
    fn overhang(&self, values: &[f64], end: f64, room: usize) -> f64 {
        let component = MISS_PROBABILITY / (std::f64::consts::FRAC_2_PI * room as f64).sqrt();
        let ln_limit = self.off_diagonal.iter().map(|beta| beta.ln()).sum::<f64>() - component.ln();
        let ln_product = |reach: f64| values.iter().map(move |v| ((v - end).abs() + reach).ln());
        let far = (ln_limit / values.len() as f64).exp();
        bisect(0.0, far, |reach| ln_product(reach).sum::<f64>() < ln_limit)
    }
}
