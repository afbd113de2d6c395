"""What a fit answers, and how it is kept."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polyak
from support import assert_same, assert_same_as_command, command, exact_fit, simulate


@pytest.fixture(scope="module")
def fit():
    return polyak.fit("count ~ x + g", simulate(), "poisson")


@pytest.fixture
def state(fit, tmp_path):
    fit.save(path := tmp_path / "fit.state")
    return path


def test_the_statsmodels_names_agree_with_the_replicas(fit):
    assert fit.nobs == 3000
    assert fit.replicas.shape == (1000, 4)
    np.testing.assert_allclose(fit.bse, fit.replicas.std())
    np.testing.assert_allclose(fit.cov_params(), fit.replicas.cov())
    assert fit.pvalues["x"] < 1e-10 < fit.pvalues["gc"]
    lower, upper = fit.conf_int().loc["x"]
    assert (lower + upper) / 2 == pytest.approx(fit.params["x"])
    assert (upper - lower) / fit.bse["x"] == pytest.approx(2 * 1.96, rel=0.01)


def test_alpha_is_one_less_the_level(fit):
    assert fit.conf_int(0.25).equals(fit.conf_int(level=0.75))
    assert (fit.conf_int(0.25)[0] > fit.conf_int()[0]).all()
    assert (fit.conf_int(simultaneous=True)[0] < fit.conf_int()[0]).all()
    with pytest.raises(ValueError, match="alpha is 5"):
        fit.conf_int(5)


def test_a_sandwich_fit_has_the_exact_covariance_and_no_replicas(frame):
    fit = polyak.fit("y ~ x", frame, interval="sandwich")
    np.testing.assert_allclose(fit.cov_params(), exact_fit(frame.x, frame.y)[1], rtol=1e-6)
    with pytest.raises(ValueError, match="replicas"):
        _ = fit.replicas


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"alpha": 0.5, "interval": "percentile"}, "--level 0.5 --interval percentile"),
        ({"ratios": True, "simultaneous": True}, "--ratios --simultaneous"),
    ],
)
def test_the_summary_is_the_commands_table(fit, state, options, flags):
    assert f"{fit.summary(**options)}\n" == command("summary", state, *flags.split())


def test_the_notebook_display_keeps_text_as_text(frame):
    html = polyak.fit("y ~ g", frame.replace({"g": {"c": "z<b>"}}))._repr_html_()
    assert "<table" in html
    assert "gz&lt;b&gt;" in html


def test_a_function_of_the_coefficients_is_evaluated_on_the_replicas(fit):
    ratio = fit.estimate(lambda params: params["gb"] / params["x"])
    assert ratio == fit.estimate("gb / x")
    assert ratio.estimate == pytest.approx(fit.params["gb"] / fit.params["x"])
    assert ratio.std_error == pytest.approx((fit.replicas.gb / fit.replicas.x).std())


def test_that_functions_exception_comes_back_unchanged(fit):
    with pytest.raises(KeyError, match="absent"):
        fit.estimate(lambda params: params["absent"])


def test_a_joint_test_is_walds(fit):
    test, terms = fit.test("g"), ["gb", "gc"]
    wald = fit.params[terms] @ np.linalg.solve(
        fit.cov_params().loc[terms, terms], fit.params[terms]
    )
    assert (test.terms, test.degrees_of_freedom) == (terms, 2)
    assert test.statistic == pytest.approx(wald / 2, rel=0.02)


def test_predictions_keep_the_index_and_the_place_of_each_row(fit):
    new = pd.DataFrame({"g": ["b", "a", "z", "a"], "x": [1, None, 0, 0]}, index=[9, 8, 7, 7])
    with pytest.warns(polyak.FitWarning, match='1 of 4 rows.*"z"') as caught:
        predicted = fit.predict(new)
    assert caught[0].filename == __file__
    intercept, x, gb, _ = fit.params
    np.testing.assert_allclose(predicted, np.exp([intercept + x + gb, np.nan, np.nan, intercept]))
    assert list(predicted.index) == [9, 8, 7, 7]
    assert fit.predict(new[:0]).empty
    assert fit.predict({"g": "b", "x": 1})[0] == predicted[9]


def test_predictions_are_the_commands(fit, state, frame, tmp_path):
    frame[["x", "g"]].to_csv(path := tmp_path / "new.csv", index=False)
    expected = pd.read_csv(io.StringIO(command("predict", state, path, "--level", 0.8)))
    for data in (path, pl.from_pandas(frame)):
        predicted = fit.predict_intervals(data, level=0.8)
        np.testing.assert_allclose(predicted, expected[predicted.columns], rtol=1e-12)


def test_an_intercept_alone_predicts_every_row(frame):
    predicted = polyak.fit("y ~ 1", frame).predict(pl.DataFrame({"other": [1, 2]}))
    np.testing.assert_allclose(predicted, [frame.y.mean()] * 2)


def test_a_fit_survives_pickling_and_saving(fit, state):
    for copy in (pickle.loads(pickle.dumps(fit)), polyak.load(state)):
        assert_same(copy, fit)
        assert copy.replicas.equals(fit.replicas)
    assert_same_as_command(fit, "summary", state)


def test_the_commands_state_loads(fit, frame, tmp_path):
    frame.to_csv(rows := tmp_path / "rows.csv", index=False)
    command("fit", rows, "--formula", fit.formula, "--family", fit.family, "--save", tmp_path / "s")
    assert_same(polyak.load(tmp_path / "s"), fit)


def test_a_damaged_state_is_refused(state):
    state.write_bytes(state.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"fit\.state"):
        polyak.load(state)
