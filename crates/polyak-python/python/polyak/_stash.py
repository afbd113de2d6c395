"""Converted partitions, which wait on disk between the rounds of a fit."""

from __future__ import annotations

import os
import tempfile
import threading
import weakref
from typing import ClassVar, NamedTuple

from polyak._options import Path


class Place(NamedTuple):
    """A fit's own token, and the folder for its temporary files."""

    token: str
    folder: Path | None


class _Shelf:
    """The file that holds one fit's stashes in this process.

    It has no name, so it goes with the last of them, and also when the process is killed.
    """

    _open: ClassVar[weakref.WeakValueDictionary[Place, _Shelf]] = weakref.WeakValueDictionary()
    _opening: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, folder: Path | None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._turn = threading.Lock()
        self._spans: dict[int, tuple[int, int]] = {}

    @classmethod
    def at(cls, place: Place) -> _Shelf:
        with cls._opening:
            shelf = cls._open[place] = cls._open.get(place) or cls(place.folder)
            return shelf

    def put(self, index: int, rows: bytes) -> None:
        with self._turn:
            # A partition may come again, if Dask moves it back or repeats its task.
            if index not in self._spans:
                start = self._file.seek(0, os.SEEK_END)
                self._file.write(rows)
                self._spans[index] = start, len(rows)

    def get(self, index: int) -> bytes:
        with self._turn:
            start, size = self._spans[index]
            self._file.seek(start)
            return self._file.read(size)


class Stash:
    """One partition's rows, as `stash_partition` made them. A pickle of it holds them."""

    def __init__(self, place: Place, index: int, rows: bytes) -> None:
        self.index = index
        self._place, self._size = place, len(rows)
        self._shelf = _Shelf.at(place)
        self._shelf.put(index, rows)

    def rows(self) -> bytes:
        """Read them again."""
        return self._shelf.get(self.index)

    def __reduce__(self) -> tuple[object, ...]:
        return Stash, (self._place, self.index, self.rows())

    def __sizeof__(self) -> int:
        # What moving it would cost, so that Dask sends the tasks to the rows.
        return self._size
