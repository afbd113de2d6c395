//! Bad input gets an error that names it.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::data::{Data, FAMILIES, factors};
use crate::{Chunk, Error, Family, Partialled, Rows, Slices, fit};

fn small(family: Family) -> Data {
    Data::draw(family, factors(120, 12, &[3]), true)
}

fn refusal(family: Family, spoil: impl Fn(&mut Data)) -> String {
    let mut data = small(family);
    spoil(&mut data);
    fit(&data.cut(120), family).unwrap_err().to_string()
}

#[test]
fn bad_values_are_named() {
    use Family::{Linear, Logistic, Poisson};
    for (message, start) in [
        (
            refusal(Linear, |data| data.y[5] = f64::NAN),
            "an outcome is NaN, but it must be finite",
        ),
        (
            refusal(Poisson, |data| data.y[5] = -1.0),
            "an outcome is -1, but",
        ),
        (
            refusal(Logistic, |data| data.y[5] = 2.0),
            "an outcome is 2, but it must be from 0 to 1",
        ),
        (
            refusal(Linear, |data| data.weights[5] = -2.0),
            "a weight is -2, but",
        ),
        (
            refusal(Linear, |data| data.offsets[5] = f64::INFINITY),
            "an offset is inf, but",
        ),
        (
            refusal(Poisson, |data| data.x[1][0] = f64::NAN),
            "a value of x is NaN, but",
        ),
        (
            refusal(Linear, |data| data.x[1][5] = 1e200),
            "the sums overflow",
        ),
        (
            refusal(Linear, |data| data.weights.truncate(7)),
            "expected 120 weights, and found 7",
        ),
        (
            refusal(Linear, |data| data.factors.clear()),
            "absorbing needs at least one factor",
        ),
        (
            refusal(Poisson, |data| data.y.fill(0.0)),
            "no rows are left: 0 were alone in a level, and 120",
        ),
        (
            refusal(Linear, |data| data.factors[1] = (0..120).collect()),
            "no rows are left: 120 were alone",
        ),
        (refusal(Linear, |data| data.y.clear()), "no rows are left"),
    ] {
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn bad_shapes_and_codes_are_named() {
    let short = Slices::new(&[1.0, 2.0], &[&[1.0]], &[&[0, 0]]).unwrap_err();
    assert_eq!(
        short.to_string(),
        "expected 2 values in a column, and found 1"
    );
    let identifier = Slices::new(&[1.0, 2.0], &[], &[&[0, 0], &[7, 900_000_000]]).unwrap_err();
    assert!(matches!(
        identifier,
        Error::Code {
            factor: 1,
            code: 900_000_000,
            ..
        }
    ));

    let data = small(Family::Linear);
    let mut rows = data.cut(120);
    let absorbed = fit(&rows, Family::Linear).unwrap();
    let cluster = absorbed.covariance(&rows, Some(2)).unwrap_err();
    assert!(cluster.to_string().starts_with("the cluster is 2, but"));
    rows.levels[1] = 2;
    assert_eq!(
        fit(&rows, Family::Linear).unwrap_err(),
        Error::Code {
            factor: 1,
            code: 2,
            levels: 2
        }
    );
    let other = absorbed
        .partialled(&rows, 0, &mut Partialled::default())
        .unwrap_err();
    assert_eq!(other.to_string(), "expected 3 levels, and found 2");
}

#[test]
fn an_error_of_the_rows_ends_the_fit() {
    struct Unreadable;
    impl Rows for Unreadable {
        type Error = &'static str;
        fn columns(&self) -> usize {
            1
        }
        fn levels(&self) -> &[usize] {
            &[2]
        }
        fn chunks(&self) -> usize {
            1
        }
        fn read(&self, _: usize, _: &mut Chunk) -> Result<(), Self::Error> {
            Err("stopped")
        }
    }
    assert_eq!(
        fit(&Unreadable, Family::Linear).unwrap_err(),
        Error::Rows("stopped")
    );
}

#[test]
fn tiny_and_wild_panels_give_finite_numbers_or_an_error() {
    let mut rng = Pcg64::seed_from_u64(4);
    let mut converged = 0;
    for case in 0..600 {
        let family = FAMILIES[case % 3];
        let levels = factors(
            rng.random_range(1..40),
            rng.random_range(1..9),
            &[rng.random_range(1..6), 2][..case % 2 + 1],
        );
        let mut data = Data::draw(family, levels, true);
        let row = rng.random_range(0..data.y.len());
        let wild = 10f64.powi(rng.random_range(-320..309));
        match case % 5 {
            0 => data.x[0][row] = wild,
            1 => data.weights[row] = wild,
            2 => data.offsets[row] = wild,
            _ => {}
        }
        if let Ok(absorbed) = fit(&data.cut(rng.random_range(1..40)), family) {
            assert!(
                absorbed.coefficients().iter().all(|b| b.is_finite()) && absorbed.gap() >= 0.0,
                "case {case}"
            );
            converged += usize::from(absorbed.converged());
        }
    }
    assert!(converged > 300, "{converged}");
}
