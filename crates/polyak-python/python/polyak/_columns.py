"""A slice of one column, as an Arrow array that the compiled module can read."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


def readable(array: pa.Array) -> pa.Array:
    """The array, with the labels that a file of the same values would give."""
    if pa.types.is_dictionary(array.type):
        levels = array.dictionary
        if pa.types.is_boolean(levels.type):
            levels = pa.array(map(label, levels.to_pylist()), pa.string())
        return pa.DictionaryArray.from_arrays(
            array.indices, readable(levels), ordered=array.type.ordered
        )
    # The compiled module holds no table of time zones, so instants are labelled in UTC.
    if pa.types.is_timestamp(array.type):
        return array.cast(pa.timestamp(array.type.unit))
    return array


def label(value: object) -> str:
    """A level as the terms' names spell it."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def from_pandas(column: pd.Series[Any]) -> pa.Array:
    """The column's values, with every kind of missing value as null."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        levels = from_pandas(dtype.categories.to_series())
        return pa.DictionaryArray.from_arrays(codes, levels, mask=codes < 0)
    if isinstance(dtype, pd.SparseDtype):
        return from_pandas(pd.Series(column.to_numpy(), name=column.name))
    if isinstance(dtype, np.dtype) and not dtype.isnative:
        return from_pandas(column.astype(dtype.newbyteorder("=")))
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
    return pa.array([label(value) for value in column], pa.string(), mask=column.isna().to_numpy())
