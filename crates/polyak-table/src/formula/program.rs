//! Compiled arithmetic over numbered inputs: its value, and its slope by forward differentiation.

use std::collections::BTreeSet;
use std::f64::consts::{LN_2, LN_10};

use super::syntax::Operator;

/// A function of one number, with its derivative. A step function has none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Function(fn(f64) -> f64, Option<fn(f64) -> f64>);

pub(super) const NEGATIVE: Function = Function(|x| -x, Some(|_| -1.0));
pub(super) const NOT: Function = Function(|x| Operator::Equal.apply(x, 0.0), None);

pub(super) const FUNCTIONS: [(&str, Function); 16] = [
    ("I", Function(|x| x, Some(|_| 1.0))),
    ("log", Function(f64::ln, Some(f64::recip))),
    ("log1p", Function(f64::ln_1p, Some(|x| 1.0 / (1.0 + x)))),
    ("exp", Function(f64::exp, Some(f64::exp))),
    ("sqrt", Function(f64::sqrt, Some(|x| 0.5 / x.sqrt()))),
    (
        "abs",
        Function(f64::abs, Some(|x| f64::from(x > 0.0) - f64::from(x < 0.0))),
    ),
    ("log2", Function(f64::log2, Some(|x| 1.0 / (x * LN_2)))),
    ("log10", Function(f64::log10, Some(|x| 1.0 / (x * LN_10)))),
    ("expm1", Function(f64::exp_m1, Some(f64::exp))),
    ("floor", Function(f64::floor, None)),
    ("ceiling", Function(f64::ceil, None)),
    ("sin", Function(f64::sin, Some(f64::cos))),
    ("cos", Function(f64::cos, Some(|x| -x.sin()))),
    ("asinh", Function(f64::asinh, Some(|x| 1.0 / x.hypot(1.0)))),
    ("as.numeric", Function(|x| x, Some(|_| 1.0))),
    // A day later is one more, whatever the time of day.
    ("as.Date", Function(f64::floor, Some(|_| 1.0))),
];

#[derive(Clone, Debug)]
pub(crate) enum Program {
    Constant(f64),
    Input(usize),
    Apply(Function, Box<Program>),
    Fold(Box<Program>, Vec<(Operator, Program)>),
    /// A condition, the value where it holds, and the value elsewhere.
    Choice(Box<[Program; 3]>),
    /// Whether the value is in one of these runs of numbers one apart, given by their ends.
    Among(Box<Program>, Vec<(f64, f64)>),
}

impl Program {
    pub(crate) fn sum(programs: Vec<Self>) -> Option<Self> {
        Self::joined(Operator::Plus, programs)
    }

    pub(super) fn joined(operator: Operator, programs: Vec<Self>) -> Option<Self> {
        let mut programs = programs.into_iter();
        let first = Box::new(programs.next()?);
        Some(Self::Fold(
            first,
            programs.map(|next| (operator, next)).collect(),
        ))
    }

    pub(super) fn then(self, function: Function) -> Self {
        Self::Apply(function, Box::new(self))
    }

    fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Constant(_) | Self::Input(_) => Vec::new(),
            Self::Apply(_, inner) | Self::Among(inner, _) => vec![inner],
            Self::Fold(first, steps) => steps
                .iter()
                .map(|(_, step)| step)
                .chain([&**first])
                .collect(),
            Self::Choice(parts) => parts.iter().collect(),
        }
    }

    pub(crate) fn inputs(&self) -> BTreeSet<usize> {
        match self {
            Self::Input(index) => [*index].into(),
            _ => self.operands().into_iter().flat_map(Self::inputs).collect(),
        }
    }

    /// The inputs in which the slope is not always zero.
    pub(crate) fn smooth_inputs(&self) -> BTreeSet<usize> {
        let operands = match self {
            Self::Input(index) => return [*index].into(),
            Self::Apply(Function(_, None), _) | Self::Among(..) => Vec::new(),
            Self::Choice(parts) => parts[1..].iter().collect(),
            Self::Fold(first, steps) => {
                steps
                    .iter()
                    .fold(vec![&**first], |mut operands, (operator, step)| {
                        operands.push(step);
                        if operator.is_step() {
                            Vec::new()
                        } else {
                            operands
                        }
                    })
            }
            _ => self.operands(),
        };
        operands.into_iter().flat_map(Self::smooth_inputs).collect()
    }

    pub(crate) fn value(&self, input: &impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Constant(constant) => *constant,
            Self::Input(index) => input(*index),
            Self::Apply(function, argument) => function.0(argument.value(input)),
            Self::Fold(first, steps) => steps
                .iter()
                .fold(first.value(input), |left, (operator, right)| {
                    operator.apply(left, right.value(input))
                }),
            Self::Choice(parts) => chosen(parts, input).value(input),
            Self::Among(inner, runs) => match inner.value(input) {
                value if value.is_nan() => f64::NAN,
                value => f64::from(runs.iter().any(|&(first, last)| {
                    (first..=last).contains(&value) && (value - first).fract() == 0.0
                })),
            },
        }
    }

    /// The value, and its derivative when the inputs `moving` all grow at the rate 1.
    pub(crate) fn with_slope(&self, input: &impl Fn(usize) -> f64, moving: &[usize]) -> (f64, f64) {
        match self {
            Self::Input(index) => (input(*index), f64::from(moving.contains(index))),
            Self::Apply(Function(function, Some(derivative)), argument) => {
                let (value, slope) = argument.with_slope(input, moving);
                (function(value), chained(slope, || derivative(value)))
            }
            Self::Fold(first, steps) => steps.iter().fold(
                first.with_slope(input, moving),
                |left, (operator, right)| {
                    operator.with_slope(left, right.with_slope(input, moving))
                },
            ),
            Self::Choice(parts) => chosen(parts, input).with_slope(input, moving),
            Self::Constant(_) | Self::Apply(..) | Self::Among(..) => (self.value(input), 0.0),
        }
    }
}

fn chosen<'a>(
    [condition, yes, no]: &'a [Program; 3],
    input: &impl Fn(usize) -> f64,
) -> &'a Program {
    match condition.value(input) {
        0.0 => no,
        holds if holds.is_nan() => &Program::Constant(f64::NAN),
        _ => yes,
    }
}

/// The chain rule. What does not move adds nothing, even where the outer slope is infinite.
fn chained(inner: f64, outer: impl FnOnce() -> f64) -> f64 {
    if inner == 0.0 { 0.0 } else { inner * outer() }
}

impl Operator {
    fn is_step(self) -> bool {
        self.is_logical() || self == Self::Quotient
    }

    /// A comparison gives 0 or 1. An undefined operand gives an undefined result, unless the other
    /// side of `&` or `|` decides alone.
    fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Or if left.abs() > 0.0 || right.abs() > 0.0 => 1.0,
            Self::And if left == 0.0 || right == 0.0 => 0.0,
            _ if left.is_nan() || right.is_nan() => f64::NAN,
            Self::Or => 0.0,
            Self::And => 1.0,
            Self::Equal => f64::from(left == right),
            Self::Unequal => f64::from(left != right),
            Self::Less => f64::from(left < right),
            Self::AtMost => f64::from(left <= right),
            Self::Greater => f64::from(left > right),
            Self::AtLeast => f64::from(left >= right),
            Self::Plus => left + right,
            Self::Minus => left - right,
            Self::Times => left * right,
            Self::Over => left / right,
            Self::Remainder => left - (left / right).floor() * right,
            Self::Quotient => (left / right).floor(),
            Self::Power if right == 2.0 => left * left,
            Self::Power => left.powf(right),
            Self::Least => left.min(right),
            Self::Greatest => left.max(right),
            Self::Colon | Self::Within => f64::NAN,
        }
    }

    /// At a corner of `pmin` or `pmax`, the slope is the mean of those on either side.
    fn with_slope(self, (left, of_left): (f64, f64), (right, of_right): (f64, f64)) -> (f64, f64) {
        let value = self.apply(left, right);
        let slope = match self {
            Self::Plus => of_left + of_right,
            Self::Minus => of_left - of_right,
            Self::Times => chained(of_left, || right) + chained(of_right, || left),
            Self::Over => chained(of_left, || 1.0 / right) - chained(of_right, || value / right),
            Self::Remainder => of_left - chained(of_right, || (left / right).floor()),
            Self::Power => {
                let lowered = || {
                    if right == 2.0 {
                        left
                    } else {
                        left.powf(right - 1.0)
                    }
                };
                chained(of_left * right, lowered) + chained(of_right * value, || left.ln())
            }
            Self::Least | Self::Greatest if left == right => of_left.midpoint(of_right),
            Self::Least | Self::Greatest if value == left => of_left,
            Self::Least | Self::Greatest => of_right,
            _ => 0.0,
        };
        (value, slope)
    }
}
