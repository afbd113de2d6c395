//! The fast kernel against the machine's FMA peak, a naive loop, and itself on two threads and in
//! single precision.
//!
//! After criterion's own report comes a table of each trial's best batch. A shared machine is slow
//! for seconds on end, so all trials take turns for some more rounds before it is drawn up.

use std::time::{Duration, Instant};

use criterion::Criterion;
use polyak_benches::{NaiveReplicas, Regression, fma_peak, pool};
use polyak_engine::oracle::Loss;
use polyak_engine::schedule::Polynomial;
use polyak_engine::{InstructionSet, LinearSgd, Rows, Settings};

const ROUNDS: usize = 60;

fn schedule() -> Polynomial {
    Polynomial::new(0.2, 1.0, 0.75).expect("a valid schedule")
}

/// One of the kernel's rounds, so that in single precision no batch leaves work to the next.
fn batch_rows(dim: usize) -> usize {
    match dim {
        5 => 4096,
        20 => 1824,
        _ => 512,
    }
}

/// One way to take a batch of rows.
struct Trial {
    name: &'static str,
    push: Box<dyn FnMut(&Regression)>,
    /// `None` if criterion's filter skipped it.
    best: Option<Duration>,
}

impl Trial {
    fn new(name: &'static str, push: impl FnMut(&Regression) + 'static) -> Self {
        let (push, best) = (Box::new(push), None);
        Self { name, push, best }
    }

    fn kernel(name: &'static str, mut sgd: LinearSgd<Polynomial>, threads: usize) -> Self {
        let pool = pool(threads);
        Self::new(name, move |rows| {
            pool.install(|| sgd.push(Rows::new(&rows.x, &rows.y)))
                .expect("no divergence");
        })
    }

    fn time(&mut self, rows: &Regression) -> Duration {
        let start = Instant::now();
        (self.push)(rows);
        let elapsed = start.elapsed();
        self.best = Some(elapsed.min(self.best.unwrap_or(elapsed)));
        elapsed
    }
}

/// One line of the table.
struct Case {
    loss: &'static str,
    replicas: usize,
    rows: Regression,
    trials: Vec<Trial>,
}

impl Case {
    fn new((name, loss): (&'static str, Loss), dim: usize, replicas: usize) -> Self {
        let settings = Settings::new(schedule()).replicas(replicas);
        let sgd = LinearSgd::new(loss, dim, settings).expect("valid settings");
        let mut trials = vec![
            Trial::kernel("f64", sgd.clone(), 1),
            Trial::kernel("f32", sgd.clone().single_precision(), 1),
        ];
        let mut naive = NaiveReplicas::new(dim, replicas, schedule());
        trials.extend(match (loss, dim, replicas) {
            (_, _, 1000) => Some(Trial::kernel("two threads", sgd, 2)),
            (Loss::Squared, 20, _) => Some(Trial::new("naive", move |rows| {
                naive.push(rows, |z, y| z - y);
            })),
            (Loss::Logistic, 20, _) => Some(Trial::new("naive", move |rows| {
                naive.push(rows, |z, y| 1.0 / (1.0 + (-z).exp()) - y);
            })),
            _ => None,
        });
        Self {
            loss: name,
            replicas,
            rows: Regression::new(batch_rows(dim), dim),
            trials,
        }
    }

    fn bench(&mut self, criterion: &mut Criterion) {
        let id = format!("{}/d={}/B={}", self.loss, self.rows.dim, self.replicas);
        for trial in &mut self.trials {
            criterion.bench_function(&format!("{id}/{}", trial.name), |bencher| {
                bencher.iter_custom(|batches| (0..batches).map(|_| trial.time(&self.rows)).sum());
            });
        }
        self.trials.retain(|trial| trial.best.is_some());
    }

    /// The best seconds a row.
    fn seconds(&self, name: &str) -> Option<f64> {
        let trial = self.trials.iter().find(|trial| trial.name == name)?;
        Some(trial.best?.as_secs_f64() / self.rows.y.len() as f64)
    }

    fn line(&self, peak: f64) -> Option<String> {
        let (dim, replicas, seconds) = (self.rows.dim, self.replicas, self.seconds("f64")?);
        // A dot product, a step and a sum: three multiply-adds for each coordinate of each replica.
        let share = (6 * dim * replicas) as f64 / seconds / peak;
        let gains = [
            self.seconds("two threads").map(|other| seconds / other),
            self.seconds("f32").map(|other| seconds / other),
            self.seconds("naive").map(|naive| naive / seconds),
        ];
        let gains = gains.map(|gain| gain.map_or(String::new(), |gain| format!("{gain:.2}")));
        Some(format!(
            "| {} | {dim} | {replicas} | {:.0} | {:.0}% | {} |",
            self.loss,
            seconds * 1e9,
            share * 100.0,
            gains.join(" | "),
        ))
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(250))
        .configure_from_args();
    let losses = [
        ("squared", Loss::Squared),
        ("logistic", Loss::Logistic),
        ("poisson", Loss::Poisson),
        ("quantile", Loss::quantile(0.5).expect("a valid quantile")),
        ("huber", Loss::huber(1.0).expect("a valid threshold")),
    ];
    let mut cases = Vec::new();
    for loss in losses {
        for dim in [5, 20, 100, 500] {
            cases.extend([200, 1000].map(|replicas| Case::new(loss, dim, replicas)));
        }
    }
    cases.iter_mut().for_each(|case| case.bench(&mut criterion));

    let (mut on_one, mut on_two) = (0.0, 0.0);
    for _ in 0..ROUNDS {
        (on_one, on_two) = (fma_peak(1).max(on_one), fma_peak(2).max(on_two));
        for Case { rows, trials, .. } in &mut cases {
            for trial in trials {
                trial.time(rows);
            }
        }
    }
    println!(
        "{}, FMA peak {:.0} GFLOP/s on one thread and {:.0} on two\n",
        InstructionSet::best().name(),
        on_one / 1e9,
        on_two / 1e9
    );
    println!(
        "| Loss | d | B | ns a row | Of the peak | Gain from two threads | Gain from f32 | Gain over the naive loop |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for line in cases.iter().filter_map(|case| case.line(on_one)) {
        println!("{line}");
    }
}
