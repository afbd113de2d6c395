//! Theorem 1 and coverage in five dimensions, where G and Σ_ξ do not commute.

use faer::{Mat, Side};
use polyak_engine::{Settings, Sgd, WeightLaw};
use polyak_oracle::{KnownProblem, TestProblem};
use polyak_rates::{Band, Curve};
use polyak_theory::Linearisation;
use rand::Rng;

use super::coverage::{LEVEL, share};
use super::setting::{Grid, Steps, quarter_variance};
use super::validity::{FLOOR_NOTE, Worlds};
use crate::{Check, Claim, Context, Outcome, Result};

const DIM: usize = 5;
/// L₁ is under 1.7, so A8 holds.
const STEPS: Steps = Steps::new(0.29, 0.6);
const SHAPES: [&str; 2] = ["ellipsoids", "boxes"];

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/coverage/five-dimensions",
            "The bootstrap's 95% ellipsoid and its simultaneous box both cover θ* in five \
             dimensions, on a nonlinear problem whose G and Σ_ξ do not commute. γ = 0.6.",
            coverage,
        )
        .slow(),
        Claim::new(
            "bootstrap/theorem-1/five-dimensions",
            "Theorem 1 holds in five dimensions, on a nonlinear problem whose G and Σ_ξ do not \
             commute: over centred ellipsoids and boxes of every size, the largest gap between the \
             two worlds' probabilities falls at least as fast as n^(1/2−γ). γ = 0.6.",
            validity,
        )
        .slow(),
    ]
}

/// G couples neighbours, and the noise has unequal scales and a common part.
fn problem() -> Result<TestProblem> {
    let hessian = Mat::from_fn(DIM, DIM, |i, j| [1.0, 0.2, 0.0, 0.0, 0.0][i.abs_diff(j)]);
    let factor = Mat::from_fn(DIM, DIM, |i, j| match j {
        _ if i == j => 0.5 + 0.5 * i as f64,
        0 => 0.5,
        _ => 0.0,
    });
    let builder = TestProblem::builder(DIM)
        .hessian(hessian.as_ref())
        .noise_factor(factor.as_ref());
    Ok(builder
        .nonlinearity(0.25)
        .multiplicative_noise(0.25)
        .build()?)
}

fn does_not_commute(problem: &TestProblem) -> Check {
    let (g, noise) = (problem.hessian(), problem.noise_covariance());
    let commutator = &g * &noise - &noise * &g;
    Check::holds("‖GΣ_ξ − Σ_ξG‖ is over 0.5", commutator.norm_l2() > 0.5)
}

/// For each error, the size of the least ellipsoid and the least box that hold it, in the shapes
/// that a covariance gives them.
fn gauges(errors: &[f64], covariance: &Mat<f64>) -> Result<[Vec<f64>; 2]> {
    let mut whitened = Mat::from_fn(DIM, errors.len() / DIM, |i, j| errors[j * DIM + i]);
    covariance
        .llt(Side::Lower)?
        .L()
        .solve_lower_triangular_in_place(&mut whitened);
    let largest = |error: &[f64]| {
        (0..DIM)
            .map(|i| error[i].abs() / covariance[(i, i)].sqrt())
            .fold(0.0, f64::max)
    };
    Ok([
        whitened.col_iter().map(|it| it.norm_l2()).collect(),
        errors.chunks(DIM).map(largest).collect(),
    ])
}

/// The largest gap, over all sizes, between the shares of two equal samples that a set holds.
fn largest_gap(real: &[f64], replicas: &[f64]) -> f64 {
    let tagged = real
        .iter()
        .map(|&x| (x, 1))
        .chain(replicas.iter().map(|&x| (x, -1)));
    let mut sorted: Vec<(f64, i32)> = tagged.collect();
    sorted.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
    let step = |(gap, largest): (i32, i32), &(_, side): &(f64, i32)| {
        (gap + side, largest.max((gap + side).abs()))
    };
    f64::from(sorted.iter().fold((0, 0), step).1) / real.len() as f64
}

