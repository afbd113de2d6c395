//! Arbitrary floats, among them NaN and the extremes, give an error or a sound result.

use faer::{Mat, mat};
use polyak_oracle::Constants;
use polyak_schedule::Polynomial;
use polyak_theory::{
    Bounds, Gaussian, Instance, Linearisation, Reading, Sets, convex_lower_bound, kuiper,
};
use quickcheck::{Arbitrary, Gen};

use crate::{Claim, Outcome, property::quickcheck};

pub(super) fn claims() -> Vec<Claim> {
    vec![
        Claim::new(
            "bootstrap/lemma-1/validation",
            "Whatever floats are given for G, Σ_ξ, the start and the steps, Σₙ, Qᵢ and the coverages are \
             an error or finite. No input panics.",
            |cx| {
                Ok(quickcheck(
                    cx,
                    "an error or a finite result",
                    2000,
                    covariances as fn(_, _) -> _,
                )
                .into())
            },
        ),
        Claim::new(
            "bootstrap/lemma-18/validation",
            "Whatever floats are given as Gaussians or as samples, a distance is an error or lies \
             between 0 and 1. No input panics.",
            |cx| {
                Ok(Outcome::new()
                    .check(quickcheck(
                        cx,
                        "between Gaussians",
                        2000,
                        gaussians as fn(_) -> _,
                    ))
                    .check(quickcheck(
                        cx,
                        "between samples",
                        2000,
                        samples as fn(_, _) -> _,
                    )))
            },
        ),
        Claim::new(
            "bootstrap/theorem-1/validation",
            "Whatever floats are given as constants and steps, the bounds are refused exactly when they \
             mean nothing, and are otherwise never NaN. No input panics.",
            |cx| Ok(quickcheck(cx, "refused or not NaN", 2000, constants as fn(_) -> _).into()),
        ),
    ]
}

/// Mostly numbers between 0.5 and 1, so that one wild number meets otherwise valid input.
#[derive(Debug, Clone)]
struct Numbers<const N: usize>([f64; N]);

impl<const N: usize> Arbitrary for Numbers<N> {
    fn arbitrary(generator: &mut Gen) -> Self {
        Self([(); N].map(|()| {
            let unit = f64::from(u16::arbitrary(generator)) / 65536.0;
            match usize::from(u8::arbitrary(generator)) % (2 * N) {
                1 => f64::arbitrary(generator),
                2 => 10_f64.powf(640.0 * unit - 325.0),
                _ => 0.5 + unit / 2.0,
            }
        }))
    }
}

fn matrix(first: f64, second: f64, cross: f64) -> Mat<f64> {
    mat![[first, cross / 4.0], [cross / 4.0, second]]
}

fn is_probability(value: f64) -> bool {
    (0.0..=1.0).contains(&value)
}

fn covariances(Numbers(x): Numbers<11>, n: u8) -> bool {
    let (hessian, noise, n) = (matrix(x[0], x[1], x[2]), matrix(x[3], x[4], x[5]), n.into());
    let Ok(schedule) = Polynomial::new(x[6], x[7], x[8]) else {
        return true;
    };
    let linear = Linearisation::new(hessian.as_ref(), noise.as_ref(), schedule);
    linear
        .and_then(|linear| linear.start(&[x[9], 1.0]))
        .ok()
        .is_none_or(|linear| {
            let matrices = [
                linear.sigma_n(n),
                linear.q(n / 2, n),
                Ok(linear.sigma_infinity()),
            ];
            let coverages = [
                linear.interval_coverage(&x[..2], n, x[10]),
                linear.ellipsoid_coverage(n, x[10]),
            ];
            matrices
                .into_iter()
                .flatten()
                .all(|matrix| matrix.is_all_finite())
                && coverages.into_iter().flatten().all(is_probability)
        })
}

fn gaussians(Numbers(x): Numbers<10>) -> bool {
    let plane = |x: &[f64]| Gaussian::new(&x[3..], matrix(x[0], x[1], x[2]).as_ref());
    let line = |x: &[f64]| Gaussian::scalar(x[0], x[1]);
    [plane, line].iter().all(|law| {
        let bracket = law(&x[..5]).and_then(|first| first.convex_distance(&law(&x[5..])?));
        (bracket.ok())
            .is_none_or(|it| is_probability(it.upper()) && (0.0..=it.upper()).contains(&it.lower()))
    })
}

fn samples(Numbers(x): Numbers<16>, Numbers(y): Numbers<12>) -> bool {
    let families = [Sets::Slabs, Sets::Balls, Sets::Ellipsoids, Sets::Boxes];
    let bounds = families.map(|sets| convex_lower_bound(&x, &y, 2, sets));
    let mut distances = bounds.into_iter().chain([kuiper(&x, &y)]).flatten();
    distances.all(|it| is_probability(it.value()) && it.noise_floor().is_finite())
}

fn constants(Numbers(x): Numbers<16>) -> bool {
    let mut problem = Constants::new(x[0], x[0] + x[1]);
    [problem.l2, problem.l3, problem.beta, problem.c1_xi] = [x[2], x[3], x[4], x[5]];
    [problem.c2_xi, problem.sigma2, problem.sigma4] = [x[6], x[7], x[8]];
    let Ok(schedule) = Polynomial::new(x[9], 1.9 * x[10], x[11]) else {
        return true;
    };
    let instance = Instance::new(2, problem, schedule).and_then(|instance| {
        let instance = instance.start_distance(x[12])?.noise_spectrum(x[13], 2.0)?;
        instance.weight_range(x[14], 1.0 + x[15])
    });
    let Ok(instance) = instance else {
        return true;
    };
    let meaningful = x[0] > 0.0 && schedule.k0() >= 1.0 && x[11] > 0.5 && x[11] < 1.0;
    let sound = Bounds::new(&instance, Reading::Corrected).map_or(!meaningful, |bounds| {
        let sizes = bounds.theorem1_bound().reaches(1.0).into_iter();
        let mut values = sizes.chain(bounds.constants().into_iter().map(|(_, value)| value));
        meaningful && values.all(|value| !value.ln().is_nan())
    });
    sound && !instance.assumptions(x[1]).to_string().contains("NaN")
}
