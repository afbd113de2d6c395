//! Every constant and bound, against the paper's formula written out in plain floats.

use std::collections::BTreeMap;
use std::f64::consts::{E, PI};

use polyak_theory::oracle::Constants;
use polyak_theory::schedule::Polynomial;
use polyak_theory::{Bounds, Instance, LogValue, Reading};

const D: f64 = 3.0;
const SPECTRUM: [f64; 2] = [0.5, 1.19];
const WEIGHTS: [f64; 2] = [0.45, 2.8];
/// Where the bounds are read.
const I: u64 = 30;
const K: u64 = 200;
const N: u64 = 1000;
const P: f64 = 5.0;

/// μ, L₁, L₂, L₃ and β; C₁,ξ, C₂,ξ, σ₂ and σ₄; c₀, k₀ and γ; δ and ‖Σ∞‖.
type Case = ([f64; 5], [f64; 4], [f64; 3], (f64, Option<f64>));

/// Each maximum goes each way in one of them. The first is so mild that nothing overflows.
const CASES: [Case; 4] = [
    (
        [0.12, 0.13, 0.05, 0.4, 3.0],
        [2.5, 0.3, 1.4, 1.6],
        [0.8, 1.7, 0.6],
        (0.7, Some(0.7)),
    ),
    (
        [0.9, 1.1, 1.3, 0.2, 7.0],
        [0.02, 0.03, 0.3, 0.4],
        [0.06, 2.3, 0.57],
        (9.0, None),
    ),
    (
        [7.0, 8.0, 9.0, 1e-9, 1e11],
        [1e-4, 2e-4, 0.3, 0.4],
        [3.0, 1.2, 0.7],
        (1e-4, None),
    ),
    (
        [0.6, 0.7, 0.01, 0.2, 7.0],
        [0.2, 0.3, 0.3, 0.4],
        [0.001, 1e3, 0.55],
        (0.1, None),
    ),
];

fn bounds(case: Case, reading: Reading) -> Bounds {
    let ([mu, l1, l2, l3, beta], noise, steps, (start, limit)) = case;
    let mut problem = Constants::new(mu, l1);
    (problem.l2, problem.l3, problem.beta) = (l2, l3, beta);
    [problem.c1_xi, problem.c2_xi, problem.sigma2, problem.sigma4] = noise;
    let instance = Instance::new(D as usize, problem, Polynomial::try_from(steps).unwrap())
        .and_then(|it| it.start_distance(start))
        .and_then(|it| it.noise_spectrum(SPECTRUM[0], SPECTRUM[1]))
        .and_then(|it| it.weight_range(WEIGHTS[0], WEIGHTS[1]))
        .and_then(|it| limit.map_or(Ok(it), |norm| it.sigma_infinity_norm(norm)));
    Bounds::new(&instance.unwrap(), reading).unwrap()
}

/// The constants under their own names, and the bounds under their equations' numbers.
fn computed(b: &Bounds) -> BTreeMap<String, LogValue> {
    let ([first, second, third], n) = (b.lemma11_bounds(I, N), N as f64);
    let bounds = [
        ("16", b.theorem1_bound().at(n)),
        ("24", b.theorem2_bound().at(n)),
        ("33", b.theorem3_bound().at(n)),
        ("37", b.lemma1_bound().at(n)),
        ("38", b.theorem4_bound().at(n)),
        ("55", b.lemma2_bound(N)),
        ("60", b.corollary1_bound()),
        ("84", b.lemma4_bound().at(n)),
        ("94", b.lemma5_bound().at(n)),
        ("111", b.lemma6_bound(I, K)),
        ("120", b.lemma7_bound(I, K)),
        ("135", b.proposition1_bound(P, 0.01).unwrap()),
        ("140", b.proposition2_bound(P, N).unwrap()),
        ("147", b.lemma8_bound(P, N).unwrap()),
        ("157", b.lemma9_bound(P, N).unwrap()),
        ("171", first),
        ("172", second),
        ("173", third),
        ("213", b.lemma12_bound(K)),
        ("244", b.proposition3_bound(3, 1.5, K).unwrap()),
        ("300", b.corollary3(3).unwrap().d),
        ("301", b.corollary4_bound(K)),
        ("306", b.lemma13_bound(K, N, 0.01).unwrap()),
        ("323", b.corollary5_bound(P, K, N).unwrap()),
        ("327", b.lemma14_bound(K, N, 0.01).unwrap()),
        ("329", b.lemma14_moment_bound(P, K, N).unwrap()),
        ("330", b.lemma15_upper_bound(P).unwrap()),
        ("331", b.lemma15_lower_bound(I, K)),
        ("334, early", b.lemma16_bound(0.3, I).unwrap()),
        ("334, late", b.lemma16_bound(1.3, I).unwrap()),
        ("334, from 0", b.lemma16_bound(1.3, 0).unwrap()),
        ("343", b.lemma3_lower_bound(N - 3, N)),
    ];
    let bounds = bounds.map(|(name, value)| (name.to_owned(), value));
    b.constants().into_iter().chain(bounds).collect()
}

