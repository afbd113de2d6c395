//! Fixes a basis from all the rows, as R does.

use super::quantile::cut_points;
use super::{Basis, SplineBasis};
use crate::error::{Error, Result};
use crate::formula::{Curve, Spline};

/// One variable of all the used rows, which can be read again.
pub(crate) trait Sample {
    /// Gives `visit` each value, and the number of observations that have it.
    fn each(&self, visit: impl FnMut(f64, f64)) -> Result<()>;

    fn sum(&self, mut term: impl FnMut(f64) -> f64) -> Result<f64> {
        let mut sum = 0.0;
        self.each(|x, count| sum += count * term(x))?;
        Ok(sum)
    }
}

impl Basis {
    /// `name` is what messages call the variable.
    pub(crate) fn choose(name: &str, curve: &Curve, sample: &impl Sample) -> Result<Self> {
        if let Some(basis) = Self::given(curve) {
            return Ok(basis);
        }
        let needed = match curve {
            Curve::Scaled { scale: Some(_), .. }
            | Curve::Spline(Spline {
                boundary: Some(_), ..
            }) => 1,
            Curve::Polynomial { degree, .. } => degree + 1,
            _ => 2,
        };
        let (mut distinct, mut range) = (Vec::new(), [f64::INFINITY, f64::NEG_INFINITY]);
        sample.each(|x, _| {
            range = [range[0].min(x), range[1].max(x)];
            if distinct.len() < needed && !distinct.contains(&x) {
                distinct.push(x);
            }
        })?;
        let refuse = |problem: String| Error::data(format!("{name} cannot be formed: {problem}"));
        if distinct.len() < needed {
            return Err(refuse(format!(
                "it takes {needed} different values, and the used rows have {}",
                distinct.len()
            )));
        }
        let basis = match curve {
            Curve::Scaled { centre, scale } => scaled(sample, *centre, *scale)?,
            Curve::Polynomial { degree, .. } => {
                orthogonal(sample, *degree, range[0].midpoint(range[1]))?
            }
            Curve::Spline(spline) => {
                let [low, high] = spline.boundary.unwrap_or(range);
                let knots = match &spline.knots {
                    Some(knots) => knots.clone(),
                    None => moved_inside(
                        cut_points(sample, low..=high, spline.inner + 1)?,
                        [low, high],
                    ),
                };
                let basis = SplineBasis::new(
                    spline.degree,
                    spline.is_natural,
                    spline.has_intercept,
                    knots,
                    [low, high],
                );
                Self::Spline(basis.ok_or_else(|| refuse(match spline.knots {
                    Some(_) => format!("its knots must lie strictly between the least and the greatest value, {low} and {high}"),
                    None => format!("too few rows lie between {low} and {high} for knots at their quantiles; lower df, or give the knots"),
                }))?)
            }
        };
        basis.is_sound().then_some(basis).ok_or_else(|| {
            refuse("its values are too large or too close together; rescale them".to_owned())
        })
    }
}

fn scaled(sample: &impl Sample, centre: Option<f64>, scale: Option<f64>) -> Result<Basis> {
    let size = sample.sum(|_| 1.0)?;
    let centre = match centre {
        Some(centre) => centre,
        None => {
            // The second sum wins back the digits that the first lost.
            let rough = sample.sum(|x| x)? / size;
            rough + sample.sum(|x| x - rough)? / size
        }
    };
    let scale = match scale {
        Some(scale) => scale,
        None => (sample.sum(|x| (x - centre).powi(2))? / (size - 1.0)).sqrt(),
    };
    Ok(Basis::Scaled { centre, scale })
}

/// Stieltjes's procedure. Sums are taken about `middle`, so that a year loses no digits.
fn orthogonal(sample: &impl Sample, degree: usize, middle: f64) -> Result<Basis> {
    let first = sample.sum(|_| 1.0)?.sqrt().recip();
    let mut steps = Vec::new();
    for known in 0..degree {
        let mut values = vec![first; known + 2];
        let mut last = |steps: &[(f64, f64)], weight: &dyn Fn(f64) -> f64| {
            let basis = Basis::Orthogonal {
                first,
                steps: steps.to_vec(),
            };
            sample.sum(|x| {
                basis.values(x, &mut values[1..]);
                weight(x) * values[steps.len()].powi(2)
            })
        };
        let centre = middle + last(&steps, &|x| x - middle)?;
        steps.push((centre, 1.0));
        steps[known].1 = last(&steps, &|_| 1.0)?.sqrt();
    }
    Ok(Basis::Orthogonal { first, steps })
}

/// A knot at a boundary moves an eighth of the way to the next knot.
fn moved_inside(mut knots: Vec<f64>, boundary: [f64; 2]) -> Vec<f64> {
    for end in boundary {
        let others = knots.iter().copied().filter(|&knot| knot != end);
        if let Some(next) =
            others.min_by(|one, other| (one - end).abs().total_cmp(&(other - end).abs()))
        {
            knots
                .iter_mut()
                .filter(|knot| **knot == end)
                .for_each(|knot| *knot += (next - end) / 8.0);
        }
    }
    knots
}
