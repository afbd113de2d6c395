//! How often a diagnosis puts a point in the right one of the sets (21) to (24).

use faer::{Mat, Side};
use polyak_oracle::{Draw, HessianProduct};
use polyak_rates::Band;
use polyak_saddle::landscape::{Landscape, Pca, Separable};
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::{Diagnoser, DiagnoserBuilder, Diagnosis, Doubt, Region, Verdict};
use rand::Rng;

use super::runs::{Method, guarantees, pca, share};
use crate::{Check, Claim, Context, Outcome, Result};

const STEP: f64 = 0.01;
const TAU: f64 = 0.1;
const SMALL_BATCH: usize = 8;
/// A spectrum like that of 13 standardised measurements, whose Hessian is very noisy.
const VARIANCES: [f64; 13] = [
    4.7, 2.5, 1.45, 0.92, 0.85, 0.64, 0.55, 0.35, 0.29, 0.25, 0.23, 0.17, 0.1,
];

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "saddle/eq-21",
            "Verdicts respect the edge of G. On cos u + v²/2 with standard normal noise, a point \
             whose ‖∇J‖² is on the threshold is rarely decided, and points at twice and at half of \
             it are put in G and in M.",
            edge_of_g,
        ),
        Claim::new(
            "saddle/eq-23",
            "At the minimum of streaming PCA in 13 dimensions, with batches of 8 and τ = 0.1, at \
             most 1% of verdicts are H, because H must be confirmed on fresh samples.",
            false_saddles,
        ),
        Claim::new(
            "saddle/eq-23/large",
            "In 10 000 dimensions, with one curvature of −0.1 and the rest spread from 0.1 to 10, \
             the verdict from gradients alone is H for τ = 0.05. A search cut short is undecided.",
            large,
        ),
        Claim::new(
            "saddle/eq-24",
            "At the minimum of streaming PCA in 13 dimensions, with batches of 256 and τ = 0.1, at \
             least 90% of verdicts are M.",
            true_minima,
        ),
    ]
}

fn diagnoses(
    cx: &Context,
    settings: &DiagnoserBuilder,
    method: &impl Method,
    point: &[f64],
    count: usize,
) -> Result<Vec<Diagnosis>> {
    let runs = cx.replications(&format!("{settings:?} {:?}", &point[..2]), count);
    runs.try_run(|rng| {
        Ok(settings
            .clone()
            .runs(0)
            .seed(rng.next_u64())
            .build()?
            .diagnose(method, point)?)
    })
}

fn edge_of_g(cx: &Context) -> Result<Outcome> {
    let method = Perturbed::new(
        Separable::cosine(2, 1.0, 0.0)?,
        Perturbation::isotropic(1.0)?,
    )?;
    let threshold = guarantees(STEP, 0.0, 2.0)?.gradient_threshold();
    let settings = Diagnoser::builder(STEP).batch(2).samples(8000);
    let at = |factor: f64| {
        let point = [std::f64::consts::PI, (factor * threshold).sqrt()];
        diagnoses(cx, &settings, &method, &point, cx.pick(40, 100, 1000))
    };
    let (edge, above, below) = (at(1.0)?, at(2.0)?, at(0.5)?);
    let decided =
        |found: &[Diagnosis]| share(found, |it| matches!(it.verdict(), Verdict::Decided(_)));
    let placed = |found: &[Diagnosis], region| share(found, |it| it.is_in(region));
    let checks = [
        Check::new(
            "share decided on the edge",
            decided(&edge),
            Band::at_most(0.002),
        )
        .control("at twice the threshold", decided(&above)),
        Check::new(
            "share in G at twice the threshold",
            placed(&above, Region::LargeGradient),
            Band::at_least(0.99),
        )
        .control("on the edge", placed(&edge, Region::LargeGradient)),
        Check::new(
            "share in M at half the threshold",
            placed(&below, Region::SecondOrder),
            Band::at_least(0.99),
        )
        .control("on the edge", placed(&edge, Region::SecondOrder)),
    ];
    Ok(checks.into_iter().collect())
}

fn minimum() -> Result<(Pca, Vec<f64>)> {
    let problem = pca(&VARIANCES)?;
    let point = problem.stationary_points().swap_remove(0).point;
    Ok((problem, point))
}

