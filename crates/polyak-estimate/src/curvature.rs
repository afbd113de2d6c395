//! The Jacobian H of the mean gradient, which for a loss is its Hessian.

use faer::Mat;

use crate::common::dot;
use crate::differences::{self, Difference, RUNGS, SMOOTH, USABLE, first_step};
use crate::error::Result;
use crate::linalg::{
    Eigen, beside, columns, from_columns, inverse, largest, norm, ratio, rescaled, scaled,
    symmetrised, times, transposed_times, zip_with,
};
use crate::subset::Subset;
use crate::whitening::Whitening;

/// The least eigenvalue that differences tell from zero, in a Jacobian whose entries are at most 1.
const DEFINITE: f64 = 1e-9;
/// The least asymmetry of such a Jacobian that is not put down to its errors.
const ASYMMETRY: f64 = 0.01;

#[derive(Clone, PartialEq)]
pub(crate) enum Shape {
    /// A Hessian that is positive definite.
    Bowl,
    /// Any other Hessian, with the direction of its lowest curvature.
    Indefinite { lowest: Vec<f64>, concave: bool },
    /// No Hessian: the gradients are estimating equations, and have no loss.
    Asymmetric,
}

/// H along the columns B of a basis.
#[derive(Clone)]
pub(crate) struct Curvature {
    pub(crate) basis: Mat<f64>,
    /// HB.
    pub(crate) products: Mat<f64>,
    /// J = BᵀHB.
    pub(crate) jacobian: Mat<f64>,
    pub(crate) shape: Shape,
    /// BJ⁻¹, unless J is singular. H⁻¹ is this times Bᵀ, but that product would lose digits.
    pub(crate) response: Option<Mat<f64>>,
}

impl Curvature {
    /// `error` is the relative error that the `products` may have.
    pub(crate) fn new(whitening: &Whitening, products: Mat<f64>, error: f64) -> Result<Self> {
        let jacobian = whitening.basis.transpose() * &products;
        // Whitening can let one entry dwarf the asymmetry of the others, so it is undone too.
        let unwhitened = rescaled(&jacobian, &whitening.spreads);
        let least = ASYMMETRY.max(3.0 * error);
        let mut curvature = Self::of_jacobian(whitening.basis.clone(), products, jacobian, least)?;
        if (&unwhitened - symmetrised(&unwhitened)).norm_max() > least * unwhitened.norm_max() {
            curvature.shape = Shape::Asymmetric;
        }
        Ok(curvature)
    }

    /// With more directions, whose `products` are known better than the others' are along them.
    pub(crate) fn extended(&self, directions: &Mat<f64>, products: &Mat<f64>) -> Result<Self> {
        let (basis, products) = (
            beside(&self.basis, directions),
            beside(&self.products, products),
        );
        let mut jacobian = basis.transpose() * &products;
        if self.shape == Shape::Bowl {
            for k in self.basis.ncols()..basis.ncols() {
                (0..k).for_each(|l| jacobian[(k, l)] = jacobian[(l, k)]);
            }
        }
        Self::of_jacobian(basis, products, jacobian, ASYMMETRY)
    }

    fn of_jacobian(
        basis: Mat<f64>,
        products: Mat<f64>,
        jacobian: Mat<f64>,
        least_asymmetry: f64,
    ) -> Result<Self> {
        let rank = jacobian.nrows();
        let reach = |k| largest((0..rank).flat_map(|l| [jacobian[(k, l)], jacobian[(l, k)]]));
        let factor = |k| {
            Some(reach(k))
                .filter(|&reach| reach > 0.0)
                .map_or(1.0, |reach| reach.sqrt().recip())
        };
        let factors = Vec::from_iter((0..rank).map(factor));
        let balanced = rescaled(&jacobian, &factors);
        let symmetric = symmetrised(&balanced);
        let Eigen { values, vectors } = Eigen::new(&symmetric)?;
        let shape = if (&balanced - &symmetric).norm_max() > least_asymmetry {
            Shape::Asymmetric
        } else if values.iter().all(|&value| value > DEFINITE) {
            Shape::Bowl
        } else {
            Shape::Indefinite {
                lowest: times(
                    &basis,
                    &zip_with(vectors.col_as_slice(0), &factors, |u, f| u * f),
                ),
                concave: values.iter().all(|&value| value < -DEFINITE),
            }
        };
        let response = inverse(&balanced)
            .filter(|inverse| inverse.norm_max() * DEFINITE * DEFINITE < 1.0)
            .map(|inverse| &basis * rescaled(&inverse, &factors));
        Ok(Self {
            basis,
            products,
            jacobian,
            shape,
            response,
        })
    }

