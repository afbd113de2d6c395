"""A regression that takes its rows batch by batch."""

from __future__ import annotations

import os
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
from polyak._result import Fit, announced

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Stream:
    """A regression in one pass and constant memory, over rows that may never end.

    The arguments are those of `fit`. The result is the same however the rows are cut into
    batches, and wherever the stream is saved or pickled. The first 10 000 rows fix the factors'
    levels, unless `levels` declares them.

    The rows must come in random order, and nothing measures how far a stream ends from the exact
    optimum. Prefer `fit` for rows that can be stored.
    """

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
        stream._stream = _polyak.Stream.load(existing(path), dict(options))
        return stream

    def update(self, batch: Data, **reading: Unpack[Reading]) -> Self:
        """Take more rows, given as to `fit`, and return the stream.

        After a bad row or Ctrl-C the rows before it stay in the stream, and `rows_used` and
        `rows_dropped` tell how far it came.
        """
        refuse_unknown(reading, Reading.__annotations__)
        self._stream.update(input_of(batch, self._stream.options, reading, "batch"))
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
        """Write the state atomically. Within the first 10 000 rows it holds those rows."""
        self._stream.save(os.path.expanduser(path))

    def __getstate__(self) -> bytes:
        return self._stream.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._stream = _polyak.Stream.from_bytes(state)

    def __repr__(self) -> str:
        return f"<polyak.Stream of {self._stream.options.formula}, after {self.rows_used} rows>"
