//! The saddle paper's conditions on the risk and the noise, (10) to (13), (19) and (20).
//!
//! A condition cannot be true or false. What is checked is that the landscapes of the other claims
//! meet it with the constants that they are given, and what the paper deduces from it.

use faer::Mat;
use polyak_oracle::Oracle;
use polyak_saddle::landscape::{Bowl, Landscape, Separable};
use polyak_saddle::methods::RelativeNoise;
use polyak_saddle::{CovarianceSmoothness, NoiseBound, Smoothness};
use proptest::prelude::*;

use super::case::{distance, extreme_eigenvalues, norm};
use super::inequality::{Inequalities, greatest, spread};
use crate::{Claim, Context, Outcome, Result};

const DIM: usize = 3;
const LANDSCAPES: &str = "Random pairs of points on the skewed cosine, and on the double well \
    within a radius, with the δ and ρ that their documentation gives.";

pub(super) fn claims() -> Vec<Claim> {
    let claim = |number: u8, inequality: &'static str, ratio: fn(&Pair) -> Result<f64>| {
        let statement = format!("{inequality}. {LANDSCAPES}");
        Claim::new(format!("saddle/eq-{number}"), statement, move |cx| {
            let ratio = |drawn| ratio(&Pair::new(drawn)?);
            Inequalities::new(cx, 2000)
                .add(inequality, pairs(), ratio)
                .finish()
        })
    };
    vec![
        claim(10, "‖∇J(x) − ∇J(y)‖ ≤ δ‖x − y‖", Pair::gradients),
        claim(11, "‖∇²J(x) − ∇²J(y)‖ ≤ ρ‖x − y‖", Pair::hessians),
        claim(12, "−δI ≤ ∇²J(x) ≤ δI", Pair::curvature),
        claim(
            13,
            "J(y) is within ρ‖x − y‖³/6 of its quadratic expansion at x",
            Pair::expansion,
        ),
        Claim::new(
            "saddle/eq-19",
            "The noise ±√(β²w² + σ²) has a Lipschitz covariance within a radius r, with β_R = 2β²r. \
             No β_R holds at every radius, so (19) can only be local once β > 0.",
            lipschitz_covariance,
        ),
        Claim::new(
            "saddle/eq-20",
            "The noise's covariance has a norm of at most β²‖∇J‖² + σ². It is computed exactly from \
             the oracles' samples, for the bowl and for relative noise on the landscapes of (10). \
             Both attain the bound.",
            covariance_norm,
        ),
    ]
}

/// The cosine or not, τ, the skew or the radius, a point in the unit cube, and another.
type Drawn = (bool, f64, f64, [f64; DIM], [f64; DIM]);

fn pairs() -> impl Strategy<Value = Drawn> {
    let point = || prop::array::uniform(-1.0..1.0);
    (
        any::<bool>(),
        spread(0.1, 10.0),
        spread(0.1, 10.0),
        point(),
        point(),
    )
}

struct Pair {
    landscape: Separable,
    smoothness: Smoothness,
    x: [f64; DIM],
    y: [f64; DIM],
}

impl Pair {
    fn new((cosine, tau, size, x, y): Drawn) -> Result<Self> {
        let (landscape, delta, rho, radius) = if cosine {
            let landscape = Separable::cosine(DIM, tau, size)?;
            (landscape, tau + 3.0 * size, tau + 5.0 * size, 4.0)
        } else {
            let delta = tau.max(3.0 * size * size - tau);
            (Separable::double_well(DIM, tau)?, delta, 6.0 * size, size)
        };
        // Most of the distance is along the first coordinate, since the others are quadratic.
        let place = |point: [f64; DIM]| {
            std::array::from_fn(|j| radius * point[j] * if j == 0 { 1.0 } else { 0.05 })
        };
        Ok(Self {
            landscape,
            smoothness: Smoothness::new(delta.max(1.0), rho)?,
            x: place(x),
            y: place(y),
        })
    }

    fn apart(&self) -> f64 {
        distance(&self.x, &self.y)
    }

    fn gradients(&self) -> Result<f64> {
        let [at_x, at_y] = [self.x, self.y].map(|w| self.landscape.risk_gradient(&w));
        Ok(distance(&at_x, &at_y) / (self.smoothness.gradient_lipschitz() * self.apart()))
    }

