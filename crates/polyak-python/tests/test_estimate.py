"""`estimate` on rows that can be read again: exact where it is quiet."""

import pickle
import signal
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gradients as g
import polyak
from gradients import COUNTS, HITS, ROWS, TRUTH, X, Y, assert_exact
from support import RANDHIE

RAW = X * [1, 1e8, 1e-8] + [0, 1e10, 1e-5]
YEARS = np.vander(1990 + np.arange(ROWS) % 30.0, 3)
LIVES = np.exp(X @ TRUTH + 6) * np.random.default_rng(1).weibull(2, ROWS)
CENSORED = (X * [1, 10, 1e4] + [0, 50, 0], np.minimum(LIVES, 1000), 1.0 * (LIVES < 1000))
ENDOGENOUS = X + np.outer(X[:, 2] + g.NOISE, [0, 1, 0])
CASES = {
    "tiny outcomes": (g.linear, (X, 1e-12 * Y), [0, 0, 0]),
    "huge outcomes": (g.linear, (X, 1e12 * Y), [0, 0, 0]),
    "an outcome far from zero": (g.linear, (X, Y + 1.7e9), [0, 0, 0]),
    "raw columns": (g.logistic, (RAW, HITS), [0, 0, 0]),
    "a year and its square": (g.poisson, (YEARS, COUNTS), [0, 0, 0]),
    "a start up an exponential": (g.poisson, (X, COUNTS), [100, 20, -30]),
    "a start far down one": (g.poisson, (X, COUNTS), [-300, 0, 0]),
    "a saturated start": (g.logistic, (X, HITS), [30, 0, 0]),
    "a start with no curvature": (g.log_cosh, (X, Y + 1e4), [0, 0, 0]),
    "a bounded parameter": (g.gaussian, (X, 1e3 * Y + 1e5), [0, 0, 0, 1]),
    "censored lifetimes": (g.weibull, CENSORED, [0, 0, 0, 0]),
    "a mixture": (g.mixture, 1000 * g.MIXED + 5e4, [0, 49_000, 51_000, 7, 7]),
    "a saddle": (lambda t, y: (t**3 - t + y)[:, None], g.NOISE - g.NOISE.mean(), [0]),
    "instruments": (g.instrumented, (ENDOGENOUS * [1, 1e3, 1], Y, X * [1, 0.01, 50]), [0, 0, 0]),
}


@pytest.mark.parametrize("case", CASES)
def test_the_fit_is_the_exact_optimum_with_its_sandwich(case):
    gradient, data, start = CASES[case]
    solution = polyak.estimate(gradient, data, start)
    assert_exact(solution, gradient, data)
    assert solution.gap < 1e-3


def test_single_precision_needs_no_keyword():
    data = (X * [1, 10, 1] + [0, 60, 0], COUNTS)
    assert_exact(polyak.estimate(g.in_single(g.poisson), data, [0, 0, 0]), g.poisson, data, 3e-3)


def test_many_sorted_rows_take_few_gradients_and_a_rare_level_is_not_missed():
    rng = np.random.default_rng(2)
    x = np.column_stack([np.ones(140_000), np.sort(rng.normal(size=140_000))])
    y, asked = 1.0 * rng.poisson(np.exp(x @ TRUTH[:2])), []

    def counted(theta, rows):
        asked.append(len(rows[1]))
        return g.poisson(theta, rows)

    assert_exact(polyak.estimate(counted, (x, y), [0, 0]), g.poisson, (x, y))
    assert sum(asked) < 12 * len(y)
    rare = (np.column_stack([x, np.arange(len(y)) >= len(y) - 12]), y)
    # The Hessian is taken within 0.05 standard errors of the optimum, and the level's is 0.05.
    assert_exact(polyak.estimate(g.poisson, rare, [0, 0, 0]), g.poisson, rare, 2.5e-3)


def test_clusters_in_any_order_and_any_kind_of_data_give_one_answer():
    table = pd.read_csv(RANDHIE).sample(frac=1, random_state=0).assign(one=1.0)
    names = ["one", "lncoins", "disea"]
    arrays = (table[names].to_numpy(), table.mdvis.to_numpy())
    solution = polyak.estimate(g.poisson, arrays, [0, 0, 0], cluster=table.zper.astype(str))
    parts = pd.DataFrame(g.influences(g.poisson, arrays, solution.params))
    sums = parts.groupby(table.zper.to_numpy()).sum().to_numpy()
    np.testing.assert_allclose(solution.cov_params(), sums.T @ sums, rtol=1e-3)

    def by_name(theta, rows):
        x = np.column_stack([rows[name] for name in names])
        return g.poisson(theta, (x, np.asarray(rows["mdvis"])))

    columns = {name: table[name].to_numpy() for name in table}
    for data in (table, pl.DataFrame(columns), columns):
        other = polyak.estimate(by_name, data, [0, 0, 0], cluster="zper")
        np.testing.assert_allclose(other.conf_int(), solution.conf_int(), rtol=1e-6)


