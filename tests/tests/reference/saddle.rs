//! `saddle-values.json`: the constants, models and landscapes of Vlaski and Sayed.

use faer::{Col, Mat, MatRef, Side};
use polyak_engine::{Settings, Sgd};
use polyak_saddle::landscape::{Landscape, Network, Pca, Separable};
use polyak_saddle::methods::Exact;
use polyak_saddle::{ExitLaw, GrowthFactor, Guarantees, NoiseBound, SaddleGuarantees};
use polyak_saddle::{ShortTermModel, Smoothness};
use polyak_schedule::Constant;

use crate::compare::{Result, Tolerance};
use crate::node::Node;

crate::reference_tests!("saddle-values.json", check);

/// The file's own tolerance.
const CLOSE: Tolerance = Tolerance::relative(1e-9).or_absolute(1e-12);

fn check(root: &Node) -> Result<()> {
    type Section = fn(&Node, &Node) -> Result<()>;
    let sections: [(&str, Section); 8] = [
        ("constants", constants),
        ("verdicts", verdicts),
        ("lemma_33", growth),
        ("short_term", short_term),
        ("quadratic_53", quadratic),
        ("first_passage", first_passage),
        ("section_iv", section_iv),
        ("pca", pca),
    ];
    root.skip("conventions");
    for (name, section) in sections {
        // A section is a list of cases, or a single one.
        let node = root.get(name)?;
        for case in node.items().unwrap_or_else(|_| vec![node.clone()]) {
            section(&case.get("inputs")?, &case.get("expected")?)?;
        }
    }
    Ok(())
}

fn expect_all(expected: &Node, values: &[(&str, f64)], tolerance: Tolerance) -> Result<()> {
    values
        .iter()
        .try_for_each(|&(key, value)| expected.expect(key, value, tolerance))
}

fn eigenvalues(matrix: MatRef<'_, f64>) -> Result<Vec<f64>> {
    Ok(matrix
        .self_adjoint_eigenvalues(Side::Lower)
        .map_err(|_| "no eigenvalues")?)
}

/// Each of `inputs` with its expectation.
fn paired<'a>(inputs: &Node<'a>, expected: &Node<'a>) -> Result<Vec<(Node<'a>, Node<'a>)>> {
    let (inputs, expected) = (inputs.items()?, expected.items()?);
    if inputs.len() != expected.len() {
        return Err("a list of inputs and its expectations differ in length".into());
    }
    Ok(inputs.into_iter().zip(expected).collect())
}

fn guarantees(inputs: &Node, dim: u64) -> Result<(Guarantees, SaddleGuarantees)> {
    let smoothness = Smoothness::new(inputs.f64("delta")?, 0.0)?;
    let noise = NoiseBound::new(inputs.f64("beta")?, inputs.f64("sigma2")?)?;
    let base = Guarantees::new(smoothness, noise, inputs.f64("mu")?, inputs.f64("pi")?)?;
    let (tau, escape) = (inputs.f64("tau")?, inputs.f64("sigma_l2")?);
    Ok((
        base,
        SaddleGuarantees::new(base, dim as usize, tau, escape)?,
    ))
}

fn constants(inputs: &Node, expected: &Node) -> Result<()> {
    let (base, saddle) = guarantees(inputs, inputs.u64("M")?)?;
    let gap = inputs.f64("J0_minus_Jmin")?;
    let values = [
        ("c1", base.c1()),
        ("c2", base.c2()),
        ("mu_limit_34_exclusive", base.step_limit()),
        ("mu_limit_132", saddle.step_limit()),
        ("mu_limit_148", saddle.visit_step_limit()),
        ("grad_sq_threshold_21", base.gradient_threshold()),
        ("descent_35", base.least_descent()),
        ("ascent_36", base.greatest_ascent()),
        ("i_s_real", saddle.unrounded_horizon()),
        ("descent_53_printed", saddle.printed_descent()),
        ("descent_53_proved", saddle.descent()),
        ("descent_53_sharp", saddle.sharp_descent()),
        (
            "i_s_dimension_free_real",
            guarantees(inputs, 1)?.1.unrounded_horizon(),
        ),
        ("k_bound_150", saddle.round_bound(gap)?),
        ("i_o_using_ceiled_i_s", saddle.iteration_bound(gap)?),
    ];
    // Some are far below the absolute tolerance, and none is a difference that could cancel.
    expect_all(expected, &values, Tolerance::relative(1e-9))?;
    expected.expect("i_s", saddle.horizon(), Tolerance::EXACT)
}

