//! Models with known parameters, whose columns are in the units that people measure them in.

use polyak_oracle::{Oracle, from_fn};
use polyak_rates::Stream;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

/// Two columns, and then the outcome.
pub(super) type Row = [f64; 3];

pub(super) struct Model {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
    pub(super) truth: &'static [f64],
    pub(super) start: &'static [f64],
    pub(super) dependent: bool,
    pub(super) draw: fn(&[f64], usize, &mut Stream) -> Vec<Row>,
    gradient: fn(&[f64], &Row, &mut [f64]),
}

impl Model {
    pub(super) fn oracle(&self) -> impl Oracle<Sample = Row, Error = std::convert::Infallible> {
        from_fn(self.truth.len(), self.gradient)
    }
}

fn normal(rng: &mut Stream) -> f64 {
    rng.sample(StandardNormal)
}

/// An age in years, and a skewed income in dollars.
fn person(rng: &mut Stream) -> [f64; 2] {
    let income = 40_000.0 * (0.5 * normal(rng)).exp();
    [rng.random_range(20.0..70.0), income]
}

fn predictor(theta: &[f64], row: &[f64]) -> f64 {
    theta[0] + theta[1] * row[0] + theta[2] * row[1]
}

fn along_columns(slope: f64, row: &Row, out: &mut [f64]) {
    out[..3].copy_from_slice(&[slope, slope * row[0], slope * row[1]]);
}

/// Those of classes 1 and 2.
fn probabilities(theta: &[f64], row: &[f64]) -> [f64; 2] {
    let odds = [0, 3].map(|first| predictor(&theta[first..], row).exp());
    odds.map(|own| own / (1.0 + odds[0] + odds[1]))
}

pub(super) static MULTINOMIAL: Model = Model {
    name: "multinomial",
    about: "A multinomial logit of three classes on age in years and income in dollars",
    truth: &[-1.0, 0.03, -1e-5, 0.5, -0.03, 1.5e-5],
    start: &[0.0; 6],
    dependent: false,
    draw: |truth, count, rng| {
        let row = |_| {
            let ([age, income], uniform) = (person(rng), rng.random::<f64>());
            let [first, second] = probabilities(truth, &[age, income]);
            let class = f64::from(uniform < first + second) + f64::from(uniform < second);
            [age, income, class]
        };
        (0..count).map(row).collect()
    },
    gradient: |theta, row, out| {
        let [first, second] = probabilities(theta, row);
        along_columns(first - f64::from(row[2] == 1.0), row, out);
        along_columns(second - f64::from(row[2] == 2.0), row, &mut out[3..]);
    },
};

pub(super) static DECAY: Model = Model {
    name: "non-linear",
    about: "Least squares for a·exp(−b·t) + c, with a = 5000 and b = 0.002, under noise that \
            grows with the curve",
    truth: &[5000.0, 0.002, 300.0],
    start: &[1000.0, 0.01, 0.0],
    dependent: false,
    draw: |truth, count, rng| {
        let row = |_| {
            let time: f64 = rng.random_range(0.0..2000.0);
            let curve = truth[0] * (-truth[1] * time).exp() + truth[2];
            [time, 0.0, curve + 10.0 * curve.sqrt() * normal(rng)]
        };
        (0..count).map(row).collect()
    },
    gradient: |theta, &[time, _, count], out| {
        let decay = (-theta[1] * time).exp();
        let residual = theta[0] * decay + theta[2] - count;
        out.copy_from_slice(&[decay, -theta[0] * time * decay, 1.0].map(|it| it * residual));
    },
};

/// Lives are not followed for longer than this.
const LAST_DAY: f64 = 1500.0;

pub(super) static WEIBULL: Model = Model {
    name: "censored",
    about: "Weibull lifetimes in days, on age and income, of which a third are censored",
    truth: &[8.0, -0.025, 5e-6, 0.4],
    start: &[0.0; 4],
    dependent: false,
    draw: |truth, count, rng| {
        let row = |_| {
            let ([age, income], unit) = (person(rng), rng.sample::<f64, _>(Exp1));
            let log_life = predictor(truth, &[age, income]) + unit.ln() / truth[3].exp();
            [age, income, log_life.min(LAST_DAY.ln())]
        };
        (0..count).map(row).collect()
    },
    gradient: |theta, row, out| {
        let (shape, ended) = (theta[3].exp(), f64::from(row[2] < LAST_DAY.ln()));
        let z = shape * (row[2] - predictor(theta, row));
        let excess = z.exp() - ended;
        along_columns(-shape * excess, row, out);
        out[3] = excess * z - ended;
    },
};

const TAU: f64 = 0.75;

pub(super) static QUANTILE: Model = Model {
    name: "quantile",
    about: "The upper quartile of a skewed outcome, on age and income, whose gradient jumps",
    truth: &[200.0, 3.0, 0.01],
    start: &[0.0; 3],
    dependent: false,
    draw: |truth, count, rng| {
        let row = |_| {
            let ([age, income], unit) = (person(rng), rng.sample::<f64, _>(Exp1));
            let noise = 2.0 * age * (unit + (1.0 - TAU).ln());
            [age, income, predictor(truth, &[age, income]) + noise]
        };
        (0..count).map(row).collect()
    },
    gradient: |theta, row, out| {
        along_columns(f64::from(row[2] < predictor(theta, row)) - TAU, row, out);
    },
};

pub(super) static INSTRUMENTED: Model = Model {
    name: "time-series",
    about: "Demand on a price that is instrumented by a cost, so that the Jacobian is not \
            symmetric. All three are autoregressions with ρ = 0.8, and `dependent` is on",
    truth: &[900.0, -0.02],
    start: &[0.0; 2],
    dependent: true,
    draw: |truth, count, rng| {
        let mut series = [(); 3].map(|()| normal(rng));
        let row = |_| {
            series = series.map(|last| 0.8 * last + 0.6 * normal(rng));
            let [cost, taste, other] = series;
            let price = 20_000.0 + 1500.0 * cost + 800.0 * (taste + other);
            [
                price,
                3.0 + 0.1 * cost,
                truth[0] + truth[1] * price + 40.0 * taste,
            ]
        };
        (0..count).map(row).collect()
    },
    gradient: |theta, &[price, cost, demand], out| {
        let residual = theta[0] + theta[1] * price - demand;
        out.copy_from_slice(&[residual, residual * cost]);
    },
};
