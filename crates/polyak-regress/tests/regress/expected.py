"""Writes expected.json: exact fits, by statsmodels and SciPy, of the table in sample.rs."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize


class Draws:
    """SplitMix64."""

    def __init__(self, state: int) -> None:
        self.state = state

    def uniform(self) -> float:
        """Strictly between 0 and 1."""
        self.state = (self.state + 0x9E3779B97F4A7C15) % 2**64
        bits = (self.state ^ self.state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return (((bits ^ bits >> 31) >> 12) + 0.5) / 2**52

    def normal(self) -> float:
        """By Box and Muller's transform."""
        radius = math.sqrt(-2 * math.log(self.uniform()))
        return radius * math.cos(math.tau * self.uniform())

    def poisson(self, mean: float) -> int:
        """By inversion."""
        left, mass, count = self.uniform(), math.exp(-mean), 0
        while left > mass:
            left -= mass
            count += 1
            mass *= mean / count
        return count


def sample(rows: int) -> pd.DataFrame:
    """The same rows as Table::sample."""
    draws = Draws(2024)
    effects = [draws.normal() for _ in range(300)]
    table = []
    for _ in range(rows):
        x, t = draws.normal(), math.exp(0.6 * draws.normal())
        g, site = int(3 * draws.uniform()), int(300 * draws.uniform())
        w, o = math.exp(draws.normal()), 0.7 * draws.normal()
        z = 0.5 * x - 0.3 * t + 0.2 * g
        y = z + (0.5 + 0.5 * abs(x)) * draws.normal()
        wild = z + draws.normal() / draws.normal()
        b = int(draws.uniform() < 1 / (1 + math.exp(-z)))
        k = draws.poisson(math.exp(z + o))
        table.append((x, t, g, site, w, o, y, wild, b, k, y + effects[site]))
    names = ["x", "t", "g", "site", "w", "o", "y", "wild", "b", "k", "shared"]
    return pd.DataFrame(table, columns=names)


def design(table: pd.DataFrame) -> Any:
    """The columns of x + t + factor(g)."""
    columns = [np.ones(len(table)), table.x, table.t, table.g == 1, table.g == 2]
    return np.column_stack(columns).astype(float)


def record(estimate: Any, std_error: Any) -> dict[str, list[float]]:
    """One fit, as the tests read it."""
    return {"estimate": list(estimate), "std_error": list(std_error)}


def robust(model: Any, **cluster: Any) -> dict[str, list[float]]:
    """The fit with HC0 errors, or clustered ones."""
    settings = {"cov_type": "cluster", "cov_kwds": cluster} if cluster else {}
    result = model.fit(**(settings or {"cov_type": "HC0"}))
    return record(result.params, result.bse)


def huber(x: Any, y: Any, threshold: float) -> dict[str, list[float]]:
    """RLM with its scale held at 1. Its own errors are not HC0, so those are summed here."""
    model = sm.RLM(y, x, M=sm.robust.norms.HuberT(threshold))
    result = model.fit(scale_est=lambda _, __: 1.0, conv="coefs", tol=1e-13)
    residuals = y - x @ result.params
    inner = x[abs(residuals) <= threshold]
    scores = x * np.clip(residuals, -threshold, threshold)[:, None]
    influence = scores @ np.linalg.inv(inner.T @ inner)
    return record(result.params, np.sqrt((influence**2).sum(axis=0)))


def quantile(x: Any, y: Any, tau: float) -> dict[str, list[float]]:
    """The linear programme's dual for the estimate, and Powell's kernel sandwich."""
    dual = optimize.linprog(-y, A_eq=x.T, b_eq=np.zeros(5), bounds=(tau - 1, tau))
    estimate = -dual.eqlin.marginals
    residuals = y - x @ estimate
    reach = sm.regression.quantile_regression.hall_sheather(len(y), tau)
    low, high = np.quantile(residuals, [tau - reach, tau + reach])
    inner = x[(low <= residuals) & (residuals <= high)]
    inverse = np.linalg.inv(inner.T @ inner / (high - low))
    covariance = tau * (1 - tau) * inverse @ x.T @ x @ inverse
    return record(estimate, np.sqrt(np.diag(covariance)))


def main() -> None:
    """Fits every model and writes the file."""
    table, small = sample(20_000), sample(300)
    x, y, wild = design(table), table.y.to_numpy(), table.wild.to_numpy()
    logit, poisson = sm.families.Binomial(), sm.families.Poisson()
    fits = {
        "linear": robust(sm.OLS(y, x)),
        "linear weighted": robust(sm.WLS(y, x, weights=table.w)),
        "linear offset": robust(sm.OLS(y - table.o, x)),
        "linear clustered": robust(
            sm.OLS(table.shared, x), groups=table.site, use_correction=False
        ),
        "logistic": robust(sm.GLM(table.b, x, logit)),
        "logistic weighted": robust(sm.GLM(table.b, x, logit, var_weights=table.w)),
        "logistic offset": robust(sm.GLM(table.b, x, logit, offset=table.o)),
        "logistic small": robust(sm.GLM(small.b, design(small), logit)),
        "poisson offset": robust(sm.GLM(table.k, x, poisson, offset=table.o)),
        "poisson weighted": robust(
            sm.GLM(table.k, x, poisson, offset=table.o, var_weights=table.w)
        ),
        "huber": huber(x, wild, 1.5),
        "quantile": quantile(x, y, 0.8),
        "quantile far": quantile(x, y, 0.995),
        "median small": quantile(design(small), small.y.to_numpy(), 0.5),
    }
    lines = [f" {json.dumps(name)}: {json.dumps(fit)}" for name, fit in fits.items()]
    path = Path(__file__).with_suffix(".json")
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
