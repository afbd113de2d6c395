//! The short-term model (44), and the rates (46) to (51) at which it follows a real path.

use std::sync::Arc;

use faer::{Mat, mat};
use polyak_rates::{Band, Estimate, Guard, Replications};
use polyak_saddle::landscape::{Landscape, Separable};
use polyak_saddle::methods::{Perturbation, Perturbed, RelativeNoise};
use polyak_saddle::{Coupled, ShortTermModel};
use proptest::prelude::{Strategy, TestCaseError, any, prop_assert};

use super::paths::{End, Paths, Setup};
use super::runs::{dot, end_point};
use crate::{Check, Claim, Context, Outcome, Result, property};

const SETTING: &str = "The saddle is 0.5(cos u − 1) + 0.3(sin u − ½ sin 2u) + v²/2 with standard \
                       normal noise, and paths run for 1/μ steps from u = √μ.";

/// A bound of the form E statistic = O(μ^order).
#[derive(Clone, Copy)]
struct Rate {
    number: u32,
    name: &'static str,
    statistic: fn(&End) -> f64,
    order: f64,
    /// The next term is smaller by a factor of order √μ, which lowers the slope by up to this.
    tolerance: f64,
    controls: &'static [Variant],
}

#[derive(Debug, Clone, Copy)]
enum Variant {
    Biased,
    Independent,
    HalfHessian,
}

const RATES: [Rate; 6] = [
    Rate::new(
        46,
        "E‖w̃‖²",
        |end| end.deviation().powi(2),
        1.0,
        0.05,
        &[Variant::Biased],
    ),
    Rate::new(
        47,
        "E‖w̃‖³",
        |end| end.deviation().powi(3),
        1.5,
        0.08,
        &[Variant::Biased],
    ),
    Rate::new(
        48,
        "E‖w̃‖⁴",
        |end| end.deviation().powi(4),
        2.0,
        0.1,
        &[Variant::Biased],
    ),
    Rate::new(
        49,
        "E‖w̃ − w̃′‖²",
        |end| end.model_error().powi(2),
        2.0,
        0.1,
        &[Variant::Independent, Variant::HalfHessian],
    ),
    Rate::new(
        50,
        "E‖w̃′‖²",
        |end| end.model_deviation().powi(2),
        1.0,
        0.05,
        &[Variant::Biased],
    ),
    Rate::new(
        51,
        "E[J(w) − J(w′)]",
        |end| end.risk_gap,
        1.5,
        0.15,
        &[Variant::HalfHessian],
    ),
];

pub(super) fn claims() -> Vec<Claim> {
    let mut claims = vec![Claim::new(
        "saddle/eq-44",
        "The exact moments of the short-term model are those of the model run on the engine, \
         beside the crest of −u²/4 + v²/2, with absolute and relative noise.",
        moments,
    )];
    for rate in RATES {
        let Rate {
            number,
            name,
            order,
            ..
        } = rate;
        let statement = format!(
            "{name} is of order μ^{order}, and no smaller, both for β = 0 and with the relative \
             noise 2ξ∇J added. {SETTING}"
        );
        claims.push(Claim::new(
            format!("saddle/eq-{number}"),
            statement,
            move |cx: &Context| rate.claim(cx),
        ));
    }
    for rate in [RATES[0], RATES[3]] {
        let Rate {
            number,
            name,
            order,
            ..
        } = rate;
        let statement = format!(
            "{name} is of order μ^{order} on cosine saddles whose curvatures, skew and noise are \
             drawn at random."
        );
        let id = format!("saddle/eq-{number}/any-landscape");
        claims.push(Claim::new(id, statement, move |cx: &Context| {
            Ok(rate.property(cx).into())
        }));
    }
    claims
}

fn shared(cx: &Context, key: &'static str, setup: Setup, runs: usize) -> Result<Arc<Paths>> {
    cx.shared(key, |cx: &Context| {
        setup.simulate(cx.replications("paths", runs))
    })
}

fn plain(cx: &Context) -> Result<Arc<Paths>> {
    shared(cx, "saddle/skew", Setup::SKEW, cx.pick(100, 300, 3000))
}

impl Variant {
    fn paths(self, cx: &Context) -> Result<(&'static str, Arc<Paths>)> {
        Ok(match self {
            Self::Biased => {
                let setup = Setup {
                    bias: 1.0,
                    ..Setup::SKEW
                };
                ("noise with mean 1", shared(cx, "saddle/biased", setup, 64)?)
            }
            Self::Independent => (
                "a model with independent noise",
                plain(cx)?.mismatched().into(),
            ),
            Self::HalfHessian => {
                let setup = Setup {
                    hessian_share: 0.5,
                    ..Setup::SKEW
                };
                (
                    "the Hessian halved",
                    shared(cx, "saddle/halved", setup, 100)?,
                )
            }
        })
    }
}

