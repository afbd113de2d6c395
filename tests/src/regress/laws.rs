//! The laws of the simulated tables. Unless it says otherwise, each has the coefficients `TRUTH`.

use polyak_rates::Stream;
use polyak_rates::rand::RngExt;

use super::experiment::SHARDS;
use super::sample::{
    Regressors, Row, TRUTH, clustered, count, event, exponential, independent, normal, predictor,
    regressors, student,
};

pub(super) const UPPER_DECILE: f64 = 0.9;
pub(super) const RARE_TRUTH: [f64; 6] = [-4.9, 0.5, -0.4, 0.3, 0.25, -0.2];
const SCALES: [f64; 5] = [1e-6, 1e-3, 1.0, 1e3, 1e6];
/// The mean of the third ill-conditioned column, whose standard deviation is 1.
const DISPLACEMENT: f64 = 2000.0;

pub(super) fn linear(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &TRUTH, |rng, _, z| z + normal(rng))
}

pub(super) fn logistic(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &TRUTH, |rng, _, z| event(rng, z))
}

/// Geometric counts: Poisson with an exponential factor in the mean.
pub(super) fn overdispersed(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &TRUTH, |rng, _, z| {
        let mean = z.exp() * exponential(rng);
        count(rng, mean)
    })
}

/// Poisson counts with lognormal exposures, and exponential weights.
pub(super) fn exposed(rng: &mut Stream, rows: usize) -> Vec<Row> {
    let row = |_| {
        let (x, offset) = (regressors(rng), 0.7 * normal(rng));
        let y = count(rng, (predictor(&TRUTH, &x) + offset).exp());
        Row {
            offset,
            weight: exponential(rng),
            ..Row::new(x, y)
        }
    };
    (0..rows).map(row).collect()
}

pub(super) fn probit(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &TRUTH, |rng, _, z| {
        f64::from(z + normal(rng) > 0.0)
    })
}

/// Lognormal, with the mean exp(z).
pub(super) fn amounts(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &TRUTH, |rng, _, z| {
        (z + 0.8 * normal(rng) - 0.32).exp()
    })
}

/// Tweedie's law with the power 1.5: the number of amounts and their size each have the mean √μ.
pub(super) fn summed_amounts(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &TRUTH, |rng, _, z| {
        let root = (z / 2.0).exp();
        (0..count(rng, root) as u32).fold(0.0, |sum, _| sum + root * exponential(rng))
    })
}

pub(super) fn heavy_noise(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &TRUTH, |rng, _, z| z + student(rng))
}

/// Exponential noise, shifted so that its upper decile is zero.
pub(super) fn skewed(rng: &mut Stream, rows: usize) -> Vec<Row> {
    let decile = -(1.0 - UPPER_DECILE).ln();
    independent(rng, rows, &TRUTH, |rng, _, z| z + exponential(rng) - decile)
}

pub(super) fn heteroskedastic(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &TRUTH, |rng, x, z| {
        z + (0.2 + x[0].abs()) * (0.4 * x[1]).exp() * normal(rng)
    })
}

pub(super) fn heavy_tails(rng: &mut Stream, rows: usize) -> Vec<Row> {
    let row = |_| {
        let mut x = regressors(rng);
        (x[0], x[1]) = (x[0].exp(), x[1].exp());
        Row::new(x, predictor(&TRUTH, &x) + student(rng))
    };
    (0..rows).map(row).collect()
}

pub(super) fn rare_events(rng: &mut Stream, rows: usize) -> Vec<Row> {
    independent(rng, rows, &RARE_TRUTH, |rng, _, z| event(rng, z))
}

pub(super) fn ill_conditioned(rng: &mut Stream, rows: usize) -> Vec<Row> {
    let row = |_| {
        let shared = 0.99_f64.sqrt() * normal(rng);
        let standard = regressors(rng).map(|own| shared + 0.1 * own);
        let mut x = std::array::from_fn(|j| standard[j] * SCALES[j]);
        x[2] += DISPLACEMENT;
        Row::new(x, predictor(&TRUTH, &standard) + normal(rng))
    };
    (0..rows).map(row).collect()
}

/// The columns of [`ill_conditioned`], before they were scaled and displaced.
pub(super) fn standardised(x: &Regressors) -> Regressors {
    let mut x = *x;
    x[2] -= DISPLACEMENT;
    std::array::from_fn(|j| x[j] / SCALES[j])
}

/// `TRUTH` in the units of [`ill_conditioned`].
pub(super) fn ill_conditioned_truth() -> Vec<f64> {
    let intercept = TRUTH[0] - TRUTH[3] * DISPLACEMENT;
    let slopes = TRUTH[1..]
        .iter()
        .zip(SCALES)
        .map(|(slope, scale)| slope / scale);
    std::iter::once(intercept).chain(slopes).collect()
}

pub(super) fn many_clusters(rng: &mut Stream, rows: usize) -> Vec<Row> {
    clustered(rng, rows, 1000)
}

pub(super) fn few_clusters(rng: &mut Stream, rows: usize) -> Vec<Row> {
    clustered(rng, rows, 12)
}

/// Clustered rows in which x4 is a factor with levels 0, 1 and 2, whose effects are the last two
/// of `TRUTH`. The first shard lacks level 0 and the second lacks level 2.
pub(super) fn unequal_shards(rng: &mut Stream, rows: usize) -> Vec<Row> {
    let mut table = clustered(rng, rows, 500);
    for (index, row) in table.iter_mut().enumerate() {
        let level: u8 = match index % SHARDS {
            0 => rng.random_range(1..3),
            1 => rng.random_range(0..2),
            _ => rng.random_range(0..3),
        };
        let noise = row.y - predictor(&TRUTH, &row.x);
        (row.x[3], row.x[4]) = (f64::from(level == 1), f64::from(level == 2));
        row.y = predictor(&TRUTH, &row.x) + noise;
        row.x[3] = f64::from(level);
    }
    table
}
