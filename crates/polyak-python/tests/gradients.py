"""Gradients of rows (x, y), data for them, and exact answers by complex steps."""

import numpy as np

ROWS = 3000
TRUTH = np.array([1.0, 0.5, -0.5])
_rng = np.random.default_rng(0)
X = np.column_stack([np.ones(ROWS), _rng.normal(size=(ROWS, 2))])
NOISE = _rng.normal(size=ROWS)
Y = X @ TRUTH + NOISE
HITS = 1.0 * (X @ TRUTH + _rng.logistic(size=ROWS) > 0)
COUNTS = 1.0 * _rng.poisson(np.exp(X @ TRUTH))
MIXED = np.where(_rng.random(ROWS) < 0.3, -2 + NOISE, 2 + 0.7 * NOISE)


def linear(theta, rows):
    x, y = rows
    return (x @ theta - y)[:, None] * x


def logistic(theta, rows):
    x, y = rows
    return (1 / (1 + np.exp(-x @ theta)) - y)[:, None] * x


def poisson(theta, rows):
    x, y = rows
    return (np.exp(x @ theta) - y)[:, None] * x


def log_cosh(theta, rows):
    x, y = rows
    return np.tanh(x @ theta - y)[:, None] * x


def gaussian(theta, rows):
    """The last parameter is the standard deviation itself, which must be positive."""
    (x, y), sd = rows, theta[-1] if theta[-1].real > 0 else np.nan
    residual = x @ theta[:-1] - y
    return np.column_stack([residual[:, None] * x / sd**2, 1 / sd - residual**2 / sd**3])


def weibull(theta, rows):
    x, time, seen = rows
    shape = np.exp(theta[-1])
    z = shape * (np.log(time) - x @ theta[:-1])
    excess = np.exp(z) - seen
    return np.column_stack([-shape * excess[:, None] * x, excess * z - seen])


def mixture(theta, y):
    """Two normal laws: the first one's log-odds, their means, and their log-deviations."""
    weight, sds = 1 / (1 + np.exp(-theta[0])), np.exp(theta[3:])
    z = (y[:, None] - theta[1:3]) / sds
    shares = np.array([weight, 1 - weight]) * np.exp(-(z**2) / 2) / sds
    shares /= shares.sum(1, keepdims=True)
    return -np.column_stack([shares[:, 0] - weight, shares * z / sds, shares * (z**2 - 1)])


def instrumented(theta, rows):
    x, y, instruments = rows
    return (x @ theta - y)[:, None] * instruments


def softmax(theta, rows):
    """Three classes, each with coefficients of its own, so that their sum is not determined."""
    x, y = rows
    odds = np.exp(x @ theta.reshape(3, -1).T)
    residual = odds / odds.sum(1, keepdims=True) - (y[:, None] == np.arange(3)).astype(x.dtype)
    return (residual[:, :, None] * x[:, None]).reshape(len(x), -1)


def quantile(tau):
    return lambda theta, rows: ((rows[1] < rows[0] @ theta) - tau)[:, None] * rows[0]


def in_single(gradient):
    return lambda theta, rows: gradient(np.float32(theta), tuple(map(np.float32, rows)))


def influences(gradient, data, theta):
    """Each row's part in the Newton step from theta."""
    steps = 1e-30j * np.eye(len(theta))
    hessian = np.array([gradient(theta + step, data).sum(0).imag * 1e30 for step in steps]).T
    scale = abs(np.diag(hessian)) ** -0.5
    inverse = scale[:, None] * np.linalg.inv(scale[:, None] * hessian * scale) * scale
    return gradient(theta, data) @ inverse.T


def assert_exact(solution, gradient, data, tolerance=1e-3):
    parts = influences(gradient, data, solution.params)
    errors = np.linalg.norm(parts, axis=0)
    assert abs(parts.sum(0) / errors).max() < tolerance
    np.testing.assert_allclose(solution.bse, errors, rtol=tolerance)
