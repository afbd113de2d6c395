"""Averaged SGD with a multiplier bootstrap, for a user's own gradient."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array, Gradient, Schedule, StepRule, matrix, vector
from polyak._bootstrap import Bootstrap
from polyak._data import existing
from polyak._options import Path
from polyak._records import FitWarning

if TYPE_CHECKING:
    from typing_extensions import Self

Optimizer: TypeAlias = Literal["sgd", "momentum", "adagrad", "adam"] | StepRule


class Sgd:
    """Averaged SGD, with bootstrap replicas that see the same samples under random weights.

    Args:
        gradient: `gradient(thetas, sample)` is called once a step. `thetas` has one row for the
            main path and one for each replica, and `dependent` and `plug_in` add more. It returns
            the sample's gradient at each row.
        start: The first iterate.
        schedule: `(c0, k0, gamma)`, for the steps c0/(k0 + k)**gamma from k = 1. The theory
            asks for gamma between 1/2 and 1.
        replicas: The number of bootstrap replicas.
        seed: The seed of their weights.
        dependent: Whether the samples are in time order, and may depend on their neighbours.
        burn_in: The number of early iterates to leave out of the averages.
        optimizer: `sgd`, `momentum`, `adagrad`, `adam`, or a `StepRule` of your own.
        momentum: The share of its buffer that `momentum` keeps, 0.9 by default.
        betas: Those of `adam`, (0.9, 0.999) by default.
        preconditioner: A matrix by which `sgd` multiplies each gradient.
        plug_in: Whether to follow the plug-in interval, which costs O(d²) a step.
        batch_length: The length of equal batches for batch means. By default they grow.
    """

    def __init__(
        self,
        gradient: Gradient,
        start: ArrayLike,
        *,
        schedule: Schedule,
        replicas: int = 1000,
        seed: int = 0,
        dependent: bool = False,
        burn_in: int = 0,
        optimizer: Optimizer = "sgd",
        momentum: float | None = None,
        betas: tuple[float, float] | None = None,
        preconditioner: ArrayLike | None = None,
        plug_in: bool = False,
        batch_length: int | None = None,
    ) -> None:
        if preconditioner is not None:
            preconditioner = matrix("preconditioner", preconditioner)
        common = {"replicas": replicas, "seed": seed, "dependent": dependent}
        by_hand = {
            "burn_in": burn_in,
            "optimizer": optimizer,
            "momentum": momentum,
            "betas": betas,
            "preconditioner": preconditioner,
            "plug_in": plug_in,
            "batch_length": batch_length,
        }
        self._sgd = _polyak.Sgd(gradient, vector("start", start), schedule, common | by_hand)

    @classmethod
    def load(
        cls,
        path: Path,
        gradient: Gradient,
        *,
        schedule: Schedule,
        optimizer: StepRule | None = None,
    ) -> Self:
        """Go on from a file that `save` wrote, with the bits of an unbroken run.

        Give the schedule again, and the optimizer if it is your own. The file holds the rest.
        """
        if isinstance(optimizer, str):
            raise TypeError("the file names its optimizer: give one only if it is your own")
        sgd = cls.__new__(cls)
        sgd._sgd = _polyak.Sgd.load(existing(path), gradient, schedule, optimizer)
        return sgd

    def update(self, samples: Iterable[object], clusters: Iterable[int] | None = None) -> Self:
        """Take one step on each sample, and return the run.

        `clusters` gives a whole number for each sample. Samples that share one share their
        weights, which allows for dependence within clusters that are short, or scattered over
        the run. A time series needs `dependent` instead.

        An exception from `gradient` comes back unchanged, and divergence is an
        `ArithmeticError`. Either way the steps before the failed one stand.
        """
        if clusters is None:
            for sample in samples:
                self._sgd.push(sample)
        else:
            for sample, cluster in zip(samples, clusters, strict=True):
                self._sgd.push_keyed(sample, cluster)
        return self

    def run_epochs(
        self, rows: Iterable[object], epochs: int, clusters: Iterable[int] | None = None
    ) -> Self:
        """Make `epochs` passes over `rows`, each in a new random order, and return the run.

        A row, or its cluster, has the same weights in every pass. So the intervals keep the data's
        uncertainty, where calling `update` again would shrink them with each pass.
        """
        if operator.index(epochs) < 1:
            raise ValueError(f"epochs is {epochs}, but must be at least 1")
        held: Any = rows if isinstance(rows, Sequence | np.ndarray) else list(rows)
        keys = range(len(held)) if clusters is None else list(clusters)
        if len(keys) != len(held):
            raise ValueError(f"there are {len(held)} rows, but clusters has {len(keys)} entries")
        for _ in range(epochs):
            for row in map(int, self._sgd.shuffled(len(held))):
                self._sgd.push_keyed(held[row], keys[row])
        return self

    def result(self) -> Bootstrap:
        """The result so far, whose warnings are also raised. Asking for it changes nothing."""
        return self._result()

    def _result(self) -> Bootstrap:
        compiled = self._sgd.bootstrap()
        result = Bootstrap(compiled, [FitWarning(*found) for found in compiled.warnings()])
        for warning in result.warnings:
            warnings.warn(warning, stacklevel=3)
        return result

    @property
    def steps(self) -> int:
        """The number of steps taken."""
        return self._sgd.steps

    @property
    def iterate(self) -> Array:
        """The main path's latest iterate."""
        return self._sgd.iterate

    def save(self, path: Path) -> None:
        """Write everything but the gradient and the schedule, atomically."""
        self._sgd.save(os.path.expanduser(path))

    def __repr__(self) -> str:
        return f"<polyak.Sgd after {self.steps} steps>"


def bootstrap(
    gradient: Gradient,
    samples: Iterable[object],
    start: ArrayLike,
    *,
    schedule: Schedule,
    replicas: int = 1000,
    seed: int = 0,
    dependent: bool = False,
    burn_in: int = 0,
    optimizer: Optimizer = "sgd",
    momentum: float | None = None,
    betas: tuple[float, float] | None = None,
    preconditioner: ArrayLike | None = None,
    plug_in: bool = False,
    batch_length: int | None = None,
    clusters: Iterable[int] | None = None,
    epochs: int | None = None,
) -> Bootstrap:
    """Run `Sgd` once over `samples`, or for so many `epochs`, and return its result.

    For one pass the samples must be in random order, unless they are declared `dependent`.
    """
    sgd = Sgd(
        gradient,
        start,
        schedule=schedule,
        replicas=replicas,
        seed=seed,
        dependent=dependent,
        burn_in=burn_in,
        optimizer=optimizer,
        momentum=momentum,
        betas=betas,
        preconditioner=preconditioner,
        plug_in=plug_in,
        batch_length=batch_length,
    )
    if epochs is None:
        sgd.update(samples, clusters)
    else:
        sgd.run_epochs(samples, epochs, clusters)
    if sgd.steps == 0:
        raise ValueError("samples is empty, but must hold at least one sample")
    return sgd._result()
