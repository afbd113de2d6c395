use polyak_engine::faer::{Mat, mat};
use polyak_engine::oracle::{Loss, Oracle};
use polyak_engine::schedule::Schedule;
use polyak_engine::*;

use crate::largest_difference;
use crate::line::{Line, settings, steps};

/// Nesterov's momentum, in PyTorch's form.
pub(crate) struct Nesterov;

impl StepRule for Nesterov {
    fn name(&self) -> &str {
        "nesterov"
    }

    fn initial_state(&self, dim: usize) -> Vec<f64> {
        vec![0.0; dim]
    }

    fn direct(&self, _: u64, gradient: &mut [f64], state: &mut [f64]) {
        for (gradient, buffer) in gradient.iter_mut().zip(state) {
            *buffer = 0.5 * *buffer + *gradient;
            *gradient += 0.5 * *buffer;
        }
    }
}

fn lopsided() -> Mat<f64> {
    mat![[1.0, 0.5, 0.0], [0.0, 2.0, 0.0], [-0.25, 0.0, 1.0]]
}

pub(crate) fn all() -> [Optimizer; 6] {
    [
        Optimizer::plain(),
        Optimizer::momentum(0.9).unwrap(),
        Optimizer::adagrad(),
        Optimizer::adam(0.9, 0.99).unwrap(),
        Optimizer::preconditioned(lopsided().as_ref()).unwrap(),
        Optimizer::custom(Nesterov),
    ]
}

/// Each rule's direction as a closed form in one coordinate's gradients so far.
fn direction(rule: usize, history: &[[f64; 3]], j: usize) -> f64 {
    let (k, g) = (history.len() as i32, history[history.len() - 1]);
    let discounted = |beta: f64, power: i32| -> f64 {
        let terms = history.iter().rev().zip(0..);
        terms
            .map(|(g, age)| beta.powi(age) * g[j].powi(power))
            .sum()
    };
    let mean = |beta: f64, power| discounted(beta, power) * (1.0 - beta) / (1.0 - beta.powi(k));
    match rule {
        0 => g[j],
        1 => discounted(0.9, 1),
        2 => g[j] / (discounted(1.0, 2).sqrt() + 1e-10),
        3 => mean(0.9, 1) / (mean(0.99, 2).sqrt() + 1e-8),
        4 => (0..3).map(|i| lopsided()[(j, i)] * g[i]).sum(),
        _ => g[j] + 0.5 * discounted(0.5, 1),
    }
}

#[test]
fn every_path_follows_its_rule_on_its_own_weighted_gradients() {
    let (rows, multipliers) = (
        Line(0.0).rows(40),
        Multipliers::new(WeightLaw::default(), 0),
    );
    for (rule, optimizer) in all().into_iter().enumerate() {
        let mut sgd = Sgd::new(Line(0.0), settings(0).replicas(4).optimizer(optimizer)).unwrap();
        rows.iter().for_each(|row| sgd.push(row).unwrap());
        let found = [sgd.iterate(), sgd.replica_iterates()].concat();
        for (path, found) in found.chunks(3).enumerate() {
            let (mut theta, mut history) = ([0.0; 3], Vec::new());
            for (k, row) in (1..).zip(&rows) {
                let (mut weights, mut gradient) = ([1.0; 5], [0.0; 3]);
                multipliers.fill(k, &mut weights[1..]);
                Line(0.0).gradient(&theta, row, &mut gradient).unwrap();
                history.push(gradient.map(|entry| weights[path] * entry));
                theta =
                    [0, 1, 2].map(|j| theta[j] - steps().step(k) * direction(rule, &history, j));
            }
            assert!(
                largest_difference(found, &theta) < 1e-12,
                "rule {rule}, path {path}"
            );
        }
    }
}

#[test]
fn bad_settings_are_named() {
    let refusal = |settings| Sgd::new(Line(0.0), settings).unwrap_err();
    let small = Optimizer::preconditioned(Mat::identity(2, 2).as_ref()).unwrap();
    let kernel = |settings| LinearSgd::new(Loss::Squared, 3, settings).unwrap_err();
    for (error, cause) in [
        (Optimizer::momentum(1.0).unwrap_err(), "momentum is 1"),
        (
            Optimizer::adam(0.9, f64::NAN).unwrap_err(),
            "second beta is NaN",
        ),
        (
            Optimizer::preconditioned(Mat::zeros(2, 3).as_ref()).unwrap_err(),
            "preconditioner has length 3",
        ),
        (
            Optimizer::preconditioned(mat![[f64::INFINITY]].as_ref()).unwrap_err(),
            "preconditioner is inf",
        ),
        (
            refusal(settings(0).optimizer(small)),
            "preconditioner has length 2",
        ),
        (
            refusal(settings(0).dependent().plug_in()),
            "independent samples only",
        ),
        (Batches::growing(1.0).unwrap_err(), "gamma is 1"),
        (Batches::equal(0).unwrap_err(), "length is 0"),
        (kernel(settings(0).dependent()), "`dependent`"),
        (
            kernel(settings(0).optimizer(Optimizer::adagrad())),
            "`optimizer`",
        ),
    ] {
        assert!(error.to_string().contains(cause), "{error}");
    }
}
