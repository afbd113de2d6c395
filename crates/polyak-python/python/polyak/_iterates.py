"""Intervals from the iterates of any optimiser, in O(d) time a step and with no replicas."""

from __future__ import annotations

from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array, vector
from polyak._bootstrap import chosen_level


class _FromIterates:
    def __init__(self, iterates: _polyak.Iterates) -> None:
        self._iterates = iterates

    def push(self, iterate: ArrayLike) -> None:
        """Take the next iterate, or any function of it. Leave out those of a burn-in."""
        self._iterates.push(vector("iterate", iterate))

    @property
    def params(self) -> Array:
        """The mean of the iterates."""
        return self._iterates.mean()

    def conf_int(self, alpha: float | None = None, *, level: float | None = None) -> Array:
        """A row (lower, upper) for each coordinate, at the level 1 - `alpha` (0.95)."""
        return self._iterates.intervals(chosen_level(alpha, level))


class RandomScaling(_FromIterates):
    """Lee, Liao, Seo and Shin's random scaling, for iterates with `dim` coordinates.

    Each step must have seen fresh samples. Over epochs the iterates show the optimiser's noise and
    not the data's, and the intervals are far too short.
    """

    def __init__(self, dim: int) -> None:
        super().__init__(_polyak.Iterates.random_scaling(dim))


class BatchMeans(_FromIterates):
    """Batch means, for iterates with `dim` coordinates. As for `RandomScaling`, make one pass.

    Give `gamma` for Zhu, Chen and Wu's growing batches, under steps that fall like k**-gamma, or
    `length` for equal ones. They cover too seldom unless they are both many and long.
    """

    def __init__(self, dim: int, *, gamma: float | None = None, length: int | None = None) -> None:
        super().__init__(_polyak.Iterates.batch_means(dim, gamma, length))