impl Rate {
    const fn new(
        number: u32,
        name: &'static str,
        statistic: fn(&End) -> f64,
        order: f64,
        tolerance: f64,
        controls: &'static [Variant],
    ) -> Self {
        Self {
            number,
            name,
            statistic,
            order,
            tolerance,
            controls,
        }
    }

    fn claim(self, cx: &Context) -> Result<Outcome> {
        let relative = Setup {
            relative: 2.0,
            ..Setup::SKEW
        };
        let relative = shared(cx, "saddle/relative", relative, cx.pick(100, 300, 3000))?;
        let check = |(label, paths): (&str, Arc<Paths>)| {
            let band = Band::equal(self.order).tolerance(self.tolerance);
            let name = format!("slope of {} in μ, {label}", self.name);
            let mut check = Check::slope(name, &paths.curve(self.statistic)?, band)
                .log_level(paths.log_level(self.statistic))
                .axes("μ", self.name);
            for variant in self.controls {
                let (name, paths) = variant.paths(cx)?;
                // A wrong model's risk may err to either side.
                check = check.control_curve(name, &paths.curve(|end| (self.statistic)(end).abs())?);
            }
            Ok(check)
        };
        [("β = 0", plain(cx)?), ("β = 2", relative)]
            .into_iter()
            .map(check)
            .collect()
    }

    fn property(self, cx: &Context) -> Check {
        let cases = cx.pick(4, 8, 40);
        let parameters = (0.2..0.7, 0.2..0.4, 0.2..2.0, 0.3..1.0, 0.0..2.0);
        let setups = parameters.prop_map(|(tau, skew, stiffness, std_dev, relative)| Setup {
            tau,
            skew,
            stiffness,
            std_dev,
            relative,
            ..Setup::SKEW
        });
        let judge = |setup: Setup, seed: u64| {
            let curve = setup
                .simulate(Replications::new(100, seed))?
                .curve(self.statistic)?;
            let band = Band::equal(self.order)
                .tolerance(2.0 * self.tolerance)
                .resolution(0.7);
            Result::Ok(
                Guard::new(band)
                    .false_alarm(1e-5 / f64::from(cases))
                    .judge(curve.slope())?,
            )
        };
        let name = format!("the slope of {} is {}", self.name, self.order);
        let strategy = (setups, any::<u64>().no_shrink());
        property::proptest(cx, &name, cases, strategy, |(setup, seed)| {
            let judgement =
                judge(setup, seed).map_err(|error| TestCaseError::fail(error.to_string()))?;
            prop_assert!(judgement.passed(), "{judgement}");
            Ok(())
        })
    }
}

fn moments(cx: &Context) -> Result<Outcome> {
    let (step, steps, relative, anchor) = (0.02, 100, 3.0, [0.3, 0.4]);
    let landscape = Separable::quadratic(2, 0.5)?;
    let (hessian, gradient) = (landscape.hessian(&anchor), landscape.risk_gradient(&anchor));
    let noise = Perturbation::directed(&[1.0, 0.5], 1.0)?;
    let oracle = Perturbed::new(RelativeNoise::new(&landscape, relative)?, noise)?;
    let coupled = Coupled::new(oracle, &anchor, hessian.as_ref())?;
    let ends = cx
        .replications("paths", cx.pick(20_000, 40_000, 400_000))
        .try_run(|rng| {
            let end = end_point(&coupled, step, &coupled.start(), steps, rng)?;
            Result::Ok([0, 1].map(|i| [anchor[i] - end[i], anchor[i] - end[2 + i]]))
        })?;
    let squares: Vec<f64> = ends
        .iter()
        .map(|[u, v]| dot(&[u[1], v[1]], &[u[1], v[1]]))
        .collect();
    let ratio = |hessian: &Mat<f64>, relative: f64| {
        let covariance = mat![[1.0, 0.5], [0.5, 0.25]];
        let model = ShortTermModel::new(step, hessian.as_ref(), &gradient, covariance.as_ref())?;
        let exact = model
            .relative_noise(relative)?
            .moments(steps)?
            .mean_square();
        Result::Ok(Estimate::mean(&squares).scaled(exact.recip()))
    };
    let check = Check::new(
        "simulated over exact E‖w̃′‖²",
        ratio(&hessian, relative)?,
        Band::equal(1.0),
    )
    .control("I + μH in place of I − μH", ratio(&-&hessian, relative)?)
    .control("β left out", ratio(&hessian, 0.0)?);
    let same = ends
        .iter()
        .flatten()
        .all(|[real, model]| (real - model).abs() < 1e-9);
    Ok(Outcome::from(check).check(Check::holds(
        "on a quadratic the model is the real path",
        same,
    )))
}
