//! How the distances grow with the dimension: Remarks 1, 3 and 5.

use faer::Mat;
use polyak_engine::{Multipliers, Settings, Sgd, WeightLaw};
use polyak_oracle::{Draw, TestProblem};
use polyak_rates::{Band, Curve, Stream};
use polyak_schedule::Tabulated;
use polyak_theory::{Gaussian, Linearisation, normal_cdf};
use rand::Rng;

use super::ensemble::World;
use super::prediction::q_weights;
use super::setting::{Grid, N, Steps, mean, plain};
use super::validity::centred_replicas;
use crate::{Check, Claim, Context, Outcome, Result};

/// The largest dimension.
const LARGEST: usize = 32;
const SIZE: u64 = 2048;
/// The paths in a batch.
const PATHS: usize = 64;

pub(super) fn claims() -> Vec<Claim> {
    let bias = |remark: u8, subject: &str, allowed: &str, world| {
        let statement = format!(
            "In d independent coordinates {subject} is biased along the diagonal by √d·bₙ, so \
             its distance from its Gaussian part grows as √d. The remark allows {allowed} for this \
             term. It is measured on the half-space that is worst for a shift. Problem N, γ = 0.6, \
             n = 2048."
        );
        let id = format!("bootstrap/remark-{remark}");
        Claim::new(id, statement, move |cx| from_bias(cx, world)).slow()
    };
    vec![
        Claim::new(
            "bootstrap/remark-1",
            "Each of the d² entries of Σₙᵇ errs by about 1/√n, so the convex distance between the \
             two worlds' Gaussians N(0, Σₙᵇ) and N(0, Σₙ) grows as d. The remark allows d² for this \
             term. Problem Q with Gaussian noise, γ = 0.75, n = 2048.",
            from_covariance,
        )
        .slow(),
        bias(3, "the average", "d^(3/2)", World::Real),
        bias(5, "a replica", "d^(5/4)", World::Bootstrap),
    ]
}

fn from_covariance(cx: &Context) -> Result<Outcome> {
    let dims = Grid::powers(2, LARGEST.ilog2());
    let problem = TestProblem::builder(LARGEST).gaussian_noise().build()?;
    let linearisation = Linearisation::of(&problem, Tabulated::new(Steps::new(0.5, 0.75), SIZE))?;
    let truth = linearisation.sigma_n(SIZE)?;
    let runs = cx
        .replications("data sets", cx.pick(96, 96, 768))
        .try_run(|rng| {
            let mut covariance = linearisation.bootstrap_covariance();
            while covariance.n() < SIZE {
                covariance.push(problem.draw(rng)?.additive())?;
            }
            let whole = covariance.covariance()?;
            let diagonal = Mat::from_fn(LARGEST, LARGEST, |i, j| f64::from(i == j) * whole[(i, j)]);
            // The first d coordinates are a problem in d dimensions.
            dims.map(|dim| {
                let law = |of: &Mat<f64>| {
                    Gaussian::centred(of.submatrix(0, 0, dim as usize, dim as usize))
                };
                let bracket = law(&whole)?.convex_distance(&law(&truth)?)?;
                let control = law(&diagonal)?.convex_distance(&law(&truth)?)?;
                Ok([bracket.upper(), bracket.lower(), control.upper()])
            })
        })?;
    let curve = |which: usize| {
        let values = |run: &Vec<[f64; 3]>| run.iter().map(|it| it[which]).collect();
        Curve::from_runs(
            &dims.points(),
            &runs.iter().map(values).collect::<Vec<Vec<_>>>(),
        )
    };
    // The error's Frobenius norm is √(d(d + 1)/n). The distance per unit of it drifts with d, by
    // at most the 16% between a law of one degree of freedom and a Gaussian.
    let norms = dims.curve(&dims.map(|d| Ok(((d * (d + 1)) as f64).sqrt()))?)?;
    let band = Band::between(norms.slope().value(), 1.0).tolerance(0.075);
    let check = |(which, end): (usize, &str)| {
        let name = format!("slope in d of the {end} bound on the distance");
        Ok(Check::slope(name, &curve(which)?, band)
            .control_curve("the diagonal of Σₙᵇ alone", &curve(2)?)
            .axes("d", "mean convex distance"))
    };
    ["upper", "lower"]
        .into_iter()
        .enumerate()
        .map(check)
        .collect()
}

