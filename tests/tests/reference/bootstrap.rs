//! `bootstrap-values.json` against polyak-theory and the engine's weights.

use std::collections::{BTreeMap, HashMap};

use faer::Mat;
use polyak_engine::WeightLaw;
use polyak_oracle::Constants;
use polyak_schedule::{Averaging, Polynomial};
use polyak_theory::{
    Assumption, Bounds, Gaussian, Instance, Linearisation, LogValue, Reading, lemma18_bound,
};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::compare::{Node, Result, Tolerance};

crate::reference_tests!("bootstrap-values.json", check);

/// The file states this one in words: |error| ≤ 10⁻¹⁰·max(1, |ln|).
const LOGARITHM: Tolerance = Tolerance::relative(1e-10).or_absolute(1e-10);
const SAMPLE_SIZE: Tolerance = Tolerance::relative(1e-9);
/// What rounding leaves in a difference of numbers near 1, such as σ² − 1, on either side.
const ROUNDING: f64 = 2e-13;

fn check(root: &Node) -> Result<()> {
    for (name, section) in root.entries()? {
        let case: fn(&Node) -> Result<()> = match name.as_str() {
            "matrices" => matrices,
            "gaussians_1d" => gaussians,
            "beta_weights" => beta_weights,
            "constants" => constants,
            "sigma2" => {
                variances(&section)?;
                continue;
            }
            // Numbers in any other section are reported as unchecked.
            _ => continue,
        };
        section.items()?.iter().try_for_each(case)?;
    }
    Ok(())
}

fn schedule(node: &Node) -> Result<Polynomial> {
    Ok(Polynomial::new(
        node.f64("c0")?,
        node.f64("k0")?,
        node.f64("gamma")?,
    )?)
}

fn variances(section: &Node) -> Result<()> {
    section.skip("worst_disagreement_between_methods");
    let (c0, k0, rows) = (
        section.f64("c0")?,
        section.f64("k0")?,
        section.get("rows")?.items()?,
    );
    let mut grids: HashMap<u64, Vec<u64>> = HashMap::new();
    for row in &rows {
        let grid = grids.entry(row.f64("gamma")?.to_bits()).or_default();
        grid.push(row.u64("n")?);
    }
    let one_pass = |(gamma, mut grid): (u64, Vec<u64>)| {
        grid.sort_unstable();
        let schedule = Polynomial::new(c0, k0, f64::from_bits(gamma))?;
        let sigmas = Linearisation::scalar(1.0, 1.0, schedule)?.sigma_at(&grid)?;
        let variances = sigmas.iter().map(|sigma| sigma[(0, 0)]);
        Ok((gamma, grid.into_iter().zip(variances).collect()))
    };
    let computed: HashMap<u64, HashMap<u64, f64>> =
        grids.into_par_iter().map(one_pass).collect::<Result<_>>()?;

    let within = Tolerance::relative(section.f64("rel_tol")?);
    for row in &rows {
        let (gamma, n) = (row.f64("gamma")?, row.u64("n")?);
        let (variance, scale) = (computed[&gamma.to_bits()][&n], (n as f64).powf(1.0 - gamma));
        let laws = [
            Gaussian::scalar(0.0, variance.sqrt())?,
            Gaussian::scalar(0.0, 1.0)?,
        ];
        let distance = laws[0].convex_distance(&laws[1])?.exact();
        let gap = scale * (variance - 1.0);
        row.expect("sigma2", variance, within)?;
        row.expect("scaled_gap", gap, within.or_absolute(scale * ROUNDING))?;
        row.expect(
            "convex_distance_to_N01",
            distance,
            within.or_absolute(ROUNDING / 4.0),
        )?;
    }
    Ok(())
}

