"""Confidence sets from an estimate and its replicas."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from polyak import _polyak
from polyak._arrays import Array
from polyak._options import level_of

_LEVEL = 0.95


class Bootstrap:
    """The average of SGD's iterates, with its replicas. Made by `bootstrap` or `Sgd.result`.

    The replicas scatter about the estimate as the estimate does about the minimiser. They share
    its start, so no set here allows for the bias of a distant one. It can be pickled.
    """

    def __init__(self, bootstrap: _polyak.Bootstrap) -> None:
        self._bootstrap = bootstrap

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

    def cov_params(self) -> Array:
        """The replicas' covariance, which estimates that of `params`."""
        return self._bootstrap.covariance()

    def conf_int(
        self,
        alpha: float | None = None,
        *,
        level: float | None = None,
        interval: Literal["normal", "basic", "percentile"] | None = None,
        simultaneous: bool = False,
    ) -> Array:
        """A row (lower, upper) for each coordinate, at the level 1 - `alpha` (0.95).

        The default interval is `normal`. With `simultaneous`, they hold all together.
        """
        level = level_of(alpha, level)
        return self._bootstrap.intervals(_LEVEL if level is None else level, interval, simultaneous)

    def map(self, function: Callable[[Array], float]) -> Bootstrap:
        """The estimate and replicas, and so the interval, of any function of the parameters."""
        return Bootstrap(self._bootstrap.map(function))

    def ball(self, level: float = _LEVEL) -> _polyak.Region:
        """The ball about the estimate that covers the minimiser with probability `level`."""
        return self._bootstrap.ball(level)

    def ellipsoid(self, level: float = _LEVEL) -> _polyak.Region:
        """Likewise the ellipsoid, shaped like the replicas' scatter."""
        return self._bootstrap.ellipsoid(level)

    def __getstate__(self) -> tuple[Array, Array]:
        return self.params, self.replicas

    def __setstate__(self, state: tuple[Array, Array]) -> None:
        self._bootstrap = _polyak.Bootstrap(*state)

    def __repr__(self) -> str:
        return f"<polyak.Bootstrap of {self.params}, with {len(self.replicas)} replicas>"
