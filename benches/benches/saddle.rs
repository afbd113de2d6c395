//! A verdict from gradients alone, against the dimension. Equal throughputs mean linear time.

use criterion::{Criterion, SamplingMode, Throughput};
use polyak_saddle::landscape::Separable;
use polyak_saddle::methods::{Perturbation, Perturbed};
use polyak_saddle::{Diagnoser, Error, Region};

fn main() -> Result<(), Error> {
    let diagnoser = Diagnoser::builder(0.01)
        .tau(0.05)
        .batch(8)
        .samples(200)
        .lanczos_steps(100)
        .runs(0)
        .build()?;
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("saddle");
    group.sampling_mode(SamplingMode::Flat);
    for dim in [1250, 2500, 5000, 10_000, 20_000] {
        // One curvature of −0.1, and the rest spread from 0.1 to 10.
        let stiffness: Vec<f64> = (1..dim)
            .map(|j| 0.1 + 9.9 * j as f64 / dim as f64)
            .collect();
        let landscape = Separable::quadratic(dim, 0.1)?.stiffness(&stiffness)?;
        let oracle = Perturbed::new(landscape, Perturbation::isotropic(0.1)?)?;
        let saddle = vec![0.0; dim];
        group.throughput(Throughput::Elements(dim as u64));
        group.bench_function(format!("dim={dim}"), |bencher| {
            bencher.iter(|| {
                let found = diagnoser.diagnose(&oracle, &saddle).expect("a diagnosis");
                assert!(found.is_in(Region::StrictSaddle), "{found}");
            });
        });
    }
    group.finish();
    Ok(())
}
