"""Times `polyak.dask.fit` on one-thread workers against `polyak.fit` on one thread.

`cargo xtask compare dask` runs it on a folder of Parquet files, on Linux or macOS. It also prints
each worker's peak memory, and the bytes exchanged for each partition.
"""

import argparse
import importlib
import logging
import resource
import sys
import time
from pathlib import Path
from typing import NamedTuple

import dask.dataframe as dd
from distributed import Client, LocalCluster
from processes import print_header, print_row

import polyak
import polyak.dask

FORMULA = "y ~ ."


class Run(NamedTuple):
    """The time of one cluster, and its workers' memory in bytes."""

    seconds: float
    idle: list[int]
    peak: list[int]
    fit: polyak.Fit


def peak_memory() -> int:
    """The most bytes that this process has held."""
    if sys.platform == "linux":
        # Linux carries ru_maxrss over from the parent, whose table would then count here.
        status = Path("/proc/self/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def warm_up() -> None:
    """Imports what a worker will need."""
    for name in ("polyak.dask", "pyarrow.dataset", "pyarrow.parquet"):
        importlib.import_module(name)


def measure(folder: Path, workers: int) -> Run:
    """Fit the files on a new cluster, once its workers have imported everything."""
    cluster = LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        client.run(warm_up)
        idle = list(client.run(peak_memory).values())
        start = time.perf_counter()
        fit = polyak.dask.fit(FORMULA, dd.read_parquet(folder), "logistic")
        return Run(time.perf_counter() - start, idle, list(client.run(peak_memory).values()), fit)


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
    """Print the measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    # Past 16 partitions, the workers add up summaries before the client can count them.
    parser.add_argument("folder", type=Path, help="up to 16 files with a binary column y")
    parser.add_argument("--workers", type=int, nargs="+", default=[1], help="each cluster's size")
    args = parser.parse_args()

    log, traffic = logging.getLogger("polyak.dask"), Rounds()
    log.setLevel(logging.INFO)
    log.addHandler(traffic)
    start = time.perf_counter()
    polyak.fit(FORMULA, args.folder, "logistic", threads=1)
    alone = time.perf_counter() - start
    runs = [measure(args.folder, workers) for workers in args.workers]
    if not all(run.fit.terms().equals(runs[0].fit.terms()) for run in runs):
        raise SystemExit("the clusters gave different results")

    print_header("Fit", "Seconds", "Against the package", "A worker's peak MB", "Of which idle")
    print_row("`polyak.fit`, one thread", alone, 1.0, "", "")
    for run in runs:
        memory = [round(max(it) / 1e6) for it in (run.peak, run.idle)]
        print_row(f"Dask, {len(run.peak)} worker(s)", run.seconds, run.seconds / alone, *memory)
    partitions = len(list(args.folder.glob("*.parquet")))
    print_header("Round", "Bytes to a partition", "From it")
    for stage, sent, received in traffic.rounds:
        print_row(stage, sent, received // partitions)


if __name__ == "__main__":
    main()
