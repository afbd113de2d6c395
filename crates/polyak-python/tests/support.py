"""Data, exact fits and comparisons that the tests share."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE.parents[1]
RANDHIE = ROOT / "tests/data/randhie.csv"
VISITS = "mdvis ~ lncoins + idp + lpi + fmde + physlm + disea + hlthg + hlthf + hlthp"
NUMBERS = ["estimate", "std_error", "lower", "upper", "p_value"]


def simulate(rows=3000, seed=0):
    """A table with an outcome for each family, and columns of the usual types."""
    rng = np.random.default_rng(seed)
    x, g = rng.standard_normal(rows), rng.choice(["a", "b", "c"], rows)
    k, flag = rng.integers(1, 5, rows), rng.random(rows) < 0.4
    z = 0.2 + 0.5 * x + 0.4 * (g == "b") - 0.3 * flag
    outcomes = {
        "y": z + rng.standard_normal(rows),
        "hit": z + rng.logistic(size=rows) > 0,
        "count": rng.poisson(np.exp(z)),
    }
    others = {"w": rng.uniform(0.5, 2, rows), "id": rng.integers(0, rows // 5, rows)}
    return pd.DataFrame({**outcomes, "x": x, "g": g, "k": k, "flag": flag, **others})


def exact_fit(x, y, family="linear", clusters=None):
    """Newton's method and the sandwich, in NumPy: the estimate and its robust covariance."""
    x, y = np.column_stack([np.ones(len(y)), np.asarray(x, float)]), np.asarray(y, float)
    theta = np.zeros(x.shape[1])
    for _ in range(30):
        mean, curvature = link(family, x @ theta)
        inverse = np.linalg.inv(x.T * curvature @ x)
        scores = x * (mean - y)[:, None]
        theta -= inverse @ scores.sum(axis=0)
    if clusters is not None:
        scores = pd.DataFrame(scores).groupby(np.asarray(clusters)).sum().to_numpy()
    return theta, inverse @ scores.T @ scores @ inverse


def link(family, z):
    """The mean at the predictor z, and its derivative."""
    if family == "linear":
        return z, np.ones_like(z)
    mean = np.exp(z) if family == "poisson" else 1 / (1 + np.exp(-z))
    return mean, mean if family == "poisson" else mean * (1 - mean)


def assert_near(fit, exact, gap=0.1):
    """The estimate is within `gap` standard errors, and the standard errors are about right.

    With 1000 replicas a standard error is off by 2.2%, so the band is over six such errors wide.
    """
    theta, covariance = exact
    std_errors = np.sqrt(np.diag(covariance))
    assert np.max(np.abs(np.asarray(fit.params) - theta) / std_errors) < gap
    widths = np.asarray(fit.bse) / std_errors
    assert 0.85 < widths.min() <= widths.max() < 1.2


def assert_same(fit, other):
    """The same terms and the same bits."""
    pd.testing.assert_frame_equal(fit.terms(), other.terms(), check_exact=True)
    assert (fit.rows_used, fit.rows_dropped) == (other.rows_used, other.rows_dropped)


def command(*arguments):
    """What the `polyak` command prints."""
    if "POLYAK" not in os.environ:
        pytest.fail("set POLYAK to the path of the polyak command, as ci.sh does")
    line = [os.environ["POLYAK"], *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def assert_same_as_command(fit, *arguments):
    report = json.loads(command(*arguments, "--format", "json"))
    terms = pd.DataFrame(report["terms"]).set_index("name").rename_axis(None)[NUMBERS]
    pd.testing.assert_frame_equal(fit.terms(), terms.astype(float), check_exact=True)
    assert (fit.rows_used, fit.rows_dropped) == (report["rows_used"], report["rows_dropped"])
