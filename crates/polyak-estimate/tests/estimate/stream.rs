use polyak_estimate::{Error, RunError};

use crate::*;

/// Four times the Monte Carlo error of a standard error from 1000 replicas.
const NOISE: f64 = 0.09;

#[test]
fn a_stream_gives_the_exact_fit_during_its_pilot_and_long_after() {
    for count in [300, 1000, 1001, 20_000] {
        let rows = simulate(count, 0.0);
        let stream = streamed(&rows, StreamSettings::new());
        assert_eq!(
            (stream.samples(), stream.is_holding()),
            (count as u64, count < 1000)
        );
        let solution = stream.solution().unwrap();
        assert_agrees(&solution, exact(&rows, |i| i), NOISE);
        assert_eq!(codes(&solution), [""; 0]);
        assert!(solution.gap() < 0.3);
    }
}

#[test]
fn a_streams_matrices_are_the_columns_second_moments() {
    let rows = simulate(5000, 0.0);
    let solution = streamed(&rows, StreamSettings::new()).solution().unwrap();
    let (jacobian, noise) = solution.linearisation().unwrap();
    let moment = rows.iter().map(|row| row[0] * row[1]).sum::<f64>() / 5000.0;
    assert!((jacobian[(1, 2)] / moment - 1.0).abs() < 1e-6);
    assert!((noise[(1, 2)] / moment - 1.0).abs() < 2.0 * NOISE);
}

#[test]
fn correlated_samples_are_named_unless_they_are_clustered_or_declared() {
    let rows = simulate(20_000, 0.8);
    for count in [900, 20_000] {
        let plain = streamed(&rows[..count], StreamSettings::new().replicas(50));
        assert_eq!(codes(&plain.solution().unwrap()), ["dependent"]);
    }
    let mut clustered = streamed(&[], StreamSettings::new());
    for (i, &row) in rows.iter().enumerate() {
        clustered.push_keyed(row, i as u64 / 100).unwrap();
    }
    let mut declared = streamed(&rows, StreamSettings::new().dependent());
    // The blocks are others than the clusters, and 55 of them give an error to within 10%.
    for (stream, share) in [(&clustered, NOISE), (&declared, 0.4)] {
        let solution = stream.solution().unwrap();
        assert_agrees(&solution, exact(&rows, |i| i / 100), share);
        assert_eq!(codes(&solution), [""; 0]);
    }
    let refusal = declared.push_keyed(rows[0], 1);
    assert_eq!(refusal, Err(Error::DependentClusters.into()));
}

#[test]
fn outlying_samples_count_in_full_and_one_that_decides_is_named() {
    let mut rows = simulate(6000, 0.0);
    for row in rows[1100..1500].iter_mut().step_by(20) {
        row[2] += 80.0 * (row[0] - 4e4).signum();
    }
    let solution = streamed(&rows, StreamSettings::new()).solution().unwrap();
    assert_agrees(&solution, exact(&rows, |i| i), 0.15);

    rows[2000][0] *= 1e4;
    let solution = streamed(&rows, StreamSettings::new()).solution().unwrap();
    assert_agrees(&solution, exact(&rows, |i| i), f64::INFINITY);
    assert!(codes(&solution).contains(&"few-rows"));
}

#[test]
fn a_rare_level_lengthens_the_pilot_and_one_that_comes_too_late_is_withheld() {
    let with_level = |first: usize, count| {
        let mut rows = simulate(count, 0.0);
        for (i, row) in rows.iter_mut().enumerate() {
            row[1] = f64::from(i >= first && i % 50 == 0);
        }
        let stream = streamed(&rows, StreamSettings::new());
        (stream.solution().unwrap(), exact(&rows, |i| i))
    };
    let (solution, exact) = with_level(1500, 8000);
    assert_agrees(&solution, exact, NOISE);
    let (solution, _) = with_level(16_500, 17_000);
    assert_eq!(solution.withheld(), [false, false, true]);
    assert!(solution.to_string().contains("the first 16000 samples"));
}

#[test]
fn a_sample_that_is_not_finite_is_refused_and_changes_nothing() {
    let (rows, settings) = (simulate(1500, 0.0), StreamSettings::new().replicas(10));
    let mut stream = streamed(&[], settings);
    for (i, &row) in rows.iter().enumerate() {
        let refusal = stream.push([1.0, 1.0, f64::NAN]).unwrap_err();
        assert!(matches!(refusal, RunError::Estimate(Error::NotFinite { row, .. }) if row == i));
        stream.push(row).unwrap();
    }
    let [found, clean] = [&stream, &streamed(&rows, settings)].map(|it| it.solution().unwrap());
    assert_eq!(found.bootstrap(), clean.bootstrap());
}