/// The names are the paper's. `fix(a, b)` is a as printed, and b as the errata have it.
#[rustfmt::skip]
fn written_out(case: Case, reading: Reading) -> BTreeMap<&'static str, f64> {
    let ([mu, l1, l2, l3, beta], [c1_xi, c2_xi, s2, s4], [c0, k0, g], (delta, limit)) = case;
    let ([low, high], [w_min, w_max]) = (SPECTRUM, WEIGHTS);
    let (i, k, n, p, l) = (I as f64, K as f64, N as f64, P, l1 + l2);
    let fix = |printed: f64, corrected: f64| if reading == Reading::Printed { printed } else { corrected };
    let (exp, sqrt, pow) = (f64::exp, f64::sqrt, f64::powf);
    let alpha = |k: f64| c0 / pow(k0 + k, g);
    let (h, twice) = (1.0 / (1.0 - g), 2.0 * g - 1.0);
    let gamma = libm::tgamma(h);
    let t1 = |a: f64| 1.0 + gamma / pow(a, h) / (1.0 - g);
    let t2 = |a: f64| 1.0 + f64::max(exp(h) * (t1(a) - 1.0), h * h / a);
    let mut all = BTreeMap::new();
    let mut is = |name, value: f64| *all.entry(name).or_insert(value);

    let l_h = is("lemma17.l_h", l3.max(2.0 * l1 / beta));
    let early = exp(h) * pow(2.0 * (1.0 - g) / (mu * c0), h) * h * gamma;
    let c_q = is("lemma3.c_q", (1.0 + early.max(2.0 * h / (mu * c0))) * c0);
    let shrunk = -(-fix(mu, 1.0) * c0 * l1 / (2.0 * (k0 + 1.0))).exp_m1();
    let c_sigma = is("lemma3.c_sigma", sqrt(2.0) * l1 / (shrunk * sqrt(low)));
    let both = c_sigma * c_q;
    is("343", (1.0 - pow(1.0 - alpha(n - 3.0) * l1, 3.0)) / l1);
    let c_s = pow(2.0, g * h) / (mu * c0) + gamma / pow(mu * c0, h);
    let c_s = is("lemma11.c_s", 2.0 * c0 * exp(mu * c0 / pow(k0, g)) * c_s);
    is("171", c_s * pow(i + k0, g - 1.0));
    is("172", 1.0 / (1.0 - pow(1.0 - c0 * mu * pow(n + k0 - 2.0, -g), 2.0)));
    is("173", pow(k0 * n, g) / (c0 * mu));
    let first = (pow(k0, g) / (c0 * mu) + 2.0 * c_q * pow(k0, g) / c0 + 1.0) * limit.unwrap_or(high / mu / mu);
    let second = (c_s * c_s / twice + fix(1.0, 2.0) * c_s * pow(k0, twice) / (mu * mu * c0)) * high;
    let prime = is("lemma1.c_infinity_prime", first + second);
    let c_infinity = is("lemma1.c_infinity", 1.5 * sqrt(D) * c_sigma * c_sigma * prime);
    let to_limit = is("37", c_infinity * pow(n, g - 1.0));
    let lower = is("theorem5.c1", exp(-8.0 * c0 * h) / (4.0 * c0));
    is("theorem5.c2", lower * exp(-0.5) / sqrt(2.0 * PI));
    is("theorem5.limit", 1.0 / (2.0 * c0));
    is("330", pow(c0, p) / (p * g - 1.0));
    is("331", c0 * h / 2.0 * (pow(k + k0, 1.0 - g) - pow(i + k0, 1.0 - g)));
    is("334, early", 1.0 + exp(h) * gamma * h / pow(0.3, h));
    is("334, late", 1.0 + h * h * pow(i, g) / 1.3);
    is("334, from 0", t1(1.3));

    // The last iterate.
    let c1 = (1.0 + pow(l2, -2.0)) * exp(6.0 * pow(c0 * l2, 2.0) / twice) + 2.0 * c0 * c0 / twice;
    let c1 = is("lemma12.c1", exp(3.0 * mu * c0 * h / 4.0 * pow(k0, 1.0 - g)) * c1);
    let c2 = is("lemma12.c2", pow(2.0, 1.0 + g) / mu);
    let peak = |p: f64| pow(4.0 * g * h / (mu * fix(p, 1.0) * c0 * E), g * p * h);
    let d1 = is("corollary2.d1", c1 * (1.0 / c0 + c2) * peak(1.0));
    let moment = |p: f64, below: f64| {
        let c4 = exp(exp(5.0 * p * c0 * l) * 4.0 * pow(p * l * fix(1.0, c0), 2.0) / twice) + 1.0;
        let c4 = c4 * exp(p * mu * c0 * h * pow(k0, 1.0 - g)) / (g * (p + 1.0) - 1.0);
        let c5 = pow(2.0, 1.0 + g * p) / (mu * p * c0);
        let base = pow(4.0 * sqrt(c0) * pow(2.0, g / 2.0) + pow(2.0, g) + 4.0 * c0, p);
        let c1 = pow(2.0, 2.0 * p - 1.0) * (below * base * pow(c0, p) + 1.0) * c4;
        let c2 = pow(2.0, 2.0 * p - 1.0) * below * base * c5;
        [c1, c2, c4, c5, c1 * (pow(c0, -p) + c2) * peak(p)]
    };
    let [c41, c42, c24, c25, d4] = moment(2.0, d1);
    let [c61, c62, _, _, d6] = moment(3.0, d4);
    for (names, value) in [
        (["proposition3.c1", "corollary4.c41"], c41),
        (["proposition3.c2", "corollary4.c42"], c42),
        (["proposition3.c4", "corollary4.c24"], c24),
        (["proposition3.c5", "corollary4.c25"], c25),
    ] {
        is(names[0], value);
        is(names[1], value);
    }
    is("corollary3.c5", peak(2.0));
    is("corollary3.d", d4);
    is("300", d6);
    let faded = |p: f64, sigma: f64, t: f64| {
        exp(-p * mu * c0 / 4.0 * pow(t, 1.0 - g)) * (pow(delta, 2.0 * p) + pow(sigma, 2.0 * p))
    };
    is("213", c1 * faded(1.0, s2, k + k0) + c2 * s2 * s2 * alpha(k));
    is("244", c61 * faded(3.0, 1.5, k + k0) + c62 * pow(1.5, 6.0) * pow(alpha(k), 3.0));
    is("301", c41 * faded(2.0, s4, k) + c42 * pow(s4, 4.0) * pow(alpha(k), 2.0));

    // One sample drawn anew.
    let m = fix(1.0, (alpha(0.0) * l2).max(1.0));
    let r1 = is("lemma6.r1", 4.0 * exp(2.0 * pow(c0 * l, 2.0) / twice));
    let r2 = is("lemma6.r2", l2 * l2 * c1);
    let r3 = is("lemma6.r3", 1.0 + m * c2 * l2);
    let r41 = is("lemma7.r41", 64.0 * exp(4.0 * pow(fix(1.0, c0) * l * (1.0 + 3.0 * c0 * l), 2.0) / twice));
    let r42 = is("lemma7.r42", pow(l2, 4.0) * c41);
    let r43 = is("lemma7.r43", 1.0 + pow(m * l2, 2.0) * c42);
    let elapsed: f64 = (I + 1..=K).map(|j| alpha(j as f64)).sum();
    let (kick, then) = (pow(alpha(i), 2.0) * exp(-2.0 * mu * elapsed), i + k0 - 1.0);
    is("111", kick * r1 * (r2 * faded(1.0, s2, then) + r3 * s2 * s2));
    is("120", kick * kick * r41 * (r42 * faded(2.0, s4, then) + r43 * pow(s4, 4.0)));

    // The real world.
    let start = delta + delta * delta + s2 + s4 * s4;
    let [root, bias, noise] = [-0.5, 0.5 - g, -g / 2.0].map(|power| pow(n, power));
    let m11 = is("lemma4.t1", t1(mu * c0 / 4.0)) * (l2 + l_h) * sqrt(c41).max(sqrt(c1));
    let m11 = is("lemma4.m11", both * (m11 + pow(k0, g) / c0));
    let m12 = is("lemma4.m12", both * l_h * sqrt(c42) * c0 * h);
    let m13 = is("lemma4.m13", both * l2 * sqrt(c2) * sqrt(c0) * sqrt(h));
    is("84", m11 * root * start + m12 * s4 * s4 * bias + m13 * s2 * noise);
    let (sum, first) = (is("lemma5.t2", t2(mu * c0 * h)), c0 * c0 * pow(k0, -g));
    let m21 = sqrt(2.0 * (c1 + first * r1 * r2)).max(first * sqrt(r41 * r42));
    let m21 = both * is("lemma5.t1", t1(mu * c0 / 8.0)) * sum * (l2 + l_h) * m21;
    let m21 = is("lemma5.m21", m21);
    let m22 = is("lemma5.m22", both * l_h * c0 * sqrt(r41 * r43) * sum * h);
    let m23 = sqrt(2.0) * both * l2 * sqrt(c2 + r1 * r3 * c0 * sum) / (1.0 - g / 2.0);
    let m23 = is("lemma5.m23", m23 * fix(1.0, sqrt(c0)));
    is("94", m21 * root * start + m22 * s4 * s4 * bias + m23 * s2 * pow(n, 0.5 - g / 2.0));
    let [m21, m22, m23] = [m21, m22, m23].map(|it| fix(it, 2.0 * it));
    let m31 = is("theorem2.m31", 259.0 * pow(both * s4, 3.0));
    let m32 = is("theorem2.m32", 2.0 * sqrt(D) * m11 + both * s2 * m21);
    let m33 = is("theorem2.m33", 2.0 * sqrt(D) * m12 * s4 * s4);
    let m34 = is("theorem2.m34", (2.0 * sqrt(D) * m13 + m23 * both * s2) * s2 + both * m22 * s4 * s4 * s2);
    let c4 = is("theorem2.c4", sqrt(D) * m31 + m32 * start);
    let (c5, c6) = (is("theorem2.c5", m33), is("theorem2.c6", m34));
    let real = is("24", c4 * root + c5 * bias + c6 * noise);
    is("38", real + to_limit);

    // The bootstrap world.
    let level = 12.0 * pow(c1_xi + c2_xi, 2.0) / mu;
    let k1 = is("lemma13.k1", f64::max(level * w_max * w_max / w_min, pow(k0, g) * delta * delta / c0));
    let k2 = is("lemma14.k2", level.max(pow(k0, g) * delta * delta / fix(alpha(0.0), c0)));
    for (path, moment, constant) in [("306", "323", k1), ("327", "329", k2)] {
        is(path, alpha(k) * constant * (E * n / 0.01).ln());
        is(moment, p * alpha(k) * pow(E * n, 2.0 / p) * constant / 2.0);
    }
    let m11 = 4.0 * c_q * l1.max(l2) * sqrt(k1.max(k2) * c0) * (w_max + 1.0) * h / sqrt(2.0);
    let m21 = 3.0 * c_q * l_h * c0 * k1.max(k2) * (w_max + 1.0) * h / 2.0;
    let martingale = exp(1.0 / p) * pow(p, 1.5) * pow(n, 1.0 / p - g / 2.0);
    let curvature = exp(2.0 / p) * p * pow(n, 0.5 + 2.0 / p - g);
    let (m11, m21) = (is("lemma8.m11", m11), is("lemma9.m21", m21));
    is("147", m11 * martingale);
    is("157", m21 * curvature);
    let m11 = is("proposition2.m11", m11 * fix(sqrt(pow(k0, 1.0 - g)), 1.0));
    let m21 = is("proposition2.m21", m21 * fix(pow(k0, 1.0 - g), 1.0));
    is("140", m11 * martingale + m21 * curvature);
    let c_d = is("proposition1.c_d", 4.0 * pow(D, 0.25));
    is("135", 2.0 * pow(c_d, p / (p + 1.0)) * pow(0.01, 1.0 / (p + 1.0)));
    let scale = |m: f64| pow(2.0, 1.5) * c_d * c_sigma * fix(m, m.max(1.0));
    let m31 = is("theorem3.m31", 259.0 * pow(sqrt(2.0) * both * c1_xi, 3.0) * w_max * sqrt(D));
    let m32 = is("theorem3.m32", scale(m21) * exp(fix(1.5, 3.5) + g));
    let m33 = is("theorem3.m33", scale(m11) * exp(fix(1.5, 2.5) + g / 2.0));
    is("33", m31 * root + m32 * n.ln() * bias + m33 * pow(n.ln(), 1.5) * noise);
    let c_q_xi = is("lemma2.c_q_xi", c_q * c_q * (c1_xi * c1_xi + high));
    is("55", 10.0 * c_q_xi * sqrt((2.0 * D * n).ln()) / (3.0 * sqrt(n)));
    is("60", 1.0 / (2.0 * c_sigma * c_sigma));
    is("theorem1.a6_threshold", pow(20.0 * c_q_xi * c_sigma * c_sigma, 2.0) / 9.0);
    let gap = 5.0 * c_q_xi * c_sigma * c_sigma * sqrt(D * (fix(0.0, 1.0) + (2.0 * D).ln()));
    let c1 = is("theorem1.c1", c4 + m31 + gap);
    let (c2, c3) = (is("theorem1.c2", c5 + m32), is("theorem1.c3", c6 + m33));
    is("16", c1 * sqrt(n.ln()) * root + c2 * n.ln() * bias + c3 * pow(n.ln(), 1.5) * noise);
    all
}

