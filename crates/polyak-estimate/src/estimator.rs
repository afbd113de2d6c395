use polyak_engine::MAX_REPLICAS;

use crate::error::{
    Error, Halt, Obstacle, Result, RunError, require, require_length, require_vector,
};
use crate::subset::{Subset, with_rows};
use crate::whitening::{Moments, Whitening};
use crate::{Gradients, Solution, matrix_free, sandwich, sanity, search};

/// The most parameters for which d × d matrices are formed. Past it, see [`Estimator::fit_functions`].
pub const MAX_DENSE: usize = 1000;

/// The most replicas times parameters: they fill 800 MB.
const MOST_ENTRIES: usize = 100_000_000;

/// Fits θ to the rows from `start`, with the [`Estimator`]'s defaults.
///
/// # Errors
/// As for [`Estimator::fit`].
pub fn estimate<G: Gradients + ?Sized>(
    gradients: &G,
    start: &[f64],
) -> Result<Solution, RunError<G::Error>> {
    Estimator::new().fit(gradients, start)
}

/// How far any θ is from the rows' optimum, in standard errors: √(n·ḡᵀS⁻¹ḡ), for the mean ḡ of the
/// gradients and the mean S of their outer products. It needs no Hessian, and about one pass.
///
/// To first order it bounds the error of every linear function of θ. It cannot exceed √n. It is
/// zero at a saddle too, and at least 1 where a parameter fits a single row.
///
/// # Errors
/// If θ has the wrong length or more than [`MAX_DENSE`] coordinates, there are too few rows, or the
/// gradient fails, is not finite, or is random.
pub fn gap<G: Gradients + ?Sized>(gradients: &G, theta: &[f64]) -> Result<f64, RunError<G::Error>> {
    with_rows(gradients, |rows| {
        require_vector("theta", theta, rows.dim)?;
        require_dense(rows.dim)?;
        require_more_rows(rows, rows.dim)?;
        sanity::require_repeatable(rows, theta)?;
        let Some(moments) = Moments::new(rows, theta)? else {
            return sanity::require_finite(rows, theta).and(Err(Halt::from(Obstacle::Unbounded)));
        };
        Ok(Whitening::new(rows, theta, &moments, moments.sizes())?.gap(rows, &moments.mean))
    })
}

/// The few choices in a fit of rows that can be read again. None of them is a step size.
#[derive(Debug, Clone)]
#[must_use]
pub struct Estimator<'a> {
    pub(crate) clusters: Option<&'a [u64]>,
    pub(crate) replicas: usize,
    pub(crate) seed: u64,
}

impl Default for Estimator<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Estimator<'a> {
    /// Independent rows, 2000 replicas, and seed 0.
    pub fn new() -> Self {
        Self {
            clusters: None,
            replicas: 2000,
            seed: 0,
        }
    }

    /// A label for each row, in any order. The errors allow for dependence among rows that share one.
    pub fn clusters(self, labels: &'a [u64]) -> Self {
        Self {
            clusters: Some(labels),
            ..self
        }
    }

    /// The number of replicas, which is raised to twice that of the parameters. They serve
    /// [`Solution::map`] and [`Solution::bootstrap`]; θ's own errors do not depend on them.
    pub fn replicas(self, replicas: usize) -> Self {
        Self { replicas, ..self }
    }

    /// The seed of the pilot's rows and of the replicas.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Finds the minimum that `start` leads to, and measures its errors.
    ///
    /// # Errors
    /// The gradient's own; [`Error::NoMinimum`], which names the obstacle; or one for a bad setting,
    /// more than [`MAX_DENSE`] parameters, no more rows than parameters, or a gradient that is random or
    /// is not finite at the start.
    pub fn fit<G: Gradients + ?Sized>(
        &self,
        gradients: &G,
        start: &[f64],
    ) -> Result<Solution, RunError<G::Error>> {
        with_rows(gradients, |rows| {
            require_dense(rows.dim)?;
            self.check(rows, start, rows.dim)?;
            let minimum = search::locate(rows, start, self.seed)?;
            sandwich::solve(rows, minimum, self.clusters, self.replicas, self.seed)
        })
    }

    /// The same for a few functions of θ, with any number of parameters, in O(d) memory for each.
    /// `functions` is called once, at the minimum, and gives each one's value and gradient.
    ///
    /// The minimum is found by L-BFGS, and each function's errors by conjugate gradients, in a few
    /// hundred passes. The solution is of the functions, and its gap is the largest of theirs.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and for a gradient that has kinks or is not that of a loss.
    pub fn fit_functions<G: Gradients + ?Sized>(
        &self,
        gradients: &G,
        start: &[f64],
        functions: impl FnOnce(&[f64]) -> Vec<(f64, Vec<f64>)>,
    ) -> Result<Solution, RunError<G::Error>> {
        with_rows(gradients, |rows| {
            self.check(rows, start, 1)?;
            let minimum = matrix_free::locate(rows, start)?;
            let functions = functions(&minimum.theta);
            let count = functions.len();
            require(
                "the number of functions",
                count as f64,
                (1..=MAX_DENSE).contains(&count),
                "from 1 to 1000",
            )?;
            require_replicas(self.replicas, count)?;
            for (value, slope) in &functions {
                require_vector("a function's value", &[*value], 1)?;
                require_vector("a function's gradient", slope, rows.dim)?;
            }
            matrix_free::solve(rows, minimum, &functions, self)
        })
    }

    fn check(&self, rows: &Subset, start: &[f64], estimated: usize) -> Result<(), Error> {
        require_vector("the start", start, rows.dim)?;
        require_more_rows(rows, estimated)?;
        require_replicas(self.replicas, estimated)?;
        self.clusters.map_or(Ok(()), |labels| {
            require_length("the list of clusters", labels.len(), rows.len)?;
            let several = labels.iter().any(|&label| label != labels[0]);
            require("the number of clusters", 1.0, several, "at least 2")
        })
    }
}

fn require_dense(dim: usize) -> Result<(), Error> {
    let allowed = "at most 1000; past that, only chosen functions of them can be estimated";
    require(
        "the number of parameters",
        dim as f64,
        dim <= MAX_DENSE,
        allowed,
    )
}

pub(crate) fn require_replicas(replicas: usize, dim: usize) -> Result<(), Error> {
    require(
        "replicas",
        replicas as f64,
        (2..=MAX_REPLICAS).contains(&replicas),
        "from 2 to 1000000",
    )?;
    let entries = replicas * dim;
    require(
        "replicas times parameters",
        entries as f64,
        entries <= MOST_ENTRIES,
        "at most 100 million",
    )
}

pub(crate) fn require_more_rows(rows: &Subset, parameters: usize) -> Result<(), Error> {
    require(
        "the number of rows",
        rows.count(),
        rows.len > parameters,
        "more than that of the parameters",
    )
}
