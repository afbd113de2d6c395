//! Plain steps with the default settings, in nanoseconds a step.
//!
//! It uses only what release 0.1 has, so that `benches/against_release.sh` can build it there too.

#[path = "../src/stopwatch.rs"]
#[expect(unreachable_pub, reason = "the library exports these")]
mod stopwatch;

use polyak_engine::oracle::{Loss, TestProblem};
use polyak_engine::schedule::Polynomial;
use polyak_engine::{LinearSgd, Rows, Settings, Sgd};
use stopwatch::{Run, SLICE, nanoseconds_a_step};

fn settings(replicas: usize) -> Settings<Polynomial> {
    Settings::new(Polynomial::new(0.2, 1.0, 0.6).expect("a valid schedule")).replicas(replicas)
}

fn generic(dim: usize, replicas: usize) -> Run {
    let mut sgd = Sgd::new(TestProblem::q(dim), settings(replicas)).expect("valid settings");
    Box::new(move || sgd.run(SLICE as u64).expect("no divergence"))
}

fn kernel(dim: usize, replicas: usize) -> Run {
    let mut sgd = LinearSgd::new(Loss::Logistic, dim, settings(replicas)).expect("valid settings");
    let x: Vec<f64> = (0..SLICE * dim)
        .map(|i| (i as f64).powi(2).sin() / (dim as f64).sqrt())
        .collect();
    let y: Vec<f64> = (0..SLICE).map(|i| (i % 2) as f64).collect();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .expect("a thread");
    Box::new(move || {
        pool.install(|| sgd.push(Rows::new(&x, &y)))
            .expect("no divergence")
    })
}

fn main() {
    let time = |name: &str, start: fn(usize, usize) -> Run, (dim, replicas)| {
        let time = nanoseconds_a_step(3, &[&|| start(dim, replicas)])[0];
        println!("`{name}` | {dim} | {replicas}\t{time:.1}");
    };
    for size in [(1, 0), (5, 0), (1, 100), (5, 100), (20, 100)] {
        time("Sgd", generic, size);
    }
    for size in [(5, 100), (20, 100), (20, 1000)] {
        time("LinearSgd", kernel, size);
    }
}
