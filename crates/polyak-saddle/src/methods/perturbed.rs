use polyak_oracle::{Draw, ExactGradient, HessianProduct, Oracle};
use rand::{Rng, RngExt};

use crate::error::{self, Error};
use crate::linalg::{add_scaled, assign, normal};

/// Noise of mean zero to add to a gradient. It is Gaussian unless [`signs`](Self::signs) is set.
#[derive(Debug, Clone, PartialEq)]
pub struct Perturbation {
    shape: Shape,
    signs: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Shape {
    Isotropic(f64),
    Diagonal(Vec<f64>),
    Directed(Vec<f64>),
}

impl Perturbation {
    /// Independent noise with the same standard deviation in every coordinate, as in (6) and (7).
    ///
    /// # Errors
    /// If `std_dev` is negative or not finite.
    pub fn isotropic(std_dev: f64) -> Result<Self, Error> {
        error::non_negative("std_dev", std_dev)?;
        Ok(Self::gaussian(Shape::Isotropic(std_dev)))
    }

    /// Independent noise with a standard deviation for each coordinate.
    ///
    /// # Errors
    /// If one is negative or not finite.
    pub fn diagonal(std_devs: &[f64]) -> Result<Self, Error> {
        let checked = std_devs
            .iter()
            .map(|&it| error::non_negative("std_devs", it));
        Ok(Self::gaussian(Shape::Diagonal(
            checked.collect::<Result<_, _>>()?,
        )))
    }

    /// `direction` times one number of variance `std_dev`². (57) has the direction (1, 1).
    ///
    /// # Errors
    /// If `std_dev` is negative, or a number is not finite.
    pub fn directed(direction: &[f64], std_dev: f64) -> Result<Self, Error> {
        error::vector("direction", direction, direction.len())?;
        error::non_negative("std_dev", std_dev)?;
        let scaled = direction.iter().map(|value| value * std_dev);
        Ok(Self::gaussian(Shape::Directed(scaled.collect())))
    }

    /// Draws ±1 in place of each standard normal number. Then ‖s‖ is constant, and σ² in (16)
    /// is exactly the total variance.
    #[must_use]
    pub fn signs(mut self) -> Self {
        self.signs = true;
        self
    }

    fn gaussian(shape: Shape) -> Self {
        Self {
            shape,
            signs: false,
        }
    }

    #[inline]
    fn fill<R: Rng + ?Sized>(&self, rng: &mut R, out: &mut [f64]) {
        let mut unit = || if self.signs { sign(rng) } else { normal(rng) };
        match &self.shape {
            Shape::Isotropic(std_dev) => out.fill_with(|| std_dev * unit()),
            Shape::Diagonal(std_devs) => assign(out, std_devs.iter().map(|it| it * unit())),
            Shape::Directed(direction) => {
                let amount = unit();
                assign(out, direction.iter().map(|value| value * amount));
            }
        }
    }
}

#[inline]
fn sign<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    f64::from(2 * i32::from(rng.random::<bool>()) - 1)
}

/// An oracle with noise added to its gradient: (6), (7) and (57).
///
/// A sample is the oracle's own, with the vector that is added.
#[derive(Debug, Clone, PartialEq)]
pub struct Perturbed<O> {
    oracle: O,
    perturbation: Perturbation,
}

impl<O: Oracle> Perturbed<O> {
    /// Adds a fresh draw of `perturbation` to each gradient of `oracle`.
    ///
    /// # Errors
    /// If their dimensions differ.
    pub fn new(oracle: O, perturbation: Perturbation) -> Result<Self, Error> {
        if let Shape::Diagonal(values) | Shape::Directed(values) = &perturbation.shape {
            error::sized("perturbation", values.len(), oracle.dim())?;
        }
        Ok(Self {
            oracle,
            perturbation,
        })
    }
}

impl<O: Oracle> Oracle for Perturbed<O> {
    type Sample = (O::Sample, Vec<f64>);
    type Error = O::Error;

    fn dim(&self) -> usize {
        self.oracle.dim()
    }

    #[inline]
    fn gradient(
        &self,
        theta: &[f64],
        (sample, noise): &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle.gradient(theta, sample, out)?;
        add_scaled(out, 1.0, noise);
        Ok(())
    }

    #[inline]
    fn gradients(
        &self,
        thetas: &[f64],
        (sample, noise): &Self::Sample,
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle.gradients(thetas, sample, out)?;
        for (out, noise) in out.iter_mut().zip(noise.iter().cycle()) {
            *out += noise;
        }
        Ok(())
    }
}

impl<O: Draw> Draw for Perturbed<O> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Self::Sample, O::Error> {
        let (sample, mut noise) = (self.oracle.draw(rng)?, vec![0.0; self.dim()]);
        self.perturbation.fill(rng, &mut noise);
        Ok((sample, noise))
    }

    #[inline]
    fn redraw<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        (sample, noise): &mut Self::Sample,
    ) -> Result<(), O::Error> {
        self.oracle.redraw(rng, sample)?;
        noise.resize(self.dim(), 0.0);
        self.perturbation.fill(rng, noise);
        Ok(())
    }
}

impl<O: HessianProduct> HessianProduct for Perturbed<O> {
    fn hessian_product(
        &self,
        theta: &[f64],
        (sample, _): &Self::Sample,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), O::Error> {
        self.oracle.hessian_product(theta, sample, direction, out)
    }
}

impl<O: ExactGradient> ExactGradient for Perturbed<O> {
    #[inline]
    fn exact_gradient(&self, theta: &[f64], out: &mut [f64]) -> Result<(), O::Error> {
        self.oracle.exact_gradient(theta, out)
    }
}
