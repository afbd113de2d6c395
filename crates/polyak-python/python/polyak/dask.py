"""Fits that outgrow one machine. Install with `pip install 'polyak[dask]'`."""

from __future__ import annotations

import logging
import os
import uuid
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from polyak import _polyak
from polyak._data import input_of
from polyak._frames import is_instance, used_columns
from polyak._options import Family, Options, model_settings, reading_settings, refuse_unknown
from polyak._result import Fit, announced
from polyak._stash import Place, Stash

try:
    import dask.dataframe as dd
    from dask import threaded
    from dask.base import compute, persist
    from dask.delayed import Delayed, delayed
except ImportError as error:
    raise ImportError("polyak.dask needs Dask: pip install 'polyak[dask]'") from error

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

__all__ = ["fit"]

_log = logging.getLogger(__name__)

# The most summaries that one process receives at a time.
_FAN_IN = 16


def _forget_threads() -> None:
    """A forked child inherits Dask's pools without their threads, and would wait for ever."""
    threaded.default_pool = None
    threaded.pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


def fit(
    formula: str,
    data: dd.DataFrame,
    family: Family = "linear",
    *,
    client: Client | None = None,
    **options: Unpack[Options],
) -> Fit:
    """Fit a regression to a Dask frame. The arguments and the result are those of `polyak.fit`.

    The partitions may be sorted, be empty or lack levels, and clusters may span them. Workers
    send back small summaries and a bounded pilot sample. The result depends on how the rows are
    partitioned, within the replicas' own noise, but not on the workers or their failures.

    Each partition is computed once, and its used columns wait in its worker's `temp_dir` for the
    six or so rounds. The logger `polyak.dask` tells of each round.

    `client` is the cluster to use, and by default Dask's current scheduler. `memory` and `threads`
    hold for each task, and `threads` is 1 by default. What needs all the rows in one place, such
    as `plain`, `dependent` or absorbed effects, is refused.
    """
    refuse_unknown(options, Options.__annotations__)
    if not isinstance(data, dd.DataFrame):
        raise TypeError(
            f"data is a {type(data).__name__!r} object, but must be a Dask frame; "
            "polyak.fit takes other frames, and paths"
        )
    settings = model_settings(family, options)
    if settings.get("threads") is None:
        settings["threads"] = 1
    model = _polyak.Options(formula, settings)
    partitions = _projected(data, model).to_delayed()
    driver = _polyak.Driver(model, len(partitions))
    convert = _Conversion(formula, settings, reading_settings(options))
    stashes = _stashed(convert, driver.task(), partitions, client)
    while True:
        task = driver.task()
        summaries = compute(*_round(task, stashes), scheduler=client)
        sizes = len(task), sum(map(len, summaries))
        _log.info("%s: sent each partition %d bytes, and got %d in all", driver.stage, *sizes)
        if result := driver.advance(summaries):
            return announced(result)


def _projected(data: dd.DataFrame, model: _polyak.Options) -> dd.DataFrame:
    """The used columns, so that Dask reads no others; or all, if one may be absent."""
    used = data.columns[used_columns(model, data.columns)]
    is_complete = set(model.columns) <= set(map(str, used))
    projected: dd.DataFrame = data[list(used)] if is_complete and used.is_unique else data
    return projected


class _Conversion:
    """What a worker does to a partition, once. It is pure, so Dask may repeat it at will."""

    def __init__(self, formula: str, settings: dict[str, Any], reading: dict[str, Any]) -> None:
        self._model = formula, settings
        self._reading = reading
        self._place = Place(uuid.uuid4().hex, settings.get("temp_dir"))

    def __call__(self, task: bytes, index: int, partition: pd.DataFrame) -> Stash:
        model = _polyak.Options(*self._model)
        rows = input_of(partition, model, self._reading, f"partition {index}")
        return Stash(self._place, index, _polyak.stash_partition(task, rows))


def _stashed(
    convert: _Conversion, task: bytes, partitions: Sequence[Delayed], client: Client | None
) -> Sequence[Delayed]:
    """The converted partitions, kept where they were made. A cluster remakes any that it loses."""
    step = delayed(convert, name="polyak-convert")
    stashes = [step(task, index, partition) for index, partition in enumerate(partitions)]
    # Dask's own function would fetch the results of a client that is not the current one.
    if client is not None and is_instance(client, "distributed", "Client"):
        return list(client.persist(stashes))
    return list(persist(*stashes, scheduler=client))


def _summarise(task: bytes, stash: Stash) -> bytes:
    return _polyak.run_partition(task, stash.index, stash.rows())


def _round(task: bytes, stashes: Sequence[Delayed]) -> list[Delayed]:
    """The partitions' summaries, added up in a fixed tree so that the bits never vary."""
    shared = delayed(task, traverse=False)
    level = [delayed(_summarise)(shared, stash) for stash in stashes]
    while len(level) > _FAN_IN:
        groups = (level[start : start + _FAN_IN] for start in range(0, len(level), _FAN_IN))
        level = [delayed(_combine)(group) for group in groups]
    return level


def _combine(summaries: list[bytes]) -> bytes:
    return _polyak.combine_summaries(summaries)
