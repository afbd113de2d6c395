//! Theorem 5 and the paper's Figure 1: Σ∞ is no closer than n^(γ−1).

use polyak_oracle::TestProblem;
use polyak_rates::Band;
use polyak_report::{Axis, Chart, Color, Figure, Series};
use polyak_schedule::Polynomial;
use polyak_theory::{Gaussian, Instance, Linearisation};
use rayon::prelude::*;

use super::case::corrected;
use super::inequality::{Inequalities, counterexample};
use crate::{Check, Claim, Context, Outcome, Result};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/theorem-5",
            "For f = θ²/2 with unit noise and steps 1/(1 + k)^γ, n^(1−γ)(σ²ₙ − 1) tends to ½, so the \
             error of N(0, Σ∞) is no smaller than n^(γ−1). The figure is the paper's Figure 1, \
             whose n goes up to 2²⁷ under --full.",
            theorem5,
        )
        .main_result(
            "Theorem 5: that gap is real",
            "The true variance stays of order n^(γ−1) away from Σ∞, so no better proof and no better \
             estimate of Σ∞ can close the gap.",
        ),
        Claim::new(
            "bootstrap/theorem-5/counterexample",
            "The split (204) of σ²ₙ − 1 has the wrong sign in T₂. At γ = 0.7, c₀ = k₀ = 1 and n = 1024 \
             it gives 0.07448, and the truth is 0.07005.",
            |_| {
                let [printed, corrected] =
                    split(0.7, 1.0, 1024)?.map(|(split, truth)| split / truth);
                Ok(counterexample("(204)", printed, corrected).into())
            },
        ),
        Claim::new(
            "bootstrap/theorem-5/corrected",
            "With T₂ = +2Σ(Qⱼ − 1) − 1, the split (204) of σ²ₙ − 1 is exact, for random γ, c₀ and n.",
            |cx| {
                let error = |(gamma, c0, n)| {
                    let [_, (split, truth)] = split(gamma, c0, n)?;
                    Ok((split - truth).abs() / 1e-11)
                };
                let strategy = (0.5..1.0, 0.05..1.0, 2..4000_u64);
                Inequalities::new(cx, 400)
                    .add("error in (204) ≤ 10⁻¹¹", strategy, error)
                    .finish()
            },
        ),
    ]
}

/// σ²ₙ for one γ, at n = 2¹⁰, 2¹¹, ….
struct Variances {
    schedule: Polynomial,
    gamma: f64,
    points: Vec<(f64, f64)>,
}

impl Variances {
    fn new(gamma: f64, last_power: u32) -> Result<Self> {
        let grid: Vec<u64> = (10..=last_power).map(|power| 1 << power).collect();
        let schedule = Polynomial::new(1.0, 1.0, gamma)?;
        let sigmas = Linearisation::scalar(1.0, 1.0, schedule)?.sigma_at(&grid)?;
        let points = grid
            .iter()
            .zip(sigmas)
            .map(|(&n, sigma)| (n as f64, sigma[(0, 0)]));
        Ok(Self {
            schedule,
            gamma,
            points: points.collect(),
        })
    }

    fn scaled(&self, n: f64, gap: f64) -> f64 {
        n.powf(1.0 - self.gamma) * gap
    }

    fn check(&self, upper: f64) -> Check {
        let (n, variance) = self.points[self.points.len() - 1];
        let name = format!("n^(1−γ)(σ²ₙ − 1) at n = 2^{}, γ = {}", n.log2(), self.gamma);
        Check::new(
            name,
            self.scaled(n, variance - 1.0),
            Band::between(0.5, upper),
        )
        .control("Qᵢ = 1/G", self.scaled(n, -n.recip()))
    }

    /// Whether (41) and (42) hold at every n.
    fn exceed_the_bounds(&self) -> Result<bool> {
        let constants = corrected(&Instance::of(&TestProblem::q(1), self.schedule)?)?.theorem5();
        let (limit, mut exceed) = (Gaussian::scalar(0.0, 1.0)?, true);
        for &(n, variance) in &self.points {
            let distance = Gaussian::scalar(0.0, variance.sqrt())?.convex_distance(&limit)?;
            exceed &= self.scaled(n, (variance - 1.0).abs()) > constants.c1.value()
                && self.scaled(n, distance.lower()) > constants.c2.value();
        }
        Ok(exceed)
    }
}

fn theorem5(cx: &Context) -> Result<Outcome> {
    // The excess over ½ is about 0.4·n^(γ−1), which is slowest to go at γ = 0.9.
    let (last_power, upper) = cx.pick((22, 0.61), (24, 0.59), (27, 0.57));
    let curves = [0.5, 0.6, 0.7, 0.8, 0.9].into_par_iter();
    let curves: Vec<_> = curves
        .map(|gamma| Variances::new(gamma, last_power))
        .collect::<Result<_>>()?;

    // The theorem, and so its constants, leave out γ = ½.
    let exceed: Vec<bool> = curves[1..]
        .iter()
        .map(Variances::exceed_the_bounds)
        .collect::<Result<_>>()?;
    let outcome: Outcome = curves.iter().map(|curve| curve.check(upper)).collect();
    let bounds = Check::holds("(41) and (42) hold at every n", !exceed.contains(&false));
    Ok(outcome.check(bounds).figure(figure1(&curves)))
}

fn figure1(curves: &[Variances]) -> Figure {
    let title = "The paper's Figure 1: the gap to Σ∞, scaled by its rate";
    let chart = Chart::new(title, Axis::log("n"), Axis::linear("n^(1−γ) · |σ²ₙ − 1|"));
    let chart = curves.iter().fold(chart, |chart, curve| {
        let scaled = |&(n, variance): &(f64, f64)| (n, curve.scaled(n, (variance - 1.0).abs()));
        let label = format!("γ = {}", curve.gamma);
        chart.with(Series::points(label, curve.points.iter().map(scaled)).joined())
    });
    let limit = Series::horizontal("limit 1/(2c₀)", 0.5)
        .dashed()
        .color(Color::Black);
    Figure::from(chart.with(limit)).caption(
        "σ²ₙ is the exact variance of √n·θ̄ₙ, for c₀ = k₀ = 1. \
         A curve that levels off above zero shows that the rate n^(γ−1) cannot be improved.",
    )
}

/// The right side of (204) as printed and as corrected, each with the true σ²ₙ − 1.
fn split(gamma: f64, c0: f64, n: u64) -> Result<[(f64, f64); 2]> {
    let linear = Linearisation::scalar(1.0, 1.0, Polynomial::new(c0, 1.0, gamma)?)?;
    let (shares, truth) = (linear.q_sequence(n)?, linear.sigma_n(n)?[(0, 0)] - 1.0);
    let sum = |power| {
        shares.eigenvalues()[1..]
            .iter()
            .map(|q| (q - 1.0).powi(power))
            .sum::<f64>()
    };
    Ok([-2.0, 2.0].map(|sign| ((sum(2) + sign * sum(1) - 1.0) / n as f64, truth)))
}
