//! The cost of the checks, of each step rule, of dependent samples and of the other intervals.

use polyak_benches::stopwatch::{Run, SLICE, nanoseconds_a_step};
use polyak_benches::{Regression, pool};
use polyak_engine::faer::Mat;
use polyak_engine::oracle::{Loss, TestProblem};
use polyak_engine::schedule::Polynomial;
use polyak_engine::{Batches, Error, LinearSgd, Optimizer, Rows, Settings, Sgd};

const DIM: usize = 5;

fn generic(settings: &Settings<Polynomial>) -> Run {
    let mut sgd = Sgd::new(TestProblem::q(DIM), settings.clone()).expect("valid settings");
    Box::new(move || sgd.run(SLICE as u64).expect("no divergence"))
}

fn kernel(settings: &Settings<Polynomial>) -> Run {
    let mut sgd = LinearSgd::new(Loss::Logistic, DIM, settings.clone()).expect("valid settings");
    let (rows, pool) = (Regression::new(SLICE, DIM), pool(1));
    Box::new(move || {
        pool.install(|| sgd.push(Rows::new(&rows.x, &rows.y)))
            .expect("no divergence")
    })
}

fn main() -> Result<(), Error> {
    let plain = Settings::new(Polynomial::new(0.2, 1.0, 0.6).expect("a valid schedule"));
    let with = |optimizer| plain.clone().optimizer(optimizer);
    let mut cases = vec![
        ("plain", plain.clone()),
        ("plain, unchecked", plain.clone().unchecked()),
        ("momentum", with(Optimizer::momentum(0.9)?)),
        ("AdaGrad", with(Optimizer::adagrad())),
        ("Adam", with(Optimizer::adam(0.9, 0.999)?)),
        (
            "preconditioned",
            with(Optimizer::preconditioned(Mat::identity(DIM, DIM).as_ref())?),
        ),
        ("dependent", plain.clone().dependent()),
        ("random scaling", plain.clone().random_scaling()),
        (
            "online batch means",
            plain.clone().batch_means(Batches::growing(0.6)?),
        ),
        ("plug-in", plain.clone().plug_in()),
    ]
    .into_iter()
    .map(|(name, settings)| (name, settings, generic as fn(&_) -> Run))
    .collect::<Vec<_>>();
    cases.push(("`LinearSgd`", plain.clone(), kernel));
    cases.push(("`LinearSgd`, unchecked", plain.unchecked(), kernel));

    let [alone, with_replicas] = [0, 100].map(|replicas| {
        let starts: Vec<_> = (cases.iter())
            .map(|(_, settings, start)| move || start(&settings.clone().replicas(replicas)))
            .collect();
        let starts: Vec<&dyn Fn() -> Run> = starts.iter().map(|start| start as _).collect();
        nanoseconds_a_step(7, &starts)
    });
    println!("| ns a step, d = {DIM} | B = 0 | B = 100 |\n|---|---|---|");
    for (index, (name, ..)) in cases.iter().enumerate() {
        println!(
            "| {name} | {:.0} | {:.0} |",
            alone[index], with_replicas[index]
        );
    }
    Ok(())
}
