//! The ends of a spectrum from products alone, with bounds that hold before convergence.

use faer::Mat;

use crate::error::{Error, RunError, measured};
use crate::linalg::{Eigen, add_scaled, bisect, dot, norm, project_out, scale};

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
    pub(super) highest: Ritz,
    /// All eigenvalues lie between these, but for `MISS_PROBABILITY`.
    pub(super) floor: f64,
    pub(super) ceiling: f64,
    pub(super) steps: usize,
}

impl Spectrum {
    /// How far below the lowest Ritz value the lowest eigenvalue can be.
    pub(super) fn slack(&self) -> f64 {
        self.lowest[0].value - self.floor
    }
}

/// Runs Lanczos's method with full reorthogonalisation on the orthogonal complement of
/// `excluded`, from a random unit vector in it. `may_go_on` is told the steps so far.
pub(super) fn lanczos<E>(
    start: Vec<f64>,
    excluded: &[Vec<f64>],
    may_go_on: impl Fn(usize) -> bool,
    mut product: impl FnMut(&[f64]) -> Result<Vec<f64>, E>,
) -> Result<Spectrum, RunError<E>> {
    let room = start.len() - excluded.len();
    let mut process = Process::default();
    let mut current = start;
    let mut next_check = 10;
    loop {
        let image = product(&current).map_err(RunError::Oracle)?;
        current = process.advance(current, image, excluded)?;
        let steps = process.basis.len();
        if steps == room {
            process.off_diagonal[steps - 1] = 0.0;
        }
        let last = process.is_exhausted() || !may_go_on(steps);
        if last || steps == next_check {
            let spectrum = process.spectrum(room)?;
            if last || is_settled(&spectrum) {
                return Ok(spectrum);
            }
            next_check += (steps / 5).max(5);
        }
    }
}

/// A node of Gauss's rule for the spectrum, as one vector sees it.
pub(super) struct Node {
    pub(super) value: f64,
    pub(super) weight: f64,
}

/// Nodes for which Σ weight·f(value) is about uᵀf(H)u, from at most `steps` products.
pub(super) fn quadrature<E>(
    u: &[f64],
    steps: usize,
    mut product: impl FnMut(&[f64]) -> Result<Vec<f64>, E>,
) -> Result<Vec<Node>, RunError<E>> {
    let length = norm(u);
    if !length.is_normal() {
        return Ok(Vec::new());
    }
    let (mut process, mut current) = (Process::default(), u.to_vec());
    scale(&mut current, length.recip());
    while process.basis.len() < steps && !process.is_exhausted() {
        let image = product(&current).map_err(RunError::Oracle)?;
        current = process.advance(current, image, &[])?;
    }
    let eigen = process.eigen()?;
    let node = |(i, &value): (usize, &f64)| Node {
        value,
        weight: (length * eigen.vector(i)[0]).powi(2),
    };
    Ok(eigen.values.iter().enumerate().map(node).collect())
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

    fn eigen(&self) -> Result<Eigen, Error> {
        let steps = self.basis.len();
        let matrix = Mat::from_fn(steps, steps, |i, j| match i.abs_diff(j) {
            0 => self.diagonal[i],
            1 => self.off_diagonal[i.min(j)],
            _ => 0.0,
        });
        Eigen::new("the Lanczos matrix", matrix.as_ref())
    }

    fn spectrum(&self, room: usize) -> Result<Spectrum, Error> {
        let (steps, eigen) = (self.basis.len(), self.eigen()?);
        let (lowest, highest) = (eigen.values[0], eigen.values[steps - 1]);
        Ok(Spectrum {
            lowest: (0..steps.min(KEPT)).map(|i| self.ritz(&eigen, i)).collect(),
            highest: self.ritz(&eigen, steps - 1),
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