    /// −H⁻¹g, or zero if H is singular.
    pub(crate) fn newton_step(&self, gradient: &[f64]) -> Vec<f64> {
        let pull = scaled(-1.0, &transposed_times(&self.basis, gradient));
        let step = self
            .response
            .as_ref()
            .map(|response| times(response, &pull));
        step.unwrap_or_else(|| vec![0.0; gradient.len()])
    }

    /// Whether Newton's steps lead to an answer, and not to a saddle or nowhere.
    pub(crate) fn is_regular(&self) -> bool {
        self.response.is_some() && !matches!(self.shape, Shape::Indefinite { .. })
    }

    /// |gᵀH⁻¹g|.
    pub(crate) fn decrement(&self, gradient: &[f64]) -> f64 {
        dot(gradient, &self.newton_step(gradient)).abs()
    }
}

/// The steps that suited the last differences, kept as an ellipsoid so that they serve any basis.
#[derive(Clone, Default)]
pub(crate) struct Stencil {
    /// The step along v is 1/‖axesᵀv‖.
    axes: Option<Mat<f64>>,
    /// The roughness that could not be bettered lately.
    attainable: f64,
    /// Whether every direction had a smooth step.
    smooth: bool,
}

impl Stencil {
    pub(crate) fn step(&self, theta: &[f64], direction: &[f64]) -> f64 {
        let known = self
            .axes
            .as_ref()
            .map(|axes| norm(&transposed_times(axes, direction)).recip());
        known
            .filter(|step| step.is_normal())
            .unwrap_or_else(|| first_step(theta, direction))
    }

    pub(crate) fn steps(&self, theta: &[f64], directions: &Mat<f64>) -> Vec<f64> {
        columns(directions)
            .map(|direction| self.step(theta, direction))
            .collect()
    }

    /// Forgets the roughness that had to be borne on the way.
    pub(crate) fn expect_the_best(&mut self) {
        self.attainable = 0.0;
    }

    /// Keeps one step for each column of the whitening's basis.
    pub(crate) fn remember(&mut self, whitening: &Whitening, steps: &[f64]) {
        let dual = whitening.dual();
        self.axes = Some(Mat::from_fn(dual.nrows(), steps.len(), |j, k| {
            ratio(dual[(j, k)], steps[k])
        }));
    }

    /// The curvature, and the number of directions in which no step was usable. With `trusted`,
    /// steps that were smooth on fewer rows, close to θ, are not put to the test again.
    pub(crate) fn curvature(
        &mut self,
        rows: &Subset,
        theta: &[f64],
        mean: &[f64],
        whitening: &Whitening,
        trusted: bool,
    ) -> Result<(Curvature, usize)> {
        let basis = &whitening.basis;
        if let Some(products) = rows.products(theta, basis)? {
            return Ok((Curvature::new(whitening, products, 0.0)?, 0));
        }
        let steps = self.steps(theta, basis);
        if trusted
            && self.smooth
            && self
                .axes
                .as_ref()
                .is_some_and(|axes| axes.ncols() == steps.len())
        {
            // A forward difference is only of the first order, so it takes a shorter step.
            let products = differences::forward(rows, theta, mean, basis, &scaled(0.1, &steps))?;
            if products.is_all_finite() {
                return Ok((Curvature::new(whitening, products, SMOOTH)?, 0));
            }
        }

        let enough = whitening
            .precision
            .pick(SMOOTH, 20.0 * SMOOTH)
            .max(self.attainable);
        let found = differences::search(rows, theta, basis, &steps, enough, RUNGS)?;
        let worst = largest(
            found
                .iter()
                .filter(|it| it.is_usable())
                .map(|it| it.roughness),
        );
        let unusable = found.iter().filter(|it| !it.is_usable()).count();
        self.attainable = if worst > enough {
            USABLE.min(2.0 * worst)
        } else {
            0.7 * self.attainable
        };
        self.smooth = unusable == 0 && worst <= SMOOTH;
        // A straight gradient bears a longer step, which rounding disturbs less.
        let next = |it: &Difference| {
            it.step
                * if it.roughness < 1e-2 * SMOOTH {
                    10.0
                } else {
                    1.0
                }
        };
        self.remember(whitening, &Vec::from_iter(found.iter().map(next)));
        let products = from_columns(
            rows.dim,
            &Vec::from_iter(found.into_iter().map(|it| it.slope)),
        );
        Ok((Curvature::new(whitening, products, worst)?, unusable))
    }
}
