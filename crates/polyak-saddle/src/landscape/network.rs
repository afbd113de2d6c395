use faer::Mat;
use rand::Rng;

use super::{Landscape, StationaryPoint, entry, matrix_of, oracle};
use crate::error::{self, Error};
use crate::linalg::{assign, bisect, normal};

/// Section IV's network, (55) and (56): J(w₁, W₂) = E ln(1 + e^(−w₁W₂z)) + reg·(w₁² + W₂²)/2.
///
/// A sample is z, the label times the feature. The paper gives no law for it; here it is normal,
/// and the risk is exact by quadrature. Gradients include the regulariser, which (57) omits.
/// The default has z ~ N(1, 1) and the paper's reg = 0.1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Network {
    mean: f64,
    std_dev: f64,
    reg: f64,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            mean: 1.0,
            std_dev: 1.0,
            reg: 0.1,
        }
    }
}

impl Network {
    /// Section IV's start, on the line that leads to the saddle.
    pub const START: [f64; 2] = [-0.5, 0.5];

    /// The network for z ~ N(`mean`, `std_dev`²) and the regulariser `reg`.
    ///
    /// # Errors
    /// Unless all are finite, `std_dev` is at least 0 and `reg` is positive.
    pub fn new(mean: f64, std_dev: f64, reg: f64) -> Result<Self, Error> {
        Ok(Self {
            mean: error::finite("mean", mean)?,
            std_dev: error::non_negative("std_dev", std_dev)?,
            reg: error::positive("reg", reg)?,
        })
    }

    /// R_s(w) (18), the covariance of one sample's gradient. It has rank one.
    pub fn noise_covariance(&self, w: &[f64]) -> Mat<f64> {
        let (swapped, variance) = (swapped(w), self.central_moment(w, 2));
        Mat::from_fn(2, 2, |i, j| variance * swapped[i] * swapped[j])
    }

    /// E‖s‖⁴ (16) for one sample's gradient.
    pub fn noise_fourth_moment(&self, w: &[f64]) -> f64 {
        let [second, first] = swapped(w);
        self.central_moment(w, 4) * (first * first + second * second).powi(2)
    }

    fn central_moment(&self, w: &[f64], order: i32) -> f64 {
        let p = product(w);
        let mean = self.expect(p, |z| slope(p, z));
        self.expect(p, |z| (slope(p, z) - mean).powi(order))
    }

    /// E f(z) by the trapezoid rule, whose error falls exponentially with the distance
    /// π/|p| from the loss's poles to the real line, in units of the spacing.
    fn expect(&self, p: f64, f: impl Fn(f64) -> f64) -> f64 {
        let spacing = (0.45 / (p * self.std_dev).abs()).clamp(1e-3, 0.4);
        let reach = (8.8 / spacing) as i32;
        let term = |node: i32| {
            let x = f64::from(node) * spacing;
            f(self.mean + self.std_dev * x) * (-x * x / 2.0).exp()
        };
        (-reach..=reach).map(term).sum::<f64>() * spacing / std::f64::consts::TAU.sqrt()
    }

    fn size(&self) -> usize {
        2
    }

    #[inline]
    fn draw_sample<R: Rng + ?Sized>(&self, rng: &mut R, z: &mut f64) {
        *z = self.mean + self.std_dev * normal(rng);
    }

    /// One expression serves both coordinates, so rounding cannot move a path off w₁ = −W₂.
    #[inline]
    fn write_gradient(&self, w: &[f64], slope: f64, out: &mut [f64]) {
        let pairs = w.iter().zip(swapped(w));
        assign(
            out,
            pairs.map(|(own, other)| slope * other + self.reg * own),
        );
    }

    fn write_product(&self, w: &[f64], [slope, bend]: [f64; 2], v: &[f64], out: &mut [f64]) {
        let (w, crossed) = (swapped(w), swapped(v));
        let along = w[0] * crossed[1] + w[1] * crossed[0];
        let row = |i: usize| bend * along * w[i] + slope * crossed[i] + self.reg * crossed[1 - i];
        assign(out, [0, 1].map(row));
    }

    #[inline]
    fn sample_gradient(&self, w: &[f64], &z: &f64, out: &mut [f64]) {
        self.write_gradient(w, slope(product(w), z), out);
    }

    fn sample_product(&self, w: &[f64], &z: &f64, direction: &[f64], out: &mut [f64]) {
        let p = product(w);
        self.write_product(w, [slope(p, z), bend(p, z)], direction, out);
    }

    fn mean_gradient(&self, w: &[f64], out: &mut [f64]) {
        let p = product(w);
        self.write_gradient(w, self.expect(p, |z| slope(p, z)), out);
    }
}

oracle!(Network, f64);

impl Landscape for Network {
    fn risk(&self, w: &[f64]) -> f64 {
        let (p, [second, first]) = (product(w), swapped(w));
        let loss = |z: f64| (-p * z).max(0.0) + (-(p * z).abs()).exp().ln_1p();
        self.expect(p, loss) + self.reg * (first * first + second * second) / 2.0
    }

    fn hessian(&self, w: &[f64]) -> Mat<f64> {
        let p = product(w);
        let derivatives = [slope, bend].map(|derivative| self.expect(p, |z| derivative(p, z)));
        matrix_of(2, |v, out| self.write_product(w, derivatives, v, out))
    }

    /// The origin; then, if it is a saddle, the minimiser with w₁ > 0 and its mirror image.
    fn stationary_points(&self) -> Vec<StationaryPoint> {
        let at = |w: [f64; 2]| {
            let hessian = self.hessian(&w);
            let lowest = hessian[(0, 0)] - hessian[(0, 1)].abs();
            StationaryPoint::new(2, w, self.risk(&w), lowest)
        };
        let mut points = vec![at([0.0, 0.0])];
        if self.mean.abs() / 2.0 > self.reg {
            let side = self.mean.signum();
            let falling = |t: f64| self.risk_gradient(&[t, side * t])[0] < 0.0;
            // Beyond this bound the regulariser alone exceeds the risk at the origin.
            let t = bisect(0.0, self.reg.recip().sqrt(), falling);
            points.extend([at([t, side * t]), at([-t, -side * t])]);
        }
        points
    }
}

#[inline]
fn swapped(w: &[f64]) -> [f64; 2] {
    [entry(w, 1), entry(w, 0)]
}

#[inline]
fn product(w: &[f64]) -> f64 {
    entry(w, 0) * entry(w, 1)
}

/// The first derivative of ln(1 + e^(−pz)) in p.
#[inline]
fn slope(p: f64, z: f64) -> f64 {
    -z / (1.0 + (p * z).exp())
}

/// Its second derivative.
fn bend(p: f64, z: f64) -> f64 {
    (z / (2.0 * (p * z / 2.0).cosh())).powi(2)
}
