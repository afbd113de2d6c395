"""One frame of any library, as Arrow batches of the columns that a model reads."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from polyak._columns import from_pandas, readable

if TYPE_CHECKING:
    import polars as pl

BATCH_ROWS = 1 << 16


class Wanted(Protocol):
    """What says which columns to read, as a model does."""

    @property
    def columns(self) -> list[str]:
        """Those that it names."""

    def reads(self, column: str) -> bool:
        """Whether it would read one of this name."""


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a class of a package that need not be installed."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_frame(data: object) -> bool:
    """Whether `frame_batches` can read `data`."""
    if isinstance(data, pd.Series) or is_instance(data, "polars", "Series"):
        return False
    return (
        isinstance(data, pd.DataFrame | Mapping)
        or (isinstance(data, np.ndarray) and data.dtype.names is not None)
        or is_instance(data, "polars", "LazyFrame")
        or hasattr(type(data), "__arrow_c_stream__")
    )


def used_columns(model: Wanted, names: Iterable[object]) -> list[int]:
    """The positions of the columns that `model` reads."""
    return [position for position, name in enumerate(names) if model.reads(str(name))]


def frame_batches(frame: Any, model: Wanted) -> Iterator[pa.RecordBatch]:
    """The frame's rows, in at least one batch."""
    if isinstance(frame, np.ndarray):
        frame = {name: frame[name] for name in frame.dtype.names or ()}
    if isinstance(frame, Mapping):
        is_one_row = all(map(pd.api.types.is_scalar, frame.values()))
        frame = pd.DataFrame(dict(frame), index=[0] if is_one_row else None, copy=False)
    if isinstance(frame, pd.DataFrame):
        return _pandas_batches(frame, model)
    if is_instance(frame, "polars", "DataFrame") or is_instance(frame, "polars", "LazyFrame"):
        return _polars_batches(frame, model)
    return _arrow_batches(frame, model)


def _pandas_batches(frame: pd.DataFrame, model: Wanted) -> Iterator[pa.RecordBatch]:
    choice = _Choice(model, frame.columns)
    columns = [frame.iloc[:, position] for position in choice.used]
    for start in range(0, max(len(frame), 1), BATCH_ROWS):
        arrays = [from_pandas(column.iloc[start : start + BATCH_ROWS]) for column in columns]
        yield choice.batch(arrays, min(BATCH_ROWS, len(frame) - start))


def _polars_batches(frame: pl.DataFrame | pl.LazyFrame, model: Wanted) -> Iterator[pa.RecordBatch]:
    import polars as pl

    choice = _Choice(model, frame.collect_schema().names())
    # With no column at all, the rows could not be counted.
    frame = frame.select(pl.nth(choice.used) if choice.used else pl.int_range(pl.len()))
    slices: Iterable[pl.DataFrame]
    if isinstance(frame, pl.LazyFrame):
        slices, empty = frame.collect_batches(chunk_size=BATCH_ROWS), frame.clear().collect()
    else:
        slices, empty = frame.iter_slices(BATCH_ROWS), frame.clear()
    # A Categorical sorts as text, while its codes follow whatever the process has seen before.
    # Arrow has no 128-bit integers.
    as_text = pl.col(pl.Categorical, pl.Int128).cast(pl.String)
    for piece in _or_else(slices, empty):
        for batch in _never_empty(pa.RecordBatchReader.from_stream(piece.with_columns(as_text))):
            yield choice.batch(batch.columns[: len(choice.used)], batch.num_rows)


def _arrow_batches(stream: object, model: Wanted) -> Iterator[pa.RecordBatch]:
    # Exported once more, a reader would turn its Python exceptions into text.
    is_reader = isinstance(stream, pa.RecordBatchReader)
    reader: pa.RecordBatchReader = stream if is_reader else pa.RecordBatchReader.from_stream(stream)
    choice = _Choice(model, reader.schema.names)
    # As in Parquet, the metadata names pandas's index, and a dictionary may be in the rows' order.
    metadata = {**(reader.schema.metadata or {}), b"polyak:declared-orders": b""}
    for batch in _never_empty(reader):
        arrays = [batch.column(position) for position in choice.used]
        yield choice.batch(arrays, batch.num_rows).replace_schema_metadata(metadata)


def _never_empty(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    empty = [pa.nulls(0, field.type) for field in reader.schema]
    return _or_else(reader, pa.RecordBatch.from_arrays(empty, schema=reader.schema))


def _or_else(items: Iterable[Any], fallback: Any) -> Iterator[Any]:
    iterator = iter(items)
    yield next(iterator, fallback)
    yield from iterator


class _Choice:
    """The columns of one frame that go into its batches."""

    def __init__(self, model: Wanted, columns: Iterable[object]) -> None:
        names = [str(name) for name in columns]
        if not names:
            raise ValueError("the frame has no columns")
        self.used = used_columns(model, names)
        self._names = [names[position] for position in self.used]
        # If a column may be absent, the other names go along, so that the error can suggest one.
        if not set(model.columns) <= set(self._names):
            self._names += [name for name in names if not model.reads(name)]

    def batch(self, arrays: list[pa.Array], rows: int) -> pa.RecordBatch:
        blanks = [pa.nulls(rows)] * (len(self._names) - len(arrays))
        return pa.RecordBatch.from_arrays([*map(readable, arrays), *blanks], names=self._names)