    fn hessians(&self) -> Result<f64> {
        let change = self.landscape.hessian(&self.x) - self.landscape.hessian(&self.y);
        Ok(spectral_norm(&change)? / (self.smoothness.hessian_lipschitz() * self.apart()))
    }

    fn curvature(&self) -> Result<f64> {
        Ok(spectral_norm(&self.landscape.hessian(&self.x))? / self.smoothness.gradient_lipschitz())
    }

    fn expansion(&self) -> Result<f64> {
        let Self {
            landscape, x, y, ..
        } = self;
        let (gradient, hessian) = (landscape.risk_gradient(x), landscape.hessian(x));
        let term = |i: usize| {
            let bend: f64 = (0..DIM).map(|j| hessian[(i, j)] * (y[j] - x[j])).sum();
            (gradient[i] + bend / 2.0) * (y[i] - x[i])
        };
        let remainder = landscape.risk(y) - landscape.risk(x) - (0..DIM).map(term).sum::<f64>();
        // Two points can be so close that rounding exceeds the bound.
        Ok(remainder.abs() / (self.smoothness.cubic_remainder(self.apart()) + 1e-10))
    }
}

fn spectral_norm(matrix: &Mat<f64>) -> Result<f64> {
    Ok(greatest(
        extreme_eigenvalues(matrix.as_ref())?.map(f64::abs),
    ))
}

/// R(w), from two samples whose noise has the true mean and covariance.
fn covariance<O: Oracle<Error = std::convert::Infallible>>(
    oracle: &O,
    w: &[f64],
    samples: [O::Sample; 2],
) -> Mat<f64> {
    let [first, second] = samples.map(|sample| {
        let mut gradient = vec![0.0; w.len()];
        let Ok(()) = oracle.gradient(w, &sample, &mut gradient);
        gradient
    });
    let noise = |i: usize| (first[i] - second[i]) / 2.0;
    Mat::from_fn(w.len(), w.len(), |i, j| noise(i) * noise(j))
}

fn on_bowl(noise: NoiseBound, w: f64) -> f64 {
    covariance(&Bowl::new(noise), &[w], [true, false])[(0, 0)]
}

fn lipschitz_covariance(cx: &Context) -> Result<Outcome> {
    // The change over the most that the radius allows, between points given as shares of it.
    let ratio = |(beta, radius, x, y): (f64, f64, f64, f64)| -> Result<f64> {
        let noise = NoiseBound::new(beta, 1.0)?;
        let change = on_bowl(noise, radius * x) - on_bowl(noise, radius * y);
        let smoothness = CovarianceSmoothness::new(2.0 * beta * beta * radius, 1.0)?;
        Ok(change.abs() / (smoothness.change_over(radius * (x - y)) + 1e-12))
    };
    let sizes = || spread(0.1, 10.0);
    let beyond = |(beta, radius)| Ok(2.0 / ratio((beta, radius, 2.0, 3.0))?);
    Inequalities::new(cx, 1000)
        .add(
            "|R(x) − R(y)| ≤ β_R|x − y|",
            (sizes(), sizes(), -1.0..1.0, -1.0..1.0),
            ratio,
        )
        .add("2β_R·r ≤ |R(2r) − R(3r)|", (sizes(), sizes()), beyond)
        .finish()
}

fn covariance_norm(cx: &Context) -> Result<Outcome> {
    let bowl = |(beta, variance, w): (f64, f64, f64)| {
        let noise = NoiseBound::new(beta, variance)?;
        Ok(on_bowl(noise, w) / ((beta * w).powi(2) + variance))
    };
    let relative = |(drawn, beta): (Drawn, f64)| {
        let Pair { landscape, x, .. } = Pair::new(drawn)?;
        let gradient = norm(&landscape.risk_gradient(&x));
        let oracle = RelativeNoise::new(landscape, beta)?;
        let size = spectral_norm(&covariance(&oracle, &x, [((), 1.0), ((), -1.0)]))?;
        Ok(size / NoiseBound::new(beta, 0.0)?.variance_at(gradient * gradient))
    };
    let sizes = || spread(0.1, 10.0);
    Inequalities::new(cx, 1000)
        .add(
            "‖R‖ ≤ (20), on the bowl",
            (sizes(), sizes(), -10.0..10.0),
            bowl,
        )
        .add(
            "‖R‖ ≤ (20), with relative noise",
            (pairs(), sizes()),
            relative,
        )
        .finish()
}
