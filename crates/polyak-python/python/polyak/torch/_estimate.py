"""Intervals for a model's weights and predictions, from where its training left it."""

from __future__ import annotations

import copy
import functools
import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

import polyak
from polyak._arrays import Array
from polyak._records import Summary
from polyak.torch._data import Data, Indices
from polyak.torch._objective import Loss, Objective, chunk_rows, derivatives, joined, named
from polyak.torch._rows import RowGradients, on_last_layer

_Function: TypeAlias = Callable[[Callable[..., Any]], Tensor]

# A direction with less than this share of the largest variance has only that of single precision.
ROUNDING = 1e-11


class Prediction(NamedTuple):
    """Predictions and their intervals, in the output's shape. What is withheld is NaN."""

    estimate: Array
    std_error: Array
    lower: Array
    upper: Array


class Solution(polyak.Solution):
    """A `polyak.Solution` for the chosen parameters, in the order of `model.parameters()`.

    It pickles as a plain `polyak.Solution`, without the model.

    Attributes:
        start_gap: How far the trained weights were from the optimum, in standard errors. As any
            `polyak.gap`, it cannot exceed the root of the number of rows.
        model: A copy of the model, with the chosen parameters at the optimum.
    """

    def __init__(
        self, found: polyak.Solution, start_gap: float, objective: Objective, whole: bool
    ) -> None:
        super().__init__(found._solution)
        self.start_gap = start_gap
        self.model = objective.model
        self._objective, self._whole = objective, whole

    def predict(
        self, *inputs: Tensor, transform: Callable[[Any], Tensor] | None = None, level: float = 0.95
    ) -> Prediction:
        """`transform(model(*inputs))`, with an interval for each of its entries.

        The intervals are percentiles over draws of the weights, so those of probabilities stay
        within 0 and 1. They are for what the model would predict after training on unlimited
        rows, and not for a new row's target.
        """
        if not self._whole:
            raise ValueError("this solution is of its `functions` alone: add the predictions there")
        objective = self._objective
        inputs = tuple(torch.as_tensor(it, device=objective.device) for it in inputs)
        if head := on_last_layer(objective, inputs):
            objective, inputs = head[0], head[1](inputs)

        def output(theta: Array) -> Array:
            with torch.no_grad():
                values = objective.output(objective.split(theta), inputs)
                return np.asarray((transform(values) if transform else values).cpu().double())

        mapped = self.map(lambda theta: output(theta).ravel())
        lower, upper = mapped.conf_int(level=level, interval="percentile").T
        shape = output(self.params).shape
        return Prediction(*(it.reshape(shape) for it in (mapped.params, mapped.bse, lower, upper)))

    def summary(self) -> Summary:
        """The table of a `polyak.Solution`, and the gap of the trained weights."""
        table, start = super().summary(), self._start_sentence()
        return Summary(f"{table.as_text()}\n{start}", f"{table.as_html()}<p>{start}</p>")

    def __repr__(self) -> str:
        return self.summary().as_text()

    def __reduce__(self) -> tuple[Any, ...]:
        return polyak.Solution, (self._solution,)

    def _start_sentence(self) -> str:
        return f"The trained weights were {self.start_gap:.3g} standard errors from this optimum."


