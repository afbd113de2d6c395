"""Whatever a user calls data, as paths or as Arrow batches of the used columns."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa

from polyak import _pandas, _polyak
from polyak._options import Path, reading_settings

if TYPE_CHECKING:
    import polars as pl

BATCH_ROWS = 1 << 16


class ArrowStream(Protocol):
    """Anything that follows Arrow's PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Frame: TypeAlias = "pd.DataFrame | pl.LazyFrame | ArrowStream | Mapping[str, Any]"
Data: TypeAlias = "Frame | Iterable[Frame] | Path | Sequence[Path]"


class Input(NamedTuple):
    """What the compiled module reads: either paths or batches."""

    name: str
    paths: list[str]
    batches: Iterator[pa.RecordBatch]
    reading: dict[str, object]


def input_of(
    data: Data, model: _polyak.Options, options: Mapping[str, Any], name: str = "data"
) -> Input:
    """The columns of `data` that `model` reads. Messages call a frame `name`."""
    reading = reading_settings(options)
    if paths := _paths(data):
        return Input(name, paths, iter(()), reading)
    for option in ("delimiter", "encoding", "skip"):
        if reading.get(option) is not None:
            raise ValueError(f"{option} applies to files, but {name} is not a path")
    return Input(name, [], _batches(data, model), reading)


def _paths(data: object) -> list[str]:
    items = data if isinstance(data, list | tuple) else [data]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    if len(paths) < len(items):
        return []
    return ["-" if path == "-" else existing(path) for path in paths]


def existing(path: Path) -> str:
    """The path, with `~` expanded. If there is no such file, raises what `open` would."""
    path = os.path.expanduser(path)
    os.stat(path)
    return path


def _batches(data: object, model: _polyak.Options) -> Iterator[pa.RecordBatch]:
    """At least one batch, and all with the same columns."""
    first: list[str] | None = None
    for frame in _frames(data):
        for batch in _frame_batches(frame, model):
            names = batch.schema.names
            first = names if first is None else first
            if sorted(names) != sorted(first):
                raise ValueError(f"one frame has the columns {first}, and a later one {names}")
            yield batch if names == first else batch.select(first)
    if first is None:
        raise ValueError("data is empty: it holds no frame and no path")


def _frames(data: object) -> Iterator[object]:
    if _is_instance(data, "dask.dataframe", "DataFrame"):
        raise TypeError("data is a Dask frame: use polyak.dask.fit, or call its compute() first")
    is_many = isinstance(data, Iterable) and not hasattr(data, "shape") and not _is_frame(data)
    for frame in data if isinstance(data, Iterable) and is_many else [data]:
        if not _is_frame(frame):
            raise TypeError(
                "data must be a pandas or polars frame, an Arrow stream, a dict of columns or a "
                f"path, or several of them, but it {'holds' if is_many else 'is'} "
                f"a {type(frame).__name__!r} object"
            )
        yield frame


def _is_frame(data: object) -> bool:
    if isinstance(data, pd.Series) or _is_instance(data, "polars", "Series"):
        return False
    return (
        isinstance(data, pd.DataFrame | Mapping)
        or _is_instance(data, "polars", "LazyFrame")
        or hasattr(type(data), "__arrow_c_stream__")
    )


def _is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a class of a package that need not be installed."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _frame_batches(frame: Any, model: _polyak.Options) -> Iterator[pa.RecordBatch]:
    if isinstance(frame, Mapping):
        frame = pd.DataFrame(dict(frame), copy=False)
    if isinstance(frame, pd.DataFrame):
        choice = _Choice(model, frame.columns)
        columns = [frame.iloc[:, position] for position in choice.used]
        for start in range(0, max(len(frame), 1), BATCH_ROWS):
            arrays = [_pandas.to_arrow(c.iloc[start : start + BATCH_ROWS]) for c in columns]
            yield choice.batch(arrays, min(BATCH_ROWS, len(frame) - start))
    elif _is_instance(frame, "polars", "DataFrame") or _is_instance(frame, "polars", "LazyFrame"):
        yield from _polars_batches(frame, model)
    else:
        choice = _Choice(model, (reader := _reader(frame)).schema.names)
        for batch in _never_empty(reader):
            yield choice.batch([batch.column(at) for at in choice.used], batch.num_rows)


def _polars_batches(
    frame: pl.DataFrame | pl.LazyFrame, model: _polyak.Options
) -> Iterator[pa.RecordBatch]:
    import polars as pl

    choice = _Choice(model, frame.collect_schema().names())
    frame = frame.select(pl.nth(choice.used or [0]))
    slices: Iterable[pl.DataFrame]
    if isinstance(frame, pl.LazyFrame):
        slices, empty = frame.collect_batches(chunk_size=BATCH_ROWS), frame.clear().collect()
    else:
        slices, empty = frame.iter_slices(BATCH_ROWS), frame.clear()
    for piece in _or_else(slices, empty):
        # A Categorical sorts as text. Its codes follow whatever the process has seen before.
        plain = piece.with_columns(pl.col(pl.Categorical).cast(pl.String))
        for batch in _never_empty(_reader(plain)):
            yield choice.batch(batch.columns[: len(choice.used)], batch.num_rows)


def _reader(stream: object) -> pa.RecordBatchReader:
    # Exported once more, a reader would turn its Python exceptions into text.
    is_reader = isinstance(stream, pa.RecordBatchReader)
    return stream if is_reader else pa.RecordBatchReader.from_stream(stream)


def _never_empty(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    empty = [pa.nulls(0, field.type) for field in reader.schema]
    return _or_else(reader, pa.RecordBatch.from_arrays(empty, schema=reader.schema))


def _or_else(items: Iterable[Any], fallback: Any) -> Iterator[Any]:
    iterator = iter(items)
    yield next(iterator, fallback)
    yield from iterator


def used_columns(model: _polyak.Options, names: Iterable[object]) -> list[int]:
    """The positions of the columns that `model` reads."""
    return [position for position, name in enumerate(names) if model.reads(str(name))]


class _Choice:
    """The columns of one frame that go into its batches."""

    def __init__(self, model: _polyak.Options, columns: Iterable[object]) -> None:
        names = [str(name) for name in columns]
        self.used = used_columns(model, names)
        self._names = [names[position] for position in self.used]
        # If a column may be absent, the other names go along, so that the error can suggest one.
        if not set(model.columns) <= set(self._names):
            self._names += [name for name in names if not model.reads(name)]

    def batch(self, arrays: list[pa.Array], rows: int) -> pa.RecordBatch:
        blanks = [pa.nulls(rows)] * (len(self._names) - len(arrays))
        batch = pa.RecordBatch.from_arrays(arrays + blanks, names=self._names)
        return batch if self._names else pa.record_batch({"": pa.nulls(rows)})