fn matrices(case: &Node) -> Result<()> {
    let (hessian, noise, n) = (case.matrix("G")?, case.matrix("Sigma_xi")?, case.u64("n")?);
    let linear = Linearisation::new(hessian.as_ref(), noise.as_ref(), schedule(case)?)?
        .averaging(Averaging::burn_in(case.u64("burn_in")?))
        .start(&case.vector("theta0_minus_star")?)?;

    // An entry may be zero, so each is judged relative to the largest one beside it.
    let relative = case.f64("rel_tol")?;
    let beside = |largest: f64| Tolerance::relative(relative).or_absolute(relative * largest);
    let among = |matrix: &Mat<f64>| beside(matrix.norm_max());

    let (shares, listed) = (linear.q_sequence(n)?, case.get("Q")?.items()?);
    if listed.len() as u64 != n {
        return Err(format!("Q lists {} matrices, but n is {n}", listed.len()).into());
    }
    for (i, expected) in (0..).zip(listed) {
        let share = shares.matrix(i)?;
        expected.expect_rows(share.as_ref(), among(&share))?;
    }
    let (sigma, limit, mean) = (linear.sigma_n(n)?, linear.sigma_infinity(), linear.mean(n)?);
    case.expect_matrix("Sigma_n", sigma.as_ref(), among(&sigma))?;
    case.expect_matrix("Sigma_inf", limit.as_ref(), among(&limit))?;
    case.expect(
        "mean",
        &mean,
        beside(mean.iter().fold(0.0, |m, x| x.abs().max(m))),
    )?;

    let shift = linear
        .law(n)?
        .convex_distance(&Gaussian::centred(sigma.as_ref())?)?;
    let bound = lemma18_bound(limit.as_ref(), sigma.as_ref())?;
    case.expect("convex_distance_mean_shift", shift.exact(), beside(1e-3))?;
    case.expect("lemma18_bound_as_in_203", bound, beside(0.0))
}

fn gaussians(case: &Node) -> Result<()> {
    let first = Gaussian::scalar(case.f64("mean1")?, case.f64("sd1")?)?;
    let second = Gaussian::scalar(case.f64("mean2")?, case.f64("sd2")?)?;
    let (bracket, within) = (
        first.convex_distance(&second)?,
        Tolerance::absolute(case.f64("abs_tol")?),
    );
    case.expect("convex", bracket.exact(), within)?;
    case.expect("tv", bracket.upper(), within)?;
    case.expect("kolmogorov", first.kolmogorov_distance(&second)?, within)
}

fn beta_weights(case: &Node) -> Result<()> {
    let law = WeightLaw::shifted_beta(case.f64("alpha")?, case.f64("beta")?)?;
    let within = Tolerance::relative(case.f64("rel_tol")?);
    // These are differences, which may vanish.
    let difference = within.or_absolute(8.0 * f64::EPSILON);
    case.expect("shift", law.min(), difference)?;
    case.expect("W_min", law.min(), difference)?;
    case.expect(
        "third_central_moment",
        law.third_central_moment(),
        difference,
    )?;
    case.expect("scale", law.max() - law.min(), within)?;
    case.expect("W_max", law.max(), within)?;
    case.expect("satisfies_A4", law.satisfies_a4(), within)?;
    if !case.has("A5") {
        return Ok(());
    }

    let a5 = case.get("A5")?;
    let mut problem = Constants::new(a5.f64("mu")?, a5.f64("L1")?);
    problem.l2 = a5.f64("L2")?;
    let limit = |quantity, c0, gamma| -> Result<f64> {
        let instance = Instance::new(1, problem, Polynomial::new(c0, 1.0, gamma)?)?;
        let report = instance
            .weight_range(law.min(), law.max())?
            .assumptions(2.0);
        Ok(report
            .limit(Assumption::A5, quantity)
            .ok_or("no limit")?
            .value())
    };
    let c0 = limit("c0", 1.0, 0.75)?;
    a5.expect("c0_max", c0, within)?;
    let rows = a5.get("k0_min_at_c0_max")?.items()?;
    (rows.iter()).try_for_each(|row| row.expect("k0", limit("k0", c0, row.f64("gamma")?)?, within))
}

fn constants(case: &Node) -> Result<()> {
    let instance = instance(&case.get("inputs")?)?;
    let (report, bounds) = (
        instance.assumptions(2.0),
        Bounds::new(&instance, Reading::Corrected)?,
    );
    let printed = Bounds::new(&instance, Reading::Printed).ok();
    case.expect("A5", report.holds(Assumption::A5), Tolerance::EXACT)?;
    case.expect("A8", report.holds(Assumption::A8), Tolerance::EXACT)?;
    case.expect("ln_corrected", logarithms(&bounds), LOGARITHM)?;
    case.expect("ln_printed", printed.as_ref().map(logarithms), LOGARITHM)?;

    let results = BTreeMap::from([
        ("lemma1", bounds.lemma1_bound()),
        ("theorem1", bounds.theorem1_bound()),
        ("theorem2", bounds.theorem2_bound()),
        ("theorem3", bounds.theorem3_bound()),
        ("theorem4", bounds.theorem4_bound()),
    ]);
    let sizes = results
        .iter()
        .map(|(name, bound)| (name, bound.reaches(1.0).map(LogValue::log10)));
    let required = report.limit(Assumption::A6, "n").map(LogValue::log10);
    case.expect(
        "log10_n_where_corrected_bound_is_1",
        BTreeMap::from_iter(sizes),
        SAMPLE_SIZE,
    )?;
    case.expect("log10_n_required_by_A6", required, SAMPLE_SIZE)
}

