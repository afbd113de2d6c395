//! Factors with many levels: as terms, as absorbed effects and as two kinds of clusters.
//!
//! The column id holds the first factor, and x5 the second.

use polyak_absorb::Slices;
use polyak_rates::Stream;
use polyak_rates::rand::RngExt;
use polyak_regress::{Family, Options};

use super::contrast::{Contrast, claim, claim_up_to, fitted, misses, of_models};
use super::experiment::Miss;
use super::sample::{Row, count, event, exponential, normal};
use crate::{Claim, Result};

const SLOPES: [(&str, f64); 2] = [("x1", 1.0), ("x2", -0.5)];
const ABSORBED: &str = "y ~ x1 + x2 | id + x5";
const PERIODS: usize = 10;
const FIRMS: usize = 20;

pub(super) fn claims() -> Vec<Claim> {
    vec![
        claim(
            "absorbed/linear",
            "With 200 workers and 20 firms absorbed, intervals clustered by worker cover when the \
             columns and the noise drift over a worker's 10 rows.",
            "clusters ignored",
            linear,
        ),
        claim(
            "absorbed/poisson",
            "With 300 workers and 20 firms absorbed, a Poisson fit's intervals cover for \
             overdispersed counts whose columns are correlated with the effects.",
            "the effects left out",
            poisson,
        ),
        // The errors are the uncorrected estimate's, which is about a sixth too large and too noisy.
        claim_up_to(
            (1.17, 0.978),
            "absorbed/logistic",
            "With 400 workers of 10 rows and 20 firms absorbed, a logistic fit's intervals cover \
             once its bias is taken off. They may be a sixth longer than needed.",
            "uncorrected",
            logistic,
        ),
        claim(
            "clusters/two-way",
            "Two-way clustered intervals cover on a grid of 50 by 50, whose columns and noise \
             share parts along both ways.",
            "one-way errors",
            two_way,
        ),
        claim(
            "levels-as-terms",
            "With a factor of 60 levels as terms, and so linearised replicas, the intervals of \
             slopes and of levels cover under unequal variances.",
            "the factor left out of the slopes' fit",
            as_terms,
        ),
    ]
}

fn row(x: [f64; 2], y: f64, first: usize, second: usize) -> Row {
    Row {
        cluster: first as f64,
        ..Row::new([x[0], x[1], 0.0, 0.0, second as f64], y)
    }
}

fn slopes(x: [f64; 2]) -> f64 {
    SLOPES[0].1 * x[0] + SLOPES[1].1 * x[1]
}

fn normals(rng: &mut Stream, count: usize) -> Vec<f64> {
    (0..count).map(|_| normal(rng)).collect()
}

/// Workers who meet firms at random. Both effects move x1 too.
fn panel(
    rng: &mut Stream,
    workers: usize,
    spread: f64,
    outcome: fn(&mut Stream, f64) -> f64,
) -> Vec<Row> {
    let (of_worker, of_firm) = (normals(rng, workers), normals(rng, FIRMS));
    let draw = |index| {
        let (worker, firm) = (index / PERIODS, rng.random_range(0..FIRMS));
        let effects = 0.4 * of_worker[worker] + 0.3 * of_firm[firm];
        let x = [0.3 * effects + spread * normal(rng), spread * normal(rng)];
        row(x, outcome(rng, slopes(x) + effects), worker, firm)
    };
    (0..workers * PERIODS).map(draw).collect()
}

fn linear(rng: &mut Stream) -> Result<Contrast> {
    let mut rows = panel(rng, 200, 0.2, |_, z| z);
    for worker in rows.chunks_mut(PERIODS) {
        let mut walks = [0.0; 3];
        for row in worker {
            walks = walks.map(|it| it + normal(rng));
            (row.x[0], row.x[1]) = (row.x[0] + walks[0], row.x[1] + walks[1]);
            row.y += slopes([walks[0], walks[1]]) + walks[2];
        }
    }
    let model = Options::builder(ABSORBED);
    of_models(rng, &rows, [model.clone().cluster("id"), model], &SLOPES)
}

fn poisson(rng: &mut Stream) -> Result<Contrast> {
    let rows = panel(rng, 300, 0.3, |rng, z| {
        let mean = z.exp() * (1.0 + exponential(rng));
        count(rng, mean)
    });
    let model = Options::builder(ABSORBED)
        .family(Family::Poisson)
        .cluster("id");
    of_models(
        rng,
        &rows,
        [model.clone(), model.formula("y ~ x1 + x2")],
        &SLOPES,
    )
}

fn logistic(rng: &mut Stream) -> Result<Contrast> {
    let rows = panel(rng, 400, 1.0, event);
    let fit = fitted(
        rng,
        &rows,
        &Options::builder(ABSORBED).family(Family::Logistic),
    )?;
    let right = misses(&fit.terms(), &SLOPES)?;

    let column = |read: fn(&Row) -> f64| Vec::from_iter(rows.iter().map(read));
    let codes = |read: fn(&Row) -> f64| Vec::from_iter(rows.iter().map(|it| read(it) as u32));
    let (y, x1, x2) = (
        column(|it| it.y),
        column(|it| it.x[0]),
        column(|it| it.x[1]),
    );
    let (workers, firms) = (codes(|it| it.cluster), codes(|it| it.x[4]));
    let slices = Slices::new(&y, &[&x1, &x2], &[&workers, &firms])?;
    let uncorrected = polyak_absorb::fit(&slices, polyak_absorb::Family::Logistic)?;
    let moved = |j: usize| Miss {
        error: uncorrected.coefficients()[j] - SLOPES[j].1,
        ..right[j]
    };
    Ok(Contrast {
        wrong: vec![moved(0), moved(1)],
        right,
        warned: !fit.warnings().is_empty(),
    })
}

fn two_way(rng: &mut Stream) -> Result<Contrast> {
    const SIDE: usize = 50;
    let shared = [(); 3].map(|()| [normals(rng, SIDE), normals(rng, SIDE)]);
    let draw = |index| {
        let (i, j) = (index / SIDE, index % SIDE);
        let [x1, x2, noise] = [0, 1, 2].map(|k| shared[k][0][i] + shared[k][1][j] + normal(rng));
        row([x1, x2], slopes([x1, x2]) + noise, i, j)
    };
    let rows = Vec::from_iter((0..SIDE * SIDE).map(draw));
    let one_way = Options::builder("y ~ x1 + x2").cluster("id");
    of_models(
        rng,
        &rows,
        [one_way.clone().second_cluster("x5"), one_way],
        &SLOPES,
    )
}

fn as_terms(rng: &mut Stream) -> Result<Contrast> {
    let effects = normals(rng, 60);
    let draw = |index: usize| {
        let effect = effects[index % effects.len()];
        let x = [0.3 * effect + normal(rng), normal(rng)];
        let y = slopes(x) + effect + (0.5 + x[0].abs()) * normal(rng);
        row(x, y, 0, index % effects.len())
    };
    let rows = Vec::from_iter((0..3000).map(draw));
    let fit = fitted(rng, &rows, &Options::builder("y ~ x1 + x2 + factor(x5)"))?;
    let without = fitted(rng, &rows, &Options::builder("y ~ x1 + x2"))?;
    let levels = [("factor(x5)1", 1), ("factor(x5)59", 59)];
    let levels = levels.map(|(name, level)| (name, effects[level] - effects[0]));
    Ok(Contrast {
        right: misses(&fit.terms(), &[SLOPES, levels].concat())?,
        wrong: misses(&without.terms(), &SLOPES)?,
        warned: !fit.warnings().is_empty(),
    })
}
