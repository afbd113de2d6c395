"""A user's data, as rows that can be taken in batches."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polyak._arrays import Array, Gradient

HessianProduct: TypeAlias = Callable[[Array, Any, Array], ArrayLike]
_Chosen: TypeAlias = slice | NDArray[np.int64]


class Rows:
    """An array or a frame, or a tuple or a mapping of them, with the functions of its rows."""

    def __init__(
        self, gradient: Gradient, data: object, hessian_product: HessianProduct | None = None
    ) -> None:
        self.gradient = gradient
        self.hessian_product = hessian_product
        self._data = _each(data, lambda it: np.asarray(it) if isinstance(it, list | range) else it)
        counts: set[int] = set()
        _each(self._data, lambda part: counts.add(_count(part)))
        if len(counts) != 1:
            raise ValueError(
                f"the parts of data have {sorted(counts)} rows, but must have one number"
            )
        (self.count,) = counts

    def take(self, chosen: _Chosen) -> object:
        """These rows, in the data's own form."""
        return _each(self._data, lambda part: _take(part, chosen))

    def labels(self, cluster: ArrayLike) -> NDArray[np.uint64]:
        """A number for each row's cluster, from their labels or the name of their column."""
        if isinstance(cluster, str):
            try:
                cluster = self._data[cluster]
            except (LookupError, TypeError, ValueError):
                raise ValueError(f"cluster is {cluster!r}, but data has no such column") from None
        labels = np.asarray(cluster)
        if labels.shape != (self.count,):
            raise ValueError(
                f"cluster has the shape {labels.shape}, but must be a label for each of "
                f"{self.count} rows"
            )
        if labels.dtype == object:
            numbers: dict[object, int] = {}
            codes = np.array([numbers.setdefault(label, len(numbers)) for label in labels])
            distinct = list(numbers)
            missing = any(
                label is None or str(label) in ("nan", "NaT", "<NA>") for label in distinct
            )
        else:
            missing = bool((labels != labels).any())
            codes = np.unique(labels, return_inverse=True)[1]
        if missing:
            raise ValueError("cluster has a missing label, but every row must have one")
        return codes.astype(np.uint64)


def _each(data: Any, function: Callable[[Any], object]) -> Any:
    if isinstance(data, tuple):
        parts = [_each(part, function) for part in data]
        return getattr(data, "_make", tuple)(parts)
    if isinstance(data, Mapping):
        return {name: _each(part, function) for name, part in data.items()}
    return function(data)


def _count(part: Any) -> int:
    if not getattr(part, "shape", ()):
        raise TypeError(
            f"data holds a {type(part).__name__!r} object, but must be an array or a frame with "
            "a row for each observation, or a tuple of them"
        )
    return int(part.shape[0])


def _take(part: Any, chosen: _Chosen) -> object:
    if hasattr(part, "iloc"):
        return part.iloc[chosen]
    # Arrow's tables take slices by indexing, but not arrays of indices.
    if hasattr(part, "num_rows") and not isinstance(chosen, slice):
        return part.take(chosen)
    return part[chosen]
