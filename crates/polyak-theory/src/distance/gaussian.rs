use faer::{Mat, MatRef, Side, mat};

use crate::error::{Error, Result, require_finite, require_positive, require_size, require_vector};
use crate::matrix::{Spectrum, dot, product, symmetric};

const COVARIANCE: &str = "the covariance";

/// A Gaussian law on ℝᵈ with a positive definite covariance.
#[derive(Debug, Clone)]
pub struct Gaussian {
    mean: Vec<f64>,
    covariance: Mat<f64>,
    /// Cholesky's factor L and its inverse. Unlike eigenvectors, they are indifferent to units.
    factor: Mat<f64>,
    whitening: Mat<f64>,
}

/// A Gaussian in coordinates in which its own are independent and another's are standard normal.
pub(crate) struct Relative {
    pub(crate) means: Vec<f64>,
    pub(crate) variances: Vec<f64>,
    axes: Spectrum,
}

impl Gaussian {
    /// N(`mean`, `covariance`).
    ///
    /// # Errors
    /// Unless `covariance` is symmetric and positive definite, and `mean` is finite and fits it.
    pub fn new(mean: &[f64], covariance: MatRef<'_, f64>) -> Result<Self> {
        let covariance = symmetric(COVARIANCE, covariance)?;
        let dim = covariance.nrows();
        require_vector("the mean", mean, dim)?;
        let Ok(cholesky) = covariance.llt(Side::Lower) else {
            Spectrum::new(COVARIANCE, covariance.as_ref())?.definite(COVARIANCE)?;
            return Err(Error::BadlyScaled { name: COVARIANCE });
        };
        let (factor, mut whitening) = (cholesky.L().to_owned(), Mat::identity(dim, dim));
        factor.solve_lower_triangular_in_place(&mut whitening);
        Ok(Self {
            mean: mean.to_vec(),
            covariance,
            factor,
            whitening,
        })
    }

    /// N(0, `covariance`).
    ///
    /// # Errors
    /// Unless `covariance` is symmetric and positive definite.
    pub fn centred(covariance: MatRef<'_, f64>) -> Result<Self> {
        Self::new(&vec![0.0; covariance.nrows()], covariance)
    }

    /// N(`mean`, `sd`²) on the line.
    ///
    /// # Errors
    /// Unless `mean` is finite, and `sd` and its square are positive and finite.
    pub fn scalar(mean: f64, sd: f64) -> Result<Self> {
        let sd = require_positive("the standard deviation", sd)?;
        Self::new(&[mean], mat![[sd * sd]].as_ref())
    }

    /// The dimension d.
    pub fn dim(&self) -> usize {
        self.mean.len()
    }

    /// The mean.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The covariance.
    pub fn covariance(&self) -> MatRef<'_, f64> {
        self.covariance.as_ref()
    }

    /// `x` in coordinates in which this law is standard normal.
    pub(crate) fn standardise(&self, x: &[f64]) -> Vec<f64> {
        let centred: Vec<f64> = x.iter().zip(&self.mean).map(|(x, m)| x - m).collect();
        product(self.whitening.as_ref(), &centred)
    }

    pub(crate) fn relative_to(&self, other: &Self) -> Result<Relative> {
        const RATIO: &str = "the ratio of the covariances";
        require_size("the second Gaussian", other.dim(), self.dim())?;
        let root = &other.whitening * &self.factor;
        let axes = Spectrum::new(RATIO, (&root * root.transpose()).as_ref())?;
        let means = axes.rotate(&other.standardise(&self.mean));
        let shift = dot(&means, &means);
        require_finite("the squared distance between the means", &[shift])?;
        let variances = (axes.values.iter()).map(|v| v.max(f64::MIN_POSITIVE));
        Ok(Relative {
            means,
            variances: variances.collect(),
            axes,
        })
    }
}

impl Relative {
    /// The point `x` in these coordinates, where `other` is the law that they make standard.
    pub(crate) fn coordinates(&self, other: &Gaussian, x: &[f64]) -> Vec<f64> {
        self.axes.rotate(&other.standardise(x))
    }
}