def estimate(
    model: nn.Module,
    loss: Loss,
    dataset: Any,
    *,
    params: nn.Module | Tensor | Iterable[Tensor | str] | str | None = None,
    cluster: ArrayLike | None = None,
    weight_decay: float = 0,
    functions: Sequence[int | _Function] | None = None,
    seed: int = 0,
) -> Solution:
    """Take the trained weights to the exact optimum, on a copy, and give their robust errors.

    The other parameters are held as they are, so the intervals are conditional on them.

    Args:
        model: The model. Dropout and batch normalisation need `model.eval()`.
        loss: `loss(output, target)` returns one number for each row.
        dataset: Rows of `(input, target)`, or of several inputs and a target.
        params: A layer, parameters, or their names. By default, all that require a gradient.
        cluster: A label for each row. The errors then allow for dependence within each cluster.
        weight_decay: As an optimiser's: `weight_decay * theta` is added to the mean gradient. The
            intervals are then for the optimum under that penalty.
        functions: What to estimate in place of the weights, which past `polyak.MAX_DENSE` of them
            must be chosen. Each is a weight's index, or a function from the model to one number,
            such as `lambda model: model(x).softmax(1)[0, 3]`.
        seed: The seed of the pilot's rows and of the draws.

    Raises:
        ArithmeticError: If no minimum is found. The message names the cause.
    """
    if not 0 <= weight_decay < math.inf:
        raise ValueError(f"weight_decay is {weight_decay}, but must be at least 0 and finite")
    model, parameters = copy.deepcopy((model, named(model, _chosen(model, params), "params")))
    objective = Objective(model, loss, parameters, [weight_decay] * len(parameters))
    data = Data(dataset, objective.device)
    rows = RowGradients(objective, data, chunk_rows(objective.check(data)))
    indices = np.arange(len(data), dtype=np.int64)
    with warnings.catch_warnings():
        # They are raised below, so that they point to the caller's line.
        warnings.simplefilter("ignore", polyak.FitWarning)
        found = polyak.estimate(
            rows.gradients,
            indices,
            objective.start,
            cluster=cluster.cpu().numpy() if isinstance(cluster, Tensor) else cluster,
            seed=seed,
            hessian_product=rows.product,
            functions=None if functions is None else [_of_theta(f, objective) for f in functions],
        )
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    start_gap = _gap(rows, indices, objective.start, is_decayed=weight_decay > 0)
    for parameter, value in zip(parameters.values(), objective.split(found.theta), strict=True):
        parameter.detach().copy_(value)
    return Solution(found, start_gap, objective, whole=functions is None)


def _gap(rows: RowGradients, indices: Indices, theta: Array, *, is_decayed: bool) -> float:
    """The gap of `theta`, in the directions in which the rows' gradients differ.

    Along the others, such as a softmax head's, decay alone sets the optimum. It has no error there,
    so any weights would be endlessly many standard errors from it.
    """
    if len(theta) > polyak.MAX_DENSE:
        return math.nan
    if not is_decayed:
        return polyak.gap(rows.gradients, indices, theta)
    first = rows.gradients(theta, indices[:1]).astype(float)
    parts = np.split(indices, range(1024, len(indices), 1024))
    changes = (rows.gradients(theta, part) - first for part in parts)
    scatter = functools.reduce(np.add, (it.T @ it for it in changes))
    sizes = np.sqrt(np.diag(scatter))
    divisors = np.where(sizes > 0, sizes, 1)
    values, vectors = np.linalg.eigh(scatter / np.outer(divisors, divisors))
    varying = np.linalg.qr(sizes[:, None] * vectors[:, values > ROUNDING * values[-1]])[0]
    return polyak.gap(
        lambda _, part: rows.gradients(theta, part) @ varying, indices, theta @ varying
    )


def _chosen(model: nn.Module, params: Any) -> list[Tensor]:
    if params is None:
        return [it for it in model.parameters() if it.requires_grad]
    if isinstance(params, nn.Module):
        return list(params.parameters())
    if isinstance(params, Tensor):
        return [params]
    if not isinstance(params, str):
        return [it for part in params for it in _chosen(model, part)]
    known = dict(model.named_parameters())
    chosen = [it for name, it in known.items() if f"{name}.".startswith(f"{params}.")]
    if not chosen:
        raise ValueError(f"params names {params!r}, but the model has {', '.join(known)}")
    return list(chosen)


def _of_theta(function: int | _Function, objective: Objective) -> Any:
    """A function of the model, as one of its parameters that gives its own gradient."""
    if not callable(function):
        return function

    def with_gradient(theta: Array) -> tuple[float, Array]:
        values = [it.requires_grad_() for it in objective.split(theta)]
        with torch.enable_grad():
            value = function(lambda *inputs: objective.output(values, inputs))
        return float(value.detach()), joined(derivatives(value, values))

    return with_gradient
