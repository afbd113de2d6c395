"""Confidence sets from an estimate and its replicas."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from polyak import _polyak
from polyak._arrays import Array
from polyak._options import level_of
from polyak._records import FitWarning

_LEVEL = 0.95

IntervalKind: TypeAlias = Literal[
    "normal", "basic", "percentile", "anytime", "random-scaling", "batch-means", "plug-in"
]


def chosen_level(alpha: float | None, level: float | None) -> float:
    """The confidence level that either argument gives, or the default."""
    level = level_of(alpha, level)
    return _LEVEL if level is None else level


class Bootstrap:
    """The average of SGD's iterates, with its replicas. Made by `bootstrap` or `Sgd.result`.

    The replicas scatter about the estimate as the estimate does about the minimiser. They share
    its start, so no set here allows for the bias of a distant one: see `warnings`. It can be
    pickled.

    Attributes:
        warnings: What the run's checks of itself found. Each has a `code`. A sound run has none.
        gap: NaN, since a run cannot read its samples again. `polyak.gap` measures it.
    """

    def __init__(self, bootstrap: _polyak.Bootstrap, warnings: Sequence[FitWarning] = ()) -> None:
        self._bootstrap = bootstrap
        self.warnings = list(warnings)
        self.gap = math.nan

    @property
    def params(self) -> Array:
        """The estimate."""
        return self._bootstrap.estimate()

    @property
    def bse(self) -> Array:
        """Its standard errors: the replicas' standard deviations."""
        return self._bootstrap.std_errors()

    @property
    def replicas(self) -> Array:
        """The replicas' averages, one in each row."""
        return self._bootstrap.replicas()

    @property
    def degrees_of_freedom(self) -> float:
        """Those of the default interval's t: the replicas less 1, and fewer with `dependent`."""
        return self._bootstrap.degrees_of_freedom()

    def cov_params(self) -> Array:
        """The replicas' covariance, which estimates that of `params`."""
        return self._bootstrap.covariance()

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

        The default interval is `normal`, and `basic` and `percentile` take the replicas' quantiles.
        With `simultaneous`, they hold all together.

        `anytime` holds at every look at once, so it may decide when to stop. It is tightest at
        10 000 samples, or at a number `tightest_at` that you choose before the first look.

        `random-scaling`, `batch-means` and `plug-in` need no replicas. The last needs a run with
        `plug_in=True`.
        """
        level = chosen_level(alpha, level)
        if tightest_at is None:
            return self._bootstrap.intervals(level, interval, simultaneous)
        if interval != "anytime" or simultaneous:
            raise ValueError('tightest_at goes with interval="anytime" alone')
        return self._bootstrap.anytime_intervals(level, tightest_at)

    def map(self, function: Callable[[Array], float]) -> Bootstrap:
        """The estimate and replicas, and so the interval, of any function of the parameters."""
        return Bootstrap(self._bootstrap.map(function), self.warnings)

    def ball(self, level: float = _LEVEL) -> _polyak.Region:
        """The ball about the estimate that covers the minimiser with probability `level`."""
        return self._bootstrap.ball(level)

    def ellipsoid(self, level: float = _LEVEL) -> _polyak.Region:
        """Likewise the ellipsoid, shaped like the replicas' scatter."""
        return self._bootstrap.ellipsoid(level)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_bootstrap": self._bootstrap.to_bytes()}

    def __setstate__(self, state: dict[str, Any] | tuple[Array, Array]) -> None:
        # Release 0.1 pickled the estimate and the replicas.
        if isinstance(state, tuple):
            Bootstrap.__init__(self, _polyak.Bootstrap(*state))
        else:
            vars(self).update(state, _bootstrap=_polyak.Bootstrap.from_bytes(state["_bootstrap"]))

    def __repr__(self) -> str:
        return f"<polyak.Bootstrap of {self.params}, with {len(self.replicas)} replicas>"
