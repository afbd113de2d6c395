"""The files that a fit came from."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple


class Stamp(NamedTuple):
    """What shows, without reading it, whether a file or a folder is still as it was."""

    path: str
    parts: list[tuple[str, int, int]]

    @classmethod
    def of(cls, path: str) -> Stamp:
        """The size and the time of the last change of the file, or of each one in the folder."""
        path = os.path.abspath(path)
        walk = os.walk(path, followlinks=True)
        inside = [os.path.join(folder, name) for folder, _, names in walk for name in names]
        found = [(name, os.stat(name)) for name in sorted(inside or [path]) if os.path.isfile(name)]
        return cls(path, [(name, it.st_size, it.st_mtime_ns) for name, it in found])

    def holds(self) -> bool:
        """Whether nothing has changed."""
        return Stamp.of(self.path) == self


class Origin(NamedTuple):
    """What a report names as the source of a fit."""

    files: Sequence[str] = ()
    states: Sequence[str] = ()
