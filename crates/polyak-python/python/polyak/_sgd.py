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
from polyak._solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Self

Optimizer: TypeAlias = Literal["sgd", "momentum", "adagrad", "adam"] | StepRule


class Sgd:
    """Averaged SGD, with bootstrap replicas that see the same samples under random weights.

    With no `schedule` the run tunes itself on its first samples, and its result is a `Solution`.
    The keywords from `burn_in` on are for a run with one.

    Args:
        gradient: `gradient(thetas, sample)` is called once a step. `thetas` has one row for the
            main path and one for each replica, and the run may add more. It returns the sample's
            gradient at each row.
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

    _sgd: _polyak.Sgd | _polyak.TunedSgd

    def __init__(
        self,
        gradient: Gradient,
        start: ArrayLike,
        *,
        schedule: Schedule | None = None,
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
        first = vector("start", start)
        if schedule is not None:
            self._sgd = _polyak.Sgd(gradient, first, schedule, common | by_hand)
            return
        for name, value in by_hand.items():
            if isinstance(value, np.ndarray) or value not in (None, 0, "sgd"):
                raise ValueError(f"{name} needs a schedule: without one, the run tunes itself")
        self._sgd = _polyak.TunedSgd(gradient, first, common)

    @classmethod
    def load(
        cls,
        path: Path,
        gradient: Gradient,
        *,
        schedule: Schedule | None = None,
        optimizer: StepRule | None = None,
    ) -> Self:
        """Go on from a file that `save` wrote, with the bits of an unbroken run.

        Give any schedule again, and the optimizer if it is your own. The file holds the rest.
        """
        if isinstance(optimizer, str):
            raise TypeError("the file names its optimizer: give one only if it is your own")
        sgd = cls.__new__(cls)
        if schedule is None:
            sgd._sgd = _polyak.TunedSgd.load(existing(path), gradient)
        else:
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
        with self._trials_unreported():
            if clusters is None:
                for sample in samples:
                    self._sgd.push(sample)
            else:
                for sample, cluster in zip(samples, clusters, strict=True):
                    self._sgd.push_keyed(sample, cluster)
        return self

    def _trials_unreported(self) -> np.errstate:
        """A pilot's search tries points at which a gradient overflows, and expects it to."""
        return np.errstate(all="ignore" if isinstance(self._sgd, _polyak.TunedSgd) else None)

    def run_epochs(
        self, rows: Iterable[object], epochs: int, clusters: Iterable[int] | None = None
    ) -> Self:
        """Make `epochs` passes over `rows`, each in a new random order, and return the run.

        A row, or its cluster, has the same weights in every pass. So the intervals keep the data's
        uncertainty, where calling `update` again would shrink them with each pass.
        """
        if isinstance(self._sgd, _polyak.TunedSgd):
            raise ValueError(
                "epochs need a schedule. With nothing to tune, `polyak.estimate` fits rows that "
                "can be read again"
            )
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
        if isinstance(self._sgd, _polyak.TunedSgd):
            with self._trials_unreported():
                result: Bootstrap = Solution(self._sgd.solution())
        else:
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
        """Write everything but the gradient and the schedule, atomically.

        While a run with no schedule holds its first samples, the file holds them too.
        """
        self._sgd.save(os.path.expanduser(path))

    def __repr__(self) -> str:
        return f"<polyak.Sgd after {self.steps} steps>"


def bootstrap(
    gradient: Gradient,
    samples: Iterable[object],
    start: ArrayLike,
    *,
    schedule: Schedule | None = None,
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

    With no `schedule` the run tunes itself, and the result is a `Solution`.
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
