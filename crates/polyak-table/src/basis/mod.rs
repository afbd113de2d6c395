//! The functions that `scale`, `poly`, `bs` and `ns` stand for, once their constants are fixed.

mod choose;
mod quantile;
mod spline;

pub(crate) use choose::Sample;
pub(crate) use spline::SplineBasis;

use crate::error::{ErrorKind, Result};
use crate::formula::Curve;
use crate::rows::{Plan, Variable};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Basis {
    Scaled {
        centre: f64,
        scale: f64,
    },
    /// The powers up to this one.
    Powers(usize),
    /// Orthonormal polynomials. The first is the constant `first`, which has no column, and each
    /// step (a, b) gives the next by b·pₖ₊₁ = (x − a)·pₖ − b′·pₖ₋₁, where b′ is the last step's b.
    Orthogonal {
        first: f64,
        steps: Vec<(f64, f64)>,
    },
    Spline(SplineBasis),
}

impl Basis {
    /// The basis, if the formula alone fixes it.
    fn given(curve: &Curve) -> Option<Self> {
        match curve {
            Curve::Scaled { centre, scale } => Some(Self::Scaled {
                centre: (*centre)?,
                scale: (*scale)?,
            }),
            Curve::Polynomial { degree, is_raw } => is_raw.then_some(Self::Powers(*degree)),
            Curve::Spline(spline) => {
                let knots = spline
                    .knots
                    .clone()
                    .or((spline.inner == 0).then(Vec::new))?;
                SplineBasis::new(
                    spline.degree,
                    spline.is_natural,
                    spline.has_intercept,
                    knots,
                    spline.boundary?,
                )
                .map(Self::Spline)
            }
        }
    }

    /// The basis of each variable that has one, for `what`, which never has all the rows at once.
    pub(crate) fn all_given(plan: &Plan, what: &str) -> Result<Vec<Option<Self>>> {
        let of = |Variable { name, curve, .. }: &Variable| {
            let given = |curve| {
                Self::given(curve).ok_or_else(|| {
                    ErrorKind::Setting.because(format!(
                        "{name} depends on all the rows at once, which {what} never has; {}",
                        curve.remedy()
                    ))
                })
            };
            curve.as_ref().map(given).transpose()
        };
        plan.variables.iter().map(of).collect()
    }

    /// The number of functions.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Scaled { .. } => 1,
            Self::Powers(degree) => *degree,
            Self::Orthogonal { steps, .. } => steps.len(),
            Self::Spline(spline) => spline.size(),
        }
    }

    /// Whether its constants are finite, and it divides by no zero.
    pub(crate) fn is_sound(&self) -> bool {
        let is_step = |&(centre, scale): &(f64, f64)| centre.is_finite() && scale.is_normal();
        match self {
            Self::Scaled { centre, scale } => is_step(&(*centre, *scale)),
            Self::Orthogonal { first, steps } => first.is_normal() && steps.iter().all(is_step),
            Self::Powers(_) | Self::Spline(_) => true,
        }
    }

    pub(crate) fn values(&self, x: f64, out: &mut [f64]) {
        match self {
            Self::Spline(spline) => spline.evaluate(x, 0, out),
            _ => self.polynomials(x, out, |(value, _)| value),
        }
    }

    pub(crate) fn slopes(&self, x: f64, out: &mut [f64]) {
        match self {
            Self::Spline(spline) => spline.evaluate(x, 1, out),
            _ => self.polynomials(x, out, |(_, slope)| slope),
        }
    }

    /// Writes what `pick` takes of each polynomial's value and slope.
    #[inline]
    fn polynomials(&self, x: f64, out: &mut [f64], pick: impl Fn((f64, f64)) -> f64) {
        match self {
            Self::Scaled { centre, scale } => out[0] = pick(((x - centre) / scale, 1.0 / scale)),
            Self::Powers(_) => {
                let mut power = (1.0, 0.0);
                for out in out {
                    power = (power.0 * x, power.1 * x + power.0);
                    *out = pick(power);
                }
            }
            Self::Orthogonal { first, steps } => {
                let (mut earlier, mut last) = ((0.0, 0.0), (*first, 0.0));
                for (out, &(centre, scale)) in out.iter_mut().zip(steps) {
                    let value = ((x - centre) * last.0 - earlier.0) / scale;
                    let slope = ((x - centre) * last.1 + last.0 - earlier.1) / scale;
                    (earlier, last) = ((scale * last.0, scale * last.1), (value, slope));
                    *out = pick(last);
                }
            }
            Self::Spline(_) => {}
        }
    }
}
