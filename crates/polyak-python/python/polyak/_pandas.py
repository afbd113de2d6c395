"""A slice of a pandas column as an Arrow array."""

from __future__ import annotations

from typing import Any

import pandas as pd
import pyarrow as pa


def to_arrow(column: pd.Series[Any]) -> pa.Array:
    """The column's values, with every kind of missing value as null."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        levels = to_arrow(dtype.categories.to_series())
        return pa.DictionaryArray.from_arrays(codes, levels, mask=codes < 0)
    if isinstance(dtype, pd.SparseDtype):
        return to_arrow(pd.Series(column.to_numpy(), name=column.name))
    # Arrow would give a period's ordinal number and an interval's two ends.
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        return _as_text(column)
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError):
        # Mixed Python objects are read as the cells of a text file would be.
        if pd.api.types.is_object_dtype(dtype):
            return _as_text(column)
        raise TypeError(
            f"column {column.name!r} has the type {dtype}, which is neither numbers nor labels"
        ) from None
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _as_text(column: pd.Series[Any]) -> pa.Array:
    return pa.array([str(value) for value in column], pa.string(), mask=column.isna().to_numpy())
