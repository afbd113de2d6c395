"""Time `polyak.dask.fit` on Parquet files with one and with two one-thread workers.

Run `python benches/dask_scaling.py` with `polyak[dask]` installed, on a quiet Linux or macOS
machine. It also prints each worker's peak memory, and the bytes exchanged for each partition.
"""

import argparse
import logging
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import polyak
import polyak.dask

COLUMNS = [f"x{j}" for j in range(19)]
FORMULA = "y ~ " + " + ".join(COLUMNS)
MIB = 2**20


class Run(NamedTuple):
    """The best time of one cluster, and its workers' memory in bytes."""

    seconds: float
    idle: list[int]
    peak: list[int]
    fit: polyak.Fit


def simulate(rows: int, seed: int) -> pd.DataFrame:
    """Rows of a logistic model with 20 terms."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, len(COLUMNS)))
    predictor = x @ np.linspace(-0.5, 0.5, len(COLUMNS))
    return pd.DataFrame(x, columns=COLUMNS).assign(y=predictor + rng.logistic(size=rows) > 0)


def peak_memory() -> int:
    """The most bytes that this process has held."""
    if sys.platform == "linux":
        # Linux carries ru_maxrss over from the parent, whose table would then count here.
        status = Path("/proc/self/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(folder: Path, workers: int, repeats: int) -> Run:
    """Fit the files on a new cluster, once its workers have imported everything."""
    cluster = LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        polyak.dask.fit(FORMULA, dd.read_parquet(folder / "warm-up"), "logistic")
        idle = list(client.run(peak_memory).values())
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            fit = polyak.dask.fit(FORMULA, dd.read_parquet(folder / "table"), "logistic")
            times.append(time.perf_counter() - start)
        return Run(min(times), idle, list(client.run(peak_memory).values()), fit)


class Rounds(logging.Handler):
    """The stage, the task's bytes and the summaries' bytes of each round of the latest fit."""

    def __init__(self) -> None:
        super().__init__()
        self.rounds: list[tuple[str, int, int]] = []

    def emit(self, record: logging.LogRecord) -> None:
        """Keep one round."""
        assert isinstance(record.args, tuple)
        stage, sent, received = map(str, record.args)
        if stage == "reading":
            self.rounds.clear()
        self.rounds.append((stage, int(sent), int(received)))


def main() -> None:
    """Write the files, and print the measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    # Past 16, the workers add up summaries before the client can count them.
    parser.add_argument("--partitions", type=int, default=16, choices=range(2, 17), metavar="N")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    rows = args.rows // args.partitions

    log, traffic = logging.getLogger("polyak.dask"), Rounds()
    log.setLevel(logging.INFO)
    log.addHandler(traffic)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part, size in (("warm-up", 500), ("table", rows)):
            (folder / part).mkdir()
            for index in range(args.partitions):
                simulate(size, index).to_parquet(folder / part / f"{index:02}.parquet")
        one, two = (measure(folder, workers, args.repeats) for workers in (1, 2))
    if not one.fit.terms().equals(two.fit.terms()):
        raise SystemExit("the two clusters gave different results")

    size = rows * (8 * len(COLUMNS) + 1) / MIB
    print(f"{one.fit.rows_used} rows, 20 terms, logistic, 1000 replicas")
    print(f"{args.partitions} partitions of {size:.0f} MiB, {size * args.partitions:.0f} in all\n")
    for run in (one, two):
        memory = zip(run.peak, run.idle, strict=True)
        peaks = ", ".join(f"{peak / MIB:.0f} MiB ({idle / MIB:.0f} idle)" for peak, idle in memory)
        print(f"{len(run.peak)} worker(s): {run.seconds:6.2f} s; peak memory {peaks}")
    print(f"Two workers are {one.seconds / two.seconds:.2f} times as fast as one.\n")
    print("Bytes for each partition    to it   from it")
    for stage, sent, received in traffic.rounds:
        print(f"{stage:24}{sent:9}{received // args.partitions:10}")


if __name__ == "__main__":
    main()
