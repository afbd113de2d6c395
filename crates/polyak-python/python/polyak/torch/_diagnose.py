"""The diagnosis of a model as it stands, under its own optimiser."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn, optim

from polyak import _saddle
from polyak._arrays import Array
from polyak._options import refuse_unknown
from polyak.torch._data import Batch, Data, Indices
from polyak.torch._objective import Loss, Objective, chunk_rows
from polyak.torch._optimizer import Reading, Training

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The default budget, in operations: two or three minutes on two cores. Unlike a time, it lets the
# seed fix the result.
BUDGET_FLOPS = 1e13
# What it costs to hand over one entry of a gradient, in the same units.
FLOPS_AN_ENTRY = 500
# The 2nd and the 18th of these are the 10% and 90% quantiles.
RUNS = 19


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnosis(_saddle.Diagnosis):
    """A `polyak.Diagnosis` of a model. Its vectors follow the order of `model.parameters()`.

    Attributes:
        layers: Each parameter's share of the squared length of `exit.direction`, or of `direction`
            if there is no exit. The largest comes first.
        batch_rows: The rows of the batch that has `batch_curvature`, with any repeats.
    """

    layers: Mapping[str, float]
    batch_rows: Indices


def diagnose(
    model: nn.Module,
    loss: Loss,
    dataset: Any,
    optimizer: optim.Optimizer,
    *,
    batch_size: int,
    replacement: bool = False,
    seed: int = 0,
    progress: _saddle.Progress = None,
    **settings: Unpack[_saddle.Settings],
) -> Diagnosis:
    """Tell whether training is at a saddle, in which layers the way out lies, and when it leaves.

    Hessian products are exact. The exit is timed by trial runs with copies of the optimiser, at
    its present learning rates. Neither the model nor the optimiser is changed.

    Args:
        model: The model. Dropout and batch normalisation need `model.eval()`.
        loss: `loss(output, target)` returns one number for each row.
        dataset: Rows of `(input, target)`, or of several inputs and a target.
        optimizer: SGD, Adam, AdamW, NAdam, RAdam, RMSprop or Adagrad. The parameters that it
            trains are diagnosed, with its step sizes, momentum, state and weight decay.
        batch_size: The rows of one training step.
        replacement: Whether training draws rows with replacement, and not in shuffled epochs.
        seed: The seed of the batches and of the search.
        progress: As for `polyak.diagnose`.
        **settings: As for `polyak.diagnose`, but `runs` is 19. Unless you give a budget,
            `max_gradients` is as many as cost 10¹³ operations, and at least 1000.
    """
    refuse_unknown(settings, _saddle.Settings.__annotations__)
    if not isinstance(batch_size, int | np.integer) or batch_size < 1:
        raise ValueError(f"batch_size is {batch_size!r}, but must be a whole number from 1 up")
    reading = Reading(model, optimizer)
    objective = Objective(model, loss, reading.parameters, reading.decay())
    data, rng = Data(dataset, objective.device), np.random.default_rng(seed)
    flops = objective.check(data)
    batch_size = batch_size if replacement else min(batch_size, len(data))
    sampling = _Sampling(objective, data, batch_size, max(batch_size, chunk_rows(flops)), rng)

    given = {name: value for name, value in settings.items() if value is not None}
    if not given.keys() & {"max_gradients", "max_seconds"}:
        cost = batch_size * flops + FLOPS_AN_ENTRY * len(objective.start)
        given["max_gradients"] = max(1000, int(BUDGET_FLOPS / cost))
    given = {
        "seed": seed,
        "runs": RUNS,
        "hessian_product": sampling.product,
        "pool": sampling.pool,
        "training_step": Training(objective, data, optimizer, batch_size, rng, replacement),
        **reading.settings(),
        **given,
    }
    problem = sampling.gradients, sampling.draw, objective.start
    found = _saddle.examine(*problem, reading.step, given, progress)

    way_out = found["exit"]
    parts = objective.split(found["direction"] if way_out is None else way_out.direction)
    shares = zip(objective.parameters, (float(it.square().sum()) for it in parts), strict=True)
    layers = dict(sorted(shares, key=lambda it: -it[1]))
    if way_out is not None:
        findings, last = found["_text"].rsplit("\n", 1)
        found["_text"] = "\n".join([findings, _layers_sentence(layers), last])
    return Diagnosis(**found, layers=layers, batch_rows=sampling.searched)


def _layers_sentence(layers: Mapping[str, float]) -> str:
    largest = list(layers.items())[:5]
    listed = [f"{name} ({share:.0%})" for name, share in largest if share >= largest[0][1] / 20]
    return f"The way out lies in {', '.join(listed)}."


@dataclass
class _Sample:
    """Rows, with any repeats. They are fetched once, so a random transform holds still."""

    data: Data
    indices: Indices
    chunk: int

    @functools.cached_property
    def chunks(self) -> list[tuple[Batch, Tensor]]:
        rows, counts = np.unique(self.indices, return_counts=True)
        weights = torch.from_numpy(counts / len(self.indices)).split(self.chunk)
        return list(zip(self.data.in_chunks(rows, self.chunk), weights, strict=True))

    def total(self, measure: Callable[[Batch, Tensor], Array]) -> Array:
        return functools.reduce(np.add, (measure(*chunk) for chunk in self.chunks))


@dataclass
class _Sampling:
    """The functions that `polyak.diagnose` takes."""

    objective: Objective
    data: Data
    batch_size: int
    chunk: int
    rng: np.random.Generator
    # The search is the first to take products on a batch of its size, which is the largest.
    searched: Indices = field(default_factory=lambda: np.arange(0))

    def draw(self) -> _Sample:
        indices = self.rng.integers(len(self.data), size=self.batch_size)
        return _Sample(self.data, indices, self.chunk)

    def pool(self, samples: list[_Sample]) -> _Sample:
        drawn, rows = np.concatenate([it.indices for it in samples]), len(self.data)
        # Every row once costs no more, and has no error.
        return _Sample(self.data, drawn if len(drawn) < rows else np.arange(rows), self.chunk)

    def gradients(self, thetas: Array, sample: _Sample) -> Array:
        at = self.objective.gradient
        return np.stack([sample.total(functools.partial(at, theta)) for theta in thetas])

    def product(self, theta: Array, sample: _Sample, direction: Array) -> Array:
        self.searched = max(self.searched, sample.indices, key=len)
        return sample.total(functools.partial(self.objective.product, theta, direction=direction))