/// Paths of `LARGEST` coordinates each, one after another: the statistic, and its linear part.
struct Paths {
    statistic: Vec<f64>,
    linear: Vec<f64>,
}

/// Independent runs, or the replicas of one run, whose coordinates share their weights.
fn simulate(world: World, q: &[f64], rng: &mut Stream) -> Result<Paths> {
    let (schedule, seed) = (N.steps.schedule(SIZE)?, rng.next_u64());
    let (problem, settings) = match world {
        World::Real => (N.problem(LARGEST * PATHS)?, plain(&schedule, rng)),
        World::Bootstrap => (
            N.problem(LARGEST)?,
            Settings::new(&schedule).replicas(PATHS).seed(seed),
        ),
    };
    let mut sgd = Sgd::new(&problem, settings)?;
    let multipliers = Multipliers::new(WeightLaw::default(), seed);
    let (mut noise, mut weights) = (problem.draw(rng)?, [0.0; PATHS]);
    let (root, mut linear) = ((SIZE as f64).sqrt(), vec![0.0; LARGEST * PATHS]);
    for k in 1..SIZE {
        problem.redraw(rng, &mut noise)?;
        multipliers.fill(k, &mut weights);
        let noises = noise.additive().chunks(LARGEST).cycle();
        for ((path, noise), weight) in linear.chunks_mut(LARGEST).zip(noises).zip(weights) {
            let factor = match world {
                World::Real => q[k as usize] / root,
                World::Bootstrap => q[k as usize] / root * (weight - 1.0),
            };
            path.iter_mut()
                .zip(noise)
                .for_each(|(sum, eta)| *sum -= factor * eta);
        }
        sgd.push(&noise)?;
    }
    let statistic = match world {
        World::Real => sgd.average(),
        World::Bootstrap => centred_replicas(&sgd),
    };
    let statistic = statistic.iter().map(|x| root * x).collect();
    Ok(Paths { statistic, linear })
}

fn from_bias(cx: &Context, world: World) -> Result<Outcome> {
    let (dims, q, law) = (
        Grid::powers(0, LARGEST.ilog2()),
        q_weights(N.steps, SIZE)?,
        N.law(SIZE)?,
    );
    let batches = cx.replications("batches", cx.pick(192, 192, 1024));
    let batches = batches.try_run(|rng| simulate(world, &q, rng))?;
    // Any d coordinates of a path are a path in d dimensions. The half-space holds those whose
    // mean is under half the bias.
    let gap = |paths: &Paths, dim: usize, used: usize| {
        let share = |values: &[f64]| {
            let inside = |path: &[f64]| mean(path[..used].iter().copied()) <= law.bias / 2.0;
            mean(values.chunks(dim).map(|path| f64::from(inside(path))))
        };
        share(&paths.statistic) - share(&paths.linear)
    };
    let curve = |used: fn(usize) -> usize| {
        let gaps = |paths| {
            dims.sizes()
                .map(|d| gap(paths, d as usize, used(d as usize)))
                .collect()
        };
        Curve::from_runs(
            &dims.points(),
            &batches.iter().map(gaps).collect::<Vec<Vec<_>>>(),
        )
    };
    let shift = |dim: u64| -law.bias * (dim as f64 / law.variance).sqrt();
    let predicted = dims.curve(&dims.map(|d| Ok(2.0 * normal_cdf(shift(d) / 2.0) - 1.0))?)?;
    // The prediction is a pure shift. In few dimensions the skewness takes up to a fifth off it.
    let band = Band::equal(predicted.slope().value()).tolerance(0.06);
    let check = Check::slope(
        "slope in d of the half-space distance",
        &curve(|dim| dim)?,
        band,
    )
    .predicted("a shift of √d·bₙ", &predicted)
    .control_curve("one coordinate alone", &curve(|_| 1)?)
    .axes("d", "distance on the half-space");
    Ok(check.into())
}
