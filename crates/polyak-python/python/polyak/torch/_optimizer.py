"""What the diagnosis reads from an optimiser, and trial runs with a copy of it."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn, optim

from polyak._arrays import Array
from polyak.torch._data import Data, Indices
from polyak.torch._objective import Objective, derivatives, joined, named

# Adam's state after this many steps needs no correction for bias, as the others' never does.
LONG_AGO = 2**53
_KNOWN = optim.SGD, optim.Adam, optim.AdamW, optim.NAdam, optim.RAdam, optim.RMSprop, optim.Adagrad


class Reading:
    """An optimiser's parameters, and its step in the terms of `polyak.diagnose`."""

    def __init__(self, model: nn.Module, optimizer: optim.Optimizer) -> None:
        if not isinstance(optimizer, _KNOWN):
            known = ", ".join(kind.__name__ for kind in _KNOWN)
            raise TypeError(
                f"optimizer is a {type(optimizer).__name__}, but must be one of {known}"
            )
        self._optimizer = optimizer
        moving = [group for group in optimizer.param_groups if group["lr"] > 0]
        groups = {it: group for group in moving for it in group["params"] if it.requires_grad}
        self.parameters = named(model, groups, "optimizer")
        self._groups: list[dict[str, Any]] = [groups[it] for it in self.parameters.values()]
        if any(group.get("maximize") for group in self._groups):
            raise ValueError("optimizer maximises: negate the loss, and leave `maximize` out")
        self.step = max(float(group["lr"]) for group in self._groups)

    def decay(self) -> list[float]:
        """For each parameter, the weight decay that is added to the gradient. AdamW's is not."""
        is_apart = isinstance(self._optimizer, optim.AdamW)
        return [
            0.0 if is_apart or group.get("decoupled_weight_decay") else group["weight_decay"]
            for group in self._groups
        ]

    def settings(self) -> dict[str, object]:
        """The momentum or the state, which is the first group's, and each group's step size."""
        group = self._groups[0]
        scales = np.array([float(it["lr"]) / self.step for it in self._groups])
        found: dict[str, object]
        if isinstance(self._optimizer, optim.SGD):
            found = {"momentum": group["momentum"], "nesterov": bool(group["nesterov"])}
            scales *= 1 - group["dampening"] if group["momentum"] else 1
        elif isinstance(self._optimizer, optim.RMSprop):
            found = self._as_adam((group["momentum"], group["alpha"]), "square_avg", LONG_AGO)
            scales /= 1 - group["momentum"]
        elif isinstance(self._optimizer, optim.Adagrad):
            found = self._as_adam((0, 0.999), "sum", LONG_AGO)
        else:
            squares = "max_exp_avg_sq" if group.get("amsgrad") else "exp_avg_sq"
            found = self._as_adam(group["betas"], squares, self._steps_taken())
        if (scales != 1).any():
            sizes = [it.numel() for it in self.parameters.values()]
            found["step_scales"] = np.repeat(scales, sizes)
        return found

    def _steps_taken(self) -> int:
        return max((int(it.get("step", 0)) for it in self._optimizer.state.values()), default=0)

    def _as_adam(self, betas: tuple[float, float], squares: str, steps: int) -> dict[str, object]:
        adam = {"betas": [float(beta) for beta in betas], "eps": self._groups[0]["eps"]}
        if self._steps_taken():
            adam.update(step=steps, exp_avg=self._state("exp_avg"), exp_avg_sq=self._state(squares))
        return {"adam": adam}

    def _state(self, key: str) -> Array:
        states = ((it, self._optimizer.state.get(it, {})) for it in self.parameters.values())
        return joined(state.get(key, torch.zeros_like(it)) for it, state in states)


class Training:
    """Trial runs, each by a fresh copy of the optimiser with its parameters and its state."""

    def __init__(
        self,
        objective: Objective,
        data: Data,
        optimizer: optim.Optimizer,
        batch_size: int,
        rng: np.random.Generator,
        replacement: bool,
    ) -> None:
        self._objective, self._data, self._original = objective, data, optimizer
        self._batch_size, self._rng, self._replacement = batch_size, rng, replacement

    def __call__(self, step: int) -> Array:
        """Take this step of a run, of which 0 begins a new one, and return the parameters."""
        if step == 0:
            parameters = list(self._objective.parameters.values())
            copies = copy.deepcopy((self._original, parameters))
            self._optimizer: optim.Optimizer = copies[0]
            self._values: list[Tensor] = copies[1]
            self._batches = self._draw()
        self._optimizer.zero_grad()
        with torch.enable_grad():
            loss = self._objective.losses(self._values, self._data[next(self._batches)]).mean()
        for value, gradient in zip(self._values, derivatives(loss, self._values), strict=True):
            value.grad = gradient
        self._optimizer.step()
        return joined(self._values)

    def _draw(self) -> Iterator[Indices]:
        rows, size = len(self._data), self._batch_size
        while True:
            if self._replacement:
                yield self._rng.integers(rows, size=size)
            else:
                yield from np.split(self._rng.permutation(rows), range(size, rows, size))
