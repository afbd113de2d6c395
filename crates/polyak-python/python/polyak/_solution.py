"""The result of a fit that tunes itself."""

from __future__ import annotations

import html
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from polyak import _polyak
from polyak._arrays import Array
from polyak._bootstrap import _LEVEL, Bootstrap, IntervalKind, chosen_level
from polyak._records import FitWarning, Summary


class Solution(Bootstrap):
    """An estimate with its errors. Made by `estimate`, or by a run that has no schedule.

    What the rows do not determine is withheld: its error and interval are NaN, and a warning says
    why. It can be pickled.

    Attributes:
        gap: The measured distance from the exact optimum, in standard errors. For a stream it is
            the length of the closing step, which overstates what remains.
        warnings: What bears on the numbers. Each has a `code`, and `terms` that name coordinates.
    """

    def __init__(self, solution: _polyak.Solution) -> None:
        super().__init__(solution.bootstrap())
        self.gap = solution.gap()
        self.warnings = [
            FitWarning(message, code, [str(j) for j in coordinates])
            for message, code, coordinates in solution.warnings()
        ]
        self._solution = solution
        self._withheld = np.array(solution.withheld())

    @property
    def theta(self) -> Array:
        """The minimiser itself, also where `params` are functions of it."""
        return self._solution.theta()

    @property
    def bse(self) -> Array:
        """The standard errors. For rows that can be read again they are the sandwich's."""
        return np.where(self._withheld, np.nan, super().bse)

    @property
    def replicas(self) -> Array:
        """One replica in each row. For rows that can be read again they are normal draws."""
        return np.where(self._withheld, np.nan, super().replicas)

    def cov_params(self) -> Array:
        """The covariance of `params`."""
        return np.where(self._withheld | self._withheld[:, None], np.nan, super().cov_params())

    def conf_int(
        self,
        alpha: float | None = None,
        *,
        level: float | None = None,
        interval: IntervalKind | None = None,
        simultaneous: bool = False,
        tightest_at: float | None = None,
    ) -> Array:
        """A row (lower, upper) for each coordinate, at the level 1 - `alpha` (0.95).

        The default interval is wider than the normal one where few rows or clusters decide. The
        other keywords are as for `Bootstrap`, but the intervals from iterates need a schedule.
        """
        level = chosen_level(alpha, level)
        if interval in ("random-scaling", "batch-means", "plug-in"):
            raise ValueError(f"the {interval} interval needs a run with a schedule")
        if interval == "anytime" and not simultaneous:
            samples = _polyak.anytime_samples() if tightest_at is None else tightest_at
            return self._solution.intervals(level, samples)
        if interval in (None, "normal") and not simultaneous and tightest_at is None:
            return self._solution.intervals(level, None)
        ends = super().conf_int(
            level=level, interval=interval, simultaneous=simultaneous, tightest_at=tightest_at
        )
        return np.where(self._withheld[:, None], np.nan, ends)

    def map(self, function: Callable[[Array], ArrayLike]) -> Solution:
        """The solution for a smooth function of `params`, which returns a number or an array.

        Its values are withheld just where they change along an undetermined direction.
        """
        return Solution(self._solution.map(function))

    def ball(self, level: float = _LEVEL) -> _polyak.Region:
        """The ball about the estimate that covers the minimiser with probability `level`."""
        self._solution.require_determined()
        return super().ball(level)

    def ellipsoid(self, level: float = _LEVEL) -> _polyak.Region:
        """Likewise the ellipsoid, shaped like the covariance."""
        self._solution.require_determined()
        return super().ellipsoid(level)

    @property
    def hessian(self) -> Array:
        """The Jacobian of the mean gradient at the estimate, for `samples_needed`."""
        return self._linearisation()[0]

    @property
    def noise_covariance(self) -> Array:
        """The covariance of a row's gradient there, with its share of any cluster's."""
        return self._linearisation()[1]

    def _linearisation(self) -> list[Array]:
        matrices = self._solution.linearisation()
        if matrices is None:
            raise AttributeError(
                "only a fit of theta itself, with noise in every direction, has a Hessian and a "
                "noise covariance"
            )
        return matrices

    def summary(self) -> Summary:
        """A table of the estimates and their 95% intervals, with the gap and the warnings."""
        table = self._solution.table()
        return Summary(table, f"<pre>{html.escape(table)}</pre>")

    def __reduce__(self) -> tuple[object, ...]:
        return Solution, (self._solution,)

    def __repr__(self) -> str:
        return self._solution.table()
