//! Some or all of the user's rows, read in batches of a fixed size and order.

use std::cell::RefCell;

use faer::Mat;
use rand::{Rng, RngExt};

use crate::Gradients;
use crate::common::add_scaled;
use crate::error::{Halt, Result, RunError, require_length};
use crate::linalg::{columns, from_columns, scaled};

/// The numbers in a batch's gradients: they fit a core's cache.
const BATCH_ENTRIES: usize = 1 << 15;
/// Wide rows still come this many at a time, so that a call's overhead stays small,
const FEWEST_ROWS: usize = 256;
/// unless that would take more numbers than this.
const MOST_ENTRIES: usize = 1 << 21;

/// [`Gradients`] without their error's type.
trait Source {
    fn visit(&self, thetas: &[f64], rows: &[usize], visit: &mut dyn FnMut(&[f64])) -> Result<()>;
    /// Whether there are exact products.
    fn product(
        &self,
        theta: &[f64],
        rows: &[usize],
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<bool>;
}

struct Erased<'a, G: Gradients + ?Sized> {
    gradients: &'a G,
    failure: RefCell<Option<G::Error>>,
}

impl<G: Gradients + ?Sized> Erased<'_, G> {
    fn keep(&self, error: G::Error) -> Halt {
        self.failure.replace(Some(error));
        Halt::Oracle(())
    }
}

impl<G: Gradients + ?Sized> Source for Erased<'_, G> {
    fn visit(&self, thetas: &[f64], rows: &[usize], visit: &mut dyn FnMut(&[f64])) -> Result<()> {
        (self.gradients.gradients_at(thetas, rows, visit)).map_err(|error| self.keep(error))
    }

    fn product(
        &self,
        theta: &[f64],
        rows: &[usize],
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<bool> {
        let answer = self.gradients.hessian_product(theta, rows, direction, out);
        Ok(answer
            .transpose()
            .map_err(|error| self.keep(error))?
            .is_some())
    }
}

/// Lends all the rows to `work`, and gives the user's own error back if it met one.
pub(crate) fn with_rows<G: Gradients + ?Sized, T>(
    gradients: &G,
    work: impl FnOnce(&Subset) -> Result<T>,
) -> Result<T, RunError<G::Error>> {
    let source = Erased {
        gradients,
        failure: RefCell::new(None),
    };
    let result = work(&Subset {
        source: &source,
        dim: gradients.dim(),
        len: gradients.rows(),
        chosen: None,
    });
    result.map_err(|halt| match (halt, source.failure.take()) {
        (Halt::Estimate(error), _) => RunError::Estimate(error),
        (Halt::Oracle(()), error) => RunError::Oracle(error.expect("the halt came with an error")),
    })
}

pub(crate) struct Subset<'a> {
    source: &'a dyn Source,
    pub(crate) dim: usize,
    pub(crate) len: usize,
    /// Ascending. Without them, all the rows.
    chosen: Option<Vec<usize>>,
}

impl Subset<'_> {
    pub(crate) fn count(&self) -> f64 {
        self.len as f64
    }

    /// `len` of all the rows, each with the same chance.
    pub(crate) fn draw(&self, len: usize, rng: &mut impl Rng) -> Self {
        let mut chosen = Vec::with_capacity(len);
        for row in 0..self.len {
            if rng.random_range(0..self.len - row) < len - chosen.len() {
                chosen.push(row);
            }
        }
        Self {
            len,
            chosen: Some(chosen),
            ..*self
        }
    }

    pub(crate) fn batch_rows(&self) -> usize {
        let fewest = FEWEST_ROWS.min(MOST_ENTRIES / self.dim);
        (BATCH_ENTRIES / self.dim).max(fewest).max(1)
    }

    pub(crate) fn batches(&self) -> impl Iterator<Item = Vec<usize>> {
        let size = self.batch_rows();
        (0..self.len).step_by(size).map(move |first| {
            let places = first..self.len.min(first + size);
            match &self.chosen {
                Some(chosen) => chosen[places].to_vec(),
                None => places.collect(),
            }
        })
    }

    /// Shows `visit` the number of each point, and the gradients of `rows` there.
    pub(crate) fn visit(
        &self,
        points: &[f64],
        rows: &[usize],
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        let (count, mut seen, mut shaped) = (points.len() / self.dim, 0, Ok(()));
        self.source.visit(points, rows, &mut |gradients| {
            match require_length(
                "a batch's gradients",
                gradients.len(),
                rows.len() * self.dim,
            ) {
                Ok(()) if seen < count => visit(seen, gradients),
                Ok(()) => {}
                refusal => shaped = refusal,
            }
            seen += 1;
        })?;
        Ok(shaped.and(require_length("the list of points visited", seen, count))?)
    }

    /// The gradients of a few rows, point after point.
    pub(crate) fn collect(&self, points: &[f64], rows: &[usize]) -> Result<Vec<f64>> {
        let mut all = Vec::new();
        self.visit(points, rows, |_, gradients| all.extend(gradients))?;
        Ok(all)
    }

    /// [`visit`](Self::visit)s every batch.
    pub(crate) fn pass(&self, points: &[f64], mut visit: impl FnMut(usize, &[f64])) -> Result<()> {
        self.batches()
            .try_for_each(|rows| self.visit(points, &rows, &mut visit))
    }

    /// The mean gradient at each point, which may not be finite.
    pub(crate) fn means(&self, points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let mut sums = vec![vec![0.0; self.dim]; points.len()];
        self.pass(&points.concat(), |point, gradients| {
            add_rows(&mut sums[point], gradients)
        })?;
        Ok(sums
            .iter()
            .map(|sum| scaled(self.count().recip(), sum))
            .collect())
    }

    pub(crate) fn mean(&self, theta: &[f64]) -> Result<Vec<f64>> {
        Ok(self.means(&[theta.to_vec()])?.concat())
    }

    /// The mean Hessian times each direction, if the user has exact products.
    pub(crate) fn products(
        &self,
        theta: &[f64],
        directions: &Mat<f64>,
    ) -> Result<Option<Mat<f64>>> {
        let mut sums = vec![vec![0.0; self.dim]; directions.ncols()];
        let mut out = vec![0.0; self.dim];
        for rows in self.batches() {
            for (direction, sum) in columns(directions).zip(&mut sums) {
                if !self.source.product(theta, &rows, direction, &mut out)? {
                    return Ok(None);
                }
                add_scaled(sum, self.count().recip(), &out);
            }
        }
        Ok(Some(from_columns(self.dim, &sums)))
    }
}

/// Adds up rows that lie one after another.
pub(crate) fn add_rows(total: &mut [f64], rows: &[f64]) {
    // Several rows at a time make a long loop, and sums that do not wait for one another.
    let dim = total.len();
    let mut wide = vec![0.0; dim * 256_usize.div_ceil(dim)];
    for rows in rows.chunks(wide.len()) {
        wide.iter_mut()
            .zip(rows)
            .for_each(|(sum, value)| *sum += value);
    }
    wide.chunks_exact(dim)
        .for_each(|row| add_scaled(total, 1.0, row));
}
