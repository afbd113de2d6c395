"""Writes the files that compare.py times: `python benches/tables.py NAME ROWS PATH`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

CHUNK_ROWS = 100_000
PARTITIONS = 16


def chunks(rows: int, length: int = CHUNK_ROWS) -> Iterator[NDArray[np.int64]]:
    return (np.arange(start, min(start + length, rows)) for start in range(0, rows, length))


def named(x: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    return {f"x{j + 1}": column for j, column in enumerate(x.T)}


def logistic(rows: int, width: int = 20, length: int = CHUNK_ROWS) -> Iterator[pl.DataFrame]:
    """A logistic model with correlated columns."""
    rng = np.random.default_rng(1)
    slopes = rng.normal(size=width) / np.sqrt(width)
    for count in map(len, chunks(rows, length)):
        x = rng.normal(size=(count, width)) + 0.5 * rng.normal(size=(count, 1))
        y = (rng.logistic(size=count) < x @ slopes - 0.5).astype(np.int8)
        yield pl.DataFrame({"y": y, **named(x)})


def stores(rows: int) -> Iterator[pl.DataFrame]:
    """Five columns and a factor of 500 levels, with a continuous outcome and a binary one."""
    rng = np.random.default_rng(2)
    effects, labels = 0.5 * rng.normal(size=500), np.array([f"s{it:03}" for it in range(500)])
    for count in map(len, chunks(rows)):
        x, store = rng.normal(size=(count, 5)), rng.integers(500, size=count)
        z = x @ np.linspace(-0.5, 0.5, 5) + effects[store]
        y, event = z + rng.normal(size=count), (rng.logistic(size=count) < z).astype(np.int8)
        yield pl.DataFrame({"y": y, "event": event, **named(x), "store": labels[store]})


def panel(rows: int, ring: bool) -> Iterator[pl.DataFrame]:
    """Workers seen ten times each in no order, with a continuous outcome and a count.

    There are five columns and 1000 firms met at random. In the `ring` there are two columns, and
    the i-th of the rows sorted by worker is at firm i mod 4348, which links the firms poorly.
    """
    rng = np.random.default_rng(3)
    width, firms = (2, 4348) if ring else (5, 1000)
    of_worker, of_firm = rng.normal(size=rows // 10 + 1), rng.normal(size=firms)
    order = rng.permutation(rows)
    for chunk in chunks(rows):
        count, worker = len(chunk), order[chunk] // 10
        firm = order[chunk] % firms if ring else rng.integers(firms, size=count)
        effects = of_worker[worker] + of_firm[firm]
        x = rng.normal(size=(count, width)) + 0.5 * effects[:, None]
        z = x @ np.linspace(-0.5, 1, width) + effects
        outcomes = {"y": z + rng.normal(size=count), "count": rng.poisson(np.exp(0.3 * z))}
        yield pl.DataFrame({**outcomes, **named(x), "worker": worker, "firm": firm})


def write_csv(frames: Iterable[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for index, frame in enumerate(frames):
            frame.write_csv(file, include_header=index == 0, float_precision=6)


def write_vowpal(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """In Vowpal Wabbit's own format, with the features numbered."""
    with path.open("wb") as file:
        for frame in frames:
            names = frame.columns[1:]
            features = [pl.format(f"{name[1:]}:{{}}", pl.col(name).round(6)) for name in names]
            line = pl.concat_str(2 * pl.col("y") - 1, pl.lit("|"), *features, separator=" ")
            frame.select(line).write_csv(file, include_header=False, quote_style="never")


def write_parquet(frames: Iterable[pl.DataFrame], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for index, frame in enumerate(frames):
        frame.write_parquet(folder / f"{index:02}.parquet", compression="snappy")


def main(name: str, rows: int, path: Path) -> None:
    write, frames = {
        "logistic.csv": (write_csv, logistic(rows)),
        "logistic.vw": (write_vowpal, logistic(rows)),
        "logistic.parquet": (write_parquet, logistic(rows, length=-(-rows // PARTITIONS))),
        "wide.csv": (write_csv, logistic(rows, width=200)),
        "stores.csv": (write_csv, stores(rows)),
        "panel.csv": (write_csv, panel(rows, ring=False)),
        "ring.csv": (write_csv, panel(rows, ring=True)),
    }[name]
    write(frames, path)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
