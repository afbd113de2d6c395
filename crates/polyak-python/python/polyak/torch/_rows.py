"""Each row's gradient, as `polyak.estimate` asks for them."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from polyak._arrays import Array
from polyak.torch._data import Batch, Data, Indices
from polyak.torch._objective import Objective, derivatives


class RowGradients:
    """The gradients of rows, and the products of their summed Hessian, a chunk at a time."""

    def __init__(self, objective: Objective, data: Data, chunk: int) -> None:
        everything = np.arange(len(data), dtype=np.int64)
        if head := on_last_layer(objective, data[everything[:2]][:-1]):
            objective, features = head
            chunks = [(*features(it[:-1]), it[-1]) for it in data.in_chunks(everything, chunk)]
            data = Data(tuple(map(torch.cat, zip(*chunks, strict=True))), objective.device)
            chunk = len(data)
        self._objective, self._data, self._chunk = objective, data, chunk
        self._held: tuple[Indices, list[Batch]] | None = None
        self._can_vectorise = True

    def gradients(self, theta: Array, rows: Indices) -> NDArray[Any]:
        """One row for each of `rows`, in the model's precision."""
        values = self._objective.split(theta)
        return np.concatenate([self._of_batch(values, batch) for batch in self._chunks(rows)])

    def product(self, theta: Array, rows: Indices, direction: Array) -> Array:
        """The sum over `rows` of the Hessian times `direction`."""
        product = functools.partial(self._objective.product, theta, direction=direction)
        terms = (product(batch, torch.ones(len(batch[-1]))) for batch in self._chunks(rows))
        return functools.reduce(np.add, terms)

    def _chunks(self, rows: Indices) -> list[Batch]:
        # The same rows are asked about many times running.
        if self._held is None or not np.array_equal(self._held[0], rows):
            self._held = rows, list(self._data.in_chunks(rows, self._chunk))
        return self._held[1]

    def _of_batch(self, values: list[Tensor], batch: Batch) -> NDArray[Any]:
        parts = self._objective.decayed(self._by_parameter(values, batch), values, 1)
        return np.asarray(torch.cat([it.reshape(len(it), -1) for it in parts], 1).detach().cpu())

    def _by_parameter(self, values: list[Tensor], batch: Batch) -> Sequence[Tensor]:
        def loss(values: list[Tensor], row: Batch) -> Tensor:
            return self._objective.losses(values, tuple(it[None] for it in row))[0]

        if self._can_vectorise:
            # vmap lacks some layers, and any branch on the data. A real fault recurs in the loop.
            with contextlib.suppress(RuntimeError):
                return list(torch.func.vmap(torch.func.grad(loss), (None, 0))(values, batch))
            self._can_vectorise = False
        values = [it.detach().requires_grad_() for it in values]
        with torch.enable_grad():
            by_row = [derivatives(loss(values, row), values) for row in zip(*batch, strict=True)]
        return [torch.stack(parts) for parts in zip(*by_row, strict=True)]


def on_last_layer(
    objective: Objective, inputs: Batch
) -> tuple[Objective, Callable[[Batch], Batch]] | None:
    """The same objective on the last layer alone, and the function that gives that layer's inputs.

    The rest of the model then runs once for each row. There is none unless the parameters belong
    to one layer, and act only through its one call, whose output is the model's.
    """
    model, owners = objective.model, {it.rpartition(".")[0] for it in objective.parameters}
    layer = model.get_submodule(owners.pop())
    if owners or layer is model:
        return None

    def run(values: list[Tensor], inputs: Batch) -> tuple[Any, list[Any]]:
        calls: list[Any] = []
        with layer.register_forward_hook(lambda _, *call: calls.append(call), with_kwargs=True):
            return objective.output(values, inputs), calls

    values = objective.split(objective.start)
    with torch.enable_grad():
        output, calls = run([it.clone().requires_grad_() for it in values], inputs)
    if len(calls) != 1:
        return None
    features, keywords, own_output = calls[0]
    are_fixed = all(isinstance(it, Tensor) and not it.requires_grad for it in features)
    are_rows = are_fixed and all(it.shape[:1] == inputs[0].shape[:1] for it in features)
    if own_output is not output or keywords or not are_rows:
        return None
    own = {name.rpartition(".")[2]: it for name, it in objective.parameters.items()}
    head = Objective(layer, objective.loss, own, objective.decay)
    return head, lambda inputs: tuple(run(values, inputs)[1][0][0])
