use polyak_engine::oracle::{Oracle, from_fn};
use polyak_engine::schedule::{Averaging, Schedule};
use polyak_engine::*;

use crate::largest_difference;
use crate::line::{Line, codes, settings, steps};

#[test]
fn a_block_from_k_has_the_whole_part_of_k_to_the_two_thirds() {
    let blocks = || std::iter::successors(Some(Block::containing(1)), |it| Some(it.next()));
    let starts: Vec<u64> = blocks().map(Block::start).take(9).collect();
    assert_eq!(starts, [1, 2, 3, 5, 7, 10, 14, 19, 26]);
    for block in blocks().take(20_000) {
        let (k, length) = (
            u128::from(block.start()),
            u128::from(block.end() - block.start()),
        );
        assert!(length.pow(3) <= k * k && k * k < (length + 1).pow(3));
    }
    assert_eq!(
        [13, 14, 18].map(|k| Block::containing(k).start()),
        [10, 14, 14]
    );
    // The samples 8 to 20 lie in parts of 2, 4, 5 and 2.
    assert_eq!(Block::degrees_of_freedom(8, 20), 169.0 / 49.0);
    assert_eq!(Block::degrees_of_freedom(8, 7), 1.0);
}

#[test]
fn a_replica_is_perturbed_by_the_anchors_gradient_with_its_blocks_weight() {
    let (rows, multipliers) = (
        Line(0.5).rows(60),
        Multipliers::new(WeightLaw::default(), 0),
    );
    for (averaging, before, fork) in [
        (Averaging::burn_in(20), 0, 10),
        (Averaging::efficient(100), 100, 0),
    ] {
        let settings = settings(0).averaging(averaging).replicas(1).dependent();
        let mut sgd = Sgd::new(Line(0.5), settings.start(&[1.0; 3])).unwrap();
        let [mut main, mut replica, mut anchor] = [[1.0; 3]; 3];
        for (k, row) in (1..).zip(&rows) {
            sgd.push(row).unwrap();
            let [at_main, at_replica, at_anchor] = [main, replica, anchor].map(|theta| {
                let mut gradient = [0.0; 3];
                Line(0.5).gradient(&theta, row, &mut gradient).unwrap();
                gradient
            });
            let mut weight = [1.0];
            if k > fork {
                multipliers.fill(Block::containing(before + k).start(), &mut weight);
            }
            for j in 0..3 {
                main[j] -= steps().step(k) * at_main[j];
                replica[j] -= steps().step(k) * (at_replica[j] + (weight[0] - 1.0) * at_anchor[j]);
                anchor[j] += 3.0 / (before + k + 2) as f64 * (main[j] - anchor[j]);
            }
        }
        assert!(largest_difference(sgd.iterate(), &main) < 1e-13);
        assert!(largest_difference(sgd.replica_iterates(), &replica) < 1e-13);
        assert!(largest_difference(&main, &replica) > 1e-3);
    }
}

#[test]
fn blocks_take_up_the_dependence_or_say_that_they_cannot() {
    let result = |rho, settings| {
        let mut sgd = Sgd::new(Line(rho), settings).unwrap();
        sgd.run_chain(20_000).unwrap();
        sgd.bootstrap()
    };
    assert!(codes(&result(0.9, settings(2000))).contains(&"dependent"));
    let blocked = result(0.9, settings(2000).dependent());
    assert_eq!(codes(&blocked), [""; 0]);
    let expected = (1.0 / 59.0 + Block::degrees_of_freedom(2001, 20_000).recip()).recip();
    assert!((blocked.degrees_of_freedom() - expected).abs() < 1e-12);
    assert!(codes(&result(0.9995, settings(2000).dependent())).contains(&"short-blocks"));
}

#[test]
fn dependent_samples_take_no_keys() {
    let mut sgd = Sgd::new(Line(0.0), settings(0).dependent()).unwrap();
    let refusal = sgd.run_epochs(&Line(0.0).rows(3), 2).unwrap_err();
    assert!(refusal.to_string().contains("`dependent` is on"));
    assert!(sgd.push_keyed(&[1.0; 4], 1).is_err() && sgd.steps() == 0);
}

#[test]
fn a_chain_goes_on_from_its_state_and_a_failed_step_does_not_move_it() {
    let seen = std::cell::RefCell::new(Vec::new());
    let counter = from_fn(1, |_, &count: &f64, out| {
        seen.borrow_mut().push(count);
        out[0] = if seen.borrow().len() == 3 {
            f64::NAN
        } else {
            0.0
        };
    })
    .with_chain(&[10.0], |_, state| {
        state[0] += 1.0;
        state[0]
    });
    let mut sgd = Sgd::new(counter, settings(0).replicas(0)).unwrap();
    sgd.run_chain(1).unwrap();
    assert!(sgd.run_chain(5).is_err());
    sgd.run_chain(2).unwrap();
    assert_eq!(*seen.borrow(), [11.0, 12.0, 13.0, 13.0, 14.0]);
}
