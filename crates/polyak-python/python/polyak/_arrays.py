"""The arrays and functions that describe a user's own problem."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Gradient: TypeAlias = Callable[[Array, Any], ArrayLike]
Schedule: TypeAlias = tuple[float, float, float]


class StepRule(Protocol):
    """Your own optimiser. The run keeps its states, saves them, and restores them if a step fails.

    Attributes:
        name: What a saved run knows the rule by.
    """

    name: str

    def initial_state(self, dim: int) -> ArrayLike:
        """One path's state before the first step: a vector of any length."""

    def direct(self, step: int, gradients: Array, states: Array) -> ArrayLike:
        """The directions of step number `step`, from 1. Update `states` in place.

        All three arrays have a row for each path, which then moves by minus the step size times
        its direction.
        """


def vector(name: str, values: ArrayLike) -> Array:
    """The argument `name` as a vector. A number is a vector of one."""
    return _with_axes(name, values, 1)


def matrix(name: str, values: ArrayLike) -> Array:
    """The argument `name` as a matrix. A number is a matrix of one."""
    return _with_axes(name, values, 2)


def _with_axes(name: str, values: ArrayLike, axes: int) -> Array:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim not in (0, axes):
        kind = "vector" if axes == 1 else "matrix"
        raise ValueError(f"{name} has the shape {array.shape}, but must be a {kind}")
    return np.array(array, ndmin=axes)
