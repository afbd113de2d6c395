"""Whatever a user calls data, as paths or as Arrow batches of the used columns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa

from polyak._frames import Wanted, frame_batches, is_frame, is_instance
from polyak._options import Layout, Path, reading_settings

if TYPE_CHECKING:
    import polars as pl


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


def input_of(data: Data, model: Wanted, options: Mapping[str, Any], name: str = "data") -> Input:
    """The columns of `data` that `model` reads. Messages call a frame `name`."""
    reading = reading_settings(options)
    if paths := _paths(data):
        return Input(name, paths, iter(()), {**reading, "temp_dir": options.get("temp_dir")})
    for option in Layout.__annotations__:
        if reading.get(option) is not None and reading[option] is not False:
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


def _batches(data: object, model: Wanted) -> Iterator[pa.RecordBatch]:
    """At least one batch, and all with the same columns."""
    first: list[str] | None = None
    for frame in _frames(data):
        for batch in frame_batches(frame, model):
            names = batch.schema.names
            first = names if first is None else first
            if sorted(names) != sorted(first):
                raise ValueError(f"one frame has the columns {first}, and a later one {names}")
            yield batch if names == first else batch.select(first)
    if first is None:
        raise ValueError("data is empty: it holds no frame and no path")


def _frames(data: object) -> Iterator[object]:
    if is_instance(data, "dask.dataframe", "DataFrame"):
        raise TypeError("data is a Dask frame: use polyak.dask.fit, or call its compute() first")
    is_many = isinstance(data, Iterable) and not hasattr(data, "shape") and not is_frame(data)
    for frame in data if isinstance(data, Iterable) and is_many else [data]:
        if not is_frame(frame):
            raise TypeError(
                "data must be a frame (pandas, polars, Arrow or a dict of columns), an iterable of "
                f"frames, a path or a list of paths, but it {'holds' if is_many else 'is'} "
                f"a {type(frame).__name__!r} object"
            )
        yield frame
