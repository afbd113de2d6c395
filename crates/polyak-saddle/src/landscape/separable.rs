use std::f64::consts::TAU;

use faer::Mat;

use super::{Landscape, StationaryPoint, entry, matrix_of, oracle};
use crate::error::{self, Error};
use crate::linalg::{assign, bisect};

/// J(u, v) = f(u) + Σ kⱼvⱼ²/2: a saddle at the origin, whose descent direction is the first
/// coordinate u. Each kⱼ is 1 unless set by [`stiffness`](Self::stiffness).
#[derive(Debug, Clone, PartialEq)]
pub struct Separable {
    profile: Profile,
    stiffness: Vec<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Profile {
    Quadratic { tau: f64 },
    DoubleWell { tau: f64 },
    Cosine { tau: f64, skew: f64 },
}

impl Separable {
    /// f = −τu²/2. The short-term model is exact here, but J has no minimum.
    ///
    /// # Errors
    /// Unless `dim` and τ are positive.
    pub fn quadratic(dim: usize, tau: f64) -> Result<Self, Error> {
        let tau = error::positive("tau", tau)?;
        Self::new(dim, Profile::Quadratic { tau })
    }

    /// f = −τu²/2 + u⁴/4, with minima at u = ±√τ.
    ///
    /// Within a radius r, δ = max(1, τ, 3r² − τ) and ρ = 6r.
    ///
    /// # Errors
    /// Unless `dim` and τ are positive.
    pub fn double_well(dim: usize, tau: f64) -> Result<Self, Error> {
        let tau = error::positive("tau", tau)?;
        Self::new(dim, Profile::DoubleWell { tau })
    }

    /// f = τ(cos u − 1) + κ(sin u − ½ sin 2u), whose third derivative at the saddle is 3κ.
    ///
    /// The paper's assumptions hold everywhere, with δ ≤ max(1, τ + 3|κ|) and ρ ≤ τ + 5|κ|.
    ///
    /// # Errors
    /// Unless `dim` and τ are positive, and `skew` = κ is finite.
    pub fn cosine(dim: usize, tau: f64, skew: f64) -> Result<Self, Error> {
        let (tau, skew) = (error::positive("tau", tau)?, error::finite("skew", skew)?);
        Self::new(dim, Profile::Cosine { tau, skew })
    }

    /// Sets the curvatures kⱼ of the coordinates after the first.
    ///
    /// # Errors
    /// Unless there is one finite number for each.
    pub fn stiffness(mut self, stiffness: &[f64]) -> Result<Self, Error> {
        error::sized("stiffness", stiffness.len(), self.stiffness.len())?;
        for (slot, &value) in self.stiffness.iter_mut().zip(stiffness) {
            *slot = error::finite("stiffness", value)?;
        }
        Ok(self)
    }

    fn new(dim: usize, profile: Profile) -> Result<Self, Error> {
        let stiffness = vec![1.0; error::at_least_one("dim", dim)? - 1];
        Ok(Self { profile, stiffness })
    }

    fn size(&self) -> usize {
        1 + self.stiffness.len()
    }

    /// Writes `first`, and then kⱼ times each later coordinate of `vector`.
    #[inline]
    fn write(&self, first: f64, vector: &[f64], out: &mut [f64]) {
        if let ([head, rest @ ..], [_, later @ ..]) = (out, vector) {
            *head = first;
            assign(rest, self.stiffness.iter().zip(later).map(|(k, v)| k * v));
        }
    }

    #[inline]
    fn mean_gradient(&self, w: &[f64], out: &mut [f64]) {
        self.write(self.profile.slope(entry(w, 0)), w, out);
    }

    fn mean_product(&self, w: &[f64], direction: &[f64], out: &mut [f64]) {
        let first = self.profile.curvature(entry(w, 0)) * entry(direction, 0);
        self.write(first, direction, out);
    }
}

oracle!(Separable);

impl Landscape for Separable {
    fn risk(&self, w: &[f64]) -> f64 {
        let later = self.stiffness.iter().zip(w.iter().skip(1));
        self.profile.value(entry(w, 0)) + later.map(|(k, v)| k * v * v / 2.0).sum::<f64>()
    }

    fn hessian(&self, w: &[f64]) -> Mat<f64> {
        matrix_of(self.size(), |direction, out| {
            self.mean_product(w, direction, out)
        })
    }

    /// The saddle first. For the cosine, those with |u| < 2π.
    fn stationary_points(&self) -> Vec<StationaryPoint> {
        let at = |u: f64| {
            let lowest = self
                .stiffness
                .iter()
                .copied()
                .fold(self.profile.curvature(u), f64::min);
            StationaryPoint::new(self.size(), [u], self.profile.value(u), lowest)
        };
        [0.0]
            .into_iter()
            .chain(self.profile.other_roots())
            .map(at)
            .collect()
    }
}

impl Profile {
    fn value(self, u: f64) -> f64 {
        match self {
            Self::Quadratic { tau } => -tau * u * u / 2.0,
            Self::DoubleWell { tau } => -tau * u * u / 2.0 + u.powi(4) / 4.0,
            Self::Cosine { tau, skew } => (u.cos() - 1.0) * (tau - skew * u.sin()),
        }
    }

    #[inline]
    fn slope(self, u: f64) -> f64 {
        match self {
            Self::Quadratic { tau } => -tau * u,
            Self::DoubleWell { tau } => (u * u - tau) * u,
            Self::Cosine { tau, skew: 0.0 } => -tau * u.sin(),
            Self::Cosine { tau, skew } => {
                let (sin, cos) = u.sin_cos();
                -tau * sin + skew * (1.0 - cos) * (1.0 + 2.0 * cos)
            }
        }
    }

    fn curvature(self, u: f64) -> f64 {
        match self {
            Self::Quadratic { tau } => -tau,
            Self::DoubleWell { tau } => 3.0 * u * u - tau,
            Self::Cosine { tau, skew } => -tau * u.cos() + skew * (2.0 * (2.0 * u).sin() - u.sin()),
        }
    }

    fn other_roots(self) -> Vec<f64> {
        match self {
            Self::Quadratic { .. } => Vec::new(),
            Self::DoubleWell { tau } => vec![tau.sqrt(), -tau.sqrt()],
            Self::Cosine { tau, skew } => {
                // The slope is 2 sin(u/2) times a factor whose sign this is.
                let falling = |u: f64| skew * (1.5 * u).sin() < tau * (u / 2.0).cos();
                let cells = (0..4096).map(|i| [i, i + 1].map(|i| TAU * f64::from(i) / 4096.0));
                cells
                    .filter(|&[left, right]| falling(left) != falling(right))
                    .map(|[left, right]| bisect(left, right, |u| falling(u) == falling(left)))
                    .flat_map(|u| [u, u - TAU])
                    .collect()
            }
        }
    }
}
