use std::iter::repeat_n;

use faer::Mat;

use super::{Landscape, StationaryPoint, entry, matrix_of, oracle};
use crate::error::{self, Error};
use crate::linalg::assign;

/// A chain of saddles, one for each coordinate, after the "octopus" of Du et al. (2017).
///
/// Gradient descent needs a multiple more steps for each saddle than for the one before, and
/// noise removes that growth. The coordinates move in turn from 0 to ±4t. The risk is smooth
/// only in the tube where at most one of them has a size between t and 2t, and all later ones
/// are smaller.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Octopus {
    dim: usize,
    stable: f64,
    unstable: f64,
    width: f64,
}

/// The part A(x) + B(x)y² of the risk, for the moving coordinate x and the next one y. Each
/// array holds a function and its first two derivatives.
struct Joint {
    index: usize,
    a: [f64; 3],
    b: [f64; 3],
    next: f64,
}

impl Octopus {
    /// The chain whose saddles have the curvatures 2·`stable` and −2·`unstable`, with t = `width`.
    ///
    /// # Errors
    /// Unless all four are positive.
    pub fn new(dim: usize, stable: f64, unstable: f64, width: f64) -> Result<Self, Error> {
        Ok(Self {
            dim: error::at_least_one("dim", dim)?,
            stable: error::positive("stable", stable)?,
            unstable: error::positive("unstable", unstable)?,
            width: error::positive("width", width)?,
        })
    }

    /// How many saddles lie behind `w`: its leading coordinates of size 2t or more.
    pub fn saddles_passed(&self, w: &[f64]) -> usize {
        w.iter().take_while(|x| x.abs() >= 2.0 * self.width).count()
    }

    /// The fall of the risk from one saddle to the next.
    fn fall(&self) -> f64 {
        self.width.powi(2) * (37.0 * self.stable + 13.0 * self.unstable) / 6.0
    }

    fn joint(&self, w: &[f64]) -> Joint {
        let (l, gamma, t) = (self.stable, self.unstable, self.width);
        let index = self.saddles_passed(w);
        let [x, next] = [index, index + 1].map(|i| w.get(i).copied().unwrap_or(0.0));
        let y = (x.abs() / t - 1.0).max(0.0);
        let z = y - 1.0;
        let (cubic, quartic) = (
            (10.0 * gamma - 14.0 * l) / 3.0,
            (5.0 * l - 3.0 * gamma) / 2.0,
        );
        let a = [
            -gamma * x * x + t * t * y.powi(3) * (cubic + quartic * y),
            -2.0 * gamma * x + x.signum() * t * y * y * (3.0 * cubic + 4.0 * quartic * y),
            -2.0 * gamma + y * (6.0 * cubic + 12.0 * quartic * y),
        ];
        let b = [
            -gamma - (l + gamma) * z.powi(3) * (10.0 + z * (15.0 + 6.0 * z)),
            -x.signum() * (l + gamma) * 30.0 * (y * z).powi(2) / t,
            -(l + gamma) * 60.0 * y * z * (y + z) / (t * t),
        ];
        Joint { index, a, b, next }
    }

    /// The distance of coordinate `j` from the bottom of its own parabola.
    fn offset(&self, joint: &Joint, j: usize, x: f64) -> f64 {
        if j < joint.index {
            x - 4.0 * self.width * x.signum()
        } else {
            x
        }
    }

    fn size(&self) -> usize {
        self.dim
    }

    fn mean_gradient(&self, w: &[f64], out: &mut [f64]) {
        let joint = self.joint(w);
        let row = |(j, &x): (usize, &f64)| match j.checked_sub(joint.index) {
            Some(0) => joint.a[1] + joint.b[1] * joint.next.powi(2),
            Some(1) => 2.0 * joint.b[0] * x,
            _ => 2.0 * self.stable * self.offset(&joint, j, x),
        };
        assign(out, w.iter().enumerate().map(row));
    }

    fn mean_product(&self, w: &[f64], direction: &[f64], out: &mut [f64]) {
        let Joint { index, a, b, next } = self.joint(w);
        let cross = 2.0 * b[1] * next;
        let along_next = direction.get(index + 1).copied().unwrap_or(0.0);
        let row = |(j, &v): (usize, &f64)| match j.checked_sub(index) {
            Some(0) => (a[2] + b[2] * next * next) * v + cross * along_next,
            Some(1) => cross * entry(direction, index) + 2.0 * b[0] * v,
            _ => 2.0 * self.stable * v,
        };
        assign(out, direction.iter().enumerate().map(row));
    }
}

oracle!(Octopus);

impl Landscape for Octopus {
    fn risk(&self, w: &[f64]) -> f64 {
        let joint = self.joint(w);
        let term = |(j, &x): (usize, &f64)| match j.checked_sub(joint.index) {
            Some(0) => joint.a[0],
            Some(1) => joint.b[0] * x * x,
            _ => self.stable * self.offset(&joint, j, x).powi(2),
        };
        w.iter().enumerate().map(term).sum::<f64>() - joint.index as f64 * self.fall()
    }

    fn hessian(&self, w: &[f64]) -> Mat<f64> {
        matrix_of(self.dim, |direction, out| {
            self.mean_product(w, direction, out)
        })
    }

    /// The saddles in their order from the origin, and then a minimum.
    fn stationary_points(&self) -> Vec<StationaryPoint> {
        let after = |passed: usize| {
            let lowest = 2.0
                * if passed < self.dim {
                    -self.unstable
                } else {
                    self.stable
                };
            let risk = -(passed as f64) * self.fall();
            StationaryPoint::new(self.dim, repeat_n(4.0 * self.width, passed), risk, lowest)
        };
        (0..=self.dim).map(after).collect()
    }
}
