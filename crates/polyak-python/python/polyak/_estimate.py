"""Fits of a user's own gradient to rows that can be read again, with nothing to tune."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array, Gradient, vector
from polyak._rows import HessianProduct, Rows
from polyak._solution import Solution
from polyak._theory import combination

MAX_DENSE: int = _polyak.max_dense()

_Function: TypeAlias = Callable[[Array], Any]


def estimate(
    gradient: Gradient,
    data: object,
    start: ArrayLike,
    *,
    cluster: ArrayLike | None = None,
    seed: int = 0,
    hessian_product: HessianProduct | None = None,
    functions: Sequence[int | ArrayLike | _Function] | None = None,
    replicas: int = 2000,
) -> Solution:
    """Find where the rows' gradients sum to zero, with robust errors. There is no step size.

    Args:
        gradient: `gradient(theta, rows)` returns an array with one gradient for each row: of its
            loss, such as minus its log-likelihood, or any other estimating equations. `rows` is a
            part of `data`. Outside theta's domain, return NaN. An exception comes back unchanged.
        data: An array or a frame, or a tuple or a dict of them. Columns may be in any units, and
            rows in any order.
        start: The first theta. Of several minima, the one that it leads to is found.
        cluster: A label for each row, or the name of their column. The errors then allow for
            dependence among the rows that share one.
        seed: The seed of the pilot's rows and of the replicas.
        hessian_product: `hessian_product(theta, rows, direction)` returns each row's Hessian times
            the direction, or their sum. Without it the gradient is differenced.
        functions: What to estimate in place of theta, which past `MAX_DENSE` parameters must be
            chosen. Each is a coordinate's index, a vector `a` for `a @ theta`, or a function of
            theta that returns a number, or a number and its gradient.
        replicas: The number of draws that `Solution.map` uses.

    Raises:
        ArithmeticError: If no minimum is found. The message names the cause.
        ValueError: For a gradient of the wrong shape, not finite at the start, or random.

    The solution's warnings are raised too, as `FitWarning`.
    """
    rows, first = Rows(gradient, data, hessian_product), vector("start", start)
    labels = None if cluster is None else rows.labels(cluster)
    chosen = None if functions is None else [_callable(it, len(first)) for it in functions]
    dense = len(first) <= MAX_DENSE
    if chosen is None and not dense:
        raise ValueError(
            f"start has {len(first)} parameters, and past {MAX_DENSE} only chosen `functions` of "
            "them can be estimated"
        )
    if chosen == []:
        raise ValueError("functions is empty, but must hold at least one")

    def slopes(theta: Array) -> list[tuple[float, Array]]:
        return [_with_gradient(function, theta) for function in chosen or ()]

    settings = {"seed": seed, "replicas": replicas}
    # The search tries points at which a gradient overflows, and expects it to.
    with np.errstate(all="ignore"):
        solution = Solution(
            _polyak.estimate(rows, first, labels, None if dense else slopes, settings)
        )
    if chosen and dense:
        solution = solution.map(lambda theta: [_value(function(theta)) for function in chosen])
    for warning in solution.warnings:
        warnings.warn(warning, stacklevel=2)
    return solution


def gap(gradient: Gradient, data: object, theta: ArrayLike) -> float:
    """How far `theta` is from the rows' optimum, in standard errors, from about one pass.

    It checks an estimate made anywhere: to first order, no linear function of theta is further
    off. Under 0.1 is as good as exact. It is zero at a saddle too, and at least 1 where a
    parameter fits a single row. `gradient` and `data` are as for `estimate`.
    """
    return _polyak.gap(Rows(gradient, data), vector("theta", theta))


def _callable(function: int | ArrayLike | _Function, dim: int) -> _Function:
    if callable(function):
        return function
    weights = combination("an entry of functions", function, dim)
    if len(weights) != dim:
        raise ValueError(f"an entry of functions has length {len(weights)}, but theta has {dim}")
    return lambda theta: (weights @ theta, weights)


def _value(returned: Any) -> float:
    return float(returned[0] if isinstance(returned, tuple) else returned)


def _with_gradient(function: _Function, theta: Array) -> tuple[float, Array]:
    returned = function(theta)
    if isinstance(returned, tuple):
        return _value(returned), vector("a function's gradient", returned[1])
    return _polyak.differentiate(function, theta)
