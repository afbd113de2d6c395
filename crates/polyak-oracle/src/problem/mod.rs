mod builder;
mod linear_map;
mod truth;

use std::convert::Infallible;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

pub use builder::TestProblemBuilder;
use linear_map::LinearMap;

use crate::{Draw, ExactGradient, HessianProduct, Oracle, Value};

/// A strongly convex problem whose minimiser, Hessian, noise and constants are known exactly.
///
/// With x = θ − θ*, independent signs s and u uniform on [−√3, √3], coordinate by coordinate,
///
/// F(θ, ξ) = Gx + ε·x²/(1 + x²) + ρ·s·x/(1 + x²) + Bu.
///
/// It meets the bootstrap paper's A1 to A3. While G and B are diagonal the coordinates are
/// independent and a gradient costs O(d), so one run can stand for many one-dimensional ones.
#[derive(Debug, Clone, PartialEq)]
pub struct TestProblem {
    minimiser: Vec<f64>,
    hessian: LinearMap,
    noise_factor: LinearMap,
    epsilon: f64,
    rho: f64,
    gaussian: bool,
}

/// One sample of a [`TestProblem`].
#[derive(Debug, Clone, PartialEq)]
pub struct Noise {
    additive: Vec<f64>,
    signs: Vec<f64>,
}

impl Noise {
    /// η = Bu, the gradient at θ*.
    pub fn additive(&self) -> &[f64] {
        &self.additive
    }
}

impl TestProblem {
    /// Q, the quadratic with additive noise: G = B = I and ε = ρ = 0. A8 allows c₀ up to ½.
    pub fn q(dim: usize) -> Self {
        Self {
            minimiser: vec![0.0; dim],
            hessian: LinearMap::identity(dim),
            noise_factor: LinearMap::identity(dim),
            epsilon: 0.0,
            rho: 0.0,
            gaussian: false,
        }
    }

    /// N, on which every term of the bounds is real: G = B = I and ε = ρ = ½. A8 allows c₀ = ⅜.
    pub fn n(dim: usize) -> Self {
        Self {
            epsilon: 0.5,
            rho: 0.5,
            ..Self::q(dim)
        }
    }

    /// S, on which the strict A5 can hold: G = B = I, ε = 0.1 and ρ = ¼, all divided by 64.
    ///
    /// It does with c₀ = 30, k₀ = 400, γ = ¾, and weights of 0.8 or, one time in 26, 6.
    pub fn s(dim: usize) -> Self {
        Self {
            epsilon: 0.1,
            rho: 0.25,
            ..Self::q(dim)
        }
        .scaled(1.0 / 64.0)
    }

    /// Any other member of the family.
    pub fn builder(dim: usize) -> TestProblemBuilder {
        TestProblemBuilder::new(dim)
    }

    /// Overwrites `out` with H(θ) = ∇f(θ) − G(θ − θ*), by which f is not quadratic.
    #[inline]
    pub fn nonlinear_part(&self, theta: &[f64], out: &mut [f64]) {
        out.iter_mut()
            .zip(self.errors(theta))
            .for_each(|(out, x)| *out = self.epsilon * x * bounded(x));
    }

    /// Overwrites `out` with g(θ, ξ), the noise that vanishes at θ*.
    #[inline]
    pub fn multiplicative_part(&self, theta: &[f64], noise: &Noise, out: &mut [f64]) {
        for ((out, x), sign) in out.iter_mut().zip(self.errors(theta)).zip(&noise.signs) {
            *out = self.rho * sign * bounded(x);
        }
    }

    fn scaled(self, scale: f64) -> Self {
        Self {
            hessian: self.hessian.scaled(scale),
            noise_factor: self.noise_factor.scaled(scale),
            epsilon: scale * self.epsilon,
            rho: scale * self.rho,
            ..self
        }
    }

    #[inline]
    fn errors<'a>(&'a self, theta: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        theta
            .iter()
            .zip(&self.minimiser)
            .map(|(theta, star)| theta - star)
    }

    #[inline]
    fn is_linear(&self) -> bool {
        self.epsilon == 0.0 && self.rho == 0.0
    }
}

#[inline]
fn bounded(x: f64) -> f64 {
    x / (1.0 + x * x)
}

impl Oracle for TestProblem {
    type Sample = Noise;
    type Error = Infallible;

    #[inline]
    fn dim(&self) -> usize {
        self.minimiser.len()
    }

