"""A fit's predictions, as a frame."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import pandas as pd

from polyak import _polyak
from polyak._data import Data, input_of
from polyak._options import Intervals, Reading, refuse_unknown
from polyak._records import FitWarning

_COLUMNS = ["estimate", "std_error", "lower", "upper", "residual"]


class _Keeping(NamedTuple):
    """A model's columns, and those to be kept."""

    model: _polyak.Options
    kept: list[str]

    @property
    def columns(self) -> list[str]:
        return [*self.model.columns, *self.kept]

    def reads(self, column: str) -> bool:
        return column in self.kept or self.model.reads(column)


def predictions(
    fit: _polyak.Fit,
    data: Data,
    reading: Reading,
    intervals: Intervals,
    *,
    residuals: bool = False,
    keep: list[str] | None = None,
) -> pd.DataFrame:
    """What `Fit.predict_intervals` gives. A warning names the line that called our caller."""
    refuse_unknown(reading, Reading.__annotations__)
    keep = keep or []
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame()
    # A pandas frame's own columns keep their types.
    as_text = [name for name in keep if name not in frame]
    rows = input_of(data, _Keeping(fit.options, as_text), reading)
    values, cells, problems, first = fit.predict(rows, intervals, residuals, as_text)
    if problems:
        message = f"No prediction for {problems} of {len(values)} rows. The first: {first}"
        warnings.warn(FitWarning(message, "no-prediction"), stacklevel=3)
    names = _COLUMNS if residuals else _COLUMNS[:-1]
    index = frame.index if frame is data else None
    result = pd.DataFrame(values[:, : len(names)], index=index, columns=names, copy=False)
    for place, name in enumerate(dict.fromkeys(keep)):
        column = frame[name] if name in frame else cells[as_text.index(name)]
        result.insert(place, f"input_{name}" if name in names else name, column)
    return result
