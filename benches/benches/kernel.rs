//! The fast kernel against the machine's FMA peak, a naive loop, and itself on two threads.
//!
//! After criterion's own report comes a table of each case's best batch, the figure that a noisy
//! machine disturbs least.

use std::time::{Duration, Instant};

use criterion::Criterion;
use polyak_benches::{NaiveReplicas, Regression, fma_peak, pool};
use polyak_engine::oracle::Loss;
use polyak_engine::schedule::Polynomial;
use polyak_engine::{InstructionSet, LinearSgd, Rows, Settings};

const ROWS: usize = 2048;

fn schedule() -> Polynomial {
    Polynomial::new(0.2, 1.0, 0.75).expect("a valid schedule")
}

/// The best seconds a row that `push` takes, unless criterion's filter skips it.
fn measure(criterion: &mut Criterion, name: &str, mut push: impl FnMut()) -> Option<f64> {
    let mut best = None;
    let mut timed = |_| {
        let start = Instant::now();
        push();
        let elapsed = start.elapsed();
        best = Some(elapsed.min(best.unwrap_or(elapsed)));
        elapsed
    };
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|batches| (0..batches).map(&mut timed).sum())
    });
    best.map(|best: Duration| best.as_secs_f64() / ROWS as f64)
}

/// One line of the table.
fn case(
    criterion: &mut Criterion,
    (name, loss): (&str, Loss),
    dim: usize,
    replicas: usize,
) -> Option<String> {
    let rows = Regression::new(ROWS, dim);
    let id = format!("{name}/d={dim}/B={replicas}");
    let mut kernel_on = |threads, single: bool| {
        let mut sgd = LinearSgd::new(loss, dim, Settings::new(schedule()).replicas(replicas))
            .expect("valid settings");
        if single {
            sgd = sgd.single_precision();
        }
        let mut push = || {
            sgd.push(Rows::new(&rows.x, &rows.y))
                .expect("no divergence")
        };
        let pool = pool(threads);
        let real = if single { "f32" } else { "f64" };
        measure(criterion, &format!("{id}/{real}/threads={threads}"), || {
            pool.install(&mut push)
        })
    };
    let seconds = kernel_on(1, false)?;
    // A dot product, a step and a sum: three multiply-adds for each coordinate of each replica.
    let share = (6 * dim * replicas) as f64 / seconds / fma_peak(1);
    let on_two = if replicas == 1000 {
        kernel_on(2, false)
    } else {
        None
    };
    let in_single = kernel_on(1, true);

    let mut naive = NaiveReplicas::new(dim, replicas, schedule());
    let naive_id = format!("{id}/naive");
    let naive_seconds = match (loss, dim, replicas) {
        (Loss::Squared, 20, 200) => {
            measure(criterion, &naive_id, || naive.push(&rows, |z, y| z - y))
        }
        (Loss::Logistic, 20, 200) => measure(criterion, &naive_id, || {
            naive.push(&rows, |z, y| 1.0 / (1.0 + (-z).exp()) - y)
        }),
        _ => None,
    };
    let ratio = |ratio: Option<f64>| ratio.map_or(String::new(), |ratio| format!("{ratio:.2}"));
    Some(format!(
        "| {name} | {dim} | {replicas} | {:.0} | {:.0}% | {} | {} | {} |",
        seconds * 1e9,
        share * 100.0,
        ratio(on_two.map(|on_two| seconds / on_two)),
        ratio(in_single.map(|in_single| seconds / in_single)),
        ratio(naive_seconds.map(|naive| naive / seconds)),
    ))
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(600))
        .configure_from_args();
    let losses = [
        ("squared", Loss::Squared),
        ("logistic", Loss::Logistic),
        ("poisson", Loss::Poisson),
        ("quantile", Loss::quantile(0.5).expect("a valid quantile")),
        ("huber", Loss::huber(1.0).expect("a valid threshold")),
    ];
    let mut lines = Vec::new();
    for loss in losses {
        for dim in [5, 20, 100, 500] {
            lines.extend(
                [200, 1000]
                    .into_iter()
                    .filter_map(|replicas| case(&mut criterion, loss, dim, replicas)),
            );
        }
    }
    println!(
        "{}, FMA peak {:.0} GFLOP/s on one thread and {:.0} on two\n",
        InstructionSet::best().name(),
        fma_peak(1) / 1e9,
        fma_peak(2) / 1e9
    );
    println!(
        "| Loss | d | B | ns a row | Of the peak | Gain from two threads | Gain from f32 | Gain over the naive loop |"
    );
    println!("|---|---|---|---|---|---|---|---|\n{}", lines.join("\n"));
}
