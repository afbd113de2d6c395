"""The keyword arguments of a regression."""

import difflib
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

from polyak import _polyak
from polyak._columns import label

Path: TypeAlias = str | os.PathLike[str]
Family: TypeAlias = str
Interval: TypeAlias = Literal["normal", "basic", "percentile", "sandwich", "anytime"]

FAMILIES: tuple[Family, ...] = tuple(_polyak.families())


class Intervals(NamedTuple):
    """How to make intervals. `None` means as the fit did."""

    level: float | None = None
    interval: str | None = None
    simultaneous: bool = False


class Layout(TypedDict, total=False):
    """How a text file is laid out. See `polyak.fit`."""

    delimiter: str | None
    quote: str | None
    escape: str | None
    comment: str | None
    encoding: str | None
    skip: int | None
    no_header: bool | None
    label_rows: int | None
    row_names: bool | None
    footer: int | None
    drop_short: bool | None


class Reading(Layout, total=False):
    """How to read rows. See `polyak.fit`."""

    na: str | Sequence[str] | None
    decimal: str | None
    formatted: bool | None
    units: str | Sequence[str] | None
    date_order: Literal["dmy", "mdy"] | None


class Presentation(TypedDict, total=False):
    """The settings that may change when a stream goes on. See `polyak.fit`."""

    level: float | None
    interval: Interval | None
    threads: int | None


class Model(Presentation, total=False):
    """What to fit, and how. See `polyak.fit`."""

    tau: float | None
    threshold: float | None
    power: float | None
    where: str | None
    cluster: str | Sequence[str] | None
    dependent: bool | None
    weights: str | None
    frequency: str | None
    margins: bool | None
    baseline: Mapping[str, object] | None
    levels: Mapping[str, Iterable[object]] | None
    replicas: int | None
    seed: int | None
    plain: tuple[float, float, float] | None
    memory: int | str | None
    temp_dir: Path | None


class Options(Model, Reading, total=False):
    """Every option of `polyak.fit`."""


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    """Raise for a keyword that is not `known`, as Python would for a plain signature."""
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1, cutoff=0.7)
            advice = f"did you mean {close[0]!r}?" if close else "use " + ", ".join(sorted(known))
            raise TypeError(f"unexpected keyword argument {name!r}; {advice}")


def model_settings(family: Family, options: Mapping[str, Any]) -> dict[str, object]:
    """The `Model` among `options`, in the types that the compiled module takes."""
    settings = {name: value for name, value in options.items() if name in Model.__annotations__}
    if isinstance(settings.get("memory"), str):
        settings["memory"] = _size(settings["memory"])
    if isinstance(settings.get("levels"), Mapping):
        settings["levels"] = [_declared(*item) for item in settings["levels"].items()]
    if isinstance(settings.get("baseline"), Mapping):
        settings["baseline"] = [(name, label(it)) for name, it in settings["baseline"].items()]
    return {"family": family, **settings}


def reading_settings(options: Mapping[str, Any]) -> dict[str, object]:
    """The `Reading` among `options`, likewise."""
    settings = {name: value for name, value in options.items() if name in Reading.__annotations__}
    for name in ("na", "units"):
        if isinstance(settings.get(name), str):
            settings[name] = [settings[name]]
    return settings


def _declared(column: str, levels: Iterable[object]) -> tuple[str, list[str]]:
    if isinstance(levels, str):
        raise TypeError(f"levels[{column!r}] is {levels!r}, but must be a list of levels")
    return column, [label(level) for level in levels]


def _size(text: str) -> int:
    size = re.fullmatch(r"(\d+\.?\d*) *([KMGT]?)(I?B)?", text.strip().upper())
    if not size:
        raise ValueError(f"memory is {text!r}, but must be a size such as '512M' or '1.5G'")
    return int(float(size[1]) * (1 << 10 * " KMGT".index(size[2] or " ")))


def level_of(alpha: float | None, level: float | None) -> float | None:
    """The confidence level, from statsmodels' `alpha` or from `level`."""
    if alpha is None:
        return level
    if level is not None:
        raise TypeError("give either alpha or level, not both")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha is {alpha}, but must be strictly between 0 and 1")
    return 1 - alpha
