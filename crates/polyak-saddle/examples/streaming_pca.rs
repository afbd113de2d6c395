//! Streaming PCA of a CSV file, started on its second eigenvector, which is a saddle.
//!
//! It diagnoses the saddle, checks the predicted exit time against 2000 runs, escapes, and prints
//! intervals for the leading eigenvector.
//!
//! ```sh
//! cargo run --release -p polyak-saddle --example streaming_pca -- FILE.csv [COLUMN...]
//! ```

use std::ops::ControlFlow;
use std::process::ExitCode;

use polyak_saddle::engine::{IntervalKind, Settings, Sgd};
use polyak_saddle::landscape::{Landscape, Pca};
use polyak_saddle::schedule::Constant;
use polyak_saddle::{Diagnoser, Driver, Exit, ExitLaw};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 2000;
const REPLICAS: usize = 60;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((path, columns)) = arguments.split_first() else {
        eprintln!("usage: streaming_pca FILE.csv [COLUMN...]");
        return ExitCode::from(2);
    };
    match run(path, columns) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{path}: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(path: &str, columns: &[String]) -> Result<()> {
    let (names, mut rows) = read(path, columns)?;
    standardise(&mut rows, &names)?;
    let problem = Pca::from_rows(rows, names.len())?;
    let [leading, second, ..] = &problem.stationary_points()[..] else {
        return Err("a saddle needs two columns or more".into());
    };
    let saddle = &second.point;
    let radius = 0.35 * dot(saddle, saddle).sqrt();

    // The exit law wants noise that is small beside the radius, so a first look sets the step.
    // The runs are timed below, so the diagnosis need make none.
    let careful = |step| {
        Diagnoser::builder(step)
            .radius(radius)
            .batch(100_000)
            .runs(0)
    };
    let first = careful(1e-3).build()?.diagnose(&problem, saddle)?;
    let step = 1e-3 * (radius / 6.0 / way_out(first.exit())?.1.spread()).powi(2);

    println!("At the second eigenvector, with the step size {step:.2e}:\n");
    let diagnosis = careful(step)
        .samples(1_000_000)
        .build()?
        .diagnose(&problem, saddle)?;
    println!("{diagnosis}\n");
    compare_exit_times(&problem, saddle, step, way_out(diagnosis.exit())?)?;

    let driver = Driver::new(Diagnoser::builder(step).batch(20_000).build()?);
    let steps = (60.0 / (step * leading.lowest_curvature)) as u64;
    let inference = driver
        .max_steps(10 * steps)
        .infer(&problem, saddle, steps, REPLICAS)?;
    println!("\n{inference}\n");

    println!("The leading eigenvector, with 95% intervals:\n");
    println!("{:<12} estimate   lower   upper   exact", "column");
    let side = dot(inference.estimate(), &leading.point).signum();
    for (j, name) in names.iter().enumerate() {
        let loading = |w: &[f64]| w[j] / dot(w, w).sqrt();
        let interval = inference.interval_of(loading, 0.95, IntervalKind::Normal)?;
        let (estimate, exact) = (
            loading(inference.estimate()),
            side * loading(&leading.point),
        );
        let (lower, upper) = (interval.lower, interval.upper);
        println!("{name:<12} {estimate:8.4} {lower:7.4} {upper:7.4} {exact:7.4}");
    }
    println!("\nThe intervals measure the error of streaming. The exact column is the file's own.");
    Ok(())
}

fn way_out(exit: Option<&Exit>) -> Result<(&Exit, &ExitLaw)> {
    let found = exit.and_then(|exit| Some((exit, exit.law()?)));
    Ok(found.ok_or("no way out was confirmed: the two leading eigenvalues may be tied")?)
}

fn compare_exit_times(
    problem: &Pca,
    saddle: &[f64],
    step: f64,
    (exit, law): (&Exit, &ExitLaw),
) -> Result<()> {
    let (crest, patience) = (dot(saddle, exit.direction()), 100 * law.median() as u64);
    let mut times = Vec::new();
    for seed in 0..RUNS as u64 {
        let settings = Settings::new(Constant::new(step)?).replicas(0);
        let mut sgd = Sgd::new(problem, settings.seed(seed).start(saddle))?;
        times.push(sgd.run_observed(patience, |sgd| {
            if (dot(sgd.iterate(), exit.direction()) - crest).abs() < exit.radius() {
                return ControlFlow::Continue(());
            }
            ControlFlow::Break(())
        })?);
    }
    times.sort_unstable();
    println!("Steps to leave, over {RUNS} runs:\n\nquantile predicted measured   error");
    for percent in [10, 50, 90] {
        let predicted = law.quantile(percent as f64 / 100.0)?;
        let measured = times[RUNS * percent / 100];
        let error = 100.0 * (predicted / measured as f64 - 1.0);
        println!("{percent:7}% {predicted:9.0} {measured:8} {error:+6.1}%");
    }
    Ok(())
}

/// The names and the rows of the `wanted` columns, or of all if none is named.
fn read(path: &str, wanted: &[String]) -> Result<(Vec<String>, Vec<f64>)> {
    let mut reader = csv::ReaderBuilder::new()
        .trim(csv::Trim::All)
        .from_path(path)?;
    let header: Vec<String> = reader.headers()?.iter().map(String::from).collect();
    let names = if wanted.is_empty() {
        &header[..]
    } else {
        wanted
    };
    let position = |name: &String| {
        let found = header.iter().position(|other| other == name);
        found.ok_or(format!("there is no column {name:?}"))
    };
    let positions = names
        .iter()
        .map(position)
        .collect::<std::result::Result<Vec<_>, _>>()?;
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record?;
        let line = record.position().map_or(0, csv::Position::line);
        for (&j, name) in positions.iter().zip(names) {
            let number = record[j]
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite());
            let cell = &record[j];
            rows.push(
                number.ok_or_else(|| format!("line {line}, {name}: {cell:?} is not a number"))?,
            );
        }
    }
    Ok((names.to_vec(), rows))
}

fn standardise(rows: &mut [f64], names: &[String]) -> Result<()> {
    for (j, name) in names.iter().enumerate() {
        let column = || rows.iter().skip(j).step_by(names.len());
        if column().all(|value| *value == rows[j]) {
            return Err(format!("the column {name:?} does not vary").into());
        }
        let count = column().count() as f64;
        let mean = column().sum::<f64>() / count;
        let std_dev = (column().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        for value in rows.iter_mut().skip(j).step_by(names.len()) {
            *value = (*value - mean) / std_dev;
        }
    }
    Ok(())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