fn verdicts(inputs: &Node, expected: &Node) -> Result<()> {
    let constants = inputs.get("constants")?;
    let (_, saddle) = guarantees(&constants, constants.u64("M")?)?;
    constants.skip("J0_minus_Jmin");
    let stiffness = inputs.f64("lam")?;
    for case in expected.items()? {
        let w = case.vector("w")?;
        let landscape = Separable::cosine(w.len(), 1.0, 0.0)?;
        let landscape = landscape.stiffness(&vec![stiffness; w.len() - 1])?;
        let squared = landscape.risk_gradient(&w).iter().map(|g| g * g).sum();
        let lowest = eigenvalues(landscape.hessian(&w).as_ref())?[0];
        expect_all(
            &case,
            &[("grad_sq", squared), ("lambda_min", lowest)],
            CLOSE,
        )?;
        case.expect(
            "set",
            saddle.region(squared, lowest)?.to_string(),
            Tolerance::EXACT,
        )?;
    }
    Ok(())
}

fn growth(inputs: &Node, expected: &Node) -> Result<()> {
    let (step, delta, time) = (inputs.f64("mu")?, inputs.f64("delta")?, inputs.f64("T")?);
    let factor = GrowthFactor::new(
        step,
        delta,
        time,
        inputs.u64("k")? as usize,
        inputs.f64("C")?,
    )?;
    let values = [
        ("value", factor.value()),
        ("limit", factor.limit()),
        ("log_ratio", factor.ln_ratio()),
        ("log_ratio_first_order", factor.first_order_ln_ratio()),
    ];
    expect_all(expected, &values, CLOSE)
}

fn short_term(inputs: &Node, expected: &Node) -> Result<()> {
    let (hessian, noise) = (inputs.matrix("H")?, inputs.matrix("R")?);
    let (step, gradient) = (inputs.f64("mu")?, inputs.vector("g")?);
    let mut model = ShortTermModel::new(step, hessian.as_ref(), &gradient, noise.as_ref())?;
    if inputs.has("b2") {
        model = model.relative_noise(inputs.f64("b2")?.sqrt())?;
    }
    for (steps, expected) in paired(&inputs.get("steps")?, expected)? {
        let steps = steps.number()? as u64;
        let moments = model.moments(steps)?;
        expected.expect("j", steps, Tolerance::EXACT)?;
        expected.expect("mean", moments.mean(), CLOSE)?;
        expected.expect_matrix("cov", moments.covariance(), CLOSE)?;
        expected.expect("E_norm2", moments.mean_square(), CLOSE)?;
        expected.expect("E_dJ", model.risk_change(steps)?, CLOSE)?;
        if expected.has("E_norm4_gaussian") {
            expected.expect("E_norm4_gaussian", moments.gaussian_fourth_moment(), CLOSE)?;
        }
    }
    Ok(())
}

fn quadratic(inputs: &Node, expected: &Node) -> Result<()> {
    let (dim, step, tau) = (
        inputs.u64("M")? as usize,
        inputs.f64("mu")?,
        inputs.f64("tau")?,
    );
    let (stiffness, along) = (inputs.f64("lam")?, inputs.f64("var_unstable")?);
    let landscape = Separable::quadratic(dim, tau)?.stiffness(&vec![stiffness; dim - 1])?;
    let mut noise = Mat::<f64>::identity(dim, dim) * inputs.f64("var_each_stable")?;
    noise[(0, 0)] = along;
    let (variance, origin) = (noise.diagonal().column_vector().sum(), vec![0.0; dim]);
    let hessian = landscape.hessian(&origin);
    let model = ShortTermModel::new(step, hessian.as_ref(), &origin, noise.as_ref())?;

    // Neither δ nor π enters what is compared.
    let smoothness = Smoothness::new(stiffness.max(tau), 0.0)?;
    let base = Guarantees::new(smoothness, NoiseBound::new(0.0, variance)?, step, 0.5)?;
    let saddle = SaddleGuarantees::new(base, dim, tau, along)?;
    let (change, unit) = (
        model.risk_change(saddle.horizon())?,
        step * dim as f64 * variance,
    );
    let values = [
        ("sigma2", variance),
        ("E_dJ_at_i_s", change),
        ("descent_over_mu_M_sigma2", -change / unit),
        ("sharp_lower_bound", saddle.sharp_descent() / unit),
    ];
    expect_all(expected, &values, CLOSE)?;
    expected.expect("i_s", saddle.horizon(), Tolerance::EXACT)?;
    let first = (1..=saddle.horizon()).find(|&j| model.risk_change(j).is_ok_and(|it| it < 0.0));
    expected.expect("first_j_with_negative_E_dJ", first, Tolerance::EXACT)
}

