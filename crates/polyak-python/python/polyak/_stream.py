"""A regression that takes its rows batch by batch."""

from __future__ import annotations

import os
import warnings
from typing import TYPE_CHECKING

from polyak import _polyak
from polyak._data import Data, existing, input_of
from polyak._options import (
    Family,
    Model,
    Path,
    Presentation,
    Reading,
    model_settings,
    refuse_unknown,
)
from polyak._records import FitWarning
from polyak._result import Fit, announced

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Stream:
    """A regression in one pass and constant memory, over rows that may never end.

    The arguments are those of `fit`. The result is the same however the rows are cut into
    batches, and wherever the stream is saved or pickled. The first 10 000 rows fix the factors'
    baselines, and later levels are added unless `levels` declares them.

    A stream does best with rows in random order. It estimates how far it is from the exact
    optimum, and warns when that is far. Prefer `fit` for rows that can be stored.
    """

    # The file that the stream was loaded from, and its `_version` then.
    _origin: tuple[str, tuple[int, int] | None] | None = None

    def __init__(self, formula: str, family: Family = "linear", **options: Unpack[Model]) -> None:
        refuse_unknown(options, Model.__annotations__)
        self._stream = _polyak.Stream(_polyak.Options(formula, model_settings(family, options)))

    @classmethod
    def load(cls, path: Path, **options: Unpack[Presentation]) -> Self:
        """Go on from any saved state, as the command's `--resume` does.

        Only `level`, `interval` and `threads` may change.
        """
        refuse_unknown(options, Presentation.__annotations__)
        stream = cls.__new__(cls)
        stream._origin = _resolved(path), _version(_resolved(path))
        stream._stream = _polyak.Stream.load(existing(path), dict(options))
        return stream

    def update(self, batch: Data, **reading: Unpack[Reading]) -> Self:
        """Take more rows, given as to `fit`, and return the stream.

        If it raises, for a bad row or Ctrl-C, the stream is as it was, so the batch can be given
        again. A file that the stream has read before adds only the rows that it has gained since.
        """
        refuse_unknown(reading, Reading.__annotations__)
        rows = input_of(batch, self._stream.options, reading, "batch")
        for path in self._stream.update(rows, once=True):
            message = f"The stream already has the rows of {path}, so they were not added again."
            warnings.warn(FitWarning(message, "repeated-file"), stacklevel=2)
        return self

    def result(self) -> Fit:
        """The fit of the rows so far. Asking for it changes nothing."""
        return announced(self._stream.result())

    @property
    def rows_used(self) -> int:
        """The number of rows taken so far."""
        return self._stream.rows_used

    @property
    def rows_dropped(self) -> int:
        """The number left out, for a missing value or a weight of zero."""
        return self._stream.rows_dropped

    def save(self, path: Path) -> None:
        """Write the state atomically. Within the first 10 000 rows it holds those rows.

        Raises:
            OSError: Also if the stream was loaded from this file, and another job has saved it
                since. That job's rows would be lost.
        """
        path = _resolved(path)
        is_origin = self._origin is not None and self._origin[0] == path
        if is_origin and (now := _version(path)) and self._origin != (path, now):
            raise OSError(
                f"{path} has changed since this stream was loaded from it, and saving would undo "
                "that; load it again and add these rows, or save under another name"
            )
        self._stream.save(path)
        if is_origin:
            self._origin = path, _version(path)

    def __getstate__(self) -> bytes:
        return self._stream.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._stream = _polyak.Stream.from_bytes(state)

    def __repr__(self) -> str:
        return f"<polyak.Stream of {self._stream.options.formula}, after {self.rows_used} rows>"


def _resolved(path: Path) -> str:
    return os.path.realpath(os.path.expanduser(path))


def _version(path: str) -> tuple[int, int] | None:
    """What changes with each save, which replaces the file."""
    if not os.path.exists(path):
        return None
    found = os.stat(path)
    return found.st_ino, found.st_mtime_ns
