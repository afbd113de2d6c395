use polyak_engine::{Multipliers, WeightLaw};

const KEYS: u64 = 4000;
const REPLICAS: usize = 130;

/// w − 1, with a row for each key.
fn centred(law: &WeightLaw, seed: u64) -> Vec<f64> {
    let multipliers = Multipliers::new(law.clone(), seed);
    let mut weights = vec![0.0; KEYS as usize * REPLICAS];
    (0..)
        .zip(weights.chunks_mut(REPLICAS))
        .for_each(|(key, row)| multipliers.fill(key, row));
    weights.iter().map(|weight| weight - 1.0).collect()
}

/// Whether the mean of uncorrelated `values` is within 5 standard errors of `expected`.
fn has_mean(values: impl Iterator<Item = f64> + Clone, expected: f64) -> bool {
    let excess = values.map(|value| value - expected);
    excess.clone().sum::<f64>().abs() < 5.0 * excess.map(|value| value * value).sum::<f64>().sqrt()
}

fn laws() -> [WeightLaw; 3] {
    [
        WeightLaw::default(),
        WeightLaw::two_point(0.2).unwrap(),
        WeightLaw::shifted_beta(0.5, 2.0).unwrap(),
    ]
}

#[test]
fn weights_have_their_stated_moments_and_range() {
    for law in laws() {
        let weights = centred(&law, 1);
        for (power, moment) in [(1, 0.0), (2, 1.0), (3, law.third_central_moment().unwrap())] {
            let powers = weights.iter().map(|weight| weight.powi(power));
            assert!(
                has_mean(powers.clone(), moment) && !has_mean(powers, moment + 0.1),
                "{law:?}, power {power}"
            );
        }
        assert!(
            weights
                .iter()
                .all(|weight| (law.min() - 1e-15..=law.max() + 1e-15).contains(&(weight + 1.0)))
        );
    }
}

#[test]
fn weights_are_uncorrelated_across_replicas_keys_and_seeds() {
    for law in laws() {
        let (weights, other_seed) = (centred(&law, 1), centred(&law, 2));
        let uncorrelated =
            |others: &[f64]| has_mean(weights.iter().zip(others).map(|(a, b)| a * b), 0.0);
        for lag in [1, 2, 16, 64, REPLICAS - 1, REPLICAS, REPLICAS + 1] {
            assert!(
                uncorrelated(&weights[lag..]) && uncorrelated(&other_seed[lag..]),
                "{law:?} at lag {lag}"
            );
        }
        assert!(uncorrelated(&other_seed) && !uncorrelated(&weights));
    }
}

/// Saved streams depend on these. They were computed in Python from SplitMix64's definition.
#[test]
fn the_default_weights_are_pinned() {
    let mut weights = [0.0; 80];
    Multipliers::new(WeightLaw::default(), 7).fill(3, &mut weights);
    let high: Vec<usize> = (0..80).filter(|&replica| weights[replica] > 1.0).collect();
    assert_eq!(
        high,
        [
            6, 12, 13, 16, 19, 24, 36, 37, 41, 42, 47, 49, 54, 56, 57, 65, 69, 70, 72, 73, 76, 77,
            78
        ]
    );
}

#[test]
fn a4_is_reported_and_not_enforced() {
    let beta = WeightLaw::shifted_beta(0.5, 2.0).unwrap();
    assert!((beta.min() - 0.064_585_653).abs() < 1e-9 && (beta.max() - 4.741_657_387).abs() < 1e-9);
    assert!(beta.satisfies_a4() && WeightLaw::default().satisfies_a4());
    let unbounded = WeightLaw::custom(0.1, f64::INFINITY, |_| 1.0);
    for law in [
        WeightLaw::two_point(0.5),
        WeightLaw::shifted_beta(1.0, 1.0),
        unbounded,
    ] {
        assert!(!law.unwrap().satisfies_a4());
    }
}

#[test]
fn an_accepted_law_gives_finite_weights() {
    fn property(a: f64, b: f64, small_a: i8, small_b: i8) -> bool {
        let (small_a, small_b) = (f64::from(small_a) / 100.0, f64::from(small_b) / 100.0);
        let laws = [
            WeightLaw::two_point(a),
            WeightLaw::two_point(small_a),
            WeightLaw::shifted_beta(a, b),
            WeightLaw::shifted_beta(small_a, small_b),
        ];
        laws.into_iter().flatten().all(|law| {
            let mut weights = [0.0; 8];
            Multipliers::new(law, 0).fill(0, &mut weights);
            weights.iter().all(|weight| weight.is_finite())
        })
    }
    let mut check = quickcheck::QuickCheck::new()
        .rng(quickcheck::Gen::from_size_and_seed(100, 1))
        .tests(500);
    check.quickcheck(property as fn(f64, f64, i8, i8) -> bool);
}