fn validity(cx: &Context) -> Result<Outcome> {
    let (problem, grid) = (problem()?, Grid::powers(4, cx.pick(8, 8, 10)));
    let linearisation = Linearisation::of(&problem, STEPS)?;
    let worlds = Worlds {
        grid,
        steps: STEPS,
        problem: &problem,
        stacked: &problem,
    };
    let gaps = |real: &[f64], replicas: &[f64], n| {
        let covariance = linearisation.sigma_n(n)?;
        let (real, replicas) = (gauges(real, &covariance)?, gauges(replicas, &covariance)?);
        Ok([0, 1].map(|shape| largest_gap(&real[shape], &replicas[shape])))
    };
    let draws = cx.pick(1024, 1024, 4096);
    let right = worlds.compare(
        cx.replications("right", 128),
        draws,
        &WeightLaw::default(),
        gaps,
    )?;
    let narrow = worlds.compare(
        cx.replications("narrow", 24),
        256,
        &quarter_variance()?,
        gaps,
    )?;
    // The mean of Kolmogorov's statistic for two samples of one law.
    let floor = 0.8687 * (2.0 / draws as f64).sqrt();
    let small = Band::at_most(floor + (grid.largest() as f64).powf(-0.5));
    let floor = grid.curve(&grid.map(|_| Ok(floor))?)?;
    let mut outcome = Outcome::new();
    for (shape, name) in SHAPES.into_iter().enumerate() {
        let curve = |runs: &[Vec<[f64; 2]>]| {
            let runs: Vec<Vec<_>> = runs
                .iter()
                .map(|run| run.iter().map(|it| it[shape]).collect())
                .collect();
            Curve::from_runs(&grid.points(), &runs)
        };
        let (measured, control) = (curve(&right)?, curve(&narrow)?);
        let slope = Check::slope(
            format!("slope of the distance on {name}"),
            &measured,
            Band::at_most(0.5 - STEPS.gamma).fixed().resolution(0.2),
        )
        .predicted("noise floor", &floor)
        .axes("n", format!("mean distance on {name}"));
        let last = Check::new(
            format!("the distance on {name} at the largest n"),
            measured.last(),
            small,
        );
        outcome = outcome
            .check(slope)
            .check(last.control("weights of variance ¼", control.last()));
    }
    Ok(outcome.check(does_not_commute(&problem)).note(FLOOR_NOTE))
}

fn coverage(cx: &Context) -> Result<Outcome> {
    let (data_sets, n, replicas) = cx.pick((1600, 384, 99), (1600, 384, 99), (4000, 1024, 199));
    let (problem, schedule) = (problem()?, STEPS.schedule(n)?);
    let runs = cx.replications("data sets", data_sets).try_run(|rng| {
        let mut sgd = Sgd::new(
            &problem,
            Settings::new(&schedule)
                .replicas(replicas)
                .seed(rng.next_u64()),
        )?;
        sgd.run(n - 1)?;
        let bootstrap = sgd.bootstrap();
        let (ellipsoid, band) = (bootstrap.ellipsoid(LEVEL)?, bootstrap.band(LEVEL)?);
        let holds = |point: &[f64]| {
            [
                ellipsoid.contains(point),
                band.iter().zip(point).all(|(side, &x)| side.contains(x)),
            ]
        };
        // Halved about the estimate, a set holds 0 if the whole one holds −estimate.
        let mirrored: Vec<_> = bootstrap.estimate().iter().map(|x| -x).collect();
        Result::Ok((holds(&[0.0; DIM]), holds(&mirrored)))
    })?;
    let check = |(shape, name): (usize, &str)| {
        // The box takes its sides' scales from the same B replicas, which costs about 1/B.
        let band = Band::equal(LEVEL).tolerance(0.015);
        Check::new(
            format!("coverage of {name}"),
            share(&runs, |run| run.0[shape]),
            band,
        )
        .control("halved", share(&runs, |run| run.1[shape]))
    };
    Ok(
        Outcome::from_iter(SHAPES.into_iter().enumerate().map(check))
            .check(does_not_commute(&problem)),
    )
}
