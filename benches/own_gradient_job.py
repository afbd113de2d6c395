"""One fit for own_gradient.py: a logistic model of a million rows and 20 parameters."""

import json
import resource
import sys
import time
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

import polyak

ROWS, DIM = 1_000_000, 20

Array: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = tuple[Array, Array]


class Logistic:
    """The loss and its gradients, with a count of the rows that they were asked for."""

    def __init__(self) -> None:
        self.rows = 0

    def slopes(self, theta: Array, rows: Rows) -> Array:
        x, y = rows
        self.rows += len(y)
        return np.asarray(expit(x @ theta) - y)

    def gradients(self, theta: Array, rows: Rows) -> Array:
        return self.slopes(theta, rows)[:, None] * rows[0]

    def loss(self, theta: Array, rows: Rows) -> float:
        z = rows[0] @ theta
        return float(np.mean(np.logaddexp(0, z) - rows[1] * z))


def simulate(raw: bool) -> Rows:
    """Made in place, so that the peak memory so far is the data's."""
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((ROWS, DIM)), np.empty(ROWS)
    x[:, 0] = 1
    truth = rng.normal(0, 0.3, DIM)
    for part, outcomes in zip(np.split(x, 100), np.split(y, 100), strict=True):
        outcomes[:] = rng.random(len(part)) < expit(part @ truth)
    if raw:
        x[:, 1:] += 3
        x[:, 1:] *= np.logspace(-2, 4, DIM - 1)
    return x, y


def bfgs(model: Logistic, rows: Rows, summed: bool) -> tuple[Array, Array]:
    def mean(theta: Array) -> Array:
        if summed:
            return model.slopes(theta, rows) @ rows[0] / ROWS
        return np.asarray(model.gradients(theta, rows).mean(0))

    theta = minimize(model.loss, np.zeros(DIM), (rows,), jac=lambda theta, _: mean(theta)).x
    gradients = model.gradients(theta, rows)
    centre, noise = gradients.mean(0), gradients.T @ gradients / ROWS
    del gradients
    steps = np.diag(1e-6 / np.sqrt(np.diag(noise)))
    inverse = np.linalg.inv([(mean(theta + step) - centre) / step.sum() for step in steps])
    return theta, np.sqrt(np.diag(inverse.T @ noise @ inverse) / ROWS)


def gap(rows: Rows, theta: Array, errors: Array) -> float:
    """The longest Newton step, in standard errors, which are checked against the exact ones."""
    x, y = rows
    fitted = expit(x @ theta)
    influences = ((fitted - y)[:, None] * x) @ np.linalg.inv((x.T * fitted * (1 - fitted)) @ x)
    np.testing.assert_allclose(errors, np.linalg.norm(influences, axis=0), rtol=0.01)
    return float(abs(influences.sum(0) / errors).max())


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main(method: str, columns: str) -> None:
    model, rows = Logistic(), simulate(columns == "raw")
    before, start = peak_megabytes(), time.process_time()
    if method == "polyak":
        solution = polyak.estimate(model.gradients, rows, np.zeros(DIM))
        fit = solution.params, solution.bse
    else:
        fit = bfgs(model, rows, method == "summed")
    spent = {"time": time.process_time() - start, "megabytes": peak_megabytes() - before}
    print(json.dumps({**spent, "gradients": model.rows / ROWS, "gap": gap(rows, *fit)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