def test_exact_products_are_used_by_row_or_summed_and_a_wrong_one_is_refused():
    def by_row(theta, rows, direction):
        return (np.exp(rows[0] @ theta) * (rows[0] @ direction))[:, None] * rows[0]

    def fit(product):
        return polyak.estimate(g.poisson, (X, COUNTS), [0, 0, 0], hessian_product=product)

    assert_exact(fit(by_row), g.poisson, (X, COUNTS))
    assert_exact(fit(lambda *given: by_row(*given).sum(0)), g.poisson, (X, COUNTS))
    with pytest.raises(ValueError, match="not averaged"):
        fit(lambda *given: by_row(*given).mean(0))


def test_the_gap_is_the_distance_in_the_sandwichs_metric():
    theta = np.linalg.lstsq(X, Y)[0]
    parts = g.influences(g.linear, (X, Y), theta)
    shift = np.linalg.cholesky(parts.T @ parts) @ [2.0, 1.0, 2.0]
    assert polyak.gap(g.linear, (X, Y), theta) < 1e-9
    assert polyak.gap(g.linear, (X, Y), theta + shift) == pytest.approx(3, rel=0.02)


def test_a_function_has_the_delta_methods_error():
    solution = polyak.estimate(g.linear, (X, Y), [0, 0, 0])
    (a, b, _), covariance = solution.params, solution.cov_params()
    slope = np.array([-b / a**2, 1 / a, 0])
    mapped = solution.map(lambda theta: [theta[1] / theta[0], theta[2]])
    np.testing.assert_allclose(mapped.bse[0], np.sqrt(slope @ covariance @ slope), rtol=0.01)
    np.testing.assert_allclose(mapped.conf_int()[1], solution.conf_int()[2], rtol=1e-6)
    chosen = polyak.estimate(g.linear, (X, Y), [0, 0, 0], functions=[lambda t: t[1] / t[0], 2])
    np.testing.assert_allclose(chosen.bse, mapped.bse)
    with pytest.raises(ZeroDivisionError):
        solution.map(lambda _: 1 / 0)


def test_past_the_dense_limit_chosen_functions_are_answered():
    rng, dim = np.random.default_rng(3), polyak.MAX_DENSE + 1
    units, level = 10 ** rng.uniform(-3, 3, dim), np.arange(8 * dim) % dim
    y = rng.normal(size=len(level))

    def means(theta, rows):
        level, y = rows
        out = np.zeros((len(y), dim))
        out[np.arange(len(y)), level] = (theta[level] * units[level] - y) * units[level]
        return out

    with pytest.raises(ValueError, match="only chosen `functions`"):
        polyak.estimate(means, (level, y), np.zeros(dim))
    functions = [units / dim, lambda theta: theta[:500] @ units[:500]]
    solution = polyak.estimate(means, (level, y), np.zeros(dim), functions=functions)
    residuals = y.reshape(8, dim) - y.reshape(8, dim).mean(0)
    exact = [np.linalg.norm(residuals) / len(y), np.linalg.norm(residuals[:, :500]) / 8]
    np.testing.assert_allclose(solution.bse, exact, rtol=1e-3)
    assert solution.params[0] == pytest.approx(y.mean(), abs=1e-6)
    assert len(solution.theta) == dim


def test_a_few_rows_say_how_many_a_width_needs():
    few = polyak.estimate(g.linear, (X, Y), [0, 0, 0])
    np.testing.assert_allclose(few.hessian, X.T @ X / ROWS, atol=1e-6)
    matrices = few.hessian, few.noise_covariance
    needed = polyak.samples_needed(*matrices, 0.01, 1)
    assert needed == pytest.approx(ROWS * (2 * 1.959964 * few.bse[1] / 0.01) ** 2, abs=1.5)
    slow = {"schedule": (0.05, 10, 0.6), "offset": [0, 0.5, 0]}
    assert polyak.samples_needed(*matrices, 0.01, 1, **slow) > 1.1 * needed
    assert polyak.samples_needed(*matrices, 0.01, 1, **slow, most=needed) is None


def test_a_solution_prints_and_is_pickled_whole():
    with pytest.warns(polyak.FitWarning):
        solution = polyak.estimate(g.linear, (np.column_stack([X, 0 * Y]), Y), np.zeros(4))
    copy = pickle.loads(pickle.dumps(solution))
    assert str(copy.summary()) == repr(solution)
    assert "Warning (flat)" in repr(copy)
    assert [(it.code, it.terms) for it in copy.warnings] == [("flat", ["3"])]
    np.testing.assert_array_equal(
        copy.map(np.cumsum).conf_int(), solution.map(np.cumsum).conf_int()
    )


def test_ctrl_c_stops_a_fit():
    endless = np.broadcast_to(np.float64(1), (10**11, 1))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            polyak.gap(np.subtract, endless, [0])
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
