//! Simulated tables whose true coefficients are known.

use polyak_rates::Stream;
use polyak_rates::rand::RngExt;
use polyak_regress::Source;
use polyak_regress::table::Column;
use rand_distr::{Distribution, Poisson, StandardNormal};

pub(super) const FORMULA: &str = "y ~ x1 + x2 + x3 + x4 + x5";
/// The intercept, then the slopes of x1 to x5.
pub(super) const TRUTH: [f64; 6] = [0.2, 0.5, -0.4, 0.3, 0.25, -0.2];

/// The columns x1 to x5 of one row.
pub(super) type Regressors = [f64; 5];

/// One simulated row. A model reads only the columns that it names.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub(super) x: Regressors,
    pub(super) y: f64,
    pub(super) offset: f64,
    pub(super) weight: f64,
    pub(super) cluster: f64,
}

impl Row {
    pub(super) fn new(x: Regressors, y: f64) -> Self {
        Self {
            x,
            y,
            offset: 0.0,
            weight: 1.0,
            cluster: 0.0,
        }
    }
}

pub(super) fn source(rows: &[Row]) -> Source {
    let column = |cell: fn(&Row) -> f64| Column::from(rows.iter().map(cell).collect::<Vec<_>>());
    Source::columns([
        ("y", column(|row| row.y)),
        ("x1", column(|row| row.x[0])),
        ("x2", column(|row| row.x[1])),
        ("x3", column(|row| row.x[2])),
        ("x4", column(|row| row.x[3])),
        ("x5", column(|row| row.x[4])),
        ("o", column(|row| row.offset)),
        ("w", column(|row| row.weight)),
        ("id", column(|row| row.cluster)),
    ])
}

pub(super) fn normal(rng: &mut Stream) -> f64 {
    StandardNormal.sample(rng)
}

pub(super) fn regressors(rng: &mut Stream) -> Regressors {
    std::array::from_fn(|_| normal(rng))
}

/// Student's t with three degrees of freedom, which has a variance and no third moment.
pub(super) fn student(rng: &mut Stream) -> f64 {
    let chi_square: f64 = (0..3).map(|_| normal(rng).powi(2)).sum();
    normal(rng) / (chi_square / 3.0).sqrt()
}

pub(super) fn exponential(rng: &mut Stream) -> f64 {
    -(1.0 - rng.random::<f64>()).ln()
}

pub(super) fn event(rng: &mut Stream, log_odds: f64) -> f64 {
    f64::from(rng.random::<f64>() * (1.0 + (-log_odds).exp()) < 1.0)
}

pub(super) fn count(rng: &mut Stream, mean: f64) -> f64 {
    // The only mean that these tables can give and the law refuses is zero.
    Poisson::new(mean).map_or(0.0, |law| law.sample(rng))
}

/// x·θ, with θ the intercept and then the slopes.
pub(super) fn predictor(theta: &[f64; 6], x: &Regressors) -> f64 {
    theta[0] + theta[1..].iter().zip(x).map(|(t, x)| t * x).sum::<f64>()
}

/// Independent rows with standard normal regressors, and an outcome drawn from them and x·θ.
pub(super) fn independent(
    rng: &mut Stream,
    rows: usize,
    theta: &[f64; 6],
    outcome: impl Fn(&mut Stream, &Regressors, f64) -> f64,
) -> Vec<Row> {
    let row = |_| {
        let x = regressors(rng);
        Row::new(x, outcome(rng, &x, predictor(theta, &x)))
    };
    (0..rows).map(row).collect()
}

/// Linear rows in equal clusters. Half the variance of the noise and of each regressor is shared
/// within a cluster.
pub(super) fn clustered(rng: &mut Stream, rows: usize, clusters: usize) -> Vec<Row> {
    let mix = |shared: f64, own: f64| (shared + own) * std::f64::consts::FRAC_1_SQRT_2;
    let mut table = Vec::with_capacity(rows);
    for cluster in 0..clusters {
        let (shared_x, shared_noise) = (regressors(rng), normal(rng));
        for _ in 0..rows / clusters {
            let x = shared_x.map(|shared| mix(shared, normal(rng)));
            let y = predictor(&TRUTH, &x) + mix(shared_noise, normal(rng));
            table.push(Row {
                cluster: cluster as f64,
                ..Row::new(x, y)
            });
        }
    }
    table
}
