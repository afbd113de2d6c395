//! Losses of x·θ and a softmax, with their exact Newton steps and sandwiches.

use faer::Mat;
use faer::linalg::solvers::{DenseSolveCore, SolveLstsq};
use polyak_estimate::oracle::from_fn;
use polyak_estimate::{Error, Estimator, RunError, Samples, Solution};
use rand::{RngExt, SeedableRng};
use rand_distr::{Poisson, StandardNormal};
use rand_pcg::Pcg64Dxsm;

pub(crate) const ROWS: usize = 3000;
pub(crate) const TRUTH: [f64; 3] = [0.3, 0.5, -0.4];

/// The columns, and the outcome.
pub(crate) type Case = (Vec<f64>, f64);
/// A loss's slope and curvature at x·θ, for an outcome.
pub(crate) type Loss = fn(f64, f64) -> [f64; 2];

pub(crate) const SQUARES: Loss = |z, y| [z - y, 1.0];
pub(crate) const POISSON: Loss = |z, y| [z.exp() - y, z.exp()];
pub(crate) const LOG_COSH: Loss = |z, y| [(z - y).tanh(), (z - y).cosh().powi(-2)];
pub(crate) const LOGISTIC: Loss = |z, y| {
    let chance = (1.0 + (-z).exp()).recip();
    [chance - y, chance * (1.0 - chance)]
};

/// One row's random numbers, with an outcome of each kind at `TRUTH`.
pub(crate) struct Draw {
    pub(crate) index: usize,
    pub(crate) a: f64,
    pub(crate) b: f64,
    pub(crate) noise: f64,
    pub(crate) y: f64,
    pub(crate) hit: f64,
    pub(crate) count: f64,
}

impl Draw {
    pub(crate) fn x(&self) -> Vec<f64> {
        vec![1.0, self.a, self.b]
    }

    pub(crate) fn with(&self, column: impl Into<f64>) -> Vec<f64> {
        vec![1.0, self.a, self.b, column.into()]
    }
}

pub(crate) fn table(rows: usize, case: impl Fn(&Draw) -> Case) -> Vec<Case> {
    let mut rng = Pcg64Dxsm::seed_from_u64(1);
    let draw = |index| {
        let [a, b, noise] = [(); 3].map(|()| rng.sample(StandardNormal));
        let z = dot(&TRUTH, &[1.0, a, b]);
        case(&Draw {
            index,
            a,
            b,
            noise,
            y: z + noise,
            hit: f64::from(rng.random_bool((1.0 + (-z).exp()).recip())),
            count: rng.sample(Poisson::new(z.exp()).unwrap()),
        })
    };
    (0..rows).map(draw).collect()
}

pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(x, y)| x * y).sum()
}

pub(crate) fn gradient(loss: Loss) -> impl Fn(&[f64], &Case, &mut [f64]) + Sync {
    move |theta, (x, y), out| {
        let [slope, _] = loss(dot(theta, x), *y);
        out.iter_mut().zip(x).for_each(|(out, x)| *out = slope * x);
    }
}

/// The same gradient, with θ and the result rounded to single precision.
pub(crate) fn in_single(
    gradient: impl Fn(&[f64], &Case, &mut [f64]),
) -> impl Fn(&[f64], &Case, &mut [f64]) {
    let round = |value: &f64| f64::from(*value as f32);
    move |theta, case, out| {
        gradient(&Vec::from_iter(theta.iter().map(round)), case, out);
        out.iter_mut().for_each(|value| *value = round(value));
    }
}

pub(crate) fn fit_with(
    estimator: &Estimator,
    gradient: impl Fn(&[f64], &Case, &mut [f64]),
    cases: &[Case],
    start: &[f64],
) -> Result<Solution, Error> {
    // One type for all models, so that the fit is compiled once.
    type Gradient<'a> = &'a dyn Fn(&[f64], &Case, &mut [f64]);
    let gradient: Gradient = &gradient;
    let samples = Samples::new(from_fn(start.len(), gradient), cases);
    (estimator.fit(&samples, start)).map_err(|RunError::Estimate(error)| error)
}