fn instance(inputs: &Node) -> Result<Instance> {
    let mut problem = Constants::new(inputs.f64("mu")?, inputs.f64("L1")?);
    problem.l2 = inputs.f64("L2")?;
    problem.l3 = inputs.f64("L3")?;
    problem.beta = inputs.optional_f64("beta")?.unwrap_or(f64::INFINITY);
    problem.c1_xi = inputs.f64("C1_xi")?;
    problem.c2_xi = inputs.f64("C2_xi")?;
    problem.sigma2 = inputs.f64("sigma2")?;
    problem.sigma4 = inputs.f64("sigma4")?;
    let noise = [
        inputs.f64("lambda_min_Sigma_xi")?,
        inputs.f64("lambda_max_Sigma_xi")?,
    ];
    Ok(
        Instance::new(inputs.u64("d")?.try_into()?, problem, schedule(inputs)?)?
            .start_distance(inputs.f64("dist0")?)?
            .noise_spectrum(noise[0], noise[1])?
            .sigma_infinity_norm(inputs.f64("norm_Sigma_inf")?)?
            .weight_range(inputs.f64("W_min")?, inputs.f64("W_max")?)?,
    )
}

/// The constants' logarithms under the file's names. Null is the constant 0, and nothing else.
fn logarithms(bounds: &Bounds) -> BTreeMap<&'static str, Value> {
    let constants: HashMap<String, LogValue> = bounds.constants().into_iter().collect();
    let logarithm = |constant: LogValue| match constant.ln() {
        f64::INFINITY => json!("infinite"),
        ln => json!(ln),
    };
    (NAMES
        .iter()
        .map(|&(theirs, ours)| (theirs, logarithm(constants[ours]))))
    .collect()
}

const NAMES: &[(&str, &str)] = &[
    ("L_H", "lemma17.l_h"),
    ("C_Q", "lemma3.c_q"),
    ("C_Sigma", "lemma3.c_sigma"),
    ("C_S", "lemma11.c_s"),
    ("C_inf_prime", "lemma1.c_infinity_prime"),
    ("C_inf", "lemma1.c_infinity"),
    ("lemma12_C1", "lemma12.c1"),
    ("lemma12_C2", "lemma12.c2"),
    ("cor2_D1", "corollary2.d1"),
    ("c_2_4", "corollary4.c24"),
    ("c_2_5", "corollary4.c25"),
    ("C_4_1", "corollary4.c41"),
    ("C_4_2", "corollary4.c42"),
    ("cor3_D4", "corollary3.d"),
    ("R_1", "lemma6.r1"),
    ("R_2", "lemma6.r2"),
    ("R_3", "lemma6.r3"),
    ("R_4_1", "lemma7.r41"),
    ("R_4_2", "lemma7.r42"),
    ("R_4_3", "lemma7.r43"),
    ("T1(mu c0/4)", "lemma4.t1"),
    ("T1(mu c0/8)", "lemma5.t1"),
    ("T2(mu c0/(1-gamma))", "lemma5.t2"),
    ("M_1_1", "lemma4.m11"),
    ("M_1_2", "lemma4.m12"),
    ("M_1_3", "lemma4.m13"),
    ("M_2_1", "lemma5.m21"),
    ("M_2_2", "lemma5.m22"),
    ("M_2_3", "lemma5.m23"),
    ("M_3_1", "theorem2.m31"),
    ("M_3_2", "theorem2.m32"),
    ("M_3_3", "theorem2.m33"),
    ("M_3_4", "theorem2.m34"),
    ("thm2_C4", "theorem2.c4"),
    ("thm2_C5", "theorem2.c5"),
    ("thm2_C6", "theorem2.c6"),
    ("C_Q_xi", "lemma2.c_q_xi"),
    ("K_1", "lemma13.k1"),
    ("K_2", "lemma14.k2"),
    ("c_d", "proposition1.c_d"),
    ("Mb_1_1", "proposition2.m11"),
    ("Mb_2_1", "proposition2.m21"),
    ("Mb_3_1", "theorem3.m31"),
    ("Mb_3_2", "theorem3.m32"),
    ("Mb_3_3", "theorem3.m33"),
    ("thm1_C1", "theorem1.c1"),
    ("thm1_C2", "theorem1.c2"),
    ("thm1_C3", "theorem1.c3"),
    ("A6_threshold", "theorem1.a6_threshold"),
];
