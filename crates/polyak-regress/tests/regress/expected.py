"""Writes expected.json: exact fits, by statsmodels and SciPy, of the table in sample.rs."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize

# Of a fit with hundreds of terms, the tests compare the first.
KEPT = 12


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
    return {"estimate": list(estimate)[:KEPT], "std_error": list(std_error)[:KEPT]}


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


def extended(table: pd.DataFrame) -> pd.DataFrame:
    """The same columns as Table::extended."""
    day = np.arange(len(table)) % 40
    return table.assign(
        day=day,
        amount=np.exp(table.y / 2),
        cost=table.k * table.t,
        bursts=table.k * (1 + 2 * table.b),
        crossed=table.shared + np.sin(day) * (1 + table.x),
    )


def observed(model: Any, **cluster: Any) -> dict[str, list[float]]:
    """As `robust`, by Newton's method, which makes statsmodels use the observed Hessian."""
    settings = {"cov_type": "cluster", "cov_kwds": cluster} if cluster else {"cov_type": "HC0"}
    result = model.fit(model.fit(disp=0).params, method="newton", tol=1e-12, disp=0, **settings)
    return record(result.params, result.bse)


def families(table: pd.DataFrame) -> dict[str, dict[str, list[float]]]:
    """The dispersion of a negative binomial fit is its last value."""
    x, log = design(table), sm.families.links.Log()
    negbin = sm.NegativeBinomial(table.bursts, x, offset=table.o)
    tweedie = sm.families.Tweedie(log, var_power=1.3)
    return {
        "gamma": observed(sm.GLM(table.amount, x, sm.families.Gamma(log))),
        "tweedie": observed(sm.GLM(table.cost, x, tweedie, offset=table.o)),
        "probit": observed(sm.Probit(table.b, x)),
        "negbin": observed(negbin),
        "negbin clustered": observed(negbin, groups=table.site),
    }


def statistics(table: pd.DataFrame) -> dict[str, dict[str, list[float]]]:
    """Each `estimate` holds R², the log-likelihood or the deviance, as its name says."""
    x = design(table)
    ols = sm.OLS(table.y, x).fit()
    poisson = sm.GLM(table.k, x, sm.families.Poisson(), offset=table.o).fit()
    gamma = sm.GLM(table.amount, x, sm.families.Gamma(sm.families.links.Log())).fit()
    negbin = sm.NegativeBinomial(table.bursts, x, offset=table.o)
    cells = table.groupby(["site", "g"]).b.agg(["sum", "size"]).reset_index()
    counts = np.c_[cells["sum"], cells["size"] - cells["sum"]]
    binomial = sm.GLM(counts, sm.add_constant(cells.g), sm.families.Binomial()).fit()
    values = {
        "linear: r2, likelihood, deviance": [ols.rsquared, ols.llf, ols.ssr],
        "weighted: r2": [sm.WLS(table.y, x, weights=table.w).fit().rsquared],
        "no intercept: r2": [sm.OLS(table.y, table.x).fit().rsquared],
        "poisson: likelihood, deviance": [poisson.llf, poisson.deviance],
        "binomial: likelihood, deviance": [binomial.llf, binomial.deviance],
        # R's convention for the scale.
        "gamma: likelihood, deviance": [
            gamma.model.loglike(gamma.params, scale=gamma.deviance / len(table)),
            gamma.deviance,
        ],
        "negbin: likelihood": [negbin.fit(negbin.fit(disp=0).params, method="newton", disp=0).llf],
    }
    return {name: record(value, []) for name, value in values.items()}


def with_dummies(table: pd.DataFrame, *factors: str) -> Any:
    """An intercept, x, t, and the factors' dummies."""
    dummies = [pd.get_dummies(table[name], drop_first=True) for name in factors]
    return np.column_stack([np.ones(len(table)), table.x, table.t, *dummies]).astype(float)


def slopes(fit: dict[str, list[float]], variance_factor: float) -> dict[str, list[float]]:
    """The rows of x and t."""
    return record(fit["estimate"][1:3], np.sqrt(variance_factor) * np.array(fit["std_error"][1:3]))


def many_levels(table: pd.DataFrame) -> dict[str, dict[str, list[float]]]:
    """Fits with all the dummies, and the small-sample factors of fixest."""
    n, x, poisson = len(table), design(table), sm.families.Poisson()
    by_site, both = with_dummies(table, "site"), with_dummies(table, "site", "day")
    plain = {"groups": table.site, "use_correction": False}
    nested = 300 / 299 * (n - 1) / (n - 2 - 40)
    crossed = sm.OLS(table.crossed, x)
    ways = [table.site, table.day, np.c_[table.site, table.day]]
    errors = [robust(crossed, groups=way, use_correction=False)["std_error"] for way in ways]
    factor = 40 / 39 * (n - 1) / (n - 5)
    return {
        "linear clustered exactly": robust(sm.OLS(table.shared, x), groups=table.site),
        "two-way": record(crossed.fit().params, np.sqrt(factor) * np.nanmax(errors, axis=0)),
        "wide linear": robust(sm.WLS(table.shared, by_site, weights=table.w)),
        "wide poisson": robust(sm.GLM(table.k, by_site, poisson, offset=table.o)),
        "wide clustered": robust(
            sm.OLS(table.crossed, by_site), groups=table.day, use_correction=False
        ),
        "absorbed linear": slopes(
            robust(sm.WLS(table.crossed, both, weights=table.w)), n / (n - both.shape[1])
        ),
        "absorbed clustered": slopes(robust(sm.OLS(table.crossed, both), **plain), nested),
        "absorbed poisson": slopes(
            robust(sm.GLM(table.k, both, poisson, offset=table.o), **plain), nested
        ),
    }


def margins(table: pd.DataFrame, formula: str, family: Any) -> dict[str, list[float]]:
    """Those of x and of g's two levels, by differences of predictions, and the delta method."""
    result = smf.glm(formula, table, family=family).fit(cov_type="HC0")
    changes = [
        ({"x": table.x + 1e-5}, {"x": table.x - 1e-5}, 2e-5),
        ({"g": 1}, {"g": 0}, 1),
        ({"g": 2}, {"g": 0}, 1),
    ]
    estimates, errors = [], []
    for after, before, step in changes:
        high, low = (result.predict(table.assign(**it)) for it in (after, before))
        columns = [
            result.get_prediction(table.assign(**it)).linpred.predicted_mean
            for it in (after, before)
        ]
        rows = [rows_of(result, table.assign(**it)) for it in (after, before)]
        tangents = [family.link.inverse_deriv(z) @ x for z, x in zip(columns, rows, strict=True)]
        gradient, values = (tangents[0] - tangents[1]) / step / len(table), (high - low) / step
        estimates.append(values.mean())
        variance = gradient @ result.cov_params() @ gradient + values.var(ddof=0) / len(table)
        errors.append(math.sqrt(variance))
    return record(estimates, errors)


def rows_of(result: Any, table: pd.DataFrame) -> Any:
    """The model's columns for new rows."""
    exog, _ = result._transform_predict_exog(table)
    return np.asarray(exog)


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
    table = extended(table)
    fits |= families(table) | statistics(table) | many_levels(table)
    fits["logistic margins"] = margins(table, "b ~ x * C(g) + I(x**2)", logit)
    fits["wide margins"] = margins(table, "k ~ x + C(g) + C(site)", poisson)
    lines = [f" {json.dumps(name)}: {json.dumps(fit)}" for name, fit in fits.items()]
    path = Path(__file__).with_suffix(".json")
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
