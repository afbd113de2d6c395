//! The time of Σₙ against n, for d = 10. It is linear in n if the throughput is the same at every n.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};
use polyak_theory::Linearisation;
use polyak_theory::faer::Mat;
use polyak_theory::schedule::Polynomial;

const DIM: usize = 10;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let hessian = Mat::from_fn(DIM, DIM, |a, b| 0.3_f64.powi(a.abs_diff(b) as i32));
    let noise = Mat::from_fn(DIM, DIM, |a, b| (1 + a.min(b)) as f64);
    let schedule = Polynomial::new(0.25, 1.0, 0.75)?;
    let linear = Linearisation::new(hessian.as_ref(), noise.as_ref(), schedule)?;

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("sigma_n");
    for n in [1_000, 10_000, 100_000, 1_000_000] {
        group.throughput(Throughput::Elements(n));
        group.bench_with_input(BenchmarkId::from_parameter(n), &n, |bencher, &n| {
            bencher.iter(|| linear.sigma_n(black_box(n)).expect("the steps are stable"));
        });
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