#[test]
fn constants_and_bounds_are_the_papers_in_both_readings() {
    for (number, case) in CASES.into_iter().enumerate() {
        for reading in [Reading::Printed, Reading::Corrected] {
            let (computed, expected) =
                (computed(&bounds(case, reading)), written_out(case, reading));
            assert!(computed.keys().eq(expected.keys()));
            for ((name, value), expected) in computed.iter().zip(expected.into_values()) {
                let overflowed = number > 0 && !expected.is_finite();
                assert!(
                    overflowed || (value.ln() - expected.ln()).abs() < 1e-10,
                    "case {number}, {reading:?}: {name} is {value:.9}, not {expected:e}"
                );
            }
        }
    }
}

#[test]
fn the_smallest_n_meets_a6_with_equality() {
    let bounds = bounds(CASES[0], Reading::Corrected);
    let n = bounds.smallest_n().value();
    let threshold = bounds.theorem1().a6_threshold.value();
    crate::assert_near(n / (2.0 * D * n).ln() / threshold, 1.0, 1e-10);
}

#[test]
fn a_bound_prints_its_terms() {
    let bound = bounds(CASES[0], Reading::Corrected).theorem3_bound();
    let [a, b, c] = [0, 1, 2].map(|term| bound.terms()[term].constant);
    assert_eq!(
        format!("{bound:.1}"),
        format!("{a:.1}·n^-0.5 + {b:.1}·(ln n)^1·n^-0.1 + {c:.1}·(ln n)^1.5·n^-0.3")
    );
}

#[test]
fn a_term_that_is_still_rising_counts_at_its_peak() {
    let bound = bounds(CASES[0], Reading::Corrected).theorem3_bound();
    let [root, bias, noise] = [0, 1, 2].map(|term| bound.terms()[term].constant.value());
    // (ln n)·n^(−0.1) peaks at ln n = 10, and (ln n)^1.5·n^(−0.3) at 5. Take ln n = 2.
    let level = root / E + bias * 10.0 / E + noise * (5.0 / E).powf(1.5);
    crate::assert_near(bound.reaches(level).unwrap().ln(), 2.0, 1e-6);
}
