"""Whole processes, with their time and peak memory.

A child's peak memory starts from its parent's, so no script that measures may import NumPy.
"""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | Path | int]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def job(*arguments: str | Path | int) -> Command:
    """The command for one of the jobs in jobs.py."""
    return [sys.executable, Path(__file__).with_name("jobs.py"), *arguments]


def fit(polyak: str, file: Path | str, *options: str | int) -> Command:
    """The command for polyak's logistic fit on all columns."""
    model = ["--formula", "y ~ .", "--family", "logistic", "--format", "json"]
    return [polyak, "fit", file, *model, *options]


def run(command: Command, stdin: IO[bytes] | None = None) -> Run:
    words = [str(word) for word in command]
    # These would hold a peer's linear algebra to kernels for another processor.
    pinned = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in pinned}
    start = time.perf_counter()
    with subprocess.Popen(
        words, stdin=stdin, stdout=subprocess.PIPE, text=True, env=environment
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(seconds, usage.ru_maxrss * unit / 1e6, output)


def best_of(rounds: int, commands: dict[str, Command]) -> dict[str, Run]:
    """Each command's fastest run. They take turns, so that a slow spell hits them all."""
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: min((each[name] for each in runs), key=lambda r: r.seconds) for name in commands}
