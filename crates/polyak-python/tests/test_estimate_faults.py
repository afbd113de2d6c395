"""`estimate` where there is no plain answer: it says so, and names the cause."""

import numpy as np
import pytest

import gradients as g
import polyak
from gradients import COUNTS, HITS, ROWS, TRUTH, X, Y, assert_exact

FIRST, FEW = 1.0 * (np.arange(ROWS) == 0), 1.0 * (np.arange(ROWS) < 40)
CLASSES = (X, np.minimum(COUNTS, 2))


def warned(gradient, data, start, **options):
    with pytest.warns(polyak.FitWarning):
        solution = polyak.estimate(gradient, data, start, **options)
    return solution, [(it.code, [int(j) for j in it.terms]) for it in solution.warnings]


@pytest.mark.parametrize(
    ("gradient", "column", "y", "code", "withheld", "rest"),
    [
        (g.logistic, 3 * X[:, 1] + 2, HITS, "flat", [0, 1, 3], 0),
        (g.logistic, 0 * Y, HITS, "flat", [3], 0),
        (g.linear, FIRST, Y, "single-row", [3], 1),
        (g.poisson, 1 - FIRST, COUNTS + 1, "single-row", [0, 3], 1),
        (g.logistic, FEW, np.maximum(HITS, FEW), "separation", [3], 40),
        (g.logistic, 1 - FEW, np.maximum(HITS, FEW), "separation", [0, 3], 40),
        (g.poisson, FEW, COUNTS * (1 - FEW), "separation", [3], 40),
    ],
)
def test_what_the_rows_do_not_determine_is_withheld_and_the_rest_is_exact(
    gradient, column, y, code, withheld, rest
):
    solution, found = warned(gradient, (np.column_stack([X, column]), y), np.zeros(4))
    assert found == [(code, withheld)]
    assert np.flatnonzero(np.isnan(solution.conf_int()[:, 0])).tolist() == withheld
    others = (X[rest:], y[rest:])
    plain = polyak.estimate(gradient, others, np.zeros(3))
    assert_exact(plain, gradient, others)
    np.testing.assert_allclose(solution.params[2], plain.params[2], rtol=1e-4)
    np.testing.assert_allclose(solution.bse[2], plain.bse[2], rtol=1e-3)
    with pytest.raises(ValueError, match="do not determine"):
        solution.ellipsoid()


@pytest.mark.parametrize("wrap", [lambda it: it, g.in_single])
def test_a_softmax_has_contrasts_and_with_weight_decay_has_coefficients(wrap):
    def baseline(theta, rows):
        return g.softmax(np.r_[0, 0, 0, theta], rows)[:, 3:]

    exact = polyak.estimate(baseline, CLASSES, np.zeros(6))
    assert_exact(exact, baseline, CLASSES)
    solution, found = warned(wrap(g.softmax), CLASSES, np.arange(9) / 10)
    assert found == [("flat", list(range(9)))]
    mapped = solution.map(lambda theta: [theta[4] - theta[1], theta[4]])
    np.testing.assert_allclose(mapped.bse, [exact.bse[1], np.nan], rtol=3e-3)

    def decayed(theta, rows):
        return g.softmax(theta, rows) + theta / 10_000

    solution = polyak.estimate(wrap(decayed), CLASSES, np.arange(9) / 10)
    assert_exact(solution, decayed, CLASSES, 0.02)


def test_a_product_is_found_from_its_saddle_and_its_factors_are_withheld():
    def product(theta, rows):
        x, y = rows
        return (theta.prod() * x - y)[:, None] * np.outer(x, theta[::-1])

    solution, found = warned(product, (X[:, 1], Y), [0, 0])
    slope = polyak.estimate(g.linear, (X[:, 1:2], Y), [0])
    assert found == [("flat", [0, 1])]
    np.testing.assert_allclose(solution.map(np.prod).conf_int(), slope.conf_int(), rtol=2e-3)