fn first_passage(inputs: &Node, expected: &Node) -> Result<()> {
    let (step, rate) = (inputs.f64("mu")?, inputs.f64("tau")?);
    let law = ExitLaw::new(step, rate, inputs.f64("sigma_l2")?, inputs.f64("radius")?)?;
    let values = [
        ("v", law.spread().powi(2)),
        ("q10", law.quantile(0.1)?),
        ("median", law.median()),
        ("q90", law.quantile(0.9)?),
    ];
    expect_all(expected, &values, CLOSE)
}

fn section_iv(inputs: &Node, expected: &Node) -> Result<()> {
    let network = Network::new(
        inputs.f64("z_mean")?,
        inputs.f64("z_sd")?,
        inputs.f64("reg")?,
    )?;
    let at = |w: &[f64], expected: &Node| {
        let hessian = network.hessian(w);
        expected.expect("w", w, CLOSE)?;
        expected.expect("J", network.risk(w), CLOSE)?;
        expected.expect("grad", network.risk_gradient(w), CLOSE)?;
        expected.expect_matrix("hessian", hessian.as_ref(), CLOSE)?;
        expected.expect("eigenvalues", eigenvalues(hessian.as_ref())?, CLOSE)?;
        expected.expect_matrix("sgd_noise_cov", network.noise_covariance(w).as_ref(), CLOSE)?;
        expected.expect("sgd_noise_E_norm4", network.noise_fourth_moment(w), CLOSE)
    };
    for (name, stationary) in ["saddle", "minimiser"]
        .iter()
        .zip(network.stationary_points())
    {
        at(&stationary.point, &expected.get(name)?)?;
    }
    for (point, expected) in paired(&inputs.get("points")?, &expected.get("points")?)? {
        let w: Vec<f64> = point
            .items()?
            .iter()
            .map(Node::number)
            .collect::<Result<_>>()?;
        at(&w, &expected)?;
    }
    let descent = inputs.get("gd")?;
    let settings = Settings::new(Constant::new(descent.f64("mu")?)?).replicas(0);
    let mut sgd = Sgd::new(Exact::new(network), settings.start(&descent.vector("w0")?))?;
    sgd.run(descent.u64("steps")?)?;
    expected.expect("gd_final", sgd.iterate(), CLOSE)
}

fn pca(inputs: &Node, expected: &Node) -> Result<()> {
    let problem = Pca::gaussian(inputs.matrix("C")?.as_ref())?;
    let points = problem.stationary_points();
    let index = inputs.u64("k")?.checked_sub(1);
    let saddle = &index
        .and_then(|k| points.get(k as usize))
        .ok_or("no such eigenvector")?
        .point;
    let (minimum, noise) = (&points[0].point, problem.noise_covariance(saddle));
    let leading = Col::from_fn(minimum.len(), |i| minimum[i]);
    let values = [
        ("J_saddle", problem.risk(saddle)),
        ("J_min", problem.risk(minimum)),
        (
            "noise_along_v1",
            leading.transpose() * &noise * &leading / leading.squared_norm_l2(),
        ),
        ("noise_trace", noise.diagonal().column_vector().sum()),
    ];
    expect_all(expected, &values, CLOSE)?;
    expected.expect(
        "hessian_eigenvalues",
        eigenvalues(problem.hessian(saddle).as_ref())?,
        CLOSE,
    )
}
