//! Threads, spilling and observers change how a fit runs, and not what it finds.

use std::ops::ControlFlow;

use polyak_regress::{ErrorKind, Family, Stage, fit_observed};

use crate::exact::{Exact, ROWS, WIDTH, on_all_terms, with_offset};
use crate::sample::{Table, linear};

#[test]
fn the_number_of_threads_changes_no_bit() {
    let table = Table::sample(50_000);
    for options in [
        with_offset(Family::Poisson, "k").weights("w"),
        on_all_terms(Family::Logistic, "b").cluster("site"),
        on_all_terms(Family::Quantile, "y"),
        on_all_terms(Family::Logistic, "b").plain(1.0, 10.0, 0.75),
    ] {
        let fit = |threads| table.fit(options.clone().replicas(150).threads(threads));
        let one = fit(1);
        for other in [fit(2), fit(7)] {
            assert_eq!(
                (one.terms(), one.convergence()),
                (other.terms(), other.convergence())
            );
            assert_eq!(
                one.bootstrap().unwrap().replicas(),
                other.bootstrap().unwrap().replicas()
            );
        }
    }
}

#[test]
fn another_seed_gives_other_replicas() {
    let table = Table::sample(100);
    let std_error = |seed| table.fit(linear("y ~ x").seed(seed)).terms()[1].std_error;
    assert_ne!(std_error(1), std_error(2));
}

#[test]
fn sorted_rows_that_spill_give_the_exact_fit_and_leave_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let options = on_all_terms(Family::Logistic, "b")
        .memory(64 << 10)
        .temp_dir(folder.path());
    let fit = Table::sample(ROWS).sorted_by("b").fit(options);
    Exact::of("logistic").compare(&fit, 0.01, WIDTH);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn an_observer_runs_on_the_callers_thread_and_changes_nothing() {
    let (table, caller) = (Table::sample(5000), std::thread::current().id());
    let mut stages = Vec::new();
    let observed = fit_observed(
        table.source(),
        &linear("y ~ x").build().unwrap(),
        |progress| {
            assert_eq!(std::thread::current().id(), caller);
            stages.push(progress.stage());
            ControlFlow::Continue(())
        },
    );
    assert_eq!(
        observed.unwrap().terms(),
        table.fit(linear("y ~ x")).terms()
    );
    assert_eq!(stages[0], Stage::Reading);
}

#[test]
fn an_observer_can_cancel_a_long_fit() {
    let options = linear("y ~ x")
        .replicas(100_000)
        .threads(1)
        .build()
        .unwrap();
    let result = fit_observed(
        Table::sample(100_000).source(),
        &options,
        |progress| match progress.stage() {
            Stage::Replicas => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        },
    );
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
}