def test_too_little_noise_or_too_few_rows_are_named():
    solution, found = warned(g.linear, (X, X @ TRUTH), np.zeros(3))
    assert found == [("perfect-fit", [0, 1, 2])]
    np.testing.assert_allclose(solution.params, TRUTH)
    assert warned(g.linear, (X[:12], Y[:12]), np.zeros(3))[1] == [("few-rows", [])]
    pair = np.column_stack([X, np.arange(ROWS) < 2])
    assert warned(g.linear, (pair, Y), np.zeros(4))[1] == [("few-rows", [3])]
    own = np.column_stack([X, FEW])
    found = warned(g.linear, (own, Y), np.zeros(4), cluster=np.arange(ROWS) // 40)[1]
    assert found == [("few-clusters", [3])]


@pytest.mark.parametrize(("tau", "z", "density"), [(0.5, 0, 0.39894), (0.9, 1.28155, 0.17550)])
def test_a_quantile_has_the_errors_of_its_density(tau, z, density):
    units = np.array([1, 1000, 0.01])
    solution = polyak.estimate(g.quantile(tau), (X * units, Y + 5000), np.zeros(3))
    error = np.sqrt(tau * (1 - tau) / ROWS) / density
    # The density comes from 150 rows or more, so over all columns it is known to 8%.
    assert (solution.bse * units).mean() == pytest.approx(error, rel=0.3)
    assert abs(solution.params * units - TRUTH - [5000 + z, 0, 0]).max() < 4 * error


def test_a_start_on_a_kink_that_many_rows_share_is_left():
    fits = [polyak.estimate(g.quantile(0.5), (X, COUNTS), start) for start in ([0, 0, 0], TRUTH)]
    assert abs((fits[0].params - fits[1].params) / fits[1].bse).max() < 0.3


def test_a_jump_that_short_differences_cannot_see_still_widens_the_errors():
    def skipped(theta, rows):
        return g.linear(theta, rows) * (abs(rows[0] @ theta - rows[1]) < 1.5)[:, None]

    # With c = 1.5, H = P(|e| < c) - 2c·φ(c) = 0.478 = S. Without the jumps H would be 0.866.
    errors = polyak.estimate(skipped, (X, Y), TRUTH).bse
    np.testing.assert_allclose(errors, (0.478 * ROWS) ** -0.5, rtol=0.3)


@pytest.mark.parametrize(
    ("gradient", "y", "cause"),
    [
        (g.logistic, 1.0 * (X @ TRUTH > 0), "separated"),
        (lambda *given: -g.logistic(*given), HITS, "change its sign"),
        (lambda *given: -g.poisson(*given), COUNTS, "change its sign"),
        (lambda _, rows: 0 * rows[0], Y, "no curvature"),
        (g.quantile(0.5), np.minimum(COUNTS, 1), "tied"),
    ],
)
def test_no_minimum_is_an_error_that_names_the_cause(gradient, y, cause):
    with pytest.raises(ArithmeticError, match=cause):
        polyak.estimate(gradient, (X, y), np.zeros(3))


def noisy(theta, rows, rng=np.random.default_rng(0)):  # noqa: B008
    return g.linear(theta * rng.normal(1, 0.1, 3), rows)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gradient": lambda *given: g.linear(*given).sum(0)}, r"shape \(3,\), but .* \(3000, 3\)"),
        ({"gradient": lambda theta, rows: g.linear(theta, rows) / len(rows[1])}, "other rows"),
        ({"gradient": noisy}, "is random"),
        ({"data": (X, np.where(np.arange(ROWS) == 2500, np.nan, Y))}, "row 2500 is NaN"),
        ({"data": (X, Y[1:])}, r"\[2999, 3000\] rows"),
        ({"data": (X[:3], Y[:3])}, "number of rows is 3"),
        ({"start": [0, np.inf, 0]}, "the start is inf"),
        ({"start": []}, "dimension is 0"),
        ({"cluster": np.zeros(ROWS)}, "number of clusters is 1"),
        ({"cluster": [1, 2]}, "a label for each of 3000 rows"),
        ({"cluster": [None, *range(1, ROWS)]}, "missing label"),
        ({"cluster": "id"}, "no such column"),
        ({"replicas": 10**12}, "replicas is"),
        ({"functions": [3]}, "only 3 coordinates"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        polyak.estimate(**{"gradient": g.linear, "data": (X, Y), "start": [0, 0, 0], **changes})


def test_the_gradients_own_exception_comes_back():
    with pytest.raises(KeyError, match="mine"):
        polyak.estimate(lambda *_: {}["mine"], Y, [0])
