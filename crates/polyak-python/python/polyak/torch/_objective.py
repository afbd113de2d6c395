"""A model and its loss, as a function of one vector of parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from polyak._arrays import Array
from polyak.torch._data import Batch, Data

Loss: TypeAlias = Callable[[Any, Tensor], Tensor]

# Rows go through the model in chunks of about this many operations, which bounds the memory.
CHUNK_FLOPS = 4e9
CHUNK_ROWS = 32, 1024


def named(model: nn.Module, chosen: Iterable[Tensor], source: str) -> dict[str, Tensor]:
    """The `chosen` parameters by name, in the order of `model.parameters()`."""
    wanted = {id(parameter) for parameter in chosen}
    found: dict[str, Tensor] = {n: it for n, it in model.named_parameters() if id(it) in wanted}
    if len(found) < len(wanted):
        raise ValueError(f"{source} holds a tensor that is not a parameter of the model")
    if not found:
        raise ValueError(f"{source} holds no parameter to train")
    for name, parameter in found.items():
        if parameter.dtype not in (torch.float32, torch.float64):
            raise TypeError(f"{name} is of {parameter.dtype}: call model.float() or .double()")
    return found


def joined(tensors: Iterable[Tensor]) -> Array:
    """The entries of `tensors`, as one vector in double precision."""
    return np.asarray(torch.cat([it.detach().reshape(-1).cpu() for it in tensors]).double())


class Objective:
    """The loss of each row, plus weight decay, at any value of the chosen parameters.

    The model is only read: its parameters are swapped for the length of a call.
    """

    def __init__(
        self, model: nn.Module, loss: Loss, parameters: Mapping[str, Tensor], decay: Sequence[float]
    ) -> None:
        self.model, self.loss, self.parameters, self.decay = model, loss, parameters, decay
        self.start = joined(parameters.values())
        self.device = next(iter(parameters.values())).device
        frozen = {n: it.detach() for n, it in model.named_parameters() if n not in parameters}
        self._fixed = frozen | {name: it.clone() for name, it in model.named_buffers()}
        self._last: tuple[Batch, Array, list[Tensor], list[Tensor]] | None = None

    def split(self, vector: Array) -> list[Tensor]:
        """`vector` in the shapes, the precision and the place of the parameters."""
        shapes = self.parameters.values()
        parts = torch.from_numpy(vector).split([it.numel() for it in shapes])
        return [part.view(it.shape).to(it) for part, it in zip(parts, shapes, strict=True)]

    def output(self, values: Sequence[Tensor], inputs: Batch) -> Any:
        """The model's output, with these `values` for the parameters."""
        state = self._fixed | dict(zip(self.parameters, values, strict=True))
        return torch.func.functional_call(self.model, state, inputs)

    def losses(self, values: Sequence[Tensor], batch: Batch) -> Tensor:
        """Each row's loss, without the decay."""
        losses, rows = self.loss(self.output(values, batch[:-1]), batch[-1]), len(batch[-1])
        if losses.shape not in ((rows,), (rows, 1)):
            raise ValueError(_not_by_row(losses, rows))
        return losses.reshape(rows)

    def gradient(self, theta: Array, batch: Batch, weights: Tensor) -> Array:
        """The gradient of the rows' weighted sum."""
        return joined(self._differentiate(theta, batch, weights, again=False)[1])

    def product(self, theta: Array, batch: Batch, weights: Tensor, direction: Array) -> Array:
        """Its Hessian times `direction`. Further products on the same batch cost half as much."""
        last, self._last = self._last, None
        if last is None or last[0] is not batch or not np.array_equal(last[1], theta):
            del last  # Its graph would double the memory.
            # The fused kernels of attention have no second derivative.
            with sdpa_kernel(SDPBackend.MATH):
                last = batch, theta.copy(), *self._differentiate(theta, batch, weights, again=True)
        _, _, values, gradients = self._last = last
        with torch.enable_grad():
            pairs = zip(gradients, self.split(direction), strict=True)
            slope = torch.stack([(gradient * part).sum() for gradient, part in pairs]).sum()
        return joined(derivatives(slope, values, retain_graph=True))

    def _differentiate(
        self, theta: Array, batch: Batch, weights: Tensor, *, again: bool
    ) -> tuple[list[Tensor], list[Tensor]]:
        values = [it.requires_grad_() for it in self.split(theta)]
        with torch.enable_grad():
            losses = self.losses(values, batch)
            weights = weights.to(losses)
            gradients = derivatives(losses @ weights, values, create_graph=again)
            return values, self.decayed(gradients, values, weights.sum())

    def decayed(
        self, gradients: Sequence[Tensor], values: Sequence[Tensor], rows: Tensor | float
    ) -> list[Tensor]:
        """`gradients` with the weight decay of this many rows."""
        terms = zip(gradients, self.decay, values, strict=True)
        return [it + decay * rows * value if decay else it for it, decay, value in terms]

    def check(self, data: Data) -> float:
        """Refuse a loss that is not a fixed function of each row. Returns a row's operations."""
        _refuse_training_layers(self.model)
        batch = data[np.arange(min(len(data), 8), dtype=np.int64)]
        rows, values = len(batch[-1]), self.split(self.start)
        with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
            first = self.losses(values, batch)
        tolerance = 1e-3 * float(first.abs().max())

        def differ(losses: Tensor) -> bool:
            return bool((losses - first[: len(losses)]).abs().max() > tolerance)

        if differ(self.losses(values, batch)):
            raise ValueError("the same rows gave two different losses: call model.eval()")
        if rows > 3 and differ(self.losses(values, tuple(it[: rows // 2] for it in batch))):
            raise ValueError(
                "a row's loss depends on the other rows of its batch: call model.eval(), and "
                "take no mean over the rows in the model or the loss"
            )
        # A gradient costs about three passes forward.
        return max(3 * float(counter.get_total_flops()) / rows, 1)


def chunk_rows(flops: float) -> int:
    """The rows to take at a time, if the gradient of each costs `flops`."""
    return int(np.clip(CHUNK_FLOPS / flops, *CHUNK_ROWS))


def derivatives(total: Tensor, values: Sequence[Tensor], **options: bool) -> list[Tensor]:
    """The gradient of `total`, with zeros for the `values` on which it does not depend."""
    if not total.requires_grad:
        return [torch.zeros_like(it) for it in values]
    return list(torch.autograd.grad(total, values, None, materialize_grads=True, **options))


def _not_by_row(losses: Tensor, rows: int) -> str:
    if losses.numel() == 1:
        return 'loss returned one number for a batch, not one for each row: use reduction="none"'
    return (
        f"loss returned the shape {tuple(losses.shape)} for {rows} rows, but must return one "
        "number for each: sum over the other axes, and check that output and target match in shape"
    )


def _refuse_training_layers(model: nn.Module) -> None:
    for name, layer in model.named_modules():
        kind = f"{name or 'the model'} ({type(layer).__name__})"
        if layer.training and isinstance(layer, nn.modules.batchnorm._BatchNorm):
            raise ValueError(f"{kind} mixes a batch's rows in training mode: call model.eval()")
        if layer.training and isinstance(layer, nn.modules.dropout._DropoutNd) and layer.p > 0:
            raise ValueError(f"{kind} is random in training mode: call model.eval()")
