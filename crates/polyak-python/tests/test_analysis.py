"""Families, marginal effects, the fit of the model, residuals and absorbed effects."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import polyak
from support import RANDHIE, assert_same, assert_same_as_command, command, exact_fit, link


@pytest.mark.parametrize(
    ("formula", "options", "flags"),
    [
        ("w ~ x", {"family": "gamma"}, "--family gamma"),
        ("count ~ x", {"family": "tweedie", "power": 1.2}, "--family tweedie --power 1.2"),
        ("hit ~ x", {"family": "probit"}, "--family probit"),
        ("hit ~ x", {"family": "binomial", "frequency": "k"}, "--family logistic --frequency k"),
        ("y ~ g", {"where": "x>0", "baseline": {"g": "c"}}, "--where x>0 --baseline g=c"),
        ("y ~ factor(k)", {"baseline": {"k": 3}}, "--baseline k=3"),
        ("y ~ x", {"cluster": ["id", "g^k"]}, "--cluster id --cluster g^k"),
        ("y ~ x | id + g^k", {"cluster": ("id",)}, "--cluster id"),
    ],
)
@pytest.mark.filterwarnings("ignore::polyak.FitWarning")
def test_each_option_is_the_commands(frame, tmp_path, formula, options, flags):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    fit = polyak.fit(formula, frame, replicas=200, **options)
    line = ["fit", path, "--formula", formula, "--replicas", 200, *flags.split()]
    assert_same_as_command(fit, *line)
    assert_same(pickle.loads(pickle.dumps(fit)), fit)


def test_the_families_are_the_commands():
    assert ", ".join(polyak.FAMILIES) in " ".join(command("fit", "--help").split())


def test_the_dispersion_follows_the_terms_and_is_not_among_the_params(frame):
    fit = polyak.fit("mdvis ~ lncoins + idp", RANDHIE, "negbin")
    assert list(fit.terms().index) == [*fit.params.index, "dispersion"]
    assert len(fit.params) == len(fit.conf_int()) == len(fit.cov_params()) == 3
    # statsmodels' alpha, whose standard error is 0.024.
    assert fit.dispersion.estimate == pytest.approx(1.441235, abs=0.001)
    assert polyak.fit("y ~ x", frame).dispersion is None


def test_margins_and_statistics_are_those_of_the_exact_fit(frame, tmp_path):
    fit = polyak.fit("hit ~ x + flag", frame, "logistic", margins=True)
    theta, _ = exact_fit(frame[["x", "flag"]], frame.hit, "logistic")

    def at(flag):
        return link("logistic", theta[0] + theta[1] * frame.x + theta[2] * flag)

    mean, slope = at(frame.flag)
    expected = {"x": theta[1] * slope.mean(), "flagTRUE": (at(1)[0] - at(0)[0]).mean()}
    assert fit.margins().estimate.to_dict() == pytest.approx(expected, abs=1e-4)
    assert (fit.margins(level=0.5).upper < fit.margins().upper).all()
    log_likelihood = np.log(np.where(frame.hit, mean, 1 - mean)).sum()
    assert fit.statistics.log_likelihood == pytest.approx(log_likelihood)
    assert fit.statistics.deviance == pytest.approx(-2 * log_likelihood)
    assert fit.statistics.outcome_mean == pytest.approx(frame.hit.mean())
    assert np.isnan(fit.statistics.r_squared)
    assert "marginal effect" in fit.summary().as_html()
    fit.save(state := tmp_path / "state")
    printed = json.loads(command("summary", state, "--format", "json"))["margins"]
    assert [margin["std_error"] for margin in printed] == list(fit.margins().std_error)
    with pytest.raises(ValueError, match="margins=True"):
        polyak.fit("y ~ x", frame).margins()


def test_residuals_and_kept_columns_line_up_with_the_rows(frame, tmp_path):
    fit = polyak.fit("y ~ x", frame)
    new = frame[:4].assign(lower=list("abcd"), y=[1, np.nan, 2, 3]).set_axis([9, 9, 7, 6])
    residuals = new.y - fit.params["(Intercept)"] - fit.params["x"] * new.x
    pd.testing.assert_series_equal(fit.residuals(new), residuals, check_names=False)
    found = fit.predict_intervals(new, residuals=True, keep=["id", "lower"])
    assert " ".join(found) == "id input_lower estimate std_error lower upper residual"
    pd.testing.assert_series_equal(found.id, new.id)
    new.to_csv(path := tmp_path / "new.csv", index=False)
    for data in (path, new.to_dict("list")):
        assert list(fit.predict_intervals(data, keep="id").id) == list(map(str, new.id))
    with pytest.raises(ValueError, match=r"no column .name"):
        fit.predict_intervals(new, keep="name")


def test_absorbed_effects_are_those_of_the_fit_with_a_term_for_each_level(frame):
    frame.loc[0, "g"] = "alone"
    fit, rest = polyak.fit("y ~ x | g + k", frame), frame[1:]
    assert fit.absorbed == polyak.Absorption({"g": 3, "k": 4}, 1, 0, False)
    dummies = pd.get_dummies(rest[["x", "g", "k"]], columns=["g", "k"], drop_first=True)
    theta, _ = exact_fit(dummies, rest.y)
    fitted = theta[0] + dummies.astype(float) @ theta[1:]
    np.testing.assert_allclose(fit.predict(rest), fitted, atol=1e-4)
    effects = fit.effects().set_index(["factor", "level"]).effect
    summed = rest.g.map(effects["g"]) + rest.k.astype(str).map(effects["k"])
    np.testing.assert_allclose(summed + fit.params["x"] * rest.x, fitted, atol=1e-4)
    with pytest.warns(polyak.FitWarning, match="1 of 2 rows.*zebra"):
        assert list(fit.predict(rest[:2].assign(g=["a", "zebra"])).isna()) == [False, True]
    with pytest.raises(ValueError, match="after a bar"):
        polyak.fit("y ~ x", frame).effects()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": ["id", "g", "k"]}, "cluster is .*a list of two"),
        ({"baseline": "g=c"}, "baseline is .*a mapping"),
        ({"where": np.ones(3000, bool)}, "where is .*a string"),
    ],
)
def test_a_setting_of_the_wrong_kind_is_named(frame, options, message):
    with pytest.raises(TypeError, match=message):
        polyak.fit("y ~ x + g", frame, **options)