    #[inline]
    fn gradient(&self, theta: &[f64], noise: &Noise, out: &mut [f64]) -> Result<(), Infallible> {
        self.hessian.apply(self.errors(theta), out);
        out.iter_mut()
            .zip(&noise.additive)
            .for_each(|(out, eta)| *out += eta);
        if !self.is_linear() {
            for ((out, x), sign) in out.iter_mut().zip(self.errors(theta)).zip(&noise.signs) {
                *out += (self.epsilon * x + self.rho * sign) * bounded(x);
            }
        }
        Ok(())
    }

    fn gradients(&self, thetas: &[f64], noise: &Noise, out: &mut [f64]) -> Result<(), Infallible> {
        // In one dimension the loop over the points is the one to vectorise.
        if let (LinearMap::Diagonal(hessian), &[star], &[eta], &[sign]) = (
            &self.hessian,
            &self.minimiser[..],
            &noise.additive[..],
            &noise.signs[..],
        ) {
            let (curvature, epsilon, noise_slope) = (hessian[0], self.epsilon, self.rho * sign);
            let points = out.iter_mut().zip(thetas.iter().map(|theta| theta - star));
            if self.is_linear() {
                points.for_each(|(out, x)| *out = curvature * x + eta);
            } else {
                points.for_each(|(out, x)| {
                    *out = curvature * x + eta + (epsilon * x + noise_slope) * bounded(x)
                });
            }
            return Ok(());
        }
        let dim = self.dim().max(1);
        let mut points = thetas.chunks_exact(dim).zip(out.chunks_exact_mut(dim));
        points.try_for_each(|(theta, out)| self.gradient(theta, noise, out))
    }
}

impl Draw for TestProblem {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Noise, Infallible> {
        let mut noise = Noise {
            additive: Vec::new(),
            signs: Vec::new(),
        };
        self.redraw(rng, &mut noise).map(|()| noise)
    }

    #[inline]
    fn redraw<R: Rng + ?Sized>(&self, rng: &mut R, noise: &mut Noise) -> Result<(), Infallible> {
        noise.additive.resize(self.dim(), 0.0);
        noise.signs.resize(self.dim(), 0.0);
        let sign_of = |bits: u64| f64::from_bits(1.0_f64.to_bits() | (bits << 63));
        let standard = noise.signs.iter_mut().map(|sign| {
            // One draw serves both: its lowest bit is the sign, and its highest 53 are the uniform.
            let bits = rng.next_u64();
            *sign = sign_of(bits);
            match self.gaussian {
                true => rng.sample(StandardNormal),
                false => ((bits as i64 >> 11) as f64 + 0.5) * (3.0_f64.sqrt() * f64::EPSILON),
            }
        });
        self.noise_factor.apply(standard, &mut noise.additive);
        Ok(())
    }
}

impl Value for TestProblem {
    fn value(&self, theta: &[f64], noise: &Noise) -> Result<f64, Infallible> {
        let mut linear = vec![0.0; self.dim()];
        self.hessian.apply(self.errors(theta), &mut linear);
        let terms = self
            .errors(theta)
            .zip(linear)
            .zip(noise.additive.iter().zip(&noise.signs));
        Ok(terms
            .map(|((x, linear), (eta, sign))| {
                (0.5 * linear + eta) * x
                    + self.epsilon * (x - x.atan())
                    + 0.5 * self.rho * sign * (x * x).ln_1p()
            })
            .sum())
    }
}

impl HessianProduct for TestProblem {
    fn hessian_product(
        &self,
        theta: &[f64],
        noise: &Noise,
        direction: &[f64],
        out: &mut [f64],
    ) -> Result<(), Infallible> {
        self.hessian.apply(direction.iter().copied(), out);
        for ((out, x), (sign, along)) in out
            .iter_mut()
            .zip(self.errors(theta))
            .zip(noise.signs.iter().zip(direction))
        {
            let bend = 2.0 * self.epsilon * x + self.rho * sign * (1.0 - x * x);
            *out += bend / (1.0 + x * x).powi(2) * along;
        }
        Ok(())
    }
}

impl ExactGradient for TestProblem {
    #[inline]
    fn exact_gradient(&self, theta: &[f64], out: &mut [f64]) -> Result<(), Infallible> {
        self.hessian.apply(self.errors(theta), out);
        out.iter_mut()
            .zip(self.errors(theta))
            .for_each(|(out, x)| *out += self.epsilon * x * bounded(x));
        Ok(())
    }
}
