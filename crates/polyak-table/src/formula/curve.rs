//! The calls of `scale`, `poly`, `bs` and `ns`, whose columns depend on all the rows.

use super::arguments::{bind, items};
use super::syntax::{Fault, Form, Tree};
use crate::error::ErrorKind;
use crate::limits::{DEGREE, TERMS};

pub(super) const CURVES: [&str; 6] = ["scale", "poly", "bs", "ns", "splines::bs", "splines::ns"];

/// What a formula asks of a basis. `None` leaves a number to the rows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Curve {
    Scaled {
        centre: Option<f64>,
        scale: Option<f64>,
    },
    Polynomial {
        degree: usize,
        is_raw: bool,
    },
    Spline(Spline),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spline {
    pub(crate) degree: usize,
    /// Whether it is straight beyond the boundary knots.
    pub(crate) is_natural: bool,
    pub(crate) has_intercept: bool,
    /// The number of inner knots, and where they are, in ascending order.
    pub(crate) inner: usize,
    pub(crate) knots: Option<Vec<f64>>,
    pub(crate) boundary: Option<[f64; 2]>,
}

impl Curve {
    /// If `tree` is such a call, its first argument and the rest.
    pub(crate) fn of(tree: &Tree) -> Result<Option<(&Tree, Self)>, Fault> {
        let Form::Call(name, arguments) = &tree.form else {
            return Ok(None);
        };
        let (x, curve) = match name.as_str() {
            "scale" => {
                let [x, centre, scale] = bind(name, ["x", "center", "scale"], arguments)?;
                let (centre, scale) = (unless_true(centre, 0.0)?, unless_true(scale, 1.0)?);
                if scale == Some(0.0) {
                    return Err(Fault::new(tree.at, "the scale cannot be zero"));
                }
                (x, Self::Scaled { centre, scale })
            }
            "poly" => {
                let [x, degree, raw] = bind(name, ["x", "degree", "raw"], arguments)?;
                let degree = whole(degree, "degree", 1, DEGREE)?.unwrap_or(1);
                (
                    x,
                    Self::Polynomial {
                        degree,
                        is_raw: is_true(raw)?,
                    },
                )
            }
            "bs" | "splines::bs" => {
                let parameters = ["x", "df", "knots", "degree", "intercept", "Boundary.knots"];
                let [x, df, knots, degree, intercept, boundary] =
                    bind(name, parameters, arguments)?;
                let degree = whole(degree, "degree", 1, DEGREE)?.unwrap_or(3);
                (
                    x,
                    Self::Spline(Spline::new(
                        degree,
                        false,
                        [df, knots, intercept, boundary],
                    )?),
                )
            }
            "ns" | "splines::ns" => {
                let parameters = ["x", "df", "knots", "intercept", "Boundary.knots"];
                let [x, rest @ ..] = bind(name, parameters, arguments)?;
                (x, Self::Spline(Spline::new(3, true, rest)?))
            }
            _ => return Ok(None),
        };
        let x = x.ok_or_else(|| Fault::new(tree.at, format!("{name}() takes a column first")))?;
        Ok(Some((x, curve)))
    }

    /// The number of columns.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Scaled { .. } => 1,
            Self::Polynomial { degree, .. } => *degree,
            Self::Spline(spline) => spline.size(),
        }
    }

    /// How to make the basis the same for any rows.
    pub(crate) fn remedy(&self) -> &'static str {
        match self {
            Self::Scaled { .. } => "give it the numbers, as in scale(x, center = 40, scale = 10)",
            Self::Polynomial { .. } => "add raw = TRUE",
            Self::Spline(_) => {
                "give it the knots, as in knots = c(30, 50), Boundary.knots = c(18, 90)"
            }
        }
    }
}

impl Spline {
    fn new(
        degree: usize,
        is_natural: bool,
        [df, knots, intercept, boundary]: [Option<&Tree>; 4],
    ) -> Result<Self, Fault> {
        let mut spline = Self {
            degree,
            is_natural,
            has_intercept: is_true(intercept)?,
            inner: 0,
            knots: knots.map(ascending).transpose()?,
            boundary: boundary.map(two_ends).transpose()?,
        };
        if let (Some(list), Some(knots), Some([low, high])) =
            (knots, &spline.knots, spline.boundary)
            && knots.iter().any(|&knot| knot <= low || high <= knot)
        {
            return Err(Fault::new(
                list.at,
                "the knots must lie strictly between the Boundary.knots",
            ));
        }
        let fewest = spline.size();
        let size = whole(df, "df", fewest, TERMS)?;
        spline.inner = spline
            .knots
            .as_ref()
            .map_or(size.unwrap_or(fewest) - fewest, Vec::len);
        match df {
            Some(df) if size != Some(spline.size()) => {
                let problem = format!(
                    "these knots make {} columns; give either df or the knots",
                    spline.size()
                );
                Err(Fault::new(df.at, problem))
            }
            _ => Ok(spline),
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.inner + usize::from(self.has_intercept) + if self.is_natural { 1 } else { self.degree }
    }
}

fn is_true(argument: Option<&Tree>) -> Result<bool, Fault> {
    match argument {
        None => Ok(false),
        Some(Tree {
            form: Form::Truth(truth),
            ..
        }) => Ok(*truth),
        Some(other) => Err(Fault::new(other.at, "expected TRUE or FALSE")),
    }
}

/// The number that is given, which for FALSE is `neutral`.
fn unless_true(argument: Option<&Tree>, neutral: f64) -> Result<Option<f64>, Fault> {
    match argument {
        None => Ok(None),
        Some(Tree {
            form: Form::Truth(truth),
            ..
        }) => Ok((!truth).then_some(neutral)),
        Some(number) => number.constant().map(Some),
    }
}

fn whole(
    argument: Option<&Tree>,
    name: &str,
    least: usize,
    most: usize,
) -> Result<Option<usize>, Fault> {
    let Some(tree) = argument else {
        return Ok(None);
    };
    let number = tree.constant()?;
    let fault = |problem| Fault::new(tree.at, problem);
    if number > most as f64 {
        Err(fault(format!("{name} is {tree}, and the limit is {most}")).of_kind(ErrorKind::Limit))
    } else if number < least as f64 || number.fract() != 0.0 {
        Err(fault(format!(
            "{name} is {tree}, but must be a whole number, and at least {least}"
        )))
    } else {
        Ok(Some(number as usize))
    }
}

fn ascending(list: &Tree) -> Result<Vec<f64>, Fault> {
    let mut numbers = items(list)
        .iter()
        .map(Tree::constant)
        .collect::<Result<Vec<_>, _>>()?;
    numbers.sort_by(f64::total_cmp);
    Ok(numbers)
}

fn two_ends(list: &Tree) -> Result<[f64; 2], Fault> {
    match ascending(list)?[..] {
        [low, high] if low < high => Ok([low, high]),
        _ => Err(Fault::new(
            list.at,
            "Boundary.knots takes two different numbers, as in c(0, 100)",
        )),
    }
}