pub(crate) fn fit(
    gradient: impl Fn(&[f64], &Case, &mut [f64]),
    cases: &[Case],
    start: &[f64],
) -> Result<Solution, Error> {
    fit_with(&Estimator::new(), gradient, cases, start)
}

/// The optimum, by one Newton step from θ, and its sandwich errors.
pub(crate) fn optimum(loss: Loss, cases: &[Case], theta: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let parts = Vec::from_iter(cases.iter().map(|(x, y)| loss(dot(theta, x), *y)));
    let entry = |i: usize, j: usize| parts[i][1].sqrt() * cases[i].0[j];
    // A QR factorisation keeps the digits that the normal equations would lose.
    let qr = Mat::from_fn(cases.len(), theta.len(), entry).qr();
    let q = qr.compute_thin_Q();
    let scores = Mat::from_fn(theta.len(), cases.len(), |j, i| {
        q[(i, j)] * parts[i][0] / parts[i][1].sqrt()
    });
    stepped(theta, &(qr.solve_lstsq(&q) * scores))
}

/// θ less the rows' influences, which are the columns, and their root sums of squares.
pub(crate) fn stepped(theta: &[f64], influences: &Mat<f64>) -> (Vec<f64>, Vec<f64>) {
    let rows = influences.row_iter().zip(theta);
    rows.map(|(row, theta)| (theta - row.sum(), row.norm_l2()))
        .unzip()
}

/// A softmax over three classes. θ holds each class's weights in turn, and each column has a decay.
#[derive(Clone, Copy)]
pub(crate) struct Softmax(pub(crate) [f64; 3]);

impl Softmax {
    fn chances(theta: &[f64], x: &[f64]) -> [f64; 3] {
        let odds = [0, 3, 6].map(|first| dot(&theta[first..], x).exp());
        odds.map(|own| own / odds.iter().sum::<f64>())
    }

    pub(crate) fn gradient(self) -> impl Fn(&[f64], &Case, &mut [f64]) {
        move |theta, (x, y), out| {
            let chances = Self::chances(theta, x);
            for (j, out) in out.iter_mut().enumerate() {
                let slope = chances[j / 3] - f64::from(j / 3 == *y as usize);
                *out = slope * x[j % 3] + self.0[j % 3] * theta[j];
            }
        }
    }

    /// The gradient with every operation in single precision, as a network's is.
    pub(crate) fn gradient_in_single(self) -> impl Fn(&[f64], &Case, &mut [f64]) {
        move |theta, (x, y), out| {
            let term = |j: usize| theta[j] as f32 * x[j % 3] as f32;
            let odds = [0, 3, 6].map(|first| (first..first + 3).map(term).sum::<f32>().exp());
            for (j, out) in out.iter_mut().enumerate() {
                let slope =
                    odds[j / 3] / odds.iter().sum::<f32>() - f32::from(j / 3 == *y as usize);
                *out = (slope * x[j % 3] as f32 + self.0[j % 3] as f32 * theta[j] as f32).into();
            }
        }
    }

    /// As [`optimum`].
    pub(crate) fn optimum(self, cases: &[Case], theta: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (mut hessian, mut scores) = (Mat::<f64>::zeros(9, 9), Mat::zeros(9, cases.len()));
        for (i, case @ (x, _)) in cases.iter().enumerate() {
            self.gradient()(theta, case, scores.col_as_slice_mut(i));
            let chances = Self::chances(theta, x);
            for (j, k) in (0..81).map(|cell| (cell / 9, cell % 9)) {
                let bend = chances[j / 3] * (f64::from(j / 3 == k / 3) - chances[k / 3]);
                hessian[(j, k)] += bend * x[j % 3] * x[k % 3] + f64::from(j == k) * self.0[j % 3];
            }
        }
        stepped(theta, &(hessian.partial_piv_lu().inverse() * scores))
    }
}