/// Batches of 8 throughout. The gradient is declared small, or it alone would leave all undecided.
fn with_small_batches(cx: &Context) -> Result<Vec<Diagnosis>> {
    let (problem, point) = minimum()?;
    let settings = Diagnoser::builder(STEP)
        .tau(TAU)
        .batch(SMALL_BATCH)
        .samples(SMALL_BATCH);
    diagnoses(
        cx,
        &settings.gradient_threshold(1e9),
        &problem,
        &point,
        cx.pick(1000, 1000, 10_000),
    )
}

fn false_saddles(cx: &Context) -> Result<Outcome> {
    let (problem, point) = minimum()?;
    let lowest_of_batch = cx.replications("batches", 1000).try_run(|rng| {
        let (dim, mut term) = (point.len(), point.clone());
        let mut hessian = Mat::<f64>::zeros(dim, dim);
        for _ in 0..SMALL_BATCH {
            let sample = problem.draw(rng)?;
            for j in 0..dim {
                let unit: Vec<f64> = (0..dim).map(|i| f64::from(i == j)).collect();
                problem.hessian_product(&point, &sample, &unit, &mut term)?;
                (0..dim).for_each(|i| hessian[(i, j)] += term[i] / SMALL_BATCH as f64);
            }
        }
        let values = hessian.self_adjoint_eigenvalues(Side::Lower);
        Result::Ok(values.map_err(|_| "no eigenvalues")?[0])
    })?;
    let measured = share(&with_small_batches(cx)?, |it| {
        it.is_in(Region::StrictSaddle)
    });
    let check = Check::new(
        "share of verdicts that are H",
        measured,
        Band::at_most(0.01).fixed(),
    );
    let unconfirmed = share(&lowest_of_batch, |&lowest| lowest <= -TAU);
    Ok(check
        .control("the batch's own lowest eigenvalue", unconfirmed)
        .into())
}

fn true_minima(cx: &Context) -> Result<Outcome> {
    let (problem, point) = minimum()?;
    let settings = Diagnoser::builder(STEP).tau(TAU).batch(256).samples(1000);
    let found = diagnoses(cx, &settings, &problem, &point, cx.pick(100, 500, 5000))?;
    let in_m = |found: &[Diagnosis]| share(found, |it| it.is_in(Region::SecondOrder));
    let check = Check::new(
        "share of verdicts that are M",
        in_m(&found),
        Band::at_least(0.9).fixed(),
    );
    Ok(check
        .control("batches of 8", in_m(&with_small_batches(cx)?))
        .into())
}

fn large(cx: &Context) -> Result<Outcome> {
    const DIM: usize = 10_000;
    let stiffness: Vec<f64> = (0..DIM - 1)
        .map(|j| 0.1 + 9.9 * j as f64 / (DIM - 2) as f64)
        .collect();
    let landscape = Separable::quadratic(DIM, 0.1)?.stiffness(&stiffness)?;
    let method = Perturbed::new(landscape, Perturbation::isotropic(0.1)?)?;
    let settings = Diagnoser::builder(STEP)
        .tau(0.05)
        .batch(8)
        .samples(200)
        .runs(0)
        .seed(cx.seed());
    let diagnose = |steps| {
        Result::Ok(
            settings
                .clone()
                .lanczos_steps(steps)
                .build()?
                .diagnose(&method, &[0.0; DIM])?,
        )
    };
    let (full, short) = (diagnose(100)?, diagnose(10)?);
    let curvature = full.lowest_curvature().estimate;
    let checks = [
        Check::new(
            "lowest curvature",
            curvature,
            Band::equal(-0.1).tolerance(1e-6),
        )
        .control("10 Lanczos steps", short.lowest_curvature().estimate),
        Check::holds("the verdict is H", full.is_in(Region::StrictSaddle)),
        Check::holds(
            "10 steps leave it undecided",
            short.verdict() == Verdict::Undecided(Doubt::NotConverged),
        ),
    ];
    Ok(checks
        .into_iter()
        .collect::<Outcome>()
        .note(full.to_string()))
}
