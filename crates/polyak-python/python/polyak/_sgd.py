"""Averaged SGD with a multiplier bootstrap, for a user's own gradient."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array, Gradient, Schedule, vector
from polyak._bootstrap import Bootstrap
from polyak._data import existing
from polyak._options import Path

if TYPE_CHECKING:
    from typing_extensions import Self


class Sgd:
    """Averaged SGD, with bootstrap replicas that see the same samples under random weights.

    Args:
        gradient: `gradient(thetas, sample)` is called once a step. `thetas` has one row for the
            main path and one for each replica. It returns the sample's gradient at each row.
        start: The first iterate.
        schedule: `(c0, k0, gamma)`, for the steps c0/(k0 + k)**gamma from k = 1. The theory
            asks for gamma between 1/2 and 1.
        replicas: The number of bootstrap replicas.
        seed: The seed of their weights.
        burn_in: The number of early iterates to leave out of the averages.
    """

    def __init__(
        self,
        gradient: Gradient,
        start: ArrayLike,
        *,
        schedule: Schedule,
        replicas: int = 1000,
        seed: int = 0,
        burn_in: int = 0,
    ) -> None:
        settings = {"replicas": replicas, "seed": seed, "burn_in": burn_in}
        self._sgd = _polyak.Sgd(gradient, vector("start", start), schedule, settings)

    @classmethod
    def load(cls, path: Path, gradient: Gradient, *, schedule: Schedule) -> Self:
        """Go on from a file that `save` wrote, with the bits of an unbroken run."""
        sgd = cls.__new__(cls)
        sgd._sgd = _polyak.Sgd.load(existing(path), gradient, schedule)
        return sgd

    def update(self, samples: Iterable[object], clusters: Iterable[int] | None = None) -> Self:
        """Take one step on each sample, and return the run.

        `clusters` gives a whole number for each sample. Samples that share one share their
        weights, so the intervals allow for dependence between them.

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

    def result(self) -> Bootstrap:
        """The estimate and replicas so far. Asking for them changes nothing."""
        return Bootstrap(self._sgd.bootstrap())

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
    burn_in: int = 0,
    clusters: Iterable[int] | None = None,
) -> Bootstrap:
    """Run `Sgd` once over `samples`, which must be in random order, and return its result."""
    sgd = Sgd(gradient, start, schedule=schedule, replicas=replicas, seed=seed, burn_in=burn_in)
    if sgd.update(samples, clusters).steps == 0:
        raise ValueError("samples is empty, but must hold at least one sample")
    return sgd.result()
